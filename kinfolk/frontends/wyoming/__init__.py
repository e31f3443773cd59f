"""A speech-to-text proxy that learns who spoke while the user's own recogniser hears what."""
