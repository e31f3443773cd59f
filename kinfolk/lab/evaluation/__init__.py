"""Measuring the product's own arbiter: as enrolled, and after months of learning."""
