"""Where sensor events come from: devices, streams and files."""
