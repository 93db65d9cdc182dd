// Version 2's net, which gives each ask a chance of being played, and how it learns.
enum { POLICY_LANES = 64, VECTORS = POLICY_LANES / 16, WEIGHTS = POLICY_ROWS * POLICY_LANES };
typedef float Sixteen __attribute__((vector_size(64), may_alias));
typedef int Flags __attribute__((vector_size(64)));
typedef struct { Sixteen part[VECTORS]; } Lanes;
#define EACH for (int p = 0; p < VECTORS; p++)

typedef struct { Lanes rows[POLICY_ROWS]; } Policy;
typedef struct { Policy policy, slope, drift, spread; int matches; } Learner;
typedef struct { Rows rows; Lanes sums[13]; float odds[13], logs[13]; int choice; } Decision;

static Lanes with_rows(Lanes sum, const Policy *policy, const int16_t *rows, int count) {
    for (int f = 0; f < count; f++) EACH sum.part[p] += policy->rows[rows[f]].part[p];
    return sum;
}

// The chances are the softmax of the asks' worths.
static void decide(const Policy *policy, Decision *d) {
    int count = d->rows.count;
    float top = -1e9f, total = 0;
    Lanes of_turn = with_rows((Lanes){0}, policy, d->rows.turn, TURN_FEATURES);
    for (int i = 0; i < count; i++) {
        Lanes sum = d->sums[i] = with_rows(of_turn, policy, d->rows.ask[i], ASK_FEATURES);
        Sixteen worth = {0};
        EACH worth += (Sixteen)((Flags)sum.part[p] & (sum.part[p] > 0)) * (p < VECTORS / 2 ? GAIN : -GAIN);
        Eight h = ((Eight *)&worth)[0] + ((Eight *)&worth)[1];
        d->logs[i] = ((h[0] + h[4]) + (h[1] + h[5])) + ((h[2] + h[6]) + (h[3] + h[7]));
        top = MAX(top, d->logs[i]);
    }
    for (int i = 0; i < count; i++) total += d->odds[i] = expf(d->logs[i] = MAX(d->logs[i] - top, -30));
    float left = uniform(), shift = logf(total);
    for (int i = 0; i < count; i++) d->odds[i] /= total, d->logs[i] -= shift;
    for (d->choice = 0; d->choice < count - 1 && (left -= d->odds[d->choice]) >= 0;) d->choice++;
}

static void push_rows(Policy *slope, Lanes push, const int16_t *rows, int count) {
    for (int f = 0; f < count; f++) EACH slope->rows[rows[f]].part[p] += push.part[p];
}

// `curiosity` is the reward for entropy.
static void reinforce(Policy *slope, const Decision *d, float advantage, float curiosity) {
    float entropy = 0;
    Lanes of_turn = {0}, lanes;
    for (int i = 0; i < d->rows.count; i++) entropy -= d->odds[i] * d->logs[i];
    for (int i = 0; i < d->rows.count; i++) {
        float push = advantage * ((i == d->choice) - d->odds[i]) - curiosity * d->odds[i] * (d->logs[i] + entropy);
        if (fabsf(push) < 2e-6f) continue;
        EACH {
            Sixteen signed_push = (Sixteen){0} + (p < VECTORS / 2 ? push : -push);
            of_turn.part[p] += lanes.part[p] = (Sixteen)((Flags)signed_push & (d->sums[i].part[p] > 0));
        }
        push_rows(slope, lanes, d->rows.ask[i], ASK_FEATURES);
    }
    push_rows(slope, of_turn, d->rows.turn, TURN_FEATURES);
}

static void improve(Learner *l, float rate) {
    adam((float *)&l->policy, (float *)&l->slope, (float *)&l->drift, (float *)&l->spread, WEIGHTS, rate, .03f);
}
