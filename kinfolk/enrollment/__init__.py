"""Collecting the first samples of a person, guided or from files."""
