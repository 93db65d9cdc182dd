"""Ladders and duels on one machine: what is played, by which processes, and what to do when they fail."""
