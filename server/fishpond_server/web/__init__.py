"""The ladder in a browser: read-only pages, JSON and metrics."""
