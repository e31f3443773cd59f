"""A constructed household, made from samples that packages ship, and a tour of Kinfolk with it."""
