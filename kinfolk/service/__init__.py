"""Installs Kinfolk as a systemd service, from the files in `packaging`."""
