// The net of luck/net.py, and its gradient. Rows of features are summed, and two layers turn that into two outputs.
#include "states.h"

enum { PARTS = WIDTH / 16, STEPS = 512 };
typedef union { Sixteen part[PARTS]; float at[WIDTH]; } Row;
#define EACH for (int p = 0; p < PARTS; p++)

typedef struct {
    Row rows[NET_ROWS], turned[WIDTH], slope[NET_ROWS], spread[NET_ROWS];
    int touched[NET_ROWS], touches, visits[NET_ROWS];
    char is_touched[NET_ROWS];
} Net;

typedef struct { Row first, second; float out[2]; } Pass;

static void add_rows(const Net *n, Row *sum, const int *rows, int count) {
    Row total = *sum;
    for (int i = 0; i < count; i++) EACH total.part[p] += n->rows[rows[i]].part[p];
    *sum = total;
}

// Where `gate` is positive.
static void keep(Row *row, const Row *gate) {
    EACH row->part[p] = (Sixteen)((Flags)row->part[p] & (gate->part[p] > 0));
}

static Row times(const Row *vector, const Row *matrix) {
    Row sums[4] = {0};
    for (int j = 0; j < WIDTH; j += 4)
        for (int k = 0; k < 4; k++) EACH sums[k].part[p] += vector->at[j + k] * matrix[j + k].part[p];
    EACH sums[0].part[p] += sums[1].part[p] + sums[2].part[p] + sums[3].part[p];
    return sums[0];
}

static void forward(const Net *n, Row sum, const int *rows, int count, Pass *pass) {
    add_rows(n, &sum, rows, count);
    pass->first = sum, keep(&pass->first, &sum);
    pass->second = times(&pass->first, n->rows);
    EACH pass->second.part[p] += n->rows[BIAS].part[p];
    keep(&pass->second, &pass->second);
    for (int k = 0; k < 2; k++) {
        float out = sum.at[k];
        for (int j = 0; j < WIDTH; j++) out += pass->second.at[j] * n->rows[OUTPUTS + k].at[j];
        pass->out[k] = out;
    }
}

static void push_rows(Net *n, const Row *push, const int *rows, int count) {
    for (int i = 0; i < count; i++) {
        if (!n->is_touched[rows[i]]) n->is_touched[rows[i]] = 1, n->touched[n->touches++] = rows[i];
        EACH n->slope[rows[i]].part[p] += push->part[p];
    }
}

// Notes how to move the outputs by `push`. What that asks of the common rows is added to `common`.
static void backward(Net *n, const Pass *pass, const float *push, const int *rows, int count, Row *common) {
    Row second;
    EACH second.part[p] = push[0] * n->rows[OUTPUTS].part[p] + push[1] * n->rows[OUTPUTS + 1].part[p];
    keep(&second, &pass->second);
    for (int k = 0; k < 2; k++) EACH n->slope[OUTPUTS + k].part[p] += push[k] * pass->second.part[p];
    EACH n->slope[BIAS].part[p] += second.part[p];
    for (int j = 0; j < WIDTH; j++) EACH n->slope[j].part[p] += pass->first.at[j] * second.part[p];
    Row first = times(&second, n->turned);
    keep(&first, &pass->first);
    first.at[0] += push[0], first.at[1] += push[1];
    push_rows(n, &first, rows, count);
    EACH common->part[p] += first.part[p];
}

// RMSprop. The floor under the spread keeps rows that are seldom met from jumping.
static void improve(Net *n, float rate, float floor) {
    for (int i = 0; i < n->touches; i++) {
        int row = n->touched[i];
        float *slope = n->slope[row].at, *spread = n->spread[row].at, memory = 1.f / MIN(++n->visits[row], 200);
        n->visits[row] = MIN(n->visits[row], 200);
        for (int j = 0; j < WIDTH; j++) {
            spread[j] += memory * (slope[j] * slope[j] + 1e-20f - spread[j]);
            n->rows[row].at[j] += rate * slope[j] / (sqrtf(spread[j]) + floor), slope[j] = 0;
        }
        n->is_touched[row] = row < UPPER_ROWS;
    }
    n->touches = UPPER_ROWS;
    for (int j = 0; j < WIDTH; j++)
        for (int k = 0; k < WIDTH; k++) n->turned[k].at[j] = n->rows[j].at[k];
}

// Rows of ranks and options start at zero, so that those which never occur take no room in the file.
static void start(Net *n) {
    memset(n, 0, sizeof *n);
    for (int row = 0; row < UPPER_ROWS; row++) n->touched[n->touches++] = row, n->is_touched[row] = 1;
    for (int row = 0; row < FIRST_RANK_ROW; row++)
        for (int j = 0; j < WIDTH; j++) n->rows[row].at[j] = (row < BIAS ? .6f : .15f) * (uniform() - .5f);
    improve(n, 0, 1);
}

static void save(const Net *n, int16_t *weights) {
    for (int row = 0; row < NET_ROWS; row++)
        for (int j = 0; j < WIDTH; j++) *weights++ = lrintf(STEPS * n->rows[row].at[j]);
}

static void load(Net *n, const int16_t *weights) {
    for (int row = 0; row < NET_ROWS; row++)
        for (int j = 0; j < WIDTH; j++) n->rows[row].at[j] = *weights++ / (float)STEPS;
}

static float squash_slope(float x) { return .5f / ((1 + x * x) * sqrtf(1 + x * x)); }
