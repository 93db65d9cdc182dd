package bot;

/**
 * The strategy. So far it moves at random, in any game.
 *
 * In Go Fish, try this first: a seat that asks for a rank holds one. Note each ask in observe,
 * and prefer a move that asks that seat for that rank. In another game, start from turn.view() or turn.text().
 *
 * One is made for each match, so its fields are the place for a match's memory.
 */
final class Strategy {
    /** Matches to play at once. Their clocks all run while you think, so make it 1 if you think long. */
    static final int CONCURRENCY = 8;

    private int dice;

    Strategy(Start start) {
        // The server's seed lets `fishpond replay` repeat your play.
        dice = start.seed();
    }

    /** Called once for each event, in order. */
    void observe(Event event) {}

    /** Returns one of {@code turn.legal()}. */
    Move choose(Turn turn) {
        return turn.legal().get(roll(turn.legal().size()));
    }

    /** A number from 0 to {@code sides - 1}. */
    private int roll(int sides) {
        dice = dice * 1664525 + 1013904223;
        return (int) (Integer.toUnsignedLong(dice) * sides >> 32);
    }
}
