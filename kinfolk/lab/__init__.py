"""Evaluation, benchmarks and the published methods. The daemon imports none of it."""
