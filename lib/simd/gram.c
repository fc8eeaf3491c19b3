#include "simd/gram.h"

#include "base/integer.h"
#include "simd/profile.h"

static double squared_distance(const void *a, const void *b, int64_t dimension, double scale)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t axis = 0; axis < dimension; axis++) {
        const double difference =
            scale * ((double)((const real *)a)[axis] - (double)((const real *)b)[axis]);
        sum += difference * difference;
    }
    return sum;
}

static void apply_kernel(lmo_kernel_kind kind, void *squares, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES) {
        real *entries = (real *)squares + i;
        const int64_t lanes = lmo_min(LANES, count - i);
        const vec square = vec_load_first(entries, lanes);
        profile kernel;
        find_profile(&kernel, (int)kind, 1, &square, 1);
        vec_store_first(entries, lanes, kernel.values[0]);
    }
}

const lmo_gram_loops LMO_VARIANT(lmo_gram_loops) = {
    .squared_distance = squared_distance,
    .apply_kernel = apply_kernel,
};
