"""The household, the pipeline with its drivers, and presence."""
