"""The commands under `kinfolk lab`. Each module has an `app`."""
