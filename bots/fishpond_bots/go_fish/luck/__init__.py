"""How much of a match was luck, and how much each choice cost. docs/luck.md explains the method."""
