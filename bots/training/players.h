// Dice, and the players of the matches that the nets learn from: the house bots and a few like them.
#include "asks.h"

enum { LANES = 32 };
enum { RANDOM, GREEDY, MEMORY, HOARDER, SHARK };  // SHARK is version 1.
static const float GAIN = .5f;

static uint64_t state;
static uint32_t roll(uint32_t sides) {
    uint64_t z = state += 0x9E3779B97F4A7C15u;  // SplitMix64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u, z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return ((z ^ z >> 31) >> 32) * sides >> 32;
}
static float uniform(void) { return roll(1 << 24) / (float)(1 << 24); }

static void shuffle_and_deal(Match *m, int players) {
    uint8_t deck[52] = {0};
    for (int i = 0; i < 52; i++) {
        int j = roll(i + 1);
        deck[i] = deck[j], deck[j] = i;
    }
    deal(m, players, deck);
}

// The house bots, and the hoarder: a known hit, or else as `greedy`.
static Move scripted(const Match *m, int kind) {
    Move moves[MOST_MOVES], choice = {0, 0};
    int count = legal(m, moves), blind = GAME == JAMBO, best = -99, ties = 0;
    Mask visible = blind ? 0 : m->hand[m->seat];
    for (int s = 0; s < m->players && blind; s++) if (s != m->seat) visible |= m->hand[s];
    for (int i = 0; i < count; i++) {
        int worth = kind >= MEMORY ? promise(m, blind ? m->seat : moves[i].target, moves[i].unit) : 0;
        Mask rank = RANK(rank_of(moves[i].unit));
        if (kind == GREEDY || (kind == HOARDER && worth != KNOWN))
            worth = blind ? -COUNT(rank & (visible | m->laid)) : COUNT(rank & visible);
        if (worth > best) best = worth, ties = 0;
        if (worth == best && !roll(++ties)) choice = moves[i];
    }
    return choice;
}

// The net: an ask's rows are summed, and its worth is the positive part of one half less that of the other.
static _Alignas(64) float net[ROWS][LANES];
static int first_row[FEATURES];

// Left to itself, gcc adds these one float at a time, and training takes twice as long.
typedef float Eight __attribute__((vector_size(32), aligned(4), may_alias));

static void sum_rows(float *sum, const uint8_t *values, int from, int to) {
    Eight parts[LANES / 8];
    for (int j = 0; j < LANES / 8; j++) parts[j] = ((Eight *)sum)[j];
    for (int f = from; f < to; f++)
        for (int j = 0; j < LANES / 8; j++) parts[j] += ((Eight *)net[first_row[f] + values[f - from]])[j];
    for (int j = 0; j < LANES / 8; j++) ((Eight *)sum)[j] = parts[j];
}

static void weigh(const Asks *asks, float sums[][LANES], float *worth) {
    float shared[LANES] = {0};
    sum_rows(shared, asks->shared, 0, SHARED);
    for (int i = 0; i < asks->count; i++) {
        float half[LANES / 2], *sum = memcpy(sums[i], shared, sizeof shared);
        sum_rows(sum, asks->own[i], SHARED, FEATURES);
        for (int j = 0; j < LANES / 2; j++) half[j] = MAX(sum[j], 0) - MAX(sum[j + LANES / 2], 0);
        for (int j = 0; j < 4; j++) half[j] = half[j] + half[j + 4] + half[j + 8] + half[j + 12];
        worth[i] = GAIN * (half[0] + half[1] + half[2] + half[3]);
    }
}

static void number_rows(void) {
    for (int f = 1; f < FEATURES; f++) first_row[f] = first_row[f - 1] + SIZES[f - 1];
}

static int best_of(const float *worth, int count) {
    int best = 0;
    for (int i = 0; i < count; i++) if (worth[i] > worth[best]) best = i;
    float top = worth[best];
    for (int i = 0, ties = 0; i < count; i++) if (worth[i] == top && !roll(++ties)) best = i;
    return best;
}

// A net's file has a byte for each weight: its value in 64ths, plus 128.
static void from_bytes(float *weights, const uint8_t *bytes, int count) {
    for (int i = 0; i < count; i++) weights[i] = (bytes[i] - 128) / 64.f;
}

static void seat_shark(const uint8_t *weights) { number_rows(), from_bytes((float *)net, weights, ROWS * LANES); }

static Move move_of(const Match *m, int kind) {
    if (kind != SHARK) return scripted(m, kind);
    Asks asks;
    float sums[MOST_ASKS][LANES], worth[MOST_ASKS];
    describe(m, &asks), weigh(&asks, sums, worth);
    return asks.move[best_of(worth, asks.count)];
}

// `mix` has the per cent of each kind.
static int kind_from(const int *mix) {
    int kind = RANDOM;
    for (int left = roll(100); (left -= mix[kind]) >= 0;) kind++;
    return kind;
}
