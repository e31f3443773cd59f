"""Training SpeakerNet, the speaker network of the additive learning slides."""
