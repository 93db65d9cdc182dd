"""Confining a bot, its build and the fetching of its dependencies with bubblewrap. All of it is Linux's."""
