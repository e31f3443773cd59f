"""What exists only while Kinfolk runs: open sensors, rooms, sightings and questions."""
