"""What is on disk, and all its invariants. It knows nothing that is live."""
