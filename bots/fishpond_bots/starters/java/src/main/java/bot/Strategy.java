package bot;

import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/**
 * The strategy: ask a seat for a rank that it has asked for itself, or else for anything.
 * One is made for each match, so its fields are the place for a match's memory.
 */
final class Strategy {
    /** Matches to play at once. Their clocks all run while you think, so make it 1 if you think long. */
    static final int CONCURRENCY = 8;

    /** A seat, and a rank that we believe it holds. */
    private record Holding(int seat, char rank) {}

    private final Set<Holding> holds = new HashSet<>();
    private final String game;
    private final Random dice;

    Strategy(Start start) {
        game = start.game();
        // The server's seed lets `fishpond replay` repeat your play.
        dice = new Random(start.seed());
    }

    /** Called once for each event, in order. */
    void observe(Event event) {
        if (game.startsWith("jambo")) {
            return; // There, an ask says nothing of the asker's hand. Look at turn.hands() instead.
        }
        if (event instanceof Event.Ask ask) {
            holds.add(new Holding(ask.seat(), ask.what().charAt(0)));
            holds.remove(new Holding(ask.target(), ask.what().charAt(0)));
        } else if (event instanceof Event.Set set) {
            holds.remove(new Holding(set.source(), set.cards().get(0).charAt(0)));
        }
    }

    /** Returns one of {@code turn.legal()}. */
    Move choose(Turn turn) {
        List<Move> likely = turn.legal().stream()
                .filter(move -> holds.contains(new Holding(move.target(), move.what().charAt(0))))
                .toList();
        List<Move> moves = likely.isEmpty() ? turn.legal() : likely;
        return moves.get(dice.nextInt(moves.size()));
    }
}
