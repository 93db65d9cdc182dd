// The strategy. So far it moves at random, in any game.
//
// In Go Fish, try this first: a seat that asks for a rank holds one. Note each ask in observe,
// and prefer a move that asks that seat for that rank. In another game, start from turn.view or turn.text.

// Matches to play at once. Their clocks all run while you think, so make it 1 if you think long.
export const CONCURRENCY = 8;

// Made anew for each match, so `this` is the place for a match's memory.
export class Strategy {
  // start: { game, seat, names, seed, move_ms }
  constructor(start) {
    this.dice = start.seed;
  }

  // Called once for each event, in order. What you may not see is null. Go Fish has:
  //   deal { seat, count, cards }    ask { seat, target, what, cards }    draw { seat, card, lucky }
  //   set { seat, source, cards }    out { seat }                         forfeit { seat, why }
  // Other games have forfeit, and told { text, data }.
  observe(event) {}

  // Return one of turn.legal: in Go Fish [seat, rank] or [seat, card], and elsewhere [number, text].
  // turn: { seat, legal, time_ms }, with Go Fish's { pond, hands, counts, sets, scores } or else { text, view }
  choose(turn) {
    return turn.legal[this.roll(turn.legal.length)];
  }

  // A number from 0 to sides - 1. Unlike Math.random, it lets `fishpond replay` repeat your play.
  roll(sides) {
    this.dice = (Math.imul(this.dice, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.dice / 2 ** 32) * sides);
  }
}
