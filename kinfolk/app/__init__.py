"""Opens a home, runs the daemon, talks to a running one, and examines both."""
