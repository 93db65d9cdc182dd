// The tracker's odds and shark's features, as inference/tracker.py and house/shark/features.py have them.
#include "game.h"

enum { SHARED = 8, FEATURES = 25, MOST_ASKS = 65, MOST_MOVES = 195 };
static const int SIZES[FEATURES] = {9, 5, 12, 14, 4, 7, 6, 16, 12, 12, 12, 12, 21, 14, 12, 28, 42, 24, 5, 12, 14, 8, 10, 12, 36};
enum { ROWS = 359 };

static const double CHANCES[] = {1e-9, .0471, .0971, .1471, .1971, .2631, .3371, .4171, .5071, .6171, .7471, .8771, 1 - 1e-9};
static const double RATIOS[] = {1e-9, .3031, .5031, .6531, .8031, .9031, .9931};
static const double ROOMS[] = {.0131, .4131, 1.2131, 2.3131, 4.1131};
static const double PONDS[] = {.5, 1.5, 3.5, 6.5, 10.5, 15.5, 21.5, 29.5};
static const double COPIES[] = {.0131, .3131, .6631, 1.0531, 1.5531, 2.1531};
#define BUCKET(edges, value) bucket(edges, sizeof edges / sizeof *edges, value)

static int bucket(const double *edges, int count, double value) {
    int below = 0;
    for (int i = 0; i < count; i++) below += value >= edges[i];
    return below;
}

typedef struct {
    const Match *m;
    Mask unseen;
    int hidden[SEATS], seats;
    double pool[UNITS], weight[SEATS][UNITS], total[UNITS], pond;
    // Filled in a rank at a time.
    double chance[SEATS][UNITS], in_pond[13];
} Odds;

static int shown(const Match *m, int seat, int rank) {
    return COUNT(m->shown[seat] & RANK(rank)) + ((m->owed[seat] & RANK(rank)) != 0);
}

static void add_up(Odds *o) {
    for (int u = 0; u < UNITS; u++) o->total[u] = o->pond;
    for (int i = 0; i < o->seats; i++)
        for (int u = 0; u < UNITS; u++) o->total[u] += o->weight[o->hidden[i]][u];
}

static void fit(Odds *o, const Match *m) {
    o->m = m, o->seats = 0, o->pond = m->pond, o->unseen = (BIT(52) - 1) & ~m->laid;
    for (int s = 0; s < m->players; s++) {
        int sees = (s == m->seat) != (GAME == JAMBO);
        o->unseen &= ~(sees ? m->hand[s] : m->shown[s]);
        if (!sees) o->hidden[o->seats++] = s;
    }
    int spare[SEATS];
    for (int s = 0; s < m->players; s++) spare[s] = COUNT(m->hand[s] & ~m->shown[s]);
    for (int rank = 0; rank < 13; rank++) {
        int cards = COUNT(o->unseen & RANK(rank)), left = cards;
        for (int i = 0; i < o->seats; i++)
            if (m->owed[o->hidden[i]] & RANK(rank)) left--, spare[o->hidden[i]]--;
        if (GAME != SUITS) o->pool[rank] = left;
        else for (int u = 4 * rank; u < 4 * rank + 4; u++) o->pool[u] = o->unseen & BIT(u) ? (double)left / cards : 0;
    }
    for (int i = 0; i < o->seats; i++)
        for (int u = 0, s = o->hidden[i]; u < UNITS; u++) {
            int open = o->pool[u] && m->limit[s][u] && !(SET_SIZE == 2 && shown(m, s, u));
            o->weight[s][u] = open ? MAX(m->room[s][u], .05) : 0;
        }
    add_up(o);
    for (int round = 0; round < 2; round++) {
        double left = 0, share[UNITS];
        for (int u = 0; u < UNITS; u++) left += o->pool[u], share[u] = o->total[u] ? o->pool[u] / o->total[u] : 0;
        for (int i = 0; i < o->seats; i++) {
            double got = 0, *weight = o->weight[o->hidden[i]];
            for (int u = 0; u < UNITS; u++)
                if (SET_SIZE == 4) got += weight[u] * share[u];
                else if (weight[u]) got += o->pool[u] * weight[u] / (o->total[u] + (o->pool[u] - 1) * weight[u]);
            if (!got) continue;
            double scale = spare[o->hidden[i]] / got;
            for (int u = 0; u < UNITS; u++) weight[u] *= scale;
            left -= got;
        }
        if (o->pond) o->pond *= m->pond / MAX(left, .5);
        add_up(o);
    }
}

