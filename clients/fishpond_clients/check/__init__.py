"""Playing the server's part to one bot, in any language: the conformance test, and a stored match again."""
