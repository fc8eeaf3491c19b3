#include "simd/herd.h"

#include "simd/vector.h"

#include <math.h>

static void add(int64_t size, double *total, double sign, const void *row)
{
    INDEPENDENT
    for (int64_t c = 0; c < size; c++)
        total[c] += sign * (double)((const real *)row)[c];
}

static double score(int64_t size, double *scores, const double *total, const void *row,
                    double count, const double *means)
{
    double least = HUGE_VAL;
#pragma omp simd reduction(min : least)
    for (int64_t c = 0; c < size; c++) {
        const double own = total[c] - (row ? (double)((const real *)row)[c] : 0) - count * means[c];
        scores[c] = own;
        least = own < least ? own : least;
    }
    return least;
}

const lmo_herd_loops LMO_VARIANT(lmo_herd_loops) = {.add = add, .score = score};
