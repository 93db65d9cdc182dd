// The four games and what the whole table knows, as game/rules.py and inference/public_knowledge.py have them.
// tests/bots/house/test_shark.py holds the two sides to the same answers.
#include <stdint.h>
#include <string.h>

typedef uint64_t Mask;
enum { GO_FISH, PAIRS, SUITS, JAMBO };
// GAME comes from the command line: code for one game runs much faster. SPAN is units to a rank.
enum { SPAN = GAME == SUITS ? 4 : 1, UNITS = 13 * SPAN, SET_SIZE = GAME == PAIRS || GAME == JAMBO ? 2 : 4 };
enum { SEATS = 6, STALL = 500 };

#define BIT(card) ((Mask)1 << (card))
#define RANK(rank) ((Mask)15 << 4 * (rank))
#define COUNT(mask) __builtin_popcountll(mask)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// `unit` is what an ask names: a rank, or in go-fish-suits a card.
typedef struct { int target, unit; } Move;

typedef struct {
    int players, pond, seat, idle, over;
    uint8_t deck[52];
    Mask hand[SEATS], laid;
    int score[SEATS], owner[13];
    // What the whole table knows.
    Mask shown[SEATS], owed[SEATS];
    int limit[SEATS][UNITS];
    double room[SEATS][UNITS];
    // Shark's record of the last ask for each rank.
    int misses[SEATS], asker[13], was_hit[13], misses_then[13][SEATS];
    // What the `memory` bot remembers, and shark's record of the asks that were passed over.
    Mask holds[SEATS];
    int taken[SEATS], lacked[SEATS][UNITS], passed[SEATS][13], strays[SEATS];
} Match;

// A file that wants to follow the events defines WATCHED, and these. Each is called before its cards move.
#ifdef WATCHED
static void saw_ask(int seat, int target, int rank, int cards);
static void saw_card(const Match *m, int seat, int card, int dealt, int wanted);
static void saw_set(int source, int winner, int rank);
#else
#define saw_ask(...)
#define saw_card(...)
#define saw_set(...)
#endif

static int rank_of(int unit) { return unit / SPAN; }
static Mask cards_of(int unit) { return GAME == SUITS ? BIT(unit) : RANK(unit); }

static void identify(Match *m, int seat, int first, int units) {
    int *limit = m->limit[seat], depth = 1;
    double *room = m->room[seat], size = 0;
    for (int u = first; u < first + units; u++) depth = MAX(depth, limit[u]), size = MAX(size, room[u]);
    double share = 1 / MAX(size, 1.0);
    for (int u = 0; u < UNITS; u++) limit[u] -= limit[u] >= depth, room[u] -= MIN(room[u], size) * share;
}

static void rule_out(Match *m, int seat, int first, int units) {
    for (int u = first; u < first + units; u++) {
        m->limit[seat][u] = 0, m->room[seat][u] = 0;
        m->owed[seat] &= ~cards_of(u);
    }
}

static void claim(Match *m, int seat, int rank) {
    if ((m->shown[seat] | m->owed[seat]) & RANK(rank)) return;
    for (int u = rank * SPAN; u < (rank + 1) * SPAN; u++)
        if (m->limit[seat][u]) m->owed[seat] |= cards_of(u);
    identify(m, seat, rank * SPAN, SPAN);
}

static void reveal(Match *m, int seat, Mask cards, int first, int units, int just_drawn) {
    Mask hidden = cards & ~m->shown[seat];
    int count = COUNT(hidden) - just_drawn;
    if (hidden & m->owed[seat]) m->owed[seat] &= ~RANK(rank_of(first)), count--;
    while (count-- > 0) identify(m, seat, first, units);
    m->shown[seat] &= ~cards;
}

static void forget(Match *m, int seat, int first, int units) {
    for (int u = first; u < first + units; u++)
        m->holds[seat] &= ~cards_of(u), m->lacked[seat][u] = m->taken[seat];
}

static int has_set(const Match *m, int seat, int rank) {
    return COUNT(m->hand[seat] & RANK(rank)) >= SET_SIZE;
}

static void lay(Match *m, int source, int rank, int winner, int dealt, int just_drawn) {
    Mask cards = m->hand[source] & RANK(rank);
    while (COUNT(cards) > SET_SIZE) cards ^= BIT(63 - __builtin_clzll(cards));
    saw_set(source, winner, rank);
    m->hand[source] ^= cards, m->laid |= cards, m->idle = 0;
    m->score[winner] += GAME == JAMBO && m->owner[rank] == winner ? 3 : 1;
    m->owner[rank] = winner;
    reveal(m, source, cards, rank * SPAN, SPAN, just_drawn);
    if (!dealt) rule_out(m, source, rank * SPAN, SPAN);
    forget(m, source, rank * SPAN, SPAN);
}

static void note_deal(Match *m, int seat) {
    for (int u = 0; u < UNITS; u++) m->room[seat][u] = m->limit[seat][u] = COUNT(m->hand[seat]);
    m->taken[seat] += COUNT(m->hand[seat]), m->idle = 0;
    for (int rank = 0; rank < 13; rank++)
        while (has_set(m, seat, rank))
            lay(m, seat, rank, GAME == JAMBO ? (seat + 1) % m->players : seat, 1, 0);
}

// `wanted` is the unit that would be lucky, or -1.
static int take_top(Match *m, int seat, int dealt, int wanted) {
    int card = m->deck[52 - m->pond];
    saw_card(m, seat, card, dealt, wanted);
    m->hand[seat] |= BIT(card), m->pond--;
    return card;
}

