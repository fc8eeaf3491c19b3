/* One pivot at a time, the whole factor would pass through memory for each. So pivots come in
 * rounds: candidates are drawn in proportion to bⱼEⱼⱼ, as in the randomly pivoted Cholesky of Chen,
 * Epperly, Tropp and Webber (2022), but evenly instead of at random. A small greedy factorisation
 * picks among them, and one matrix product brings all other points up to date. */
#include "kernel/cholesky.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "simd/multiply.h"

#include <math.h>

enum {
    CANDIDATES = 128,
    MAX_PIVOTS = 64, /* in a round */
    PANEL = 256,     /* the points in a task */
};

typedef struct factoring {
    lmo_context *context;
    const lmo_multiply_loops *loops;
    lmo_radial kernel;
    lmo_measure measure;
    lmo_cholesky *factor;
    double *diagonal; /* of E */
    int64_t rank;     /* before this round */

    /* The round's candidates, with the pivots first once they are picked. */
    int64_t count, pivots;
    int64_t points[CANDIDATES];
    double *earlier;                /* count x rank: their rows of L */
    double (*residual)[CANDIDATES]; /* E among them; then the pivots' triangle of L */
} factoring;

/* Entries far under the rounding would breed subnormal numbers, which are slow. */
static double significant(double entry)
{
    return fabs(entry) < 0x1p-100 ? 0 : entry;
}

static double *row_of(const factoring *self, int64_t row)
{
    return lmo_array_rows(self->factor->rows, row, row + 1).data;
}

static void fill_with_kernel(const factoring *self, int64_t point, int64_t begin, int64_t end,
                             double *entries)
{
    const lmo_array points = self->measure.positions;
    lmo_kernel_column(self->context, self->kernel, lmo_array_rows(points, point, point + 1).data,
                      lmo_array_rows(points, begin, end), entries);
    for (int64_t j = 0; j < end - begin; j++)
        entries[j] = significant(entries[j]);
}

static void subtract_product(const factoring *self, lmo_product product)
{
    product.scale = -1;
    product.accumulate = true;
    if (product.depth > 0)
        self->loops->multiply(&product);
}

static void draw_candidates(factoring *self)
{
    const double stride = self->factor->remainder / CANDIDATES;
    double until_next = stride / 2;
    self->count = 0;
    for (int64_t j = 0; j < self->measure.positions.rows && self->count < CANDIDATES; j++) {
        until_next -= self->measure.weights[j] * fabs(self->diagonal[j]);
        if (until_next < 0) {
            self->points[self->count++] = j;
            until_next = stride + fmod(until_next, stride);
        }
    }
}

static void copy_earlier(factoring *self, int64_t count)
{
    for (int64_t k = 0; k < self->rank; k++)
        for (int64_t c = 0; c < count; c++)
            self->earlier[c * self->rank + k] = row_of(self, k)[self->points[c]];
}

static void find_residual(factoring *self)
{
    for (int64_t c = 0; c < self->count; c++)
        for (int64_t other = 0; other < self->count; other++)
            fill_with_kernel(self, self->points[c], self->points[other], self->points[other] + 1,
                             &self->residual[c][other]);
    copy_earlier(self, self->count);
    subtract_product(self, (lmo_product){.rows = self->count,
                                         .cols = self->count,
                                         .depth = self->rank,
                                         .left = {self->earlier, self->rank, 1},
                                         .right = {self->earlier, 1, self->rank},
                                         .result = self->residual,
                                         .result_stride = CANDIDATES});
}

static void swap(double *a, double *b)
{
    const double first = *a;
    *a = *b;
    *b = first;
}

static void swap_candidates(factoring *self, int64_t a, int64_t b)
{
    const int64_t point = self->points[a];
    self->points[a] = self->points[b];
    self->points[b] = point;
    for (int64_t c = 0; c < self->count; c++)
        swap(&self->residual[a][c], &self->residual[b][c]);
    for (int64_t c = 0; c < self->count; c++)
        swap(&self->residual[c][a], &self->residual[c][b]);
}

static void pick_pivots(factoring *self, int64_t most, double least_pivot)
{
    double(*residual)[CANDIDATES] = self->residual;
    for (self->pivots = 0; self->pivots < lmo_min(most, self->count); self->pivots++) {
        const int64_t p = self->pivots;
        int64_t best = p;
        for (int64_t c = p + 1; c < self->count; c++)
            best = residual[c][c] > residual[best][best] ? c : best;
        if (residual[best][best] < least_pivot)
            return;
        swap_candidates(self, p, best);
        const double root = sqrt(residual[p][p]);
        for (int64_t c = p; c < self->count; c++)
            residual[c][p] = residual[p][c] = significant(residual[p][c] / root);
        for (int64_t c = p + 1; c < self->count; c++)
            for (int64_t other = p + 1; other < self->count; other++)
                residual[c][other] -= residual[c][p] * residual[p][other];
    }
}

