// Learns one of the nets of shark's version 1 by policy gradient, with a critic that sees every hand. train_shark.py runs it.
#include <math.h>
#include <stdlib.h>

#include "players.h"
#include "adam.h"

enum { BATCH = 32, LONGEST = 1024, TRIAL_MATCHES = 10000 };
// The share of opponents of each kind, in per cent, at two seats and at more.
static const int MIX[2][5] = {{4, 4, 70, 10, 12}, {10, 20, 52, 8, 10}};
static const int CROWDS[] = {3, 3, 4, 4, 4, 4, 5, 6};
static const float LAMBDA = .85f;

static _Alignas(64) float slope[ROWS][LANES], drift[ROWS][LANES], spread[ROWS][LANES];

// The critic: a table entry for each rank, and two for the sizes of the hands.
enum { CRITIC_TERMS = 15, PHASES = 18, RANK_STATES = PHASES * 4 * 4 * 5 * 3 * 2 * 3, SIZE_STATES = PHASES * 12 };
static float critic[SEATS + 1][RANK_STATES + 2 * SIZE_STATES];

typedef struct {
    Asks asks;
    float sums[MOST_ASKS][LANES], odds[MOST_ASKS], lead;
    int seat, choice, terms[CRITIC_TERMS];
} Step;
static Step steps[LONGEST];

static float lead_of(const Match *m, int seat) {
    int others = -m->score[seat];
    for (int s = 0; s < m->players; s++) others += m->score[s];
    return m->score[seat] - (float)others / (m->players - 1);
}

static void appraise(const Match *m, Step *step) {
    int me = m->seat, phase = 2 * BUCKET(PONDS, m->pond) + (m->pond % m->players == 1);
    Mask others = 0;
    for (int s = 0; s < m->players; s++) if (s != me) others |= m->hand[s];
    for (int rank = 0; rank < 13; rank++) {
        int most = 0, known = 0, mine = COUNT(m->hand[me] & RANK(rank)), owner = m->owner[rank];
        for (int s = 0; s < m->players; s++)
            if (s != me) most = MAX(most, COUNT(m->hand[s] & RANK(rank))), known |= shown(m, s, rank) > 0;
        int term = ((phase * 4 + mine) * 4 + most) * 5 + COUNT(RANK(rank) & ~(others | m->hand[me] | m->laid));
        int told = shown(m, me, rank) ? 1 : m->limit[me][rank * SPAN] ? 0 : 2;
        step->terms[rank] = ((term * 3 + told) * 2 + known) * 3 + (owner < 0 ? 0 : owner == me ? 1 : 2);
    }
    step->terms[13] = RANK_STATES + phase * 12 + MIN(COUNT(m->hand[me]), 11);
    step->terms[14] = RANK_STATES + SIZE_STATES + phase * 12 + MIN(COUNT(others) / (m->players - 1), 11);
    step->seat = me, step->lead = lead_of(m, me);
}

static int pick(Step *step, int explore) {
    float *odds = step->odds, total = 0;
    int count = step->asks.count, best = 0;
    weigh(&step->asks, step->sums, odds);
    if (!explore) return best_of(odds, count);
    for (int i = 0; i < count; i++) if (odds[i] > odds[best]) best = i;
    float top = odds[best];
    for (int i = 0; i < count; i++) total += odds[i] = expf(MAX(odds[i] - top, -30));
    for (int i = 0; i < count; i++) odds[i] /= total;
    float left = uniform();
    for (int i = 0; i < count; i++) if ((left -= odds[i]) < 0) return i;
    return best;
}

// Returns how many of shark's decisions were recorded in `steps`.
static int play_out(Match *m, const int *kinds, int explore) {
    int count = 0;
    while (!m->over) {
        if (kinds[m->seat] != SHARK) { play(m, scripted(m, kinds[m->seat])); continue; }
        Step *step = &steps[MIN(count, LONGEST - 1)];
        count++;
        describe(m, &step->asks);
        appraise(m, step);
        step->choice = pick(step, explore);
        play(m, step->asks.move[step->choice]);
    }
    return MIN(count, LONGEST);
}

