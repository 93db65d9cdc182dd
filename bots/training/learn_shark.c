// Learns one of shark's nets against a league, or a best response to one player. train_shark.py runs it.
#include "policy.h"

// More kinds of player. SHARK is the learner. The exploiter learns only to beat it, and the past ones are frozen.
enum { STYLED = SHARK + 1, PAST_SHARK, EXPLOITER, PAST_EXPLOITER, KINDS };
#include "critic.h"

// The share of the learner's opponents of each kind, in per cent, at two seats and at more.
static const int LEAGUE[2][KINDS] = {
    {2, 1, 62, 2, 4, 3, 4, 20, 2},
    {4, 3, 52, 2, 30, 3, 2, 3, 1},
};
// The part of the reward that is the lead in points, and not the win. In go-fish-suits shark beats most of its league
// so often that a win teaches little.
static const float LEAGUE_POINTS = GAME == SUITS ? .8f : 0;
static float for_points;
enum { BATCH = 32, ROUNDS = 8, LONGEST = 400 };
// TRUST is one less lambda, at two seats: how much of a step's target is the critic's estimate of the next.
static const float TRUST = .08f, RATE = .005f, EXPLOITER_RATE = .004f, CRITIC_RATE = .006f;
// Less curiosity at first leaves a learner stuck with taking every sure hit at once.
static const float FIRST_CURIOSITY = .003f, LAST_CURIOSITY = .0001f, EXPLOITER_CURIOSITY = .0007f;

// A simple bot's liking for a sure hit, a likely one, a rank that it sees many of, one that is shown, and chance.
typedef struct { float hit, likely, seen, shown, noise; } Style;

typedef struct {
    int kind;
    const Policy *policy;
    Policy *slope;  // If it is learning.
    float curiosity;
    Style style;
} Player;

typedef struct { Snapshot before; int drew; Draw draw; Decision decision; } Step;
static Step steps[LONGEST], *step = steps;
static Learner learner, exploiter;

static inline void tell(const Match *m, Event e) {
    if (e.type == TAKES && !e.dealt && e.seat == m->seat && m->idle && !step->drew) {
        Mask pond = ~m->laid;
        for (int s = 0; s < m->players; s++) pond &= ~m->hand[s];
        Draw *draw = &step->draw;
        snap(&draw->before, m), step->drew = 1;
        draw->asked = rank_of(e.unit), draw->lucky = BLIND ? 0 : COUNT(pond & cards_of(e.unit));
        draw->came = e.lucky ? LUCKY : LOWEST(e.cards) / 4, draw->winner = e.other;
    }
    note(m, e);
}

static Style any_style(void) {
    Style style;
    style.hit = roll(2) ? 99 : 10 * uniform() - 2, style.likely = 15 * uniform();
    style.seen = 4 * uniform() - 2, style.shown = 8 * uniform() - 3, style.noise = .1f + 4 * uniform();
    return style;
}

static int highest(const float *worths, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) if (worths[i] > worths[best]) best = i;
    return best;
}

static Move styled(const Match *m, Style style, Asks *asks) {
    Guesses g;
    float worths[MOST_ASKS];
    list_asks(m, &g, asks);
    for (int i = 0; i < asks->count; i++) {
        int rank = asks->rank[i], told = notes.shown[BLIND ? asks->target[i] : m->seat][rank] > 0;
        worths[i] = (asks->chance[i] == 1 ? style.hit : style.likely * asks->chance[i]) + style.seen * g.in_sight[rank] +
                    style.shown * told + style.noise * uniform();
    }
    return move_for(asks, highest(worths, asks->count));
}

static Move choose(const Match *m, const Player *player, Decision *d) {
    if (player->kind < SHARK) return scripted(m, player->kind);
    if (player->kind == STYLED) return styled(m, player->style, &d->asks);
    Move drawn = decide(m, player->policy, d);
    // A best response gains nothing by chance, once it has stopped learning.
    return player->kind == EXPLOITER && !player->slope ? move_for(&d->asks, highest(d->odds, d->asks.count)) : drawn;
}

// Returns how many of `steps` it filled.
static int play_match(Match *m, const Player *players, int seats) {
    int count = 0;
    for (shuffle_and_deal(m, seats); !m->over; count++) {
        step = &steps[MIN(count, LONGEST - 1)], step->drew = 0;
        snap(&step->before, m), play(m, choose(m, &players[m->seat], &step->decision));
    }
    return MIN(count, LONGEST);
}

static float share_of(const Match *m, int seat) {
    float beaten = -.5f;
    for (int s = 0; s < m->players; s++) beaten += (m->score[seat] > m->score[s]) + .5f * (m->score[seat] == m->score[s]);
    return beaten / (m->players - 1);
}

