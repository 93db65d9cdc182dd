// Shark's odds and features, as house/shark/odds.py and features.py have them.
#include "notes.h"

enum { MOST_ASKS = 65, TABLE_FEATURES = 27, ASK_FEATURES = 16, FEATURES = TABLE_FEATURES + ASK_FEATURES };
static const int SIZES[FEATURES] = {
    9, 16, 30, 12, 14, 16, 8, 12, 21, 21, 32, 6, 6, 6, 6, 6, 6, 5, 12, 8, 32, 6, 6, 6, 6, 6, 6,
    48, 48, 21, 48, 81, 20, 22, 42, 88, 24, 14, 8, 32, 13, 16, 28,
};
enum { ROWS = 873 };

static const float CHANCES[] = {1e-9, .0471, .0971, .1471, .1971, .2631, .3371, .4171, .5071, .6171, .7471, .8771, .9991};
static const float RATIOS[] = {1e-9, .3031, .5031, .6531, .8031, .9031, .9931};
static const float ROOMS[] = {.5, 6.5, 19.5, 36.5, 65.5};
static const float PONDS[] = {.5, 1.5, 3.5, 6.5, 10.5, 15.5, 21.5, 29.5};
static const float COPIES[] = {.0131, .3131, .6631, 1.0531, 1.5531, 2.1531};
enum { SURE = 13 };

typedef struct { float pool[WIDE], weight[SEATS][WIDE], total[WIDE], pond; int hidden[SEATS], seats, in_sight[13]; } Guesses;

static void add_weights(Guesses *g) {
    for (int u = 0; u < WIDE; u++) g->total[u] = g->pond + 1e-9f;
    for (int i = 0; i < g->seats; i++)
        for (int u = 0; u < WIDE; u++) g->total[u] += g->weight[g->hidden[i]][u];
}

static void guess(Guesses *g, const Match *m) {
    Mask seen = 0;
    g->seats = 0, g->pond = CARD * m->pond;
    for (int s = 0; s < m->players; s++)
        if ((s == m->seat) != BLIND) seen |= m->hand[s];
        else g->hidden[g->seats++] = s;
    for (int r = 0; r < 13; r++) g->in_sight[r] = COUNT(seen & RANK(r));
    memset(g->pool, 0, sizeof g->pool);
    for (int u = 0; u < UNITS; u++) g->pool[u] = COUNT(cards_of(u) & ~(seen | m->laid | notes.named));
    for (int i = 0; i < g->seats; i++)
        for (int u = 0, s = g->hidden[i]; u < WIDE; u++) {
            g->weight[s][u] = SET_SIZE == 2 && notes.shown[s][u] ? 0 : notes.room[s][u];
            if (GAME != SUITS) g->pool[u] -= notes.shown[s][u];
        }
    add_weights(g);
    float share[WIDE], in_pond = 0;
    for (int u = 0; u < WIDE; u++) share[u] = g->pool[u] / g->total[u];
    for (int u = 0; u < UNITS; u++) in_pond += share[u];
    for (int i = 0; i < g->seats; i++) {
        float parts[16] = {0}, got = 1e-9f, *weight = g->weight[g->hidden[i]];
        for (int u = 0; u < WIDE; u++) parts[u % 16] += weight[u] * share[u];
        for (int j = 0; j < 13 + 3 * (SPAN > 1); j++) got += parts[j];
        float scale = notes.spare[g->hidden[i]] / got;
        for (int u = 0; u < WIDE; u++) weight[u] *= scale;
    }
    g->pond = m->pond / (in_pond + 1e-9f);
    add_weights(g);
}

static float chance_of_rank(const Guesses *g, const Match *m, int seat, int rank) {
    int pool = g->pool[rank], elsewhere = m->pond;
    float each = g->weight[seat][rank] / g->total[rank], none = 1;
    if (notes.shown[seat][rank]) return 1;
    if (!each || !pool) return 0;
    for (int i = 0; i < g->seats && pool > m->pond; i++)
        elsewhere += (g->hidden[i] != seat && g->weight[g->hidden[i]][rank]) * (SET_SIZE - 1);
    for (int k = 0; k < pool; k++) none *= 1 - each;
    return pool > elsewhere ? 1 : SET_SIZE == 2 ? pool * each / (1 + (pool - 1) * each) : MAX(1 - none, each);
}

