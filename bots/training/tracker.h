// A Tracker's odds, as inference/public_knowledge.py and odds.py have them.
static struct {
    Mask shown[SEATS], owed[SEATS];
    int limit[SEATS][UNITS];
    double room[SEATS][UNITS];
} public;

static void identify(int seat, int first, int units) {
    int *limit = public.limit[seat], depth = 1;
    double *room = public.room[seat], size = 0;
    for (int u = first; u < first + units; u++) depth = MAX(depth, limit[u]), size = MAX(size, room[u]);
    double share = 1 / MAX(size, 1.0);
    for (int u = 0; u < UNITS; u++) limit[u] -= limit[u] >= depth, room[u] -= MIN(room[u], size) * share;
}

static void rule_out(int seat, int first, int units) {
    for (int u = first; u < first + units; u++) {
        public.limit[seat][u] = 0, public.room[seat][u] = 0;
        public.owed[seat] &= ~cards_of(u);
    }
}

static void claim(int seat, int rank) {
    if ((public.shown[seat] | public.owed[seat]) & RANK(rank)) return;
    for (int u = rank * SPAN; u < (rank + 1) * SPAN; u++)
        if (public.limit[seat][u]) public.owed[seat] |= cards_of(u);
    identify(seat, rank * SPAN, SPAN);
}

static void reveal(int seat, Mask cards, int first, int units, int just_drawn) {
    Mask hidden = cards & ~public.shown[seat];
    int count = COUNT(hidden) - just_drawn;
    if (hidden & public.owed[seat]) public.owed[seat] &= ~RANK(rank_of(first)), count--;
    while (count-- > 0) identify(seat, first, units);
    public.shown[seat] &= ~cards;
}

static void track(Event e) {
    int rank = rank_of(e.unit), *limit = public.limit[e.seat];
    if (e.type == ASKS) {
        if (GAME == SUITS) rule_out(e.seat, e.unit, 1);
        claim(BLIND ? e.other : e.seat, rank);
        if (e.cards) reveal(e.other, e.cards, e.unit, 1, 0);
        rule_out(BLIND && !e.cards ? e.seat : e.other, e.unit, 1);
    } else if (e.type == LAYS) {
        reveal(e.seat, e.cards, e.unit, SPAN, e.by_draw);
        if (!e.dealt) rule_out(e.seat, e.unit, SPAN);
    } else if (e.type == WAS_DEALT)
        for (int u = 0; u < UNITS; u++) public.room[e.seat][u] = limit[u] = COUNT(e.cards);
    else if (!e.dealt && !e.lucky && !e.by_draw)
        for (int u = 0; u < UNITS; u++) limit[u] += u != e.unit || limit[u], public.room[e.seat][u] += u != e.unit;
    if (e.type == ASKS || e.lucky) public.shown[e.seat] |= e.cards;
}

typedef struct {
    const Match *m;
    Mask unseen;
    int hidden[SEATS], seats;
    double pool[UNITS], weight[SEATS][UNITS], total[UNITS], pond;
    // Filled in a rank at a time.
    double chance[SEATS][UNITS], in_pond[13];
} Odds;

static int shown(int seat, int rank) {
    return COUNT(public.shown[seat] & RANK(rank)) + ((public.owed[seat] & RANK(rank)) != 0);
}

static void add_up(Odds *o) {
    for (int u = 0; u < UNITS; u++) o->total[u] = o->pond;
    for (int i = 0; i < o->seats; i++)
        for (int u = 0; u < UNITS; u++) o->total[u] += o->weight[o->hidden[i]][u];
}

static void fit(Odds *o, const Match *m) {
    o->m = m, o->seats = 0, o->pond = m->pond, o->unseen = (BIT(52) - 1) & ~m->laid;
    for (int s = 0; s < m->players; s++) {
        int sees = (s == m->seat) != BLIND;
        o->unseen &= ~(sees ? m->hand[s] : public.shown[s]);
        if (!sees) o->hidden[o->seats++] = s;
    }
    int spare[SEATS];
    for (int s = 0; s < m->players; s++) spare[s] = COUNT(m->hand[s] & ~public.shown[s]);
    for (int rank = 0; rank < 13; rank++) {
        int cards = COUNT(o->unseen & RANK(rank)), left = cards;
        for (int i = 0; i < o->seats; i++)
            if (public.owed[o->hidden[i]] & RANK(rank)) left--, spare[o->hidden[i]]--;
        if (GAME != SUITS) o->pool[rank] = left;
        else for (int u = 4 * rank; u < 4 * rank + 4; u++) o->pool[u] = o->unseen & BIT(u) ? (double)left / cards : 0;
    }
    for (int i = 0; i < o->seats; i++)
        for (int u = 0, s = o->hidden[i]; u < UNITS; u++) {
            int open = o->pool[u] && public.limit[s][u] && !(SET_SIZE == 2 && shown(s, u));
            o->weight[s][u] = open ? MAX(public.room[s][u], .05) : 0;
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
        all_space += space[s] = MIN(public.limit[s][rank], SET_SIZE - 1 - shown(s, rank));
    }
    for (int i = 0; i < o->seats; i++) {
        int s = o->hidden[i];
        double each = o->weight[s][rank] ? o->weight[s][rank] / o->total[rank] : 0, none = 1;
        for (int k = 0; k < pool; k++) none *= 1 - each;
        if (shown(s, rank) || pool > all_space - space[s]) o->chance[s][rank] = 1;
        else o->chance[s][rank] = SET_SIZE == 2 ? pool * each / (1 + (pool - 1) * each) : 1 - none;
    }
}

// Every way to give each seat that owes a card of the rank one of its own.
static double pay_debts(Odds *o, int rank, int from, Mask left, int *payer) {
    while (from < o->seats && !(public.owed[o->hidden[from]] & RANK(rank))) from++;
    if (from < o->seats) {
        double sum = 0;
        for (int c = 4 * rank; c < 4 * rank + 4; c++)
            if (left & public.owed[o->hidden[from]] & BIT(c)) {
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
            o->chance[s][c] = public.shown[s] & BIT(c) ? 1 : o->chance[s][c] / ways;
}
