"""The ladder in a browser: its pages, playing, seasons' uploads, JSON and metrics."""

from .live import PlayOffer
from .process import WebProcess, serve_store
