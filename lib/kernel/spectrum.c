#include "kernel/spectrum.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "linalg/eigen.h"
#include "simd/rows.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct gram_job {
    const lmo_context *context;
    lmo_radial kernel;
    lmo_array points;
    const double *roots; /* of the weights */
    double *matrix;
} gram_job;

typedef struct solve_job {
    const lmo_rows_loops *loops;
    lmo_array vectors;
    const double *gains, *r;
    lmo_array shares; /* of α, a row for each range */
} solve_job;

static void fill_upper_triangle(void *job, lmo_range range)
{
    const gram_job *self = job;
    const int64_t order = self->points.rows;
    for (int64_t i = range.begin; i < range.end; i++) {
        double *row = self->matrix + i * order;
        const lmo_array later = lmo_array_rows(self->points, i, order);
        lmo_kernel_column(self->context, self->kernel, later.data, later, row + i);
        /* Entries far under the rounding would breed subnormal numbers in LAPACK, and slow it. */
        for (int64_t j = i; j < order; j++)
            row[j] = row[j] < 0x1p-100 ? 0 : row[j] * self->roots[i] * self->roots[j];
    }
}

static lmo_status decompose(lmo_context *context, lmo_radial kernel, lmo_measure measure,
                            lmo_spectrum *out)
{
    const int64_t order = measure.positions.rows;
    LMO_TRY(lmo_check_eigen_order(context, order));
    LMO_SCRATCH(scratch, context);
    const lmo_array matrix = lmo_scratch_take_array(&scratch, order, order, LMO_F64);
    double *values = lmo_scratch_take(&scratch, order, sizeof *values);
    double *roots = lmo_scratch_take(&scratch, order, sizeof *roots);
    LMO_TRY(scratch.status);
    for (int64_t i = 0; i < order; i++)
        roots[i] = sqrt(measure.weights[i]);
    gram_job job = {context, kernel, measure.positions, roots, matrix.data};
    lmo_parallel_for(context, order, 16, fill_upper_triangle, &job);
    LMO_TRY(lmo_symmetric_eigen(context, matrix, values));

    /* Dropping μₖ changes the witness by μₖ/λ, which for these is the rounding of the others. */
    int64_t first = 0;
    while (values[first] <= DBL_EPSILON * values[order - 1])
        first++;
    LMO_TRY(lmo_array_allocate(context, order - first, order, LMO_F64, &out->vectors));
    out->values = lmo_allocate(context, order - first, sizeof *out->values);
    if (!out->values)
        return LMO_ERROR_MEMORY;
    for (int64_t k = first; k < order; k++) {
        out->values[k - first] = values[k];
        for (int64_t j = 0; j < order; j++)
            lmo_array_set(out->vectors, k - first, j, lmo_array_get(matrix, k, j) * roots[j]);
    }
    return LMO_OK;
}

lmo_status lmo_spectrum_create(lmo_context *context, lmo_radial kernel, lmo_measure measure,
                               lmo_spectrum *out)
{
    lmo_spectrum spectrum = {.rank = measure.positions.rows};
    const lmo_status status = decompose(context, kernel, measure, &spectrum);
    lmo_scratch_trim(context); /* nothing else needs M² numbers */
    if (status == LMO_OK) {
        *out = spectrum;
        return LMO_OK;
    }
    lmo_spectrum_free(spectrum);
    const int64_t order = measure.positions.rows;
    if (status == LMO_ERROR_MEMORY)
        lmo_set_message(context, "DrMMD needs %.3g GB to factor a target of %" PRId64 " points: %s",
                        lmo_eigen_bytes(order) / 1e9, order, context->message);
    return status;
}

void lmo_spectrum_free(lmo_spectrum spectrum)
{
    lmo_free(spectrum.vectors.data);
    lmo_free(spectrum.values);
}

double lmo_spectrum_least_lambda(lmo_spectrum spectrum)
{
    const double largest = spectrum.values[spectrum.vectors.rows - 1];
    return fmax((double)spectrum.vectors.cols * DBL_EPSILON * largest, 8 * spectrum.remainder);
}

static void project(void *job, lmo_range range)
{
    const solve_job *self = job;
    double *share = (double *)self->shares.data + range.piece * self->shares.cols;
    memset(share, 0, (size_t)self->shares.cols * sizeof *share);
    self->loops->add_projections(share, lmo_array_rows(self->vectors, range.begin, range.end),
                                 self->gains + range.begin, self->r);
}

lmo_status lmo_spectrum_solve(lmo_context *context, lmo_spectrum spectrum, double lambda,
                              const double *r, double *alpha)
{
    const int64_t rank = spectrum.vectors.rows;
    const int64_t order = spectrum.vectors.cols;
    const int64_t pieces =
        lmo_min(lmo_round_up(lmo_divide_up(rank, 2 * lmo_row_grain(order)), 2), 64);
    const int64_t grain = lmo_max(lmo_divide_up(rank, pieces), 32);
    LMO_SCRATCH(scratch, context);
    double *gains = lmo_scratch_take(&scratch, rank, sizeof *gains);
    const lmo_array shares =
        lmo_scratch_take_array(&scratch, lmo_divide_up(rank, grain), order, LMO_F64);
    LMO_TRY(scratch.status);
    const double numerator = spectrum.weights ? -1 / lambda : 1;
    for (int64_t k = 0; k < rank; k++)
        gains[k] = numerator / (spectrum.values[k] + lambda);
    solve_job job = {LMO_LOOPS(lmo_rows_loops, context, LMO_F64), spectrum.vectors, gains, r,
                     shares};
    lmo_parallel_for(context, rank, grain, project, &job);
    for (int64_t j = 0; j < order; j++)
        alpha[j] = spectrum.weights ? spectrum.weights[j] * r[j] / lambda : 0;
    for (int64_t piece = 0; piece < shares.rows; piece++)
        for (int64_t j = 0; j < order; j++)
            alpha[j] += ((const double *)shares.data)[piece * order + j];
    return LMO_OK;
}