static void rank_odds(Odds *o, int rank) {
    const Match *m = o->m;
    int pool = o->pool[rank];
    o->in_pond[rank] = pool && o->pond ? pool * o->pond / o->total[rank] : 0;
    int space[SEATS], all_space = m->pond;
    for (int i = 0; i < o->seats; i++) {
        int s = o->hidden[i];
        all_space += space[s] = MIN(m->limit[s][rank], SET_SIZE - 1 - shown(m, s, rank));
    }
    for (int i = 0; i < o->seats; i++) {
        int s = o->hidden[i];
        double each = o->weight[s][rank] ? o->weight[s][rank] / o->total[rank] : 0, none = 1;
        for (int k = 0; k < pool; k++) none *= 1 - each;
        if (shown(m, s, rank) || pool > all_space - space[s]) o->chance[s][rank] = 1;
        else o->chance[s][rank] = SET_SIZE == 2 ? pool * each / (1 + (pool - 1) * each) : 1 - none;
    }
}

// Every way to give each seat that owes a card of the rank one of its own.
static double pay_debts(Odds *o, int rank, int from, Mask left, int *payer) {
    while (from < o->seats && !(o->m->owed[o->hidden[from]] & RANK(rank))) from++;
    if (from < o->seats) {
        double sum = 0;
        for (int c = 4 * rank; c < 4 * rank + 4; c++)
            if (left & o->m->owed[o->hidden[from]] & BIT(c)) {
                payer[c % 4] = o->hidden[from];
                sum += pay_debts(o, rank, from + 1, left ^ BIT(c), payer);
            }
        return sum;
    }
    double ways = 1;
    for (int c = 4 * rank; c < 4 * rank + 4; c++) if (left & BIT(c)) ways *= o->total[c];
    for (int c = 4 * rank; c < 4 * rank + 4 && ways; c++) {
        if (left & BIT(c)) {
            double share = ways / o->total[c];
            for (int i = 0; i < o->seats; i++) o->chance[o->hidden[i]][c] += share * o->weight[o->hidden[i]][c];
            o->in_pond[rank] += share * o->pond;
        } else if (o->unseen & BIT(c)) o->chance[payer[c % 4]][c] += ways;
    }
    return ways;
}

static void card_odds(Odds *o, int rank) {
    int payer[4];
    o->in_pond[rank] = 0;
    for (int i = 0; i < o->seats; i++) memset(&o->chance[o->hidden[i]][4 * rank], 0, 4 * sizeof(double));
    double ways = pay_debts(o, rank, 0, o->unseen & RANK(rank), payer);
    o->in_pond[rank] /= ways;
    for (int i = 0; i < o->seats; i++)
        for (int c = 4 * rank, s = o->hidden[i]; c < 4 * rank + 4; c++)
            o->chance[s][c] = o->m->shown[s] & BIT(c) ? 1 : o->chance[s][c] / ways;
}

// One ask for each target and rank, and the rows of the net that describe it.
typedef struct {
    int count;
    Move move[MOST_ASKS];
    uint8_t shared[SHARED], own[MOST_ASKS][FEATURES - SHARED];
} Asks;

static double room(const Match *m, int seat, int first, int units) {
    double most = 0;
    for (int u = first; u < first + units; u++) most = MAX(most, m->room[seat][u]);
    return most;
}

static int secrets(const Match *m, int seat) {
    return MIN(COUNT(m->hand[seat]) - COUNT(m->holds[seat]) * SPAN / 4, 5);
}

