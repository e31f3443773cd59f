"""Photos and recordings."""
