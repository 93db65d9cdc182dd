// The features that version 2 adds at two-seat go-fish, as house/shark/habits.py has them.
enum { TAKE, REVEAL, REPEAT, HIDE, STRAY, FOUND_OUT, HABITS };
static const int MORE_TURN_SIZES[] = {13, 15, 12, 10, 4, 32, 32, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6};
static const int MORE_ASK_SIZES[] = {48, 22, 22, 13, 16, 32, 20, 81};
enum { TURN_FEATURES = SHARED + 7 + 2 * HABITS, ASK_FEATURES = FEATURES - SHARED + 8 };
enum { MORE_TURN_ROWS = 190, POLICY_ROWS = ROWS + MORE_TURN_ROWS + 254 };

typedef struct { int count[2][HABITS], repeated[2]; } Habits;

static int holds(const Match *m, int seat, int rank) { return (m->holds[seat] & RANK(rank)) != 0; }

// Of the ranks that `seat` is known to hold, how many would be a more promising ask than `than`.
static int better_asks(const Match *m, int seat, int than) {
    int count = 0;
    for (Mask left = m->holds[seat] & 0x1111111111111; left; left &= left - 1)
        count += promise(m, !seat, __builtin_ctzll(left) / 4) > than;
    return count;
}

static int unshown(const Match *m, int seat) {
    return COUNT(m->hand[seat] & ~m->shown[seat]) - COUNT(m->owed[seat]) / 4;
}

// Before the move is played.
static void note_habit(Habits *habits, const Match *m, Move move) {
    int seat = m->seat, rank = move.unit, chosen = promise(m, !seat, rank), told = holds(m, seat, rank);
    int poor = chosen < COUNT(m->hand[!seat]), habit = !told ? REVEAL : poor && unshown(m, seat) >= 3 ? HIDE : REPEAT;
    habits->count[seat][chosen == KNOWN ? TAKE : better_asks(m, seat, chosen) ? STRAY : habit]++;
    if (poor) habits->repeated[seat] = m->taken[seat];
    habits->count[!seat][FOUND_OUT] += told && chosen > 1 && m->hand[!seat] & RANK(rank);
}

// The rows of a policy that describe the turn, and each ask.
typedef struct {
    int count;
    Move move[13];
    int16_t turn[TURN_FEATURES], ask[13][ASK_FEATURES];
} Rows;

static void describe_more(const Match *m, const Habits *habits, Rows *rows) {
    Asks asks;
    describe(m, &asks);
    int me = m->seat, you = !me, lead = m->score[me] - m->score[you], sure = 0, books = 0, first;
    int strays = MIN(habits->count[you][STRAY], 3), caught = habits->count[me][STRAY] > 0;
    int16_t *row;
#define ADD(sizes, value) *row++ = first + (value), first += sizes[added++]
    rows->count = asks.count;
    for (int i = 0; i < asks.count; i++) {
        int rank = asks.move[i].unit, held = COUNT(m->hand[me] & RANK(rank)), added = 0;
        int mine = shown(m, me, rank), theirs = shown(m, you, rank), told = mine > 0, known = theirs > 0;
        int hope = promise(m, you, rank), lure = promise(m, me, rank);
        int ahead = known ? better_asks(m, you, lure) : 0, tied = known ? better_asks(m, you, lure - 1) - ahead - 1 : 0;
        sure += known, books += held + theirs == 4;
        rows->move[i] = asks.move[i], row = rows->ask[i], first = ROWS + MORE_TURN_ROWS;
        for (int f = SHARED; f < FEATURES; f++) *row++ = MORE_TURN_ROWS + first_row[f] + asks.own[i][f - SHARED];
        ADD(MORE_ASK_SIZES, ((held - 1) * 4 + mine) * 4 + theirs);
        ADD(MORE_ASK_SIZES, told * 11 + (hope == KNOWN ? 10 : MIN(hope, 9)));
        ADD(MORE_ASK_SIZES, known * 11 + (lure == KNOWN ? 10 : MIN(lure, 9)));
        ADD(MORE_ASK_SIZES, known ? MIN(ahead, 3) * 3 + MIN(tied, 2) : 12);
        ADD(MORE_ASK_SIZES, (MIN(better_asks(m, me, hope), 3) * 2 + told) * 2 + caught);
        ADD(MORE_ASK_SIZES, (strays * 2 + told) * 4 + MIN(m->taken[you] - m->passed[you][rank], 3));
        ADD(MORE_ASK_SIZES, (caught * 2 + known) * 5 + MIN(m->taken[me] - m->passed[me][rank], 4));
        ADD(MORE_ASK_SIZES, ((held - 1) * 3 + (known ? 2 : told)) * 9 + asks.shared[0]);
    }
    int added = 0;
    row = rows->turn, first = first_row[SHARED];
    for (int f = 0; f < SHARED; f++) *row++ = first_row[f] + asks.shared[f];
    ADD(MORE_TURN_SIZES, clip(lead, 6));
    ADD(MORE_TURN_SIZES, clip(lead + sure - 1, 7));
    ADD(MORE_TURN_SIZES, MIN(asks.count, 11));
    ADD(MORE_TURN_SIZES, MIN(COUNT(m->holds[you]) / 4, 9));
    ADD(MORE_TURN_SIZES, MIN(books, 3));
    for (int i = 0; i < 2; i++)
        ADD(MORE_TURN_SIZES, MIN(unshown(m, me ^ i), 7) * 4 + MIN(m->taken[me ^ i] - habits->repeated[me ^ i], 3));
    for (int h = 0; h < HABITS; h++) ADD(MORE_TURN_SIZES, MIN(habits->count[me][h], 5));
    for (int h = 0; h < HABITS; h++) ADD(MORE_TURN_SIZES, MIN(habits->count[you][h], 5));
}
