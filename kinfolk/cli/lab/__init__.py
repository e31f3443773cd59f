"""The commands under `kinfolk lab`. Each public module has an `app`."""
