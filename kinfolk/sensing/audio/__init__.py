"""Voice activity detection, segmentation and speaker change."""
