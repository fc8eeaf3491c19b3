/* The spectrum of a Cholesky factor, from the rank x rank matrix LᵀBL. */
#include "kernel/spectrum.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "kernel/cholesky.h"
#include "linalg/eigen.h"
#include "simd/multiply.h"

#include <math.h>
#include <string.h>

enum {
    TILE = 96,   /* the rows and columns of LᵀBL in a task */
    PANEL = 128, /* the points in a task */
};

typedef struct factor_job {
    const lmo_multiply_loops *loops;
    lmo_array rows; /* Lᵀ, then LᵀB^½, and then the spectrum's vectors */
    const double *roots;
    lmo_array small; /* LᵀBL, and then its eigenvectors that are kept */
    lmo_workspaces panels;
} factor_job;

static void weigh_rows(void *job, lmo_range range)
{
    const factor_job *self = job;
    for (int64_t k = range.begin; k < range.end; k++) {
        double *row = (double *)self->rows.data + k * self->rows.cols;
        for (int64_t j = 0; j < self->rows.cols; j++)
            row[j] *= self->roots[j];
    }
}

static void fill_upper_tile(void *job, lmo_range range)
{
    const factor_job *self = job;
    const lmo_array rows = self->rows;
    const int64_t tiles = lmo_divide_up(rows.rows, TILE);
    const int64_t row = range.begin / tiles * TILE;
    const int64_t col = range.begin % tiles * TILE;
    if (col >= row)
        self->loops->multiply(&(lmo_product){
            .rows = lmo_min(TILE, rows.rows - row),
            .cols = lmo_min(TILE, rows.rows - col),
            .depth = rows.cols,
            .left = {(double *)rows.data + row * rows.cols, rows.cols, 1},
            .right = {(double *)rows.data + col * rows.cols, 1, rows.cols},
            .result = (double *)self->small.data + row * rows.rows + col,
            .result_stride = rows.rows,
            .scale = 1,
        });
}

/* In place, since the factor may be most of the process's memory. */
static void rotate_panel(void *job, lmo_range range)
{
    const factor_job *self = job;
    const int64_t width = range.end - range.begin;
    double *rows = (double *)self->rows.data + range.begin;
    double *panel = lmo_workspace(self->panels, range.worker);
    self->loops->multiply(&(lmo_product){
        .rows = self->small.rows,
        .cols = width,
        .depth = self->small.cols,
        .left = {self->small.data, self->small.cols, 1},
        .right = {rows, self->rows.cols, 1},
        .result = panel,
        .result_stride = PANEL,
        .scale = 1,
    });
    for (int64_t k = 0; k < self->small.rows; k++)
        for (int64_t j = 0; j < width; j++)
            rows[k * self->rows.cols + j] = panel[k * PANEL + j] * self->roots[range.begin + j];
}

/* Turns the factor in `vectors` into the spectrum. */
static lmo_status diagonalise(lmo_context *context, double goal, lmo_spectrum *self)
{
    const int64_t rank = self->rank;
    const int64_t order = self->vectors.cols;
    LMO_SCRATCH(scratch, context);
    double *roots = lmo_scratch_take(&scratch, order, sizeof *roots);
    factor_job job = {LMO_LOOPS(lmo_multiply_loops, context, LMO_F64), self->vectors, roots,
                      lmo_scratch_take_array(&scratch, rank, rank, LMO_F64),
                      lmo_scratch_take_workspaces(&scratch, rank * PANEL, sizeof(double))};
    LMO_TRY(scratch.status);
    self->values = lmo_allocate(context, rank, sizeof *self->values);
    if (!self->values)
        return LMO_ERROR_MEMORY;
    for (int64_t j = 0; j < order; j++)
        roots[j] = sqrt(self->weights[j]);
    const int64_t tiles = lmo_divide_up(rank, TILE);
    lmo_parallel_for(context, rank, lmo_row_grain(order), weigh_rows, &job);
    lmo_parallel_for(context, tiles * tiles, 1, fill_upper_tile, &job);
    LMO_TRY(lmo_symmetric_eigen(context, job.small, self->values));

    /* Eigenvalues that are dropped add only the largest of them to the remainder. */
    int64_t first = 0;
    while (first < rank - 1 && self->remainder + self->values[first] <= goal)
        first++;
    self->remainder += first > 0 ? fmax(self->values[first - 1], 0) : 0;
    memmove(self->values, self->values + first, (size_t)(rank - first) * sizeof *self->values);
    job.small = lmo_array_rows(job.small, first, rank);
    lmo_parallel_for(context, order, PANEL, rotate_panel, &job);
    self->vectors.rows = rank - first;
    void *shrunk = lmo_realloc(self->vectors.data,
                               (size_t)lmo_max(1, lmo_array_count(self->vectors)) * sizeof(double));
    self->vectors.data = shrunk ? shrunk : self->vectors.data;
    return LMO_OK;
}

