"""Loading a Python bot's file as `python FILE` would, less its `__main__` block."""
