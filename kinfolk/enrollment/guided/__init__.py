"""Enrollment in front of sensors, with prompts."""
