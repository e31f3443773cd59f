"""Cameras and microphones as they run: opened, watched and reopened for ever."""
