"""Measures every method on the same people and splits, and reports the result."""
