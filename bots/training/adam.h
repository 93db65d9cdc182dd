// How shark's nets follow their gradient, and are saved.
#include <math.h>

// Weights stay within what a signed byte holds in 64ths.
static const float BOUND = 127 / 64.f;

// Clears `slope`. A large epsilon keeps rows that are seldom met from jumping.
static void adam(float *restrict weights, float *restrict slope, float *restrict drift, float *restrict spread, int count,
                 float rate, float epsilon) {
    for (int i = 0; i < count; i++) {
        float g = slope[i];
        drift[i] += .1f * (g + 1e-12f - drift[i]);
        spread[i] += .005f * (g * g + 1e-12f - spread[i]);
        float moved = weights[i] + rate * drift[i] / (sqrtf(spread[i]) + epsilon);
        weights[i] = MAX(-BOUND, MIN(BOUND, moved)), slope[i] = 0;
    }
}

static void to_bytes(uint8_t *bytes, const float *weights, int count) {
    for (int i = 0; i < count; i++) bytes[i] = lrintf(64 * weights[i]) + 128;
}
