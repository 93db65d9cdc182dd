"""Seasons: checking uploads, playing them with no author online, and a final. See docs/seasons.md."""
