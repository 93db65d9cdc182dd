// The strategy: ask a seat for a rank that it has asked for itself, or else for anything.

// Matches to play at once. Their clocks all run while you think, so make it 1 if you think long.
export const CONCURRENCY = 8;

// Made anew for each match, so `this` is the place for a match's memory.
export class Strategy {
  // start: { game, seat, names, seed, move_ms }
  constructor(start) {
    this.game = start.game;
    this.dice = start.seed;
    // By seat, the ranks that we believe it holds.
    this.holds = start.names.map(() => new Set());
  }

  // Called once for each event, in order. What you may not see is null.
  //   deal { seat, count, cards }    ask { seat, target, what, cards }    draw { seat, card, lucky }
  //   set { seat, source, cards }    out { seat }                         forfeit { seat, why }
  observe(event) {
    // In Jambo, an ask says nothing of the asker's hand. Look at turn.hands instead.
    if (this.game.startsWith("jambo")) return;
    if (event.type === "ask") {
      this.holds[event.seat].add(event.what[0]);
      this.holds[event.target].delete(event.what[0]);
    } else if (event.type === "set") {
      this.holds[event.source].delete(event.cards[0][0]);
    }
  }

  // Return one of turn.legal: [seat, rank], or in go-fish-suits [seat, card].
  // turn: { seat, legal, pond, time_ms } and, by seat, { hands, counts, sets, scores }
  choose(turn) {
    const likely = turn.legal.filter(([target, what]) => this.holds[target].has(what[0]));
    const moves = likely.length > 0 ? likely : turn.legal;
    return moves[this.roll(moves.length)];
  }

  // A number from 0 to sides - 1. Unlike Math.random, it lets `fishpond replay` repeat your play.
  roll(sides) {
    this.dice = (Math.imul(this.dice, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.dice / 2 ** 32) * sides);
  }
}
