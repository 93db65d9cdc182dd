// How shark's net learns: policy gradient, followed by Adam.
#include "players.h"

typedef struct { Policy policy, slope, drift, spread; int matches; } Learner;

static inline void add_to_rows(Policy *slope, Lanes push, const int16_t *rows, int count) {
    for (int f = 0; f < count; f++) EACH_VECTOR slope->rows[rows[f]].part[p] += push.part[p];
}

// `curiosity` is the reward for entropy.
static void reinforce(Policy *slope, const Decision *d, float advantage, float curiosity) {
    const Asks *asks = &d->asks;
    float entropy = 0;
    int pushed = 0;
    Lanes of_table = {0}, lanes;
    for (int i = 0; i < asks->count; i++) entropy -= d->odds[i] * d->logs[i];
    for (int i = 0; i < asks->count; i++) {
        float push = advantage * ((i == d->choice) - d->odds[i]) - curiosity * d->odds[i] * (d->logs[i] + entropy);
        if (fabsf(push) > 5e-6f) {
            EACH_VECTOR {
                Sixteen signed_push = (Sixteen){0} + (p < VECTORS / 2 ? push : -push);
                of_table.part[p] += lanes.part[p] = (Sixteen)((Flags)signed_push & (d->sums[i].part[p] > 0));
            }
            add_to_rows(slope, lanes, asks->ask[i], ASK_FEATURES), pushed = 1;
        }
        if (pushed && (i + 1 == asks->count || asks->target[i + 1] != asks->target[i]))
            add_to_rows(slope, of_table, asks->table[asks->target[i]], TABLE_FEATURES), of_table = (Lanes){0}, pushed = 0;
    }
}

// A large epsilon, .03, keeps rows that are seldom met from jumping. Weights stay within what a byte holds.
static void improve(Learner *l, float rate) {
    float *restrict weights = (float *)&l->policy, *restrict slope = (float *)&l->slope;
    float *restrict drift = (float *)&l->drift, *restrict spread = (float *)&l->spread;
    for (int i = 0; i < WEIGHTS; i++) {
        drift[i] += .1f * (slope[i] + 1e-12f - drift[i]);
        spread[i] += .005f * (slope[i] * slope[i] + 1e-12f - spread[i]);
        float moved = weights[i] + rate * drift[i] / (sqrtf(spread[i]) + .03f);
        weights[i] = MAX(-127 / 64.f, MIN(127 / 64.f, moved)), slope[i] = 0;
    }
}

static void to_bytes(uint8_t *bytes, const Policy *policy) {
    for (int i = 0; i < WEIGHTS; i++) bytes[i] = lrintf(64 * ((const float *)policy)[i]) + 128;
}
