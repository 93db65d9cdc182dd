// Learns the two nets of luck/: one values a position with every hand in view, and one a seat's asks from its own view.
// train_luck.py runs it.
#include <stdlib.h>

#include "value_net.h"

enum { COMMON = SEAT_TABLES + 13 * RANK_TABLES, BATCH = 8, MOST_STEPS = 200, TRIAL_MATCHES = 10000 };
// The share of seats of each kind, in per cent. A fifth of all seats make up to 40% of their moves at random.
static const int MIX[] = {14, 10, 32, 10, 34};
// How much of a value's target is the rest of the match, how hard a card that did not come is pushed the other way,
// and how much an error in points counts beside one in chances. For the judge, how much the level of its asks counts.
static const float LAMBDA = .65f, CONTRAST = .6f, POINTS = .005f, LEVEL = .03f;
static const float RATE = .003f, FLOOR = .003f, ASK_FLOOR = .0005f;

static Net value, judge;
static Policy shark;

// What is known or estimated of a match's end: each seat's points, and the chance that one seat finishes above another.
typedef struct { float points[SEATS], above[SEATS][SEATS]; } Ending;
#define PAIRS_OF(players) for (int a = 0; a < (players); a++) for (int b = a + 1; b < (players); b++)

// `passes` has one for each seat. Its outputs are the points still to come, and how sure the lead is.
static Ending estimate(const State *s, const Pass *passes) {
    Ending e;
    float sure[SEATS];
    for (int a = 0; a < s->players; a++) e.points[a] = s->score[a] + passes[a].out[0], sure[a] = .6f * expf(passes[a].out[1]);
    PAIRS_OF(s->players) e.above[a][b] = squash((e.points[a] - e.points[b]) * sure[a] * sure[b]);
    return e;
}

static Ending result(const State *s) {
    Ending e;
    for (int a = 0; a < s->players; a++) e.points[a] = s->score[a];
    PAIRS_OF(s->players) e.above[a][b] = (s->score[a] > s->score[b]) + .5f * (s->score[a] == s->score[b]);
    return e;
}

static void add(Ending *to, float share, const Ending *e, int players) {
    for (int a = 0; a < players; a++) to->points[a] += share * e->points[a];
    PAIRS_OF(players) to->above[a][b] += share * e->above[a][b];
}

// A state, and the net's estimate after each card that could come. Before an ask there is one option, with no rows.
typedef struct {
    State state;
    Outlook outlooks[SEATS];
    int rows[OPTIONS][SEATS][OPTION_TABLES], tables, cards[OPTIONS];
    Pass passes[OPTIONS][SEATS];
    Ending endings[OPTIONS], mean;
} Step;

static void evaluate(Step *step) {
    const State *s = &step->state;
    Holding all[SEATS][13];
    int pond = pond_size(s), asking = s->kind == ASK;
    holdings(s, all);
    for (int o = 0; o < OPTIONS; o++)
        step->cards[o] = asking ? !o : o == LUCKY ? s->lucky : s->pond[o] - (o == s->asked) * s->lucky;
    step->tables = asking ? 0 : OPTION_TABLES;
    for (int me = 0; me < s->players; me++) {
        Row sum = {0};
        look(s, all, pond, me, &step->outlooks[me]);
        add_rows(&value, &sum, step->outlooks[me].common, COMMON);
        for (int o = 0; o < OPTIONS; o++) {
            if (!step->cards[o]) continue;
            if (!asking) card_option(s, all, &step->outlooks[me], me, o, step->rows[o][me]);
            forward(&value, sum, step->rows[o][me], step->tables, &step->passes[o][me]);
        }
    }
    step->mean = (Ending){0};
    for (int o = 0; o < OPTIONS; o++) {
        if (!step->cards[o]) continue;
        step->endings[o] = estimate(s, step->passes[o]);
        add(&step->mean, asking ? 1 : (float)step->cards[o] / pond, &step->endings[o], s->players);
    }
}

static void push_option(Step *step, int option, const Ending *error, float weight, Row *common) {
    int players = step->state.players;
    const Ending *e = &step->endings[option];
    const Pass *passes = step->passes[option];
    float push[SEATS][2], sure[SEATS];
    for (int a = 0; a < players; a++)
        push[a][0] = weight * POINTS * error->points[a], push[a][1] = 0, sure[a] = .6f * expf(passes[a].out[1]);
    PAIRS_OF(players) {
        float scale = sure[a] * sure[b], lead = (e->points[a] - e->points[b]) * scale;
        float slope = weight * error->above[a][b] * squash_slope(lead) / (players - 1);
        push[a][0] += slope * scale, push[b][0] -= slope * scale, push[a][1] += slope * lead, push[b][1] += slope * lead;
    }
    for (int a = 0; a < players; a++) backward(&value, &passes[a], push[a], step->rows[option][a], step->tables, &common[a]);
}

