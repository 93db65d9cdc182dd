"""The referee, the store and all that runs bots. Use it through the `fishpond` command, not by import."""

__all__: list[str] = []
