"""What a Python bot plays with: its turn, the client, and the loading of its file."""
