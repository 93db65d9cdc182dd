// Dice, and the players of the matches that the nets learn from: the house bots and a few like them.
#include "features.h"

enum { RANDOM, GREEDY, MEMORY, HOARDER, SHARK };

static uint64_t state;
static uint32_t roll(uint32_t sides) {
    uint64_t z = state += 0x9E3779B97F4A7C15u;  // SplitMix64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u, z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return ((z ^ z >> 31) >> 32) * sides >> 32;
}
static float uniform(void) { return roll(1 << 24) / (float)(1 << 24); }

static int any_table(int crowded) { return crowded ? (int[]){3, 3, 4, 4, 4, 4, 5, 6}[roll(8)] : 2; }

// `mix` has the per cent of each kind.
static int kind_from(const int *mix) {
    int kind = RANDOM;
    for (int left = roll(100); (left -= mix[kind]) >= 0;) kind++;
    return kind;
}

static void shuffle_and_deal(Match *m, int players) {
    uint8_t deck[52] = {0};
    for (int i = 0; i < 52; i++) {
        int j = roll(i + 1);
        deck[i] = deck[j], deck[j] = i;
    }
    memset(&notes, 0, sizeof notes), deal(m, players, deck);
}

// The house bots, and the hoarder: a known hit, or else as `greedy`.
static Move scripted(const Match *m, int kind) {
    Move moves[MOST_MOVES];
    int count = legal(m, moves), best = -99, ties = 0;
    Mask visible = BLIND ? 0 : m->hand[m->seat];
    for (int s = 0; s < m->players && BLIND; s++) if (s != m->seat) visible |= m->hand[s];
    for (int i = 0; i < count; i++) {
        int worth = kind >= MEMORY ? promise(m, BLIND ? m->seat : moves[i].target, moves[i].unit) : 0;
        Mask rank = RANK(rank_of(moves[i].unit));
        if (kind == GREEDY || (kind == HOARDER && worth != KNOWN))
            worth = BLIND ? -COUNT(rank & (visible | m->laid)) : COUNT(rank & visible);
        if (worth > best) best = worth, ties = 0;
        if (worth == best) moves[ties++] = moves[i];
    }
    return moves[roll(ties)];
}

static Move move_for(const Asks *asks, int i) {
    if (GAME != SUITS) return (Move){asks->target[i], asks->rank[i]};
    Mask cards = asks->cards[i];
    for (int skipped = roll(COUNT(cards)); skipped--;) cards &= cards - 1;
    return (Move){asks->target[i], LOWEST(cards)};
}

// Shark's net. An ask's rows are summed, and its worth is the positive part of one half less that of the other.
enum { LANES = 64, VECTORS = LANES / 16, WEIGHTS = ROWS * LANES };
static const float GAIN = .5f;
typedef float Eight __attribute__((vector_size(32), may_alias));
typedef float Sixteen __attribute__((vector_size(64), may_alias));
typedef int Flags __attribute__((vector_size(64)));
typedef struct { Sixteen part[VECTORS]; } Lanes;
#define EACH_VECTOR for (int p = 0; p < VECTORS; p++)

typedef struct { Lanes rows[ROWS]; } Policy;
typedef struct { Asks asks; float odds[MOST_ASKS], logs[MOST_ASKS]; int choice; Lanes sums[MOST_ASKS]; } Decision;

// A net's file has a byte for each weight: its value in 64ths, plus 128.
static void from_bytes(Policy *policy, const uint8_t *bytes) {
    for (int i = 0; i < WEIGHTS; i++) ((float *)policy)[i] = (bytes[i] - 128) / 64.f;
}

static inline Lanes with_rows(Lanes sum, const Policy *policy, const int16_t *rows, int count) {
    for (int f = 0; f < count; f++) EACH_VECTOR sum.part[p] += policy->rows[rows[f]].part[p];
    return sum;
}

// Draws an ask by the softmax of the worths.
static Move decide(const Match *m, const Policy *policy, Decision *d) {
    const Asks *asks = &d->asks;
    float top = -1e9f, total = 0;
    Lanes of_table = {0};
    describe(m, &d->asks);
    for (int i = 0; i < asks->count; i++) {
        if (!i || asks->target[i] != asks->target[i - 1])
            of_table = with_rows((Lanes){0}, policy, asks->table[asks->target[i]], TABLE_FEATURES);
        Lanes sum = d->sums[i] = with_rows(of_table, policy, asks->ask[i], ASK_FEATURES);
        Sixteen worth = {0};
        EACH_VECTOR worth += (Sixteen)((Flags)sum.part[p] & (sum.part[p] > 0)) * (p < VECTORS / 2 ? GAIN : -GAIN);
        Eight h = ((Eight *)&worth)[0] + ((Eight *)&worth)[1];
        d->logs[i] = ((h[0] + h[4]) + (h[1] + h[5])) + ((h[2] + h[6]) + (h[3] + h[7]));
        top = MAX(top, d->logs[i]);
    }
    for (int i = 0; i < asks->count; i++) total += d->odds[i] = expf(d->logs[i] = MAX(d->logs[i] - top, -30));
    float left = uniform(), shift = logf(total);
    for (int i = 0; i < asks->count; i++) d->odds[i] /= total, d->logs[i] -= shift;
    for (d->choice = 0; d->choice < asks->count - 1 && (left -= d->odds[d->choice]) >= 0;) d->choice++;
    return move_for(asks, d->choice);
}
