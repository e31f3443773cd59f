"""Profiles, small faces, night pictures, covered eyes and relatives."""
