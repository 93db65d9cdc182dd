/* The strategy. So far it moves at random, in any game.
 *
 * In Go Fish, try this first: a seat that asks for a rank holds one. Note each ask in strategy_observe,
 * and prefer a move that asks that seat for that rank. In another game, start from turn->view or turn->text. */

#include <stdint.h>
#include <stdlib.h>

#include "bot.h"

/* Matches to play at once. Their clocks all run while you think, so make it 1 if you think long. */
const int CONCURRENCY = 8;

/* Made anew for each match, so this is the place for a match's memory. */
struct Strategy {
    uint32_t dice;
};

Strategy *strategy_new(const Start *start) {
    Strategy *self = calloc(1, sizeof *self);
    if (!self) abort();
    self->dice = start->seed;
    return self;
}

void strategy_free(Strategy *self) { free(self); }

/* A number from 0 to sides - 1. Unlike rand(), it lets `fishpond replay` repeat your play. */
static int roll(Strategy *self, int sides) {
    self->dice = self->dice * 1664525u + 1013904223u;
    return (int)((uint64_t)self->dice * (uint64_t)sides >> 32);
}

/* Called once for each event, in order. */
void strategy_observe(Strategy *self, const Event *event) {
    (void)self;
    (void)event;
}

/* Return one of turn->legal. */
Move strategy_choose(Strategy *self, const Turn *turn) { return turn->legal[roll(self, turn->legal_count)]; }
