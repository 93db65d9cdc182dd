"""What every game has in common: the record of a match."""
