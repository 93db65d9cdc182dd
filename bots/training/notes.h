// What shark notes of a match, as house/shark/notes.py has it. `memory` goes by `since` alone.
#include "game.h"

enum { KNOWN = 255, CARD = 16, WIDE = 16 * SPAN };
enum { TAKE, REVEAL, REPEAT, HIDE, STRAY, FOUND_OUT, HABITS };

static struct {
    uint8_t since[SEATS][WIDE], room[SEATS][WIDE], fresh[SEATS][16], shown[SEATS][16], habits[SEATS][HABITS];
    int spare[SEATS], since_poor_ask[SEATS], misses[SEATS];
    struct { int made, seat, hit, misses[SEATS]; } last_ask[13];
    // By seat, a bit for each rank that is shown, and for each that has a unit KNOWN.
    int ranks[SEATS], sure[SEATS];
    Mask owed[SEATS], named;
} notes;

static int promise(const Match *m, int seat, int unit) {
    int since = notes.since[seat][unit];
    return since == KNOWN ? KNOWN : MIN(since, COUNT(m->hand[seat]));
}

static int most_of(const uint8_t *by_unit, int rank) {
    int most = 0;
    for (int u = rank * SPAN; u < (rank + 1) * SPAN; u++) most = MAX(most, by_unit[u]);
    return most;
}

static void show(int seat, int rank, int copies) {
    notes.spare[seat] -= copies - notes.shown[seat][rank], notes.shown[seat][rank] = copies;
    notes.ranks[seat] = (notes.ranks[seat] & ~(1 << rank)) | (copies > 0) << rank;
}

static void set_since(int seat, int unit, int since) {
    int rank = rank_of(unit);
    notes.since[seat][unit] = since;
    notes.sure[seat] = (notes.sure[seat] & ~(1 << rank)) | (most_of(notes.since[seat], rank) == KNOWN) << rank;
}

static void note_lack(int seat, int unit) {
    set_since(seat, unit, 0), notes.room[seat][unit] = 0;
    if (GAME == SUITS) notes.owed[seat] &= ~BIT(unit);
}

static void note_spare_card(int seat, int size) {
    float share = 1.f / MAX(size, CARD);
    for (int u = 0; u < WIDE; u++) {
        int room = notes.room[seat][u], less = room - (int)(MIN(room, size) * CARD * share + 1e-3f);
        notes.room[seat][u] = MAX(less, room > 0);
    }
}

static void note_gain(int seat, int unit, int copies) {
    show(seat, rank_of(unit), notes.shown[seat][rank_of(unit)] + copies), set_since(seat, unit, KNOWN);
    notes.spare[seat] += copies;
    if (GAME == SUITS) notes.named |= BIT(unit);
}

static void note_loss(int seat, int rank, Mask cards, int size, int by_draw) {
    int had = notes.shown[seat][rank], known = MIN(had, COUNT(cards));
    if (GAME == SUITS) {
        known = COUNT(cards & notes.named) + ((cards & notes.owed[seat]) != 0);
        if (cards & notes.owed[seat]) notes.owed[seat] &= ~RANK(rank);
    }
    show(seat, rank, had - known), notes.spare[seat] -= COUNT(cards);
    for (int i = known + by_draw; i < COUNT(cards); i++) note_spare_card(seat, size);
}

static void note_choice(const Match *m, int seat, int source, int guessed, int unit, int hit) {
    int chosen = promise(m, guessed, unit), told = notes.shown[source][rank_of(unit)] > 0, better = 0;
    int poor = chosen < COUNT(m->hand[guessed]);
    for (int s = 0; s < m->players && chosen != KNOWN; s++) if (BLIND ? s == guessed : s != source) better |= notes.sure[s];
    for (int r = 0; r < 13 && poor && GAME != SUITS; r++) better |= (notes.since[guessed][r] > chosen) << r;
    for (int left = better; left; left &= left - 1) notes.fresh[source][LOWEST(left)] = 0;
    int habit = chosen == KNOWN ? TAKE : better & notes.ranks[source] ? STRAY : !told ? REVEAL
                : poor && notes.spare[source] >= 3 ? HIDE : REPEAT;
    notes.habits[seat][habit] += notes.habits[seat][habit] < 5;
    if (told && hit && chosen > 1) notes.habits[guessed][FOUND_OUT] += notes.habits[guessed][FOUND_OUT] < 5;
    if (poor) notes.since_poor_ask[seat] = 0;
}

static void note_ask(const Match *m, Event e) {
    int source = BLIND ? e.other : e.seat, guessed = BLIND ? e.seat : e.other, rank = rank_of(e.unit);
    note_choice(m, e.seat, source, guessed, e.unit, e.cards != 0);
    notes.misses[e.seat] += !e.cards, memcpy(notes.last_ask[rank].misses, notes.misses, sizeof notes.misses);
    notes.last_ask[rank].made = 1, notes.last_ask[rank].seat = e.seat, notes.last_ask[rank].hit = e.cards != 0;
    if (GAME == SUITS) note_lack(e.seat, e.unit);
    else set_since(source, rank, KNOWN);
    if (!notes.shown[source][rank]) {
        for (int c = 4 * rank; c < 4 * rank + 4 && GAME == SUITS; c++) if (notes.room[source][c]) notes.owed[source] |= BIT(c);
        show(source, rank, 1), note_spare_card(source, most_of(notes.room[source], rank));
    }
    if (e.cards) note_loss(e.other, rank, e.cards, notes.room[e.other][e.unit], 0), note_gain(e.seat, e.unit, COUNT(e.cards));
    note_lack(e.cards ? e.other : guessed, e.unit);
}

static void note_hidden_cards(int seat, int cards) {
    for (int u = 0; u < WIDE; u++) notes.since[seat][u] += notes.since[seat][u] == KNOWN ? 0 : cards;
    for (int r = 0; r < 16; r++) notes.fresh[seat][r] += cards;
    notes.spare[seat] += cards, notes.since_poor_ask[seat] += cards;
}

static inline void note(const Match *m, Event e) {
    uint8_t *room = notes.room[e.seat];
    if (e.type == ASKS) note_ask(m, e);
    else if (e.type == WAS_DEALT) note_hidden_cards(e.seat, COUNT(e.cards)), memset(room, CARD * COUNT(e.cards), WIDE);
    else if (e.type == LAYS) {
        note_loss(e.seat, rank_of(e.unit), e.cards, most_of(room, rank_of(e.unit)), e.by_draw);
        for (int u = e.unit; u < e.unit + SPAN; u++) e.dealt ? set_since(e.seat, u, 0) : note_lack(e.seat, u);
    } else if (e.lucky) note_gain(e.seat, e.unit, 1);
    else if (!e.dealt) {
        int asked = e.unit < 0 ? 0 : room[e.unit];
        note_hidden_cards(e.seat, 1);
        for (int u = 0; u < WIDE && !e.by_draw; u++) room[u] = MIN(room[u], 255 - CARD) + CARD;
        if (e.unit >= 0) room[e.unit] = asked;
    }
}
