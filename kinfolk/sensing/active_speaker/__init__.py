"""Active speaker detection: which face says what is heard."""
