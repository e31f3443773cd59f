"""The review page, and the loopback server that puts it in front of the control API."""
