// Learns the net of shark's version 2 against a league, and best responses, at two-seat go-fish. train_league.py runs it.
#include <stdlib.h>

#include "states.h"
#include "adam.h"
#include "critic.h"
#include "habits.h"
#include "policy.h"

// More kinds of player. The exploiter learns only to beat the learner, and the past ones are their frozen copies.
enum { STYLED = SHARK + 1, LEARNER, PAST_LEARNER, EXPLOITER, PAST_EXPLOITER, KINDS };
// The share of the learner's opponents of each kind, in per cent.
static const int LEAGUE[KINDS] = {6, 3, 40, 6, 11, 3, 3, 2, 23, 3};
enum { BATCH = 32, ROUNDS = 8, LONGEST = 256 };
static const float LAMBDA = .92f, RATE = .005f, EXPLOITER_RATE = .004f, CRITIC_RATE = .006f;
// Less curiosity at first leaves a learner stuck with taking every sure hit at once.
static const float FIRST_CURIOSITY = .003f, LAST_CURIOSITY = .0001f, EXPLOITER_CURIOSITY = .0007f;

// A simple bot's liking for a known hit, a promising ask, a rank it has many of, one it has shown, and chance.
typedef struct { float hit, promise, held, shown, noise; } Style;

typedef struct {
    int kind;
    const Policy *policy;
    Policy *slope;  // If it is learning.
    float curiosity;
    Style style;
} Player;

typedef struct { State state; const State *draw; Decision decision; } Step;
static Step steps[LONGEST];
static Learner learner, exploiter;

static Style any_style(void) {
    Style style;
    style.hit = roll(2) ? KNOWN : 10 * uniform() - 2, style.promise = uniform();
    style.held = 4 * uniform() - 2, style.shown = 8 * uniform() - 3, style.noise = .1f + 4 * uniform();
    return style;
}

static Move styled(const Match *m, Style style) {
    Move moves[MOST_MOVES];
    float worth[13];
    int count = legal(m, moves);
    for (int i = 0; i < count; i++) {
        int rank = moves[i].unit, hope = promise(m, !m->seat, rank);
        worth[i] = (hope == KNOWN ? style.hit : style.promise * hope) + style.held * COUNT(m->hand[m->seat] & RANK(rank)) +
                   style.shown * holds(m, m->seat, rank) + style.noise * uniform();
    }
    return moves[best_of(worth, count)];
}

static Move choose(const Match *m, const Habits *habits, const Player *player, Decision *d) {
    if (player->kind == STYLED) return styled(m, player->style);
    if (player->kind < STYLED) return move_of(m, player->kind);
    describe_more(m, habits, &d->rows), decide(player->policy, d);
    // A best response gains nothing by chance, once it has stopped learning.
    return d->rows.move[player->kind == EXPLOITER && !player->slope ? best_of(d->odds, d->rows.count) : d->choice];
}

// Returns how many of `steps` it filled.
static int play_match(const Player *players) {
    Match m;
    Habits habits = {0};
    int count = 0;
    begin(2), shuffle_and_deal(&m, 2);
    for (; !m.over; count++) {
        Step *step = &steps[MIN(count, LONGEST - 1)];
        Move move = choose(&m, &habits, &players[m.seat], &step->decision);
        const State *next = &draws[drawn];
        step->state = before_ask(m.seat);
        note_habit(&habits, &m, move), play(&m, move);
        step->draw = next < &draws[drawn] && next->kind == DRAW ? next : NULL;
    }
    return MIN(count, LONGEST);
}

static float result_of(int seat) { return (now.score[seat] > now.score[!seat]) + .5f * (now.score[seat] == now.score[!seat]); }

// Generalised advantage estimation, backwards. The reward is the win, less the luck of each draw.
static void study(const Player *players, int count, int learners_seat) {
    int kind = players[!learners_seat].kind, pairings[2];
    pairings[learners_seat] = 2 * kind, pairings[!learners_seat] = 2 * kind + (kind != LEARNER);
    float ahead[2] = {result_of(0), result_of(1)};
    for (const Step *step = steps + count; step-- > steps;) {
        int seat = step->state.mover;
        const Player *player = &players[seat];
        float target = ahead[seat] - (step->draw ? luck_of(step->draw, pairings) : 0);
        float advantage = surprise(&(View){&step->state, seat, pairings[seat], pond_size(&step->state)}, target, CRITIC_RATE);
        if (player->slope && step->decision.rows.count > 1) reinforce(player->slope, &step->decision, advantage, player->curiosity);
        ahead[seat] = target - (1 - LAMBDA) * advantage, ahead[!seat] = 1 - ahead[seat];
    }
}

