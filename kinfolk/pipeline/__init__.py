"""Sensor events in; named tracks, speech turns, presence and lessons out. No clock, no thread."""
