"""Checking uploads, playing them with no author online, and a final."""