// The chance of the likeliest cards of a rank, which go into `best`.
static float chance_of_cards(const Guesses *g, const Match *m, int seat, int rank, Mask *best) {
    float owed[4] = {0}, left[4] = {1, 1, 1, 1}, chances[4], top = 0;
    for (int i = 0; i < g->seats; i++) {
        float ways[4], all = 0;
        if (!(notes.owed[g->hidden[i]] & RANK(rank))) continue;
        for (int c = 4 * rank; c < 4 * rank + 4; c++)
            all += ways[c % 4] = (notes.owed[g->hidden[i]] >> c & 1) * g->pool[c] / (g->total[c] + 1e-3f);
        for (int suit = 0; suit < 4; suit++) owed[suit] += (g->hidden[i] == seat) * ways[suit] / all, left[suit] *= 1 - ways[suit] / all;
    }
    for (int c = 4 * rank; c < 4 * rank + 4; c++) {
        chances[c % 4] = m->hand[m->seat] & BIT(c) ? -1 : notes.since[seat][c] == KNOWN ? 1
                         : owed[c % 4] + left[c % 4] * g->pool[c] * g->weight[seat][c] / g->total[c];
        top = MAX(top, chances[c % 4]);
    }
    *best = 0;
    for (int suit = 0; suit < 4; suit++) if (chances[suit] >= top * .9991f) *best |= BIT(4 * rank + suit);
    return MIN(top, 1);
}

// One ask for each target and rank. The asks of one target share the rows of its table.
typedef struct {
    int count, target[MOST_ASKS], rank[MOST_ASKS], unit[MOST_ASKS];
    Mask cards[MOST_ASKS];
    float chance[MOST_ASKS];
    int16_t table[SEATS][TABLE_FEATURES], ask[MOST_ASKS][ASK_FEATURES];
} Asks;

static void list_asks(const Match *m, Guesses *g, Asks *asks) {
    int count = 0;
    guess(g, m);
    for (int target = 0; target < m->players; target++)
        for (Mask left = ranks_to_ask(m, target); left; left &= left - 1) {
            int rank = asks->rank[count] = LOWEST(left) / 4;
            asks->target[count] = target;
            asks->chance[count] = GAME == SUITS ? chance_of_cards(g, m, target, rank, &asks->cards[count])
                                                : chance_of_rank(g, m, BLIND ? m->seat : target, rank);
            asks->unit[count] = GAME == SUITS ? LOWEST(asks->cards[count]) : rank;
            count += m->pond || asks->chance[count] > 0;
        }
    asks->count = count;
}

// Of the ranks in `ranks`, how many promise more than `than`.
static int promising(const uint8_t *promises, int ranks, int than) {
    int count = 0;
    for (; ranks; ranks &= ranks - 1) count += most_of(promises, LOWEST(ranks)) > than;
    return count;
}

static inline void to_rows(int16_t *rows, const int *values, int from, int count) {
    int first = 0;
#pragma GCC unroll 64
    for (int f = 0; f < from + count; first += SIZES[f++]) if (f >= from) rows[f - from] = first + values[f - from];
}

