"""The sockets of the game's port, and the loop that serves them."""
