"""Open-set recognition: who a face or a voice is."""
