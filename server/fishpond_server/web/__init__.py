"""The ladder in a browser: its pages, playing, seasons' uploads, JSON and metrics."""
