"""The text client, behind `fishpond play` and `fishpond watch`.

To learn the protocol, read `player` and `spectator`: between them they send and read every message that
the client uses. The rest turns what they receive into words and pictures, and what is typed into moves.
"""
