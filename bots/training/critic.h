// A critic for two-seat go-fish that sees both hands: the chance that the mover wins, from table entries for each rank.
// It learns while the policies do, and is told who is playing, because what a secret is worth depends on that.
enum { CELLS = 102, PHASES = 16, AGES = 6, PAIRINGS = 20, RANK_TERMS = 3, TERMS = 13 * RANK_TERMS + 2 };
enum { BY_AGE = CELLS * PHASES, BY_PAIRING = BY_AGE + CELLS * AGES * AGES, BY_POND = BY_PAIRING + CELLS * PAIRINGS };
enum { BY_HABIT = BY_POND + 40 * PAIRINGS, ENTRIES = BY_HABIT + 256 * PAIRINGS };
static float critic[ENTRIES];

// By the cards in the pond, and by those that a seat has drawn since it was found without a rank.
static const int8_t PHASE[40] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  8,  9,  9,  10, 10, 10, 11, 11, 11, 12, 12,
                                 12, 12, 13, 13, 13, 13, 14, 14, 14, 14, 14, 15, 15, 15, 15, 15, 15, 15, 15, 15};
static const int8_t AGE[53] = {0, 1, 2, 3, 3, 4, 4, [7 ... 52] = 5};

// `pairing` numbers the kinds of the mover and its opponent.
typedef struct { const State *state; int mover, pairing, pond; } View;

static inline float rank_terms(const View *view, int rank, int *terms) {
    const State *s = view->state;
    int a = view->mover, cell = 0, ages = 0;
    for (int i = 0; i < 2; i++) {
        int held = s->count[a ^ i][rank];
        cell = cell * 10 + held * (held + 1) / 2 + s->known[a ^ i][rank];
        ages = ages * AGES + AGE[s->taken[a ^ i] - s->lacked[a ^ i][rank]];
    }
    if (s->owner[rank] >= 0) cell = 100 + (s->owner[rank] == a), ages = 0;
    terms[0] = cell * PHASES + PHASE[view->pond];
    terms[1] = BY_AGE + cell * AGES * AGES + ages;
    terms[2] = BY_PAIRING + view->pairing * CELLS + cell;
    return critic[terms[0]] + critic[terms[1]] + critic[terms[2]];
}

static float all_terms(const View *view, int *terms, float *by_rank) {
    const State *s = view->state;
    int a = view->mover;
    terms[TERMS - 2] = BY_POND + view->pairing * 40 + view->pond;
    terms[TERMS - 1] = BY_HABIT + view->pairing * 256 + s->slips[a] * 64 + s->slips[!a] * 16 + s->stale[a] * 4 + s->stale[!a];
    float sum = critic[terms[TERMS - 2]] + critic[terms[TERMS - 1]];
    for (int rank = 0; rank < 13; rank++) sum += by_rank[rank] = rank_terms(view, rank, terms + rank * RANK_TERMS);
    return sum;
}

// What a draw after a miss gave the drawer: its chance after the card that came, less the mean over the pond.
static float luck_of(const State *draw, const int *pairings) {
    State s = *draw;
    int me = s.mover, pond = pond_size(&s), terms[TERMS], came = s.came == LUCKY ? s.asked : s.came;
    float by_rank[13], luck = 0;
    s.taken[me]++;
    View view = {&s, !me, pairings[!me], pond - 1};
    float sum = all_terms(&view, terms, by_rank);
    for (int rank = 0; rank < 13; rank++) {
        if (!s.pond[rank]) continue;
        float chance;
        if (++s.count[me][rank] == 4) s.owner[rank] = me;
        if (rank == s.asked) {
            float unused[13];
            s.known[me][rank]++, s.taken[me]--;
            chance = squash(all_terms(&(View){&s, me, pairings[me], pond - 1}, terms, unused));
            s.known[me][rank]--, s.taken[me]++;
        } else chance = 1 - squash(sum - by_rank[rank] + rank_terms(&view, rank, terms));
        s.count[me][rank]--, s.owner[rank] = -1;
        luck += ((rank == came) - (float)s.pond[rank] / pond) * chance;
    }
    return luck;
}

// How much better `target` is than the critic thought. It learns from that at `rate`.
static float surprise(const View *view, float target, float rate) {
    int terms[TERMS];
    float by_rank[13], error = target - squash(all_terms(view, terms, by_rank));
    for (int t = 0; t < TERMS; t++) critic[terms[t]] += rate * error;
    return error;
}
