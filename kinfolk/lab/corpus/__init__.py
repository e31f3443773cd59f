"""Folders of labelled people, read as the product reads files and embedded once."""
