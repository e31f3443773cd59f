"""The Python interface. Its public names are those of `kinfolk` itself."""
