"""What any game is: the interface that it offers, the referee, and the record of a match."""