/* A sample of the measure is easier to factor than all of it, as each pivot is a larger share. So
 * if a sample a little over `max_rank` fails, the measure would, at far greater cost. */
static lmo_status factor_sample(lmo_context *context, lmo_radial kernel, lmo_measure measure,
                                double goal, int64_t max_rank, int64_t count, lmo_cholesky *out)
{
    const lmo_array points = measure.positions;
    LMO_SCRATCH(scratch, context);
    const lmo_measure sample = {
        .positions = lmo_scratch_take_array(&scratch, count, points.cols, points.dtype),
        .weights = lmo_scratch_take(&scratch, count, sizeof(double))};
    LMO_TRY(scratch.status);
    const size_t bytes = lmo_array_bytes(lmo_array_rows(points, 0, 1));
    double passed = measure.weights[0];
    for (int64_t i = 0, row = 0; i < count; i++) { /* systematic resampling */
        while (passed < ((double)i + 0.5) / (double)count && row + 1 < points.rows)
            passed += measure.weights[++row];
        memcpy((char *)sample.positions.data + (size_t)i * bytes,
               (const char *)points.data + (size_t)row * bytes, bytes);
    }
    lmo_weigh_equally(sample);
    const lmo_status status = lmo_cholesky_factor(context, kernel, sample, goal, max_rank, out);
    lmo_free(out->rows.data);
    out->rows.data = NULL;
    return status;
}

lmo_status lmo_spectrum_create_low_rank(lmo_context *context, lmo_radial kernel,
                                        lmo_measure measure, double goal, int64_t max_rank,
                                        lmo_spectrum *out)
{
    lmo_cholesky factor = {0};
    const int64_t most = lmo_min(max_rank, measure.positions.rows);
    const int64_t sample = most + most / 16 + 64;
    if (4 * sample <= measure.positions.rows)
        LMO_TRY(factor_sample(context, kernel, measure, goal, max_rank, sample, &factor));
    /* The margin is for a sample that is unlucky. */
    const bool is_hopeless = factor.rows.rows == max_rank && factor.remainder > 4 * goal;
    lmo_status status =
        is_hopeless ? LMO_OK
                    : lmo_cholesky_factor(context, kernel, measure, goal, max_rank, &factor);
    lmo_spectrum spectrum = {factor.rows, NULL, measure.weights, factor.rows.rows,
                             factor.remainder};
    if (status == LMO_OK && !is_hopeless && (factor.remainder <= goal || spectrum.rank < max_rank))
        status = diagonalise(context, goal, &spectrum);
    lmo_scratch_trim(context);
    if (status != LMO_OK || !spectrum.values) {
        lmo_spectrum_free(spectrum);
        spectrum = (lmo_spectrum){.rank = spectrum.rank, .remainder = spectrum.remainder};
    }
    if (status == LMO_OK)
        *out = spectrum;
    return status;
}