static int draw(Match *m, int seat, int wanted, int winner) {
    int card = take_top(m, seat, 0, wanted);
    int lucky = wanted >= 0 && cards_of(wanted) & BIT(card);
    m->idle = 0;
    int set = has_set(m, seat, card / 4);
    if (lucky) {
        m->shown[seat] |= BIT(card), m->holds[seat] |= BIT(card);
    } else {
        m->taken[seat]++;
        for (int u = 0; u < UNITS && !set; u++) {
            m->limit[seat][u] += u != wanted || m->limit[seat][u];
            m->room[seat][u] += u != wanted;
        }
    }
    if (set) lay(m, seat, card / 4, winner, 0, !lucky);
    return lucky;
}

static int hand_size(const Match *m) { return m->players <= 3 || GAME == JAMBO ? 7 : 5; }

static void give_turn(Match *m, int seat) {
    for (;;) {
        Mask all = 0;
        for (int s = 0; s < m->players; s++) all |= m->hand[s];
        if (m->idle >= STALL || !(all || m->pond)) { m->over = 1; return; }
        int left = (seat + 1) % m->players;
        if (!m->hand[seat] && !m->pond) seat = left;
        else if (GAME == JAMBO && all == m->hand[seat]) draw(m, seat, -1, left), seat = left;
        else if (GAME != JAMBO && !m->hand[seat]) {
            for (int i = 0; i < hand_size(m) && m->pond; i++) take_top(m, seat, 1, -1);
            note_deal(m, seat);
        } else { m->seat = seat; return; }
    }
}

static void deal(Match *m, int players, const uint8_t *deck) {
    memset(m, 0, sizeof *m);
    m->players = players;
    memcpy(m->deck, deck, 52);
    m->pond = 52;
    for (int rank = 0; rank < 13; rank++) m->owner[rank] = m->asker[rank] = -1;
    for (int i = 0; i < hand_size(m) * players; i++) take_top(m, i % players, 1, -1);
    for (int seat = 0; seat < players; seat++) note_deal(m, seat);
    give_turn(m, 0);
}

static int legal(const Match *m, Move *moves) {
    int count = 0;
    Mask mine = m->hand[m->seat];
    for (int target = 0; target < m->players; target++) {
        if (target == m->seat || !(m->hand[target] || m->pond)) continue;
        for (int rank = 0; rank < 13; rank++) {
            if (!((GAME == JAMBO ? m->hand[target] : mine) & RANK(rank))) continue;
            for (int u = rank * SPAN; u < (rank + 1) * SPAN; u++)
                if (GAME != SUITS || !(mine & BIT(u))) moves[count++] = (Move){target, u};
        }
    }
    return count;
}

enum { KNOWN = 99 };

// How likely it looks that `seat` holds `unit`, as `memory` reckons.
static int promise(const Match *m, int seat, int unit) {
    if (m->holds[seat] & cards_of(unit)) return KNOWN;
    return MIN(m->taken[seat] - m->lacked[seat][unit], COUNT(m->hand[seat]));
}

static void note_choice(Match *m, int target, int unit) {
    int blind = GAME == JAMBO, source = blind ? target : m->seat, guessed = blind ? m->seat : target;
    int chosen = promise(m, guessed, unit);
    if (chosen == KNOWN) return;
    Mask known = blind ? m->holds[guessed] : 0;
    for (int s = 0; s < m->players && !blind; s++) if (s != source) known |= m->holds[s];
    for (int rank = 0; rank < 13; rank++)
        if (known & RANK(rank) || (GAME != SUITS && promise(m, guessed, rank) > chosen)) {
            m->passed[source][rank] = m->taken[source];
            m->strays[m->seat] |= (m->holds[source] & RANK(rank)) != 0;
        }
}

static void play(Match *m, Move move) {
    int seat = m->seat, target = move.target, unit = move.unit, rank = rank_of(unit);
    int blind = GAME == JAMBO, again = 0;
    Mask wanted = cards_of(unit), taken = blind && !(m->hand[seat] & wanted) ? 0 : m->hand[target] & wanted;
    saw_ask(seat, target, rank, COUNT(taken));
    m->idle++;
    note_choice(m, target, unit);
    m->misses[seat] += !taken, m->asker[rank] = seat, m->was_hit[rank] = taken != 0;
    memcpy(m->misses_then[rank], m->misses, sizeof m->misses);

    if (GAME == SUITS) rule_out(m, seat, unit, 1);
    claim(m, blind ? target : seat, rank);
    if (taken) reveal(m, target, taken, unit, 1, 0);
    rule_out(m, blind && !taken ? seat : target, unit, 1);
    m->shown[seat] |= taken;

    if (!blind) m->holds[seat] |= GAME == SUITS ? taken : wanted;
    if (GAME == SUITS && !taken) forget(m, seat, unit, 1);
    if (blind && !taken) m->holds[target] |= wanted;
    forget(m, blind && !taken ? seat : target, unit, 1);

    if (taken) {
        m->hand[target] ^= taken, m->hand[seat] |= taken, again = !blind;
        if (has_set(m, seat, rank)) lay(m, seat, rank, seat, 0, 0);
    } else if (m->pond) {
        again = blind ? draw(m, seat, -1, target) : draw(m, seat, unit, seat);
    }
    give_turn(m, again ? seat : (seat + 1) % m->players);
}