// Luck needs only the differences between cards to be right, so another card of the pond is pushed the other way.
static void learn_step(Step *step, Ending target) {
    const State *s = &step->state;
    int came = s->kind == ASK ? 0 : s->came, other = 0;
    Row common[SEATS] = {0};
    add(&target, -1, &step->endings[came], s->players);
    push_option(step, came, &target, s->kind == ASK ? 1 - CONTRAST : 1, common);
    if (s->kind != ASK) {
        for (int left = roll(pond_size(s)); (left -= step->cards[other]) >= 0;) other++;
        push_option(step, other, &target, -CONTRAST, common);
    }
    for (int a = 0; a < s->players; a++) push_rows(&value, &common[a], step->outlooks[a].common, COMMON);
}

// Temporal differences, backwards. The luck of later draws is taken out of each target. Returns the match's luck.
static Ending study(Step *steps, int count, int learning) {
    int players = now.players;
    Ending target = result(&now), luck = {0};
    for (Step *step = steps + count; step-- > steps;) {
        evaluate(step);
        if (learning) learn_step(step, target);
        if (step->state.kind == ASK) continue;
        Ending next = step->mean, *came = &step->endings[step->state.came];
        add(&next, LAMBDA, &target, players), add(&next, -LAMBDA, came, players);
        add(&luck, 1, came, players), add(&luck, -1, &step->mean, players);
        target = next;
    }
    return luck;
}

static float share_of(const Ending *e, int seat, int players) {
    float beaten = 0;
    PAIRS_OF(players) beaten += a == seat ? e->above[a][b] : b == seat ? 1 - e->above[a][b] : 0;
    return beaten / (players - 1);
}

// The judge's view of each legal ask. Its outputs are for a hit and a miss, mixed by the tracker's chance of a hit.
typedef struct {
    int count, rows[MOST_MOVES][OPTION_TABLES];
    Move moves[MOST_MOVES];
    Outlook outlook;
    Pass passes[MOST_MOVES];
    float chances[MOST_MOVES], leads[MOST_MOVES];
} Choice;

static void weigh_asks(const Match *m, Choice *c) {
    State whole = before_ask(m->seat), s = as_mover_sees(whole);
    Holding all[SEATS][13];
    Odds odds;
    Row sum = {0};
    int done[13] = {0};
    holdings(&s, all), look(&s, all, m->pond, m->seat, &c->outlook), fit(&odds, m);
    add_rows(&judge, &sum, c->outlook.common, COMMON);
    c->count = legal(m, c->moves);
    for (int i = 0; i < c->count; i++) {
        int target = c->moves[i].target, rank = rank_of(c->moves[i].unit);
        if (!done[rank]++) (GAME == SUITS ? card_odds : rank_odds)(&odds, rank);
        float chance = c->chances[i] = odds.chance[BLIND ? m->seat : target][c->moves[i].unit];
        ask_option(&s, all, &c->outlook, target, rank, c->rows[i]);
        forward(&judge, sum, c->rows[i], OPTION_TABLES, &c->passes[i]);
        c->leads[i] = chance * c->passes[i].out[0] + (1 - chance) * c->passes[i].out[1];
    }
}

// The value net's estimate after a move, with the real cards. It is not told what the move shows of the mover's habits.
static float value_after(const Match *m, Move move) {
    static Step step;
    Match after = *m;
    State kept = now;
    int kept_drawn = drawn;
    supposing = 1, play(&after, move), supposing = 0;
    step.state = before_ask(after.seat);
    forget_habits(&step.state);
    memset(step.state.takes, MIN(3, (52 - m->pond) / 12), SEATS);
    if (after.over) step.mean = result(&now);
    else evaluate(&step);
    now = kept, drawn = kept_drawn;
    return share_of(&step.mean, m->seat, m->players);
}

