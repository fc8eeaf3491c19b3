/* The median heuristic. */
#include "kernel/kernel.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/sort.h"
#include "linalg/arithmetic.h"
#include "particles/particles.h"
#include "simd/gram.h"
#include "simd/normal.h"

#include <math.h>

enum {
    DRAWN_AT_ONCE = 64
};

typedef struct pooled_cloud {
    const lmo_gram_loops *loops;
    const lmo_normal_loops *random;
    const void **points;
    int64_t count, dimension;
    size_t prefetched_bytes; /* of each point */
    double scale;            /* keeps the squares in range */
    lmo_stream stream;
    double *distances;
} pooled_cloud;

static double distance_between(const pooled_cloud *pool, int64_t i, int64_t j)
{
    const void *a = pool->points[i];
    const void *b = pool->points[j];
    const double square = pool->loops->squared_distance(a, b, pool->dimension, pool->scale);
    if (square > 0x1p-900 || pool->scale > 0x1p400)
        return sqrt(square);
    /* Beside an outlier, the squares of ordinary distances underflow. */
    return sqrt(pool->loops->squared_distance(a, b, pool->dimension, pool->scale * 0x1p600)) *
           0x1p-600;
}

static void measure_all_pairs(void *job, lmo_range range)
{
    const pooled_cloud *pool = job;
    for (int64_t i = range.begin; i < range.end; i++)
        for (int64_t j = 0; j < i; j++)
            pool->distances[i * (i - 1) / 2 + j] = distance_between(pool, i, j);
}

/* In stages over a few pairs, so that their cache misses overlap. */
static void measure_drawn_pairs(void *job, lmo_range range)
{
    const pooled_cloud *pool = job;
    for (int64_t first = range.begin; first < range.end; first += DRAWN_AT_ONCE) {
        const int64_t ends = 2 * lmo_min(DRAWN_AT_ONCE, range.end - first);
        int64_t drawn[2 * DRAWN_AT_ONCE];
        pool->random->fill_below(drawn, pool->stream, 2 * (uint64_t)first, ends, pool->count);
        for (int64_t k = 0; k < ends; k++)
            for (size_t byte = 0; byte < pool->prefetched_bytes; byte += LMO_ALIGNMENT)
                __builtin_prefetch((const char *)pool->points[drawn[k]] + byte);
        for (int64_t k = 0; k < ends; k += 2)
            pool->distances[first + k / 2] = distance_between(pool, drawn[k], drawn[k + 1]);
    }
}

/* Fills `distances` with non-zero ones, and returns their number. */
static int64_t collect_distances(lmo_context *context, pooled_cloud *pool, int64_t pairs)
{
    if (pairs == lmo_times(pool->count, pool->count - 1) / 2)
        lmo_parallel_for(context, pool->count, 32, measure_all_pairs, pool);
    else
        lmo_parallel_for(context, pairs, lmo_row_grain(pool->dimension), measure_drawn_pairs, pool);
    int64_t kept = 0;
    for (int64_t pair = 0; pair < pairs; pair++)
        if (pool->distances[pair] > 0)
            pool->distances[kept++] = pool->distances[pair];
    if (kept > 0)
        return kept;
    /* Nearly all points coincide, so the distances that count are from that spot to the others. */
    int64_t spot = 0;
    while (spot + 1 < pool->count && distance_between(pool, spot, spot + 1) > 0)
        spot++;
    for (int64_t i = 0; i < pool->count && kept < pairs; i++) {
        pool->distances[kept] = distance_between(pool, spot, i);
        kept += pool->distances[kept] > 0;
    }
    return kept;
}

lmo_status lmo_median_distance(lmo_context *context, const lmo_measure clouds[2],
                               int64_t most_pairs, uint64_t seed, double *median)
{
    const lmo_array shape = clouds[0].positions;
    LMO_SCRATCH(scratch, context);
    pooled_cloud pool = {
        .loops = LMO_LOOPS(lmo_gram_loops, context, shape.dtype),
        .random = LMO_LOOPS(lmo_normal_loops, context, shape.dtype),
        .points = lmo_scratch_take(&scratch, shape.rows + clouds[1].positions.rows, sizeof(void *)),
        .dimension = shape.cols,
        .prefetched_bytes = (size_t)lmo_min(256, shape.cols * (int64_t)lmo_dtype_size(shape.dtype)),
        .stream = {seed, LMO_PURPOSE_MEDIAN, 0},
    };
    LMO_TRY(scratch.status);
    double magnitude = 0;
    for (const lmo_measure *each = clouds; each < clouds + 2 && each->weights; each++) {
        for (int64_t i = 0; i < each->positions.rows; i++)
            if (each->weights[i] > 0)
                pool.points[pool.count++] = lmo_array_rows(each->positions, i, i + 1).data;
        magnitude = fmax(magnitude, lmo_largest(context, each->positions));
    }
    pool.scale = lmo_inverse_power_of_two(magnitude);

    const int64_t pairs = lmo_min(lmo_times(pool.count, pool.count - 1) / 2, most_pairs);
    pool.distances = lmo_scratch_take(&scratch, pairs, sizeof *pool.distances);
    LMO_TRY(scratch.status);
    const int64_t count = collect_distances(context, &pool, pairs);
    *median = count > 0 ? lmo_select_median(pool.distances, count) / pool.scale : 0;
    return isfinite(*median)
               ? LMO_OK
               : LMO_FAIL(context, LMO_ERROR_NUMERICAL, "the median distance overflows");
}

lmo_status lmo_median_bandwidth(const lmo_particles *cloud, const lmo_particles *other,
                                uint64_t seed, double *bandwidth)
{
    LMO_TRY(lmo_check_self(cloud, "cloud"));
    lmo_context *context = lmo_context_of(cloud);
    const lmo_array shape = cloud->measure.positions;
    LMO_TRY(lmo_check_pointer(context, bandwidth, "bandwidth"));
    LMO_TRY(lmo_check_undivided(cloud, "cloud"));
    if (other) {
        LMO_TRY(lmo_check_handle(context, other, "other"));
        LMO_TRY(lmo_check_undivided(other, "other"));
        LMO_TRY(lmo_check_same_space(context, other->measure.positions, "other", shape, "cloud"));
    }
    LMO_TRY(lmo_context_start(context));
    lmo_measure clouds[2] = {0};
    LMO_TRY(lmo_particles_measure(cloud, &clouds[0]));
    LMO_TRY(other ? lmo_particles_measure(other, &clouds[1]) : LMO_OK);
    double median;
    LMO_TRY(lmo_median_distance(context, clouds, LMO_MOST_MEDIAN_PAIRS, seed, &median));
    if (median == 0)
        return LMO_REFUSE(context,
                          "all points are equal, so there is no median distance between them");
    *bandwidth = median;
    return LMO_OK;
}
