"""The networks: from faces and voices to unit vectors."""
