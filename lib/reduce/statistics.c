/* What the methods ask of a reduction's points and weights. */
#include "reduce/method.h"

#include "base/parallel.h"
#include "linalg/arithmetic.h"

#include <math.h>

double lmo_reduction_magnitude(lmo_context *context, const lmo_reduction *reduction)
{
    double magnitude = 0;
    bool has_seen_at = false;
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_source source = reduction->sources[s];
        const bool is_known = source.cache && source.cache->magnitude > 0;
        const double own = is_known ? source.cache->magnitude : lmo_largest(context, source.points);
        if (source.cache)
            source.cache->magnitude = own;
        magnitude = fmax(magnitude, own);
        has_seen_at |= lmo_is_at_source(reduction, s);
    }
    return has_seen_at ? magnitude : fmax(magnitude, lmo_largest(context, reduction->at));
}

static double find_peak(void *logs, lmo_range range)
{
    double peak = -DBL_MAX / 2;
    for (int64_t i = range.begin; i < range.end; i++)
        peak = ((const double *)logs)[i] > peak ? ((const double *)logs)[i] : peak;
    return peak;
}

double lmo_weight_unit(lmo_context *context, const lmo_reduction *reduction, int source)
{
    double *weights = (double *)reduction->sources[source].weights;
    const int64_t count = reduction->sources[source].points.rows;
    return reduction->in_logarithms
               ? lmo_parallel_max(context, count, lmo_row_grain(1), find_peak, weights)
               : fmax(DBL_MIN, lmo_largest(context, lmo_vector_f64(weights, count)));
}

static double add_sizes(void *weights, lmo_range range)
{
    double total = 0;
    for (int64_t i = range.begin; i < range.end; i++)
        total += fabs(((const double *)weights)[i]);
    return total;
}

lmo_strengths lmo_find_strengths(lmo_context *context, const lmo_reduction *reduction)
{
    lmo_strengths found = {.at_mass = (double)reduction->at.rows};
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_source source = reduction->sources[s];
        const double mass = lmo_parallel_sum(context, source.points.rows, lmo_row_grain(1),
                                             add_sizes, (void *)source.weights);
        found.total += fabs(source.factor) * mass;
        if (!found.at_weights && lmo_is_at_source(reduction, s)) {
            found.at_weights = source.weights;
            found.at_mass = mass;
        }
    }
    return found;
}

/* The golden ratio's sequence spreads the rows evenly, whatever their order. */
int64_t lmo_sample_index(int64_t count, int index)
{
    const double place = (index + 1) * 0.6180339887498949;
    return (int64_t)((place - (double)(int)place) * (double)count);
}

lmo_array lmo_sample_row(lmo_array points, int index)
{
    const int64_t row = lmo_sample_index(points.rows, index);
    return lmo_array_rows(points, row, row + 1);
}

lmo_array lmo_sample_partner(const lmo_reduction *reduction, int index)
{
    return lmo_sample_row(reduction->sources[index % reduction->source_count].points,
                          (index + 7) * (index + 7));
}
