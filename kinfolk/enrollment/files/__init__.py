"""Enrollment from photos, recordings and videos."""
