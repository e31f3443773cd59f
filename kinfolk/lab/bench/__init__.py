"""What Kinfolk costs: CPU, memory and delay, measured on the real daemon."""