static void add_slope(const Step *step, float advantage, float curiosity) {
    float entropy = 0, logs[MOST_ASKS], shared[LANES] = {0};
    for (int i = 0; i < step->asks.count; i++) entropy -= step->odds[i] * (logs[i] = logf(step->odds[i]));
    for (int i = 0; i < step->asks.count; i++) {
        float odds = step->odds[i], lanes[LANES];
        float push = advantage * ((i == step->choice) - odds) - curiosity * odds * (logs[i] + entropy);
        if (fabsf(push) < 1e-4f) continue;
        for (int j = 0; j < LANES; j++) shared[j] += lanes[j] = step->sums[i][j] > 0 ? j < LANES / 2 ? push : -push : 0;
        for (int f = SHARED; f < FEATURES; f++)
            for (int j = 0; j < LANES; j++) slope[first_row[f] + step->asks.own[i][f - SHARED]][j] += lanes[j];
    }
    for (int f = 0; f < SHARED; f++)
        for (int j = 0; j < LANES; j++) slope[first_row[f] + step->asks.shared[f]][j] += shared[j];
}

// Generalised advantage estimation, backwards through each seat's decisions. The reward is the lead in points.
static void study(const Match *m, int count, float curiosity) {
    float ahead[SEATS], *table = critic[m->players];
    for (int s = 0; s < m->players; s++) ahead[s] = lead_of(m, s);
    for (const Step *step = steps + count; step-- > steps;) {
        float value = step->lead;
        for (int t = 0; t < CRITIC_TERMS; t++) value += table[step->terms[t]];
        float advantage = ahead[step->seat] - value;
        ahead[step->seat] = value + LAMBDA * advantage;
        for (int t = 0; t < CRITIC_TERMS; t++) table[step->terms[t]] += .002f * advantage;
        if (step->asks.count > 1) add_slope(step, advantage, curiosity);
    }
}

// Per cent of pairwise points against `memory`, at two seats or with two of each at four.
static double trial(int players) {
    double points = 0;
    for (int i = 0; i < TRIAL_MATCHES; i++) {
        Match m;
        int kinds[SEATS];
        for (int s = 0; s < players; s++) kinds[s] = (s + i) % players < players / 2 ? SHARK : MEMORY;
        if (players == 4 && i % 6 >= 4) for (int s = 0; s < 4; s++) kinds[s] = (s + i) % 2 ? SHARK : MEMORY;
        shuffle_and_deal(&m, players);
        play_out(&m, kinds, 0);
        for (int a = 0; a < players; a++)
            for (int b = 0; b < players; b++)
                if (kinds[a] == SHARK && kinds[b] == MEMORY)
                    points += (m.score[a] > m.score[b]) + .5 * (m.score[a] == m.score[b]);
    }
    return 100 * points / TRIAL_MATCHES / (players * players / 4);
}

// Fills `weights` with ROWS * LANES bytes, each a weight in 64ths plus 128, and returns the trial's result.
double learn(int crowded, int matches, uint64_t seed, uint8_t *weights) {
    state = seed;
    memset(critic, 0, sizeof critic), memset(slope, 0, sizeof slope);
    memset(drift, 0, sizeof drift), memset(spread, 0, sizeof spread);
    number_rows();
    for (int row = 0; row < ROWS; row++)
        for (int j = 0; j < LANES; j++) net[row][j] = .2f * (uniform() - .5f);
    for (int i = 1; i <= matches; i++) {
        Match m;
        int players = crowded ? CROWDS[roll(sizeof CROWDS / sizeof *CROWDS)] : 2, kinds[SEATS];
        for (int s = 0; s < players; s++) kinds[s] = kind_from(MIX[crowded]);
        kinds[roll(players)] = SHARK;
        float to_come = 1 - (float)i / matches;
        shuffle_and_deal(&m, players);
        study(&m, play_out(&m, kinds, 1), .04f * to_come);
        if (i % BATCH == 0) adam((float *)net, (float *)slope, (float *)drift, (float *)spread, ROWS * LANES, .004f * to_come, .3f);
    }
    to_bytes(weights, (float *)net, ROWS * LANES), seat_shark(weights);
    return trial(crowded ? 4 : 2);
}

// For the test: after `count` moves (target, unit), writes target, unit and features for each ask. Returns how many.
int features_after(int players, const uint8_t *deck, const uint8_t *moves, int count, uint8_t *out) {
    Match m;
    Asks asks;
    deal(&m, players, deck);
    for (int i = 0; i < count; i++) play(&m, (Move){moves[2 * i], moves[2 * i + 1]});
    describe(&m, &asks);
    for (int i = 0; i < asks.count; i++, out += 2 + FEATURES) {
        out[0] = asks.move[i].target, out[1] = asks.move[i].unit;
        memcpy(out + 2, asks.shared, SHARED), memcpy(out + 2 + SHARED, asks.own[i], FEATURES - SHARED);
    }
    return asks.count;
}
