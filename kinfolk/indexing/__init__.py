"""Who appears and who speaks in each stretch of a recording. It learns nothing."""
