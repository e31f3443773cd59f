"""Finding televisions, monitors and photo frames in a fixed camera's picture."""
