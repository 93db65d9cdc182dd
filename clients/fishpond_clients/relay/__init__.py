"""Standing between a bot and a server, so that the smallest bot gets a name, a token, TLS and resuming."""