// The judge learns the mean of those estimates over the hidden cards: mostly how the asks differ, and a little their level.
static void learn_asks(const Match *m) {
    enum { MOST_TRIED = 10 };
    static Choice c;
    weigh_asks(m, &c);
    int order[MOST_MOVES], tried = MIN(c.count, MOST_TRIED);
    float errors[MOST_TRIED], mean = 0;
    for (int i = 0; i < c.count; i++) {
        int j = roll(i + 1);
        order[i] = order[j], order[j] = i;
    }
    for (int k = 0; k < tried; k++) mean += (errors[k] = value_after(m, c.moves[order[k]]) - squash(c.leads[order[k]])) / tried;
    Row common = {0};
    for (int k = 0; k < tried; k++) {
        int i = order[k];
        float slope = (errors[k] - (1 - LEVEL) * mean) * squash_slope(c.leads[i]);
        float push[2] = {slope * c.chances[i], slope * (1 - c.chances[i])};
        backward(&judge, &c.passes[i], push, c.rows[i], OPTION_TABLES, &common);
    }
    push_rows(&judge, &common, c.outlook.common, COMMON);
}

enum { NOTHING, VALUES, JUDGE };
static Step steps[MOST_STEPS];

// Plays a match, and returns how many of `steps` it filled: every draw, and when learning values some of the asks.
static int play_match(int players, const int *kinds, const int *careless, int learning) {
    static Decision decision;
    Match m;
    int count = 0, copied = 0;
    begin(players), shuffle_and_deal(&m, players);
    for (;;) {
        while (copied < drawn) steps[count++].state = draws[copied++];
        if (m.over) return count;
        if (learning == VALUES && !roll(3) && count < MOST_STEPS - 52) steps[count++].state = before_ask(m.seat);
        if (learning == JUDGE && m.idle < 20 && !roll(2)) learn_asks(&m);
        int kind = (int)roll(100) < careless[m.seat] ? RANDOM : kinds[m.seat];
        play(&m, kind == SHARK ? decide(&m, &shark, &decision) : scripted(&m, kind));
    }
}

static void learn_from(int crowded, int matches, int learning) {
    for (int i = 1; i <= matches; i++) {
        int players = any_table(crowded), kinds[SEATS], careless[SEATS];
        for (int s = 0; s < players; s++) kinds[s] = kind_from(MIX), careless[s] = roll(5) ? 0 : roll(40);
        int count = play_match(players, kinds, careless, learning);
        float to_come = 1 - (float)i / matches;
        if (learning == VALUES) study(steps, count, 1);
        if (i % BATCH) continue;
        if (learning == VALUES) improve(&value, RATE * to_come, FLOOR);
        else improve(&judge, RATE * to_come, ASK_FLOOR);
    }
}

// The variance of one kind's result against another with the luck taken out, over the variance as played.
double trial(int players, int ours, int theirs) {
    double sums[2] = {0}, squares[2] = {0};
    for (int i = 0; i < TRIAL_MATCHES; i++) {
        int kinds[SEATS], careless[SEATS] = {0}, seat = i % players;
        for (int s = 0; s < players; s++) kinds[s] = s == seat ? ours : theirs;
        int count = play_match(players, kinds, careless, NOTHING);
        Ending played = result(&now), adjusted = played, luck = study(steps, count, 0);
        add(&adjusted, -1, &luck, players);
        double shares[2] = {share_of(&adjusted, seat, players), share_of(&played, seat, players)};
        for (int k = 0; k < 2; k++) sums[k] += shares[k], squares[k] += shares[k] * shares[k];
    }
    return (squares[0] - sums[0] * sums[0] / TRIAL_MATCHES) / (squares[1] - sums[1] * sums[1] / TRIAL_MATCHES);
}

// `player` is shark's net for this game and table. Each of the others is NET_ROWS * WIDTH weights, in 512ths.
void learn_values(int crowded, int matches, uint64_t seed, const uint8_t *player, int16_t *values) {
    state = seed, from_bytes(&shark, player), start(&value);
    learn_from(crowded, matches, VALUES);
    save(&value, values), load(&value, values);
}

void learn_judge(int crowded, int matches, uint64_t seed, const uint8_t *player, const int16_t *values, int16_t *judged) {
    state = seed, from_bytes(&shark, player), load(&value, values), start(&judge);
    learn_from(crowded, matches, JUDGE);
    save(&judge, judged);
}

// For the test: after `count` moves (target, unit), the luck so far of seat 0 against seat 1, and the worth of each legal ask.
double figures_after(int players, const uint8_t *deck, const uint8_t *moves, int count, const int16_t *values,
                     const int16_t *judged, float *worths) {
    static Choice c;
    Match m;
    load(&value, values), load(&judge, judged), begin(players), deal(&m, players, deck);
    for (int i = 0; i < count; i++) play(&m, (Move){moves[2 * i], moves[2 * i + 1]});
    weigh_asks(&m, &c);
    for (int i = 0; i < c.count; i++) worths[i] = squash(c.leads[i]);
    for (int i = 0; i < drawn; i++) steps[i].state = draws[i];
    return study(steps, drawn, 0).above[0][1];
}
