/* The strategy: ask a seat for a rank that it has asked for itself, or else for anything. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "bot.h"

/* Matches to play at once. Their clocks all run while you think, so make it 1 if you think long. */
const int CONCURRENCY = 8;

/* Made anew for each match, so this is the place for a match's memory. */
struct Strategy {
    bool jambo;
    uint32_t dice;
    bool holds[MAX_SEATS][128]; /* by seat and rank's letter: do we believe that it holds one? */
};

Strategy *strategy_new(const Start *start) {
    Strategy *self = calloc(1, sizeof *self);
    if (!self) abort();
    self->jambo = strncmp(start->game, "jambo", 5) == 0;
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
    /* In Jambo, an ask says nothing of the asker's hand. Look at turn->hands instead. */
    if (self->jambo) return;
    if (event->type == ASK) {
        self->holds[event->seat][(int)event->what[0]] = true;
        self->holds[event->target][(int)event->what[0]] = false;
    } else if (event->type == SET) {
        self->holds[event->source][(int)event->cards.at[0][0]] = false;
    }
}

/* Return one of turn->legal. */
Move strategy_choose(Strategy *self, const Turn *turn) {
    Move likely[MAX_MOVES];
    int count = 0;
    for (int i = 0; i < turn->legal_count; i++) {
        Move move = turn->legal[i];
        if (self->holds[move.target][(int)move.what[0]]) likely[count++] = move;
    }
    return count > 0 ? likely[roll(self, count)] : turn->legal[roll(self, turn->legal_count)];
}
