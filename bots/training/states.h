// What the luck nets read of a match, as luck/states.py and luck/features.py have it.
// tests/bots/luck/test_training.py holds the two sides to the same answers.
#include "players.h"
#include "tracker.h"

enum { ASK, DRAW, DEAL };
enum { LUCKY = 13, OPTIONS = 14 };

typedef struct {
    int8_t count[SEATS][13], known[SEATS][13], lacked[SEATS][13], pond[13], owner[13];
    int8_t size[SEATS], taken[SEATS], score[SEATS], slips[SEATS], takes[SEATS], stale[SEATS];
    // `lucky` is how many cards of the pond are the one that was asked for, and `came` is an option.
    int8_t players, kind, mover, target, asked, lucky, came;
} State;

static State now, draws[52];
// While `supposing`, a move is only tried, and the players don't hear of it.
static int drawn, supposing;

static void begin(int players) {
    now = (State){.players = players};
    memset(now.pond, 4, 13), memset(now.owner, -1, 13);
    drawn = 0, memset(&public, 0, sizeof public), memset(&notes, 0, sizeof notes);
}

static void rule_out_rank(int seat, int rank) { now.known[seat][rank] = 0, now.lacked[seat][rank] = now.taken[seat]; }

static void saw_ask(int seat, int target, int rank, int cards) {
    int holder = BLIND ? seat : target, sure = 0;
    for (int s = 0; s < now.players; s++)
        for (int r = 0; r < 13 && s != seat; r++)
            sure |= BLIND ? now.known[seat][r] && now.count[s][r] : now.count[seat][r] && now.known[s][r];
    int8_t *habit = now.known[holder][rank] ? now.takes : sure ? now.slips : now.stale;
    if (habit != now.stale || now.taken[holder] - now.lacked[holder][rank] <= 1) habit[seat] += habit[seat] < 3;

    now.count[seat][rank] += cards, now.count[target][rank] -= cards;
    now.size[seat] += cards, now.size[target] -= cards;
    if (!BLIND) now.known[seat][rank] = MAX(now.known[seat][rank], 1) + cards;
    if (BLIND && !cards) now.known[target][rank] = 1, rule_out_rank(seat, rank);
    else if (GAME != SUITS) rule_out_rank(target, rank);
    else if (cards) now.known[target][rank] -= now.known[target][rank] > 0;
    else now.lacked[target][rank] = now.taken[target];
    now.target = target, now.asked = rank, now.kind = cards ? DEAL : DRAW;
}

static void saw_card(const Match *m, int seat, int card, int dealt, int wanted) {
    int rank = card / 4, lucky = wanted >= 0 && cards_of(wanted) & BIT(card);
    if (dealt || now.kind != DRAW) now.kind = DEAL, now.target = (seat + 1) % now.players;
    now.mover = seat, now.came = lucky ? LUCKY : rank, now.lucky = 0;
    for (int i = 52 - m->pond; i < 52 && wanted >= 0; i++) now.lucky += (cards_of(wanted) & BIT(m->deck[i])) != 0;
    if (drawn < 52) draws[drawn++] = now;
    now.count[seat][rank]++, now.size[seat]++, now.pond[rank]--, now.kind = DEAL;
    if (lucky) now.known[seat][rank]++;
    else now.taken[seat]++;
}

static void saw_set(int source, int winner, int rank) {
    now.count[source][rank] -= SET_SIZE, now.size[source] -= SET_SIZE;
    now.score[winner] += points_for(now.owner[rank], winner);
    now.owner[rank] = winner;
    rule_out_rank(source, rank);
}

static inline void tell(const Match *m, Event e) {
    if (e.type == ASKS) saw_ask(e.seat, e.other, rank_of(e.unit), COUNT(e.cards));
    if (e.type == TAKES) saw_card(m, e.seat, LOWEST(e.cards), e.dealt, e.unit);
    if (e.type == LAYS) saw_set(e.seat, e.other, rank_of(e.unit));
    if (!supposing) track(e), note(m, e);
}

static State before_ask(int seat) {
    State s = now;
    s.kind = ASK, s.mover = s.target = seat;
    return s;
}

static int pond_size(const State *s) {
    int cards = 0;
    for (int r = 0; r < 13; r++) cards += s->pond[r];
    return cards;
}

static void forget_habits(State *s) {
    memset(s->slips, 0, SEATS), memset(s->takes, 0, SEATS), memset(s->stale, 0, SEATS);
}

// The cards that the mover can't place go back among those of the pond.
static State as_mover_sees(State s) {
    for (int seat = 0; seat < s.players; seat++)
        for (int r = 0; r < 13 && (seat == s.mover) == BLIND; r++)
            s.pond[r] += s.count[seat][r] - s.known[seat][r], s.count[seat][r] = s.known[seat][r];
    forget_habits(&s);
    return s;
}

// A net's first rows are its upper layers. Each table of features has its own rows after those.
enum { WIDTH = 32, BIAS = WIDTH, OUTPUTS, UPPER_ROWS = OUTPUTS + 2 };
enum { SEAT_TABLES = 9, RANK_TABLES = 3, OPTION_TABLES = RANK_TABLES + 2 };
enum { SEAT_ROWS = 53 + 180 + 64 + 128 + 234 + 64 + 64 + 186 + 31, RANK_ROWS = 1000 + 648 + 1152 };
enum { FIRST_RANK_ROW = UPPER_ROWS + SEAT_ROWS, FIRST_OPTION_ROW = FIRST_RANK_ROW + 4 * RANK_ROWS };
enum { NET_ROWS = FIRST_OPTION_ROW + 1440 + 108 };

