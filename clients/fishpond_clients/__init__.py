"""The `fishpond` command and the text client. The command is public; nothing here is meant for import."""

__all__: list[str] = []
