#include "simd/gram.h"

#include "base/integer.h"
#include "simd/profile.h"

static double squared_distance(const void *a, const void *b, int64_t dimension, double scale)
{
    double sums[4] = {0};
    int64_t axis = 0;
    for (; axis + 4 <= dimension; axis += 4) {
        for (int k = 0; k < 4; k++) {
            const double difference =
                scale * ((double)((const real *)a)[axis + k] - (double)((const real *)b)[axis + k]);
            sums[k] += difference * difference;
        }
    }
    double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; axis < dimension; axis++) {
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