typedef struct { int held, cell, fresh, shown; } Holding;
typedef struct {
    int common[SEAT_TABLES + 13 * RANK_TABLES];
    int rival[13], owner[13];
} Outlook;

static const int FRESH[] = {0, 1, 2, 3, 3, 4, 4, 4, 5};
static const float STAGES[] = {.5, 4.5, 10.5, 18.5, 28.5};

static void holdings(const State *s, Holding all[SEATS][13]) {
    for (int seat = 0; seat < s->players; seat++)
        for (int r = 0; r < 13; r++) {
            int held = MIN(s->count[seat][r], 3), known = MIN(s->known[seat][r], held);
            int since = MIN(MIN(s->taken[seat] - s->lacked[seat][r], s->size[seat]), 8);
            all[seat][r] = (Holding){held, held * (held + 1) / 2 + known, FRESH[since], (held > 0) + (known > 0)};
        }
}

static void look(const State *s, Holding all[SEATS][13], int pond, int me, Outlook *out) {
    int players = s->players, others = players - 1, order = (me - s->mover + players) % players;
    int stage = BUCKET(STAGES, pond), least = 99, cards = 0, best = 0, points = 0, slips = 0, takes = 0, stale = 0;
    for (int o = 0; o < players; o++) {
        if (o == me) continue;
        least = MIN(least, s->size[o]), cards += s->size[o], best = MAX(best, s->score[o]), points += s->score[o];
        slips += s->slips[o], takes += s->takes[o], stale += s->stale[o];
    }
    int *row = out->common, first = UPPER_ROWS;
#define TABLE(size, value) *row++ = first + (value), first += size
    TABLE(53, pond);
    TABLE(180, ((s->kind * 6 + order) * 5 + players - 2) * 2 + (s->target == me));
    TABLE(64, (MIN(s->size[me], 15) * 2 + !order) * 2 + !pond);
    TABLE(128, MIN(cards / others, 15) * 8 + MIN(least, 7));
    TABLE(234, (MIN(pond, 12) * 6 + order) * 3 + s->kind);
    TABLE(64, (s->slips[me] * 4 + s->takes[me]) * 4 + s->stale[me]);
    TABLE(64, (slips / others * 4 + takes / others) * 4 + stale / others);
    TABLE(186, clip(s->score[me] - points / others, 15) * 6 + stage);
    TABLE(31, clip(s->score[me] - best, 15));
    for (int r = 0; r < 13; r++) {
        int rival = 0, top = -1, place = 0, holders = 0;
        for (int i = 0, o = s->mover; i < players; i++, o = o + 1 == players ? 0 : o + 1) {
            if (o == me) continue;
            int claim = all[o][r].shown * 4 + all[o][r].held;
            if (claim > top) top = claim, rival = o, place = i;
            holders += claim > 0;
        }
        Holding mine = all[me][r], its = all[rival][r];
        int owner = s->owner[r] < 0 ? 0 : s->owner[r] == me ? 1 : s->owner[r] == rival ? 2 : 3;
        first = FIRST_RANK_ROW;
        TABLE(1000, ((mine.cell * 10 + its.cell) * 5 + s->pond[r]) * 2 + (order < place));
        TABLE(648, (((mine.shown * 3 + its.shown) * 6 + mine.fresh) * 6 + its.fresh) * 2 + (mine.held + its.held > 2));
        TABLE(1152, (((mine.held * 4 + its.held) * 3 + MIN(MAX(holders - 1, 0), 2)) * 4 + owner) * 6 + stage);
        out->rival[r] = rival, out->owner[r] = owner;
    }
}

// `actor` draws a card of the rank, or is asked for it.
static void rank_option(const Outlook *outlook, int me, int actor, int rank, int *rows) {
    int role = actor == me ? 1 : actor == outlook->rival[rank] ? 2 : 3;
    for (int t = 0; t < RANK_TABLES; t++) rows[t] = outlook->common[SEAT_TABLES + rank * RANK_TABLES + t] + role * RANK_ROWS;
}

static void card_option(const State *s, Holding all[SEATS][13], const Outlook *outlook, int me, int option, int *rows) {
    int rank = option == LUCKY ? s->asked : option, how = option == LUCKY ? 0 : s->kind;
    int role = me == s->mover ? 0 : me == s->target ? 1 : 2, *row = rows + RANK_TABLES, first = FIRST_OPTION_ROW;
    Holding drawer = all[s->mover][rank];
    rank_option(outlook, me, s->mover, rank, rows);
    TABLE(1440, (((how * 3 + role) * 10 + drawer.cell) * 4 + all[me][rank].held) * 4 + outlook->owner[rank]);
    TABLE(108, ((how * 3 + role) * 4 + drawer.held) * 3 + MIN(s->size[s->mover] - drawer.held, 2));
}

static void ask_option(const State *s, Holding all[SEATS][13], const Outlook *outlook, int target, int rank, int *rows) {
    int me = s->mover, *row = rows + RANK_TABLES, first = FIRST_OPTION_ROW;
    Holding asked = all[target][rank];
    rank_option(outlook, me, target, rank, rows);
    TABLE(1440, ((asked.cell * 6 + asked.fresh) * 4 + all[me][rank].held) * 6 + (target - me + s->players) % s->players);
    TABLE(108, MIN(s->size[target], 11) * 9 + clip(s->score[me] - s->score[target], 4));
}
