"""Who is this? The faces and voices that wait for a user to name them."""
