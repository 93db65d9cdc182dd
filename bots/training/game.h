// The four games, as games/go_fish/rules.py has them with no house rules.
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t Mask;
enum { GO_FISH, PAIRS, SUITS, JAMBO };
// GAME comes from the command line: code for one game runs much faster. SPAN is units to a rank.
enum { BLIND = GAME == JAMBO, SPAN = GAME == SUITS ? 4 : 1, UNITS = 13 * SPAN, SET_SIZE = GAME == PAIRS || BLIND ? 2 : 4 };
enum { SEATS = 6, STALL = 500, MOST_MOVES = 195 };

#define BIT(card) ((Mask)1 << (card))
#define RANK(rank) ((Mask)15 << 4 * (rank))
#define COUNT(mask) __builtin_popcountll(mask)
#define LOWEST(mask) __builtin_ctzll(mask)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define BUCKET(edges, value) bucket(edges, sizeof edges / sizeof *edges, value)

static int bucket(const float *edges, int count, float value) {
    int below = 0;
    for (int i = 0; i < count; i++) below += value >= edges[i];
    return below;
}

static int clip(int value, int most) { return MAX(-most, MIN(most, value)) + most; }

// From 0 to 1, with no exponential.
static float squash(float x) { return .5f + .5f * x / sqrtf(1 + x * x); }

// `unit` is what an ask names: a rank, or in go-fish-suits a card.
typedef struct { int target, unit; } Move;

typedef struct {
    int players, pond, seat, idle, over;
    uint8_t deck[52];
    Mask hand[SEATS], laid;
    int score[SEATS], owner[13];
} Match;

// `seat` asks `other` for `unit`; takes a card, of which `unit` would be lucky if it is not -1; has been dealt
// a hand; or lays a set that `other` wins.
enum { ASKS, TAKES, WAS_DEALT, LAYS };
typedef struct { int type, seat, other, unit; Mask cards; int dealt, lucky, by_draw; } Event;

// Each trainer defines this. It is called before the event's cards move. `by_draw`: a hidden draw makes a set.
static inline void tell(const Match *m, Event e);

static int rank_of(int unit) { return unit / SPAN; }
static Mask cards_of(int unit) { return GAME == SUITS ? BIT(unit) : RANK(unit); }
static int held(const Match *m, int seat, int rank) { return COUNT(m->hand[seat] & RANK(rank)); }
static int points_for(int owner, int winner) { return BLIND && owner == winner ? 3 : 1; }

static void lay(Match *m, int source, int rank, int winner, int dealt, int by_draw) {
    Mask cards = m->hand[source] & RANK(rank);
    while (COUNT(cards) > SET_SIZE) cards ^= BIT(63 - __builtin_clzll(cards));
    tell(m, (Event){LAYS, source, winner, rank * SPAN, cards, dealt, .by_draw = by_draw});
    m->hand[source] ^= cards, m->laid |= cards, m->idle = 0;
    m->score[winner] += points_for(m->owner[rank], winner), m->owner[rank] = winner;
}

static void lay_dealt(Match *m, int seat) {
    tell(m, (Event){WAS_DEALT, seat, .cards = m->hand[seat]});
    for (int rank = 0; rank < 13; rank++)
        while (held(m, seat, rank) >= SET_SIZE) lay(m, seat, rank, BLIND ? (seat + 1) % m->players : seat, 1, 0);
}

// Returns whether it was lucky.
static int take_top(Match *m, int seat, int dealt, int wanted, int winner) {
    int card = m->deck[52 - m->pond], lucky = wanted >= 0 && cards_of(wanted) & BIT(card);
    int set = !dealt && held(m, seat, card / 4) == SET_SIZE - 1;
    tell(m, (Event){TAKES, seat, winner, wanted, BIT(card), dealt, lucky, set && !lucky});
    m->hand[seat] |= BIT(card), m->pond--, m->idle = 0;
    if (set) lay(m, seat, card / 4, winner, 0, !lucky);
    return lucky;
}

static int hand_size(const Match *m) { return m->players <= 3 || BLIND ? 7 : 5; }

static void give_turn(Match *m, int seat) {
    for (;;) {
        Mask all = 0;
        for (int s = 0; s < m->players; s++) all |= m->hand[s];
        if (m->idle >= STALL || !(all || m->pond)) { m->over = 1; return; }
        int left = (seat + 1) % m->players;
        if (!m->hand[seat] && !m->pond) seat = left;
        else if (BLIND && all == m->hand[seat]) take_top(m, seat, 0, -1, left), seat = left;
        else if (!BLIND && !m->hand[seat]) {
            for (int i = 0; i < hand_size(m) && m->pond; i++) take_top(m, seat, 1, -1, seat);
            lay_dealt(m, seat);
        } else { m->seat = seat; return; }
    }
}

static void deal(Match *m, int players, const uint8_t *deck) {
    *m = (Match){.players = players, .pond = 52};
    memcpy(m->deck, deck, 52), memset(m->owner, -1, sizeof m->owner);
    for (int i = 0; i < hand_size(m) * players; i++) take_top(m, i % players, 1, -1, 0);
    for (int seat = 0; seat < players; seat++) lay_dealt(m, seat);
    give_turn(m, 0);
}

// The club of each rank that the mover may ask `target` for.
static Mask ranks_to_ask(const Match *m, int target) {
    Mask cards = target == m->seat || !(m->hand[target] || m->pond) ? 0 : m->hand[BLIND ? target : m->seat];
    cards |= cards >> 2;
    return (cards | cards >> 1) & 0x1111111111111;
}

static int legal(const Match *m, Move *moves) {
    int count = 0;
    for (int target = 0; target < m->players; target++) {
        Mask left = ranks_to_ask(m, target);
        if (GAME == SUITS) left = 15 * left & ~m->hand[m->seat];
        for (; left; left &= left - 1) moves[count++] = (Move){target, LOWEST(left) * SPAN / 4};
    }
    return count;
}

static void play(Match *m, Move move) {
    int seat = m->seat, target = move.target, rank = rank_of(move.unit), again = 0;
    Mask wanted = cards_of(move.unit), taken = BLIND && !(m->hand[seat] & wanted) ? 0 : m->hand[target] & wanted;
    tell(m, (Event){ASKS, seat, target, move.unit, taken});
    m->idle++;
    if (taken) {
        m->hand[target] ^= taken, m->hand[seat] |= taken, again = !BLIND;
        if (held(m, seat, rank) >= SET_SIZE) lay(m, seat, rank, seat, 0, 0);
    } else if (m->pond) again = take_top(m, seat, 0, BLIND ? -1 : move.unit, BLIND ? target : seat);
    give_turn(m, again ? seat : (seat + 1) % m->players);
}
