"""Standings, runs, seasons, replays and reviews as text, CSV and JSON."""
