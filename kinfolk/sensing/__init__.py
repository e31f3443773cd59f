"""From pictures and sound to face tracks, utterances and encounters. No I/O, and no names."""
