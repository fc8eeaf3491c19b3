/* Prints the f32 multiply-adds that one core can do in a second. It is built for each instruction
 * set. */
#include "simd/vector.h"

#include <stdio.h>
#include <time.h>

enum {
    CHAINS = 12,
    TURNS = 10000000
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void)
{
    static volatile real opaque = 0.5F;
    double best = 0;
    for (int trial = 0; trial < 20; trial++) {
        const double start = seconds_now();
        const vec half = vec_splat(opaque);
        vec sums[CHAINS];
        UNROLL
        for (int k = 0; k < CHAINS; k++)
            sums[k] = half + (real)k;
        for (int turn = 0; turn < TURNS; turn++) {
            UNROLL
            for (int k = 0; k < CHAINS; k++)
                sums[k] = sums[k] * half + half;
        }
        UNROLL
        for (int k = 0; k < CHAINS; k++)
            opaque = vec_largest(sums[k]) / 2;
        const double rate = (double)CHAINS * TURNS * LANES / (seconds_now() - start);
        best = rate > best ? rate : best;
    }
    printf("%g\n", best);
    return 0;
}
