"""The ways in which other programs reach the household. Each is thin."""