static void describe(const Match *m, Asks *asks) {
    Odds odds;
    Move moves[MOST_MOVES];
    int count = legal(m, moves), me = m->seat, blind = GAME == JAMBO;
    int done[13] = {0}, best[13] = {0}, sure[13] = {0}, level[MOST_ASKS], top = 0, ranks = 0;
    double chances[MOST_ASKS];
    fit(&odds, m);
    asks->count = 0;
    for (int i = 0; i < count; i++) {
        int rank = rank_of(moves[i].unit), last = asks->count - 1;
        if (!done[rank]++) (GAME == SUITS ? card_odds : rank_odds)(&odds, rank);
        double chance = odds.chance[blind ? me : moves[i].target][moves[i].unit];
        int step = BUCKET(CHANCES, chance);
        if (!step && !m->pond) continue;
        ranks |= 1 << rank, sure[rank] += step == 13, best[rank] = MAX(best[rank], step), top = MAX(top, step);
        if (last < 0 || asks->move[last].target != moves[i].target || rank_of(asks->move[last].unit) != rank)
            last = asks->count++;
        else if (chance <= chances[last] + 1e-9) continue;
        asks->move[last] = moves[i], chances[last] = chance, level[last] = step;
    }
    double hunch[MOST_ASKS], best_hunch = 1e-9;
    int fresh[MOST_ASKS];
    for (int i = 0; i < asks->count; i++) {
        int target = asks->move[i].target, unit = asks->move[i].unit, holder = blind ? me : target;
        double space = m->room[holder][unit];
        fresh[i] = m->taken[holder] - m->passed[holder][rank_of(unit)];
        hunch[i] = chances[i];
        if (level[i] < 13 && !m->strays[target] && fresh[i] < space) hunch[i] *= fresh[i] / space;
        best_hunch = MAX(best_hunch, hunch[i]);
    }
    int sure_ranks = 0, exposed = 0;
    for (int rank = 0; rank < 13; rank++)
        if (ranks >> rank & 1) sure_ranks += sure[rank] > 0, exposed += shown(m, me, rank) > 0;
    uint8_t shared[SHARED] = {
        BUCKET(PONDS, m->pond), m->players - 2, MIN(COUNT(m->hand[me]), 11), top, MIN(sure_ranks, 3), MIN(exposed, 6),
        m->pond % m->players, MIN(m->pond, 15),
    };
    memcpy(asks->shared, shared, SHARED);
    for (int i = 0; i < asks->count; i++) {
        int target = asks->move[i].target, unit = asks->move[i].unit, rank = rank_of(unit);
        int seen = blind ? 0 : COUNT(m->hand[me] & RANK(rank)), theirs = 0, mine = shown(m, me, rank);
        for (int s = 0; s < m->players; s++)
            if (s != me) theirs += shown(m, s, rank), seen += blind && m->hand[s] & RANK(rank);
        seen = MIN(seen, 3) - 1;
        int owner = m->owner[rank], asker = m->asker[rank];
        int last = asker < 0 ? 0 : 1 + m->was_hit[rank] + (asker == me ? 0 : asker == target ? 2 : 4);
        int lured = blind ? target : me, lure = promise(m, lured, unit);
        uint8_t own[FEATURES - SHARED] = {
            seen * 4 + mine,
            (mine > 0) * 6 + BUCKET(ROOMS, room(m, me, rank * SPAN, SPAN)),
            seen * 4 + (owner < 0 ? 0 : owner == me ? 1 : owner == target ? 2 : 3),
            seen * 4 + MIN(theirs, 3),
            seen * 7 + BUCKET(COPIES, odds.in_pond[rank]),
            best[rank],
            seen * 4 + MIN(sure[rank], 3),
            last * 4 + MIN(m->misses[target] - m->misses_then[rank][target], 3),
            seen * 14 + level[i],
            shown(m, target, rank) * 6 + BUCKET(ROOMS, m->room[target][unit]),
            (target - me + m->players) % m->players - 1,
            MIN(COUNT(m->hand[target]), 11),
            BUCKET(CHANCES, hunch[i]),
            BUCKET(RATIOS, hunch[i] / best_hunch),
            m->strays[target] * 5 + MIN(fresh[i], 4),
            (theirs > 0) * 6 + (lure == KNOWN ? 5 : lure == COUNT(m->hand[lured]) ? 4 : MIN(lure, 3)),
            secrets(m, me) * 6 + secrets(m, target),
        };
        memcpy(asks->own[i], own, sizeof own);
    }
}