// Generalised advantage estimation, backwards. The luck of each draw is taken out of the reward.
static void study(const Match *m, const Player *players, int count, int me) {
    View view = {me, .table = critic[m->players]};
    for (int s = 0; s < m->players; s++) view.pairings[s] = 2 * players[s].kind + (players[me].kind == SHARK);
    float ahead = share_of(m, me), lead = 0;
    for (int s = 0; s < m->players; s++) lead += m->score[me] - m->score[s];
    ahead += for_points * (squash(LEAD * lead / (m->players - 1)) - ahead);
    for (const Step *at = steps + count; at-- > steps;) {
        if (at->drew) ahead -= luck_of(&view, &at->draw);
        float advantage = surprise(&view, &at->before, ahead, CRITIC_RATE);
        if (at->before.mover == me && at->decision.asks.count > 1)
            reinforce(players[me].slope, &at->decision, advantage, (1 - .75f * for_points) * players[me].curiosity);
        ahead -= TRUST * 2 / m->players * advantage;
    }
}

static void start(uint64_t seed) {
    state = seed;
    memset(critic, 0, sizeof critic), memset(&learner, 0, sizeof learner);
    for (int i = 0; i < WEIGHTS; i++) ((float *)&learner.policy)[i] = .12f * (uniform() - .5f);
}

// The learner plays one more of its `matches`, in a seat drawn at random and in each whose kind is SHARK.
static void learn_from(Player *players, int seats, int matches, float last_curiosity) {
    Match m;
    float to_come = 1 - (float)++learner.matches / matches;
    float curiosity = (last_curiosity + (FIRST_CURIOSITY - last_curiosity) * to_come * to_come) * 2 / seats;
    int exploited = 0;
    players[roll(seats)].kind = SHARK;
    for (int s = 0; s < seats; s++) {
        if (players[s].kind == SHARK) players[s] = (Player){SHARK, &learner.policy, &learner.slope, curiosity};
        exploited |= players[s].slope == &exploiter.slope;
    }
    int count = play_match(&m, players, seats);
    for (int s = 0; s < seats; s++) if (players[s].slope) study(&m, players, count, s);
    if (learner.matches % BATCH == 0) improve(&learner, RATE * to_come);
    if (exploited && ++exploiter.matches % BATCH == 0) improve(&exploiter, EXPLOITER_RATE * (.25f + .75f * to_come));
}

// Fills `weights` with WEIGHTS bytes.
void learn_league(int crowded, int matches, uint64_t seed, uint8_t *weights) {
    static Policy past_sharks[ROUNDS], past_exploiters[ROUNDS];
    start(seed), exploiter = learner, for_points = LEAGUE_POINTS;
    for (int round = 0; round < ROUNDS; round++) {
        past_sharks[round] = learner.policy, past_exploiters[round] = exploiter.policy;
        while (learner.matches < (int64_t)matches * (round + 1) / ROUNDS) {
            Player players[SEATS];
            int seats = any_table(crowded);
            for (int s = 0; s < seats; s++) {
                int kind = kind_from(LEAGUE[crowded]), recent = round - roll(round / 2 + 1);
                players[s] = (Player){kind, kind == PAST_SHARK ? &past_sharks[recent] : &past_exploiters[recent]};
                if (kind == STYLED) players[s].style = any_style();
                if (kind == EXPLOITER) players[s] = (Player){kind, &exploiter.policy, &exploiter.slope, EXPLOITER_CURIOSITY};
            }
            learn_from(players, seats, matches, LAST_CURIOSITY);
        }
    }
    to_bytes(weights, &learner.policy);
}

// `weights` are for PAST_SHARK and EXPLOITER.
static Player fixed(int kind, const uint8_t *weights, Policy *policy) {
    if (weights) from_bytes(policy, weights);
    return (Player){kind, policy};
}

// Learns to beat one fixed player at two seats, from random weights or else from `initial`.
void learn_response(int matches, uint64_t seed, int kind, const uint8_t *theirs, const uint8_t *initial, uint8_t *weights) {
    static Policy policy;
    start(seed), for_points = 0;
    if (initial) from_bytes(&learner.policy, initial);
    for (Player opponent = fixed(kind, theirs, &policy); learner.matches < matches;)
        learn_from((Player[]){opponent, opponent}, 2, matches, 0);
    to_bytes(weights, &learner.policy);
}

// The first player's share of the points at two seats, as played, with seats in turn.
double trial(int matches, uint64_t seed, int our_kind, const uint8_t *ours, int their_kind, const uint8_t *theirs) {
    static Policy policies[2];
    Match m;
    Player us = fixed(our_kind, ours, &policies[0]), them = fixed(their_kind, theirs, &policies[1]);
    double points = 0;
    state = seed;
    for (int i = 0; i < matches; i++)
        play_match(&m, i % 2 ? (Player[]){them, us} : (Player[]){us, them}, 2), points += share_of(&m, i % 2);
    return points / matches;
}

// For the test: after `count` moves (target, unit), writes each ask's target, rank and chance of being made. Returns how many.
int odds_after(int players, const uint8_t *deck, const uint8_t *moves, int count, const uint8_t *weights, float *out) {
    static Policy policy;
    static Decision d;
    Match m;
    from_bytes(&policy, weights), memset(&notes, 0, sizeof notes), deal(&m, players, deck);
    for (int i = 0; i < count; i++) play(&m, (Move){moves[2 * i], moves[2 * i + 1]});
    decide(&m, &policy, &d);
    for (int i = 0; i < d.asks.count; i++) *out++ = d.asks.target[i], *out++ = d.asks.rank[i], *out++ = d.odds[i];
    return d.asks.count;
}
