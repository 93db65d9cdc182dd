// A critic that sees every hand: a seat's share of the other seats that it will beat, from table entries for each
// rank and each opponent. It is told who is playing, because what a secret is worth depends on that.
enum { OWNERS = SET_SIZE == 2 ? 3 : 1, CELLS = 16 * 16 * 5 * OWNERS * 3, PHASES = 16, AGES = 7, PAIRINGS = 2 * KINDS };
enum { BY_AGE = CELLS * PHASES, BY_PAIRING = BY_AGE + CELLS * AGES * AGES, BY_LEAD = BY_PAIRING + CELLS * PAIRINGS };
enum { BY_POND = BY_LEAD + 25 * PHASES, BY_HABIT = BY_POND + 43 * 2 * PAIRINGS, ENTRIES = BY_HABIT + 256 * PAIRINGS };
static float critic[SEATS + 1][ENTRIES];
// What a lead of one point is worth before anything is learned.
static const float LEAD = .1f;

static const int8_t PHASE[43] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 8, 9, 9, 10, 10, 10, 11, 11, 11, 12, 12, 12, 12, 13, 13, 13, 13,
                                 14, 14, 14, 14, 14, [31 ... 42] = 15};

// Arrays by rank have 16 places, for the vector instructions.
typedef struct {
    // A holding is four times the copies that are shown, plus those that are held.
    uint8_t holding[SEATS][16], since[SEATS][16], in_pond[16], habit[SEATS];
    int8_t owner[16], score[SEATS], players, mover, pond;
} Snapshot;

// A draw after a miss. `lucky` is how many cards of the pond were asked for, and `came` is a rank, or LUCKY.
enum { LUCKY = 13 };
typedef struct { Snapshot before; int asked, lucky, came, winner; } Draw;

static void snap(Snapshot *s, const Match *m) {
    Mask placed = m->laid;
    s->players = m->players, s->mover = m->seat, s->pond = m->pond;
    for (int a = 0; a < m->players; a++) {
        placed |= m->hand[a], s->score[a] = m->score[a];
        s->habit[a] = MIN(notes.habits[a][STRAY], 3) * 4 + MIN(notes.habits[a][HIDE], 3);
        for (int r = 0; r < 16; r++)
            s->holding[a][r] = 4 * notes.shown[a][r] + held(m, a, r), s->since[a][r] = most_of(notes.since[a], r);
    }
    for (int r = 0; r < 13; r++) s->in_pond[r] = COUNT(RANK(r) & ~placed), s->owner[r] = m->owner[r];
}

// `pairings` numbers, for each seat, its kind and whether `me` is the learner.
typedef struct { int me, pairings[SEATS]; float *table; } View;
// The entries that are summed, and the sum for each rank.
typedef struct { int of_rank[3][16], of_seat[SEATS][3]; float by_rank[13], seats; } Terms;

static int age(int since) { return MIN(since, 3) + (since >= 5) + (since >= 7) + (since == KNOWN); }

static float seat_terms(const View *view, const Snapshot *s, Terms *t) {
    float sum = 0;
    for (int a = 0, me = view->me; a < s->players; a++) {
        if (a == me) continue;
        int *at = t->of_seat[a], lead = s->score[me] - s->score[a];
        at[0] = BY_LEAD + clip(lead, 12) * PHASES + PHASE[s->pond];
        at[1] = BY_POND + (view->pairings[a] * 43 + s->pond) * 2 + (s->mover == me);
        at[2] = BY_HABIT + view->pairings[a] * 256 + s->habit[me] * 16 + s->habit[a];
        sum += view->table[at[0]] + view->table[at[1]] + view->table[at[2]] + LEAD * lead / (s->players - 1);
    }
    return sum;
}

