"""Summaries of what the pipeline finds in files: identify, index and replay."""
