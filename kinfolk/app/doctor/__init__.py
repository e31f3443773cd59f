"""The checks behind `kinfolk doctor`."""