/* Forward substitution for the pivots [first, end), by halves so that it is matrix products. */
static void substitute(const factoring *self, lmo_range panel, int64_t first, int64_t end)
{
    double *row = row_of(self, self->rank + first);
    if (end - first == 1) {
        const double inverse = 1 / self->residual[first][first];
        for (int64_t j = panel.begin; j < panel.end; j++) {
            row[j] = significant(row[j] * inverse);
            self->diagonal[j] -= row[j] * row[j];
        }
        return;
    }
    const int64_t middle = (first + end) / 2;
    const int64_t stride = self->factor->rows.cols;
    substitute(self, panel, first, middle);
    subtract_product(self, (lmo_product){.rows = end - middle,
                                         .cols = panel.end - panel.begin,
                                         .depth = middle - first,
                                         .left = {&self->residual[middle][first], CANDIDATES, 1},
                                         .right = {row + panel.begin, stride, 1},
                                         .result = row_of(self, self->rank + middle) + panel.begin,
                                         .result_stride = stride});
    substitute(self, panel, middle, end);
}

static void extend_panel(void *job, lmo_range panel)
{
    const factoring *self = job;
    const int64_t stride = self->factor->rows.cols;
    for (int64_t p = 0; p < self->pivots; p++)
        fill_with_kernel(self, self->points[p], panel.begin, panel.end,
                         row_of(self, self->rank + p) + panel.begin);
    subtract_product(self, (lmo_product){.rows = self->pivots,
                                         .cols = panel.end - panel.begin,
                                         .depth = self->rank,
                                         .left = {self->earlier, self->rank, 1},
                                         .right = {row_of(self, 0) + panel.begin, stride, 1},
                                         .result = row_of(self, self->rank) + panel.begin,
                                         .result_stride = stride});
    substitute(self, panel, 0, self->pivots);
}

/* Rounding can leave an entry under zero, which is an error all the same. */
static double add_remainder(void *job, lmo_range range)
{
    const factoring *self = job;
    double total = 0;
    for (int64_t j = range.begin; j < range.end; j++)
        total += self->measure.weights[j] * fabs(self->diagonal[j]);
    return total;
}

/* A large block grows by remapping its pages, so the factor is never in memory twice. */
static lmo_status add_rows(lmo_context *context, lmo_array *array, int64_t count)
{
    lmo_array grown = *array;
    grown.rows += count;
    const size_t bytes = lmo_array_bytes(grown);
    LMO_TRY(lmo_check_memory(context, (double)bytes));
    grown.data = lmo_realloc(array->data, bytes);
    if (!grown.data)
        return LMO_FAIL(context, LMO_ERROR_MEMORY, "could not allocate %.3g MB",
                        (double)bytes / 1e6);
    *array = grown;
    return LMO_OK;
}

static lmo_status add_round(factoring *self, double goal, int64_t max_rank)
{
    lmo_cholesky *factor = self->factor;
    LMO_TRY(lmo_check_interrupt(self->context));
    draw_candidates(self);
    find_residual(self);
    /* A pivot far under the remainder would magnify the rounding in it. */
    pick_pivots(self, lmo_min(MAX_PIVOTS, max_rank - self->rank),
                fmax(factor->remainder / 16, goal / 2));
    if (self->pivots == 0)
        return LMO_OK;
    copy_earlier(self, self->pivots);
    LMO_TRY(add_rows(self->context, &factor->rows, self->pivots));
    lmo_parallel_for(self->context, factor->rows.cols, PANEL, extend_panel, self);
    self->rank = factor->rows.rows;
    factor->remainder =
        lmo_parallel_sum(self->context, factor->rows.cols, lmo_row_grain(1), add_remainder, self);
    return LMO_OK;
}

lmo_status lmo_cholesky_factor(lmo_context *context, lmo_radial kernel, lmo_measure measure,
                               double goal, int64_t max_rank, lmo_cholesky *out)
{
    const int64_t order = measure.positions.rows;
    *out = (lmo_cholesky){{NULL, 0, order, LMO_F64}, 1};
    LMO_SCRATCH(scratch, context);
    factoring self = {
        .context = context,
        .loops = LMO_LOOPS(lmo_multiply_loops, context, LMO_F64),
        .kernel = kernel,
        .measure = measure,
        .factor = out,
        .diagonal = lmo_scratch_take(&scratch, order, sizeof *self.diagonal),
        .earlier = lmo_scratch_take(&scratch, lmo_min(max_rank, order), sizeof *self.residual),
        .residual = lmo_scratch_take(&scratch, CANDIDATES, sizeof *self.residual),
    };
    LMO_TRY(scratch.status);
    for (int64_t j = 0; j < order; j++)
        self.diagonal[j] = 1;
    do
        LMO_TRY(add_round(&self, goal, lmo_min(max_rank, order)));
    while (self.pivots > 0 && out->remainder > goal);
    return LMO_OK;
}
