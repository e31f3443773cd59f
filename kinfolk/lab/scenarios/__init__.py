"""Labelled scenes, real and constructed, played through the pipeline and scored."""
