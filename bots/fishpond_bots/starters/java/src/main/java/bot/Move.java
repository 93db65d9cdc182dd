package bot;

/**
 * Asks the seat {@code target} for a rank, one of "A23456789TJQK", or in go-fish-suits for a card: "QH".
 * In other games, they are a move's number and its text.
 */
record Move(int target, String what) {}
