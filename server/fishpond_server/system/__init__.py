"""Plumbing that knows nothing of games or bots. Each module is a door of its own."""
