"""The games: their rules, what each seat may see, the referee, and a match in words."""
