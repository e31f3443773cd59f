"""How well each room works, and what would help: what `kinfolk status` says."""