// For each rank, the rival is the opponent with the greatest holding, and of those the first to move. What is
// read of it is packed into one number, so that MAX chooses it.
static float all_terms(const View *view, const Snapshot *s, Terms *restrict t) {
    int me = view->me, rival[16] = {0}, phase = PHASE[s->pond], moving = s->mover == me;
    for (int i = 0, order = moving; i < s->players; i++) {
        int a = (s->mover + i) % s->players;
        if (a == me) { order++; continue; }
        int rest = (SEATS - i) << 16 | order << 8 | view->pairings[a];
        for (int r = 0; r < 16; r++) rival[r] = MAX(rival[r], s->holding[a][r] << 20 | age(s->since[a][r]) << 12 | rest);
    }
    for (int r = 0; r < 16; r++) {
        int owner = OWNERS > 1 ? (s->owner[r] >= 0) + (s->owner[r] == me) : 0;
        int cell = (((s->holding[me][r] * 16 + (rival[r] >> 20)) * 5 + s->in_pond[r]) * OWNERS + owner) * 3 + (rival[r] >> 8 & 3);
        t->of_rank[0][r] = cell * PHASES + phase;
        t->of_rank[1][r] = BY_AGE + (cell * AGES + age(s->since[me][r])) * AGES + (rival[r] >> 12 & 7);
        t->of_rank[2][r] = BY_PAIRING + cell * PAIRINGS + (rival[r] & 255);
    }
    float sum = t->seats = seat_terms(view, s, t);
    for (int r = 0; r < 13; r++)
        sum += t->by_rank[r] = view->table[t->of_rank[0][r]] + view->table[t->of_rank[1][r]] + view->table[t->of_rank[2][r]];
    return sum;
}

// Returns the points that it wins.
static int add_card(Snapshot *s, int rank, int lucky, const Draw *draw) {
    int seat = draw->before.mover, points = points_for(s->owner[rank], draw->winner);
    s->in_pond[rank]--;
    if (s->holding[seat][rank] % 4 + 1 < SET_SIZE) return s->holding[seat][rank] += 1 + 4 * lucky, 0;
    s->holding[seat][rank] = s->since[seat][rank] = 0, s->owner[rank] = draw->winner;
    return points;
}

// What a draw gave the seat: its share after the card that came, less the mean over the pond.
static float luck_of(const View *view, const Draw *draw) {
    Snapshot s = draw->before;
    Terms without, with, unused;
    int seat = s.mover, points[13];
    float luck = 0, each = 1.f / s.pond--;
    if (draw->lucky) {
        Snapshot lucky = s;
        lucky.since[seat][draw->asked] = KNOWN, lucky.score[seat] += add_card(&lucky, draw->asked, 1, draw);
        luck = ((draw->came == LUCKY) - draw->lucky * each) * squash(all_terms(view, &lucky, &unused));
    }
    s.mover = (seat + 1) % s.players;
    for (int r = 0; r < 16; r++) s.since[seat][r] += s.since[seat][r] != KNOWN;
    float sum = all_terms(view, &s, &without);
    // A rank's terms depend on no other rank, so one pass tries a card of each.
    for (int r = 0; r < 13; r++) points[r] = s.in_pond[r] ? add_card(&s, r, 0, draw) : 0;
    all_terms(view, &s, &with);
    for (int r = 0; r < 13; r++) {
        float change = with.by_rank[r] - without.by_rank[r];
        s.score[draw->winner] += points[r];
        if (points[r]) change += seat_terms(view, &s, &unused) - without.seats;
        s.score[draw->winner] -= points[r];
        luck += ((r == draw->came) - (draw->before.in_pond[r] - (r == draw->asked) * draw->lucky) * each) * squash(sum + change);
    }
    return luck;
}

// How much better `target` is than the critic thought. It learns from that at `rate`.
static float surprise(const View *view, const Snapshot *s, float target, float rate) {
    Terms t;
    float error = target - squash(all_terms(view, s, &t));
    for (int k = 0; k < 3; k++) {
        for (int r = 0; r < 13; r++) view->table[t.of_rank[k][r]] += rate * error;
        for (int a = 0; a < s->players; a++) if (a != view->me) view->table[t.of_seat[a][k]] += rate * error;
    }
    return error;
}