static void start(uint64_t seed) {
    state = seed, number_rows();
    memset(critic, 0, sizeof critic), memset(&learner, 0, sizeof learner);
    for (int i = 0; i < WEIGHTS; i++) ((float *)&learner.policy)[i] = .12f * (uniform() - .5f);
}

// The learner plays one more of its `matches`. An opponent of the kind LEARNER is itself.
static void learn_from(Player opponent, int matches, float last_curiosity) {
    float to_come = 1 - (float)++learner.matches / matches;
    float curiosity = last_curiosity + (FIRST_CURIOSITY - last_curiosity) * to_come * to_come;
    int seat = learner.matches % 2;
    Player players[2];
    players[seat] = (Player){LEARNER, &learner.policy, &learner.slope, curiosity};
    players[!seat] = opponent.kind == LEARNER ? players[seat] : opponent;
    study(players, play_match(players), seat);
    if (learner.matches % BATCH == 0) improve(&learner, RATE * to_come);
}

// `first` is version 1's net. Fills `weights` with WEIGHTS bytes.
void learn_league(int matches, uint64_t seed, const uint8_t *first, uint8_t *weights) {
    static Policy past_learners[ROUNDS], past_exploiters[ROUNDS];
    start(seed), seat_shark(first), exploiter = learner;
    for (int round = 0; round < ROUNDS; round++) {
        past_learners[round] = learner.policy, past_exploiters[round] = exploiter.policy;
        while (learner.matches < (int64_t)matches * (round + 1) / ROUNDS) {
            int kind = kind_from(LEAGUE), recent = round - roll(round / 2 + 1);
            Player opponent = {kind, kind == PAST_LEARNER ? &past_learners[recent] : &past_exploiters[recent]};
            if (kind == STYLED) opponent.style = any_style();
            if (kind == EXPLOITER) opponent = (Player){kind, &exploiter.policy, &exploiter.slope, EXPLOITER_CURIOSITY};
            learn_from(opponent, matches, LAST_CURIOSITY);
            if (kind == EXPLOITER && ++exploiter.matches % BATCH == 0)
                improve(&exploiter, EXPLOITER_RATE * (1 - .75f * learner.matches / matches));
        }
    }
    to_bytes(weights, (float *)&learner.policy, WEIGHTS);
}

// `weights` are for SHARK, PAST_LEARNER and EXPLOITER. Only one net of version 1 can be seated at a time.
static Player fixed(int kind, const uint8_t *weights, Policy *policy) {
    if (kind == SHARK) seat_shark(weights);
    if (kind > STYLED) from_bytes((float *)policy, weights, WEIGHTS);
    return (Player){kind, policy};
}

// Learns to beat one fixed player, from random weights or else from `initial`.
void learn_response(int matches, uint64_t seed, int kind, const uint8_t *theirs, const uint8_t *initial, uint8_t *weights) {
    static Policy policy;
    start(seed);
    if (initial) from_bytes((float *)&learner.policy, initial, WEIGHTS);
    for (Player opponent = fixed(kind, theirs, &policy); learner.matches < matches;) learn_from(opponent, matches, 0);
    to_bytes(weights, (float *)&learner.policy, WEIGHTS);
}

// The share of matches that the first player wins, as played, with seats in turn. Thirteen books allow no tie.
double trial(int matches, uint64_t seed, int our_kind, const uint8_t *ours, int their_kind, const uint8_t *theirs) {
    static Policy policies[2];
    state = seed, number_rows();
    Player us = fixed(our_kind, ours, &policies[0]), them = fixed(their_kind, theirs, &policies[1]);
    double wins = 0;
    for (int i = 0; i < matches; i++) play_match(i % 2 ? (Player[]){them, us} : (Player[]){us, them}), wins += result_of(i % 2);
    return wins / matches;
}

// For the test: after `count` asks for these ranks, writes the rank and the chance of each ask. Returns how many.
int odds_after(const uint8_t *deck, const uint8_t *ranks, int count, const uint8_t *weights, uint8_t *asked, float *odds) {
    static Policy policy;
    static Decision d;
    Match m;
    Habits habits = {0};
    Player player = fixed(PAST_LEARNER, weights, &policy);
    number_rows(), begin(2), deal(&m, 2, deck);
    for (int i = 0; i < count; i++) {
        Move move = {!m.seat, ranks[i]};
        note_habit(&habits, &m, move), play(&m, move);
    }
    choose(&m, &habits, &player, &d);
    for (int i = 0; i < d.rows.count; i++) asked[i] = d.rows.move[i].unit, odds[i] = d.odds[i];
    return d.rows.count;
}
