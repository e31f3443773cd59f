"""The household on disk: one SQLite file."""
