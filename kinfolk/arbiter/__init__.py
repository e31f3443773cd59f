"""Decisions only: who it is, and what to learn. No I/O, and time is passed in."""