static void describe(const Match *m, Asks *asks) {
    Guesses g;
    list_asks(m, &g, asks);
    int me = m->seat, phase = BUCKET(PONDS, m->pond), caught = notes.habits[me][STRAY] > 0;
    int level[MOST_ASKS], best[13] = {0}, hits[13] = {0}, others[13] = {0}, top = 0, ranks = 0, sure = 0, books = 0, rival = 0;
    float hunch[MOST_ASKS], best_hunch = 1e-9f;
    uint8_t promises[SEATS][UNITS];
    for (int s = 0; s < m->players; s++) {
        int most = MIN(COUNT(m->hand[s]), 9);
        for (int u = 0; u < UNITS; u++) promises[s][u] = notes.since[s][u] == KNOWN ? 10 : MIN(notes.since[s][u], most);
        for (int r = 0; r < 13; r++) others[r] += (s != me) * notes.shown[s][r];
        if (s != me) rival = MAX(rival, m->score[s]);
    }
    for (int i = 0; i < asks->count; i++) {
        int rank = asks->rank[i], guessed = BLIND ? me : asks->target[i];
        int fresh = CARD * notes.fresh[guessed][rank], room = notes.room[guessed][asks->unit[i]];
        level[i] = BUCKET(CHANCES, hunch[i] = asks->chance[i]);
        if (fresh < room && !notes.shown[guessed][rank] && !notes.habits[asks->target[i]][STRAY]) hunch[i] = hunch[i] * fresh / room;
        best[rank] = MAX(best[rank], level[i]), top = MAX(top, level[i]), best_hunch = MAX(best_hunch, hunch[i]);
        ranks |= 1 << rank, hits[rank] += level[i] < SURE ? 0 : GAME == SUITS ? COUNT(asks->cards[i]) : 1;
    }
    for (int r = 0; r < 13; r++) sure += best[r] == SURE, books += best[r] == SURE && g.in_sight[r] + others[r] >= 4;
    for (int i = 0; i < asks->count; i++) {
        int you = asks->target[i], rank = asks->rank[i], lead = m->score[me] - rival;
        const uint8_t *my = notes.habits[me], *your = notes.habits[you];
        if (!i || you != asks->target[i - 1])
            to_rows(asks->table[you], (int[]){
                phase, MIN(m->pond, 15), (m->players - 2) * 6 + m->pond % m->players, MIN(COUNT(m->hand[me]), 11), top,
                MIN(sure, 3) * 4 + MIN(books, 3), MIN(COUNT(notes.ranks[me]), 7), MIN(COUNT(ranks), 11),
                clip(lead + sure, 10), clip(m->score[me] - m->score[you], 10),
                MIN(notes.spare[me], 7) * 4 + MIN(notes.since_poor_ask[me], 3), my[0], my[1], my[2], my[3], my[4], my[5],
                (you - me + m->players) % m->players - 1, MIN(COUNT(m->hand[you]), 11), MIN(COUNT(notes.ranks[you]), 7),
                MIN(notes.spare[you], 7) * 4 + MIN(notes.since_poor_ask[you], 3),
                your[0], your[1], your[2], your[3], your[4], your[5],
            }, 0, TABLE_FEATURES);
        int seen = MIN(g.in_sight[rank], 3) - 1, mine = notes.shown[me][rank], theirs = notes.shown[you][rank];
        int told = mine > 0, known = others[rank] > 0, hope = promises[you][asks->unit[i]], lure = promises[me][asks->unit[i]];
        int owner = m->owner[rank] < 0 ? 0 : m->owner[rank] == me ? 1 : m->owner[rank] == you ? 2 : 3;
        int asker = notes.last_ask[rank].seat;
        int last = notes.last_ask[rank].made * (1 + notes.last_ask[rank].hit + (asker == me ? 0 : asker == you ? 2 : 4));
        float pool = 0, in_pond = 0;
        for (int u = rank * SPAN; u < (rank + 1) * SPAN; u++) pool += g.pool[u], in_pond += g.pool[u] * g.pond / g.total[u];
        int appeal = most_of(promises[me], rank), ahead = theirs ? promising(promises[me], notes.ranks[you], appeal) : 0;
        int tied = theirs ? promising(promises[me], notes.ranks[you], appeal - 1) - ahead - 1 : 0;
        to_rows(asks->ask[i], (int[]){
            (seen * 4 + mine) * 4 + MIN(others[rank], 3),
            (seen * 4 + (int)pool) * 4 + owner,
            seen * 7 + BUCKET(COPIES, in_pond),
            seen * 16 + (hits[rank] ? SURE - 1 + MIN(hits[rank], 3) : best[rank]),
            (seen * 3 + (known ? 2 : told)) * 9 + phase,
            (caught * 2 + known) * 5 + MIN(notes.fresh[me][rank], 4),
            known * 11 + lure,
            seen * 14 + level[i],
            (told * 4 + theirs) * 11 + hope,
            theirs * 6 + BUCKET(ROOMS, notes.room[you][asks->unit[i]]),
            BUCKET(CHANCES, hunch[i]),
            BUCKET(RATIOS, hunch[i] / best_hunch),
            (MIN(your[STRAY], 3) * 2 + told) * 4 + MIN(notes.fresh[you][rank], 3),
            theirs ? MIN(ahead, 3) * 3 + MIN(tied, 2) : 12,
            (MIN(promising(promises[you], notes.ranks[me], hope), 3) * 2 + told) * 2 + caught,
            last * 4 + MIN(notes.misses[you] - notes.last_ask[rank].misses[you], 3),
        }, TABLE_FEATURES, ASK_FEATURES);
    }
}
