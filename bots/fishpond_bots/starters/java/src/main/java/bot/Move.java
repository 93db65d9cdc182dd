package bot;

/** Asks the seat {@code target} for a rank, one of "A23456789TJQK", or in go-fish-suits for a card: "QH". */
record Move(int target, String what) {}
