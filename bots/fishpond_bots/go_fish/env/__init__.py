"""The parts of `fishpond_bots.env`."""
