"""Face detection, tracking, quality and liveness."""
