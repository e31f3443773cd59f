"""From cameras, microphones and files to face tracks, utterances and encounters."""
