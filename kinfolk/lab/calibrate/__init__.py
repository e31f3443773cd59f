"""Fitting a face or voice model's thresholds on a corpus."""
