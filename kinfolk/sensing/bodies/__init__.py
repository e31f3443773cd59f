"""Following people by their bodies and their movement. All that it holds stays in memory."""
