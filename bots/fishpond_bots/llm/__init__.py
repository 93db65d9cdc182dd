"""A language model as a player of any game, through any OpenAI-compatible service."""
