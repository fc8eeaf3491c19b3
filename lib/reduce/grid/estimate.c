/* A sample's noise would add to a square, so a square is taken as the product of the gradients from
 * two independent samples. */
#include "reduce/grid/estimate.h"

#include <math.h>
#include <string.h>

enum {
    POINTS = 128,
    SOURCES = 256
};

/* Copies the sampled rows from `first` on, with their weights, which are optional, times `factor`.
 */
static void copy_sample(lmo_array points, const double *weights, double factor, int first,
                        lmo_array out, double *out_weights)
{
    const size_t bytes = lmo_array_bytes(lmo_array_rows(out, 0, 1));
    for (int i = 0; i < out.rows; i++) {
        const int64_t row = lmo_sample_index(points.rows, first + i);
        memcpy((char *)out.data + (size_t)i * bytes,
               (const char *)points.data + (size_t)row * bytes, bytes);
        out_weights[i] = factor * (weights ? weights[row] : 1);
    }
}

/* The root of the weighted sum of the rows' products, less twice its standard error. */
static double root_of_products(const lmo_array gradients[2], const double *weights)
{
    double total = 0;
    double squares = 0;
    for (int64_t i = 0; i < POINTS; i++) {
        double term = 0;
        for (int64_t axis = 0; axis < gradients->cols; axis++)
            term += lmo_array_get(gradients[0], i, axis) * lmo_array_get(gradients[1], i, axis);
        total += fabs(weights[i]) * term;
        squares += weights[i] * term * weights[i] * term;
    }
    return sqrt(fmax(0, total - 2 * sqrt(squares)));
}

lmo_status lmo_estimate_norms(lmo_context *context, const lmo_reduction *reduction,
                              lmo_strengths strengths, double *norms)
{
    const lmo_array at = reduction->at;
    LMO_SCRATCH(scratch, context);
    const lmo_array points = lmo_scratch_take_array(&scratch, POINTS, at.cols, at.dtype);
    const lmo_array sources = lmo_scratch_take_array(&scratch, SOURCES, at.cols, at.dtype);
    const lmo_array gradients[] = {lmo_scratch_take_like(&scratch, points),
                                   lmo_scratch_take_like(&scratch, points)};
    LMO_TRY(scratch.status);
    double at_weights[POINTS] = {0};
    double weights[SOURCES];
    copy_sample(at, strengths.at_weights, (double)at.rows / POINTS / strengths.at_mass, 0, points,
                at_weights);
    *norms = 0;
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_source source = reduction->sources[s];
        const double factor =
            source.factor / strengths.total * (double)source.points.rows / SOURCES;
        for (int half = 0; half < 2; half++) {
            copy_sample(source.points, source.weights, factor, POINTS + half * SOURCES, sources,
                        weights);
            const lmo_reduction sample = {
                reduction->kernel, .at = points,
                .sources = {{sources, weights, .factor = reduction->kernel.bandwidth}},
                .source_count = 1, .gradient = gradients[half]};
            LMO_TRY(lmo_reduce(context, &sample, NULL));
        }
        *norms += root_of_products(gradients, at_weights);
    }
    return LMO_OK;
}
