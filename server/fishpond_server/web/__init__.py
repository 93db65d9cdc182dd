"""The ladder in a browser: read-only pages, JSON and metrics. `host` serves them."""

from .match_page import page_for_file

__all__ = ["page_for_file"]
