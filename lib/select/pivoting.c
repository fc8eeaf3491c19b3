#include "select/pivoting.h"

#include "linalg/arithmetic.h"
#include "linalg/strided.h"
#include "reduce/gram.h"

#include <math.h>
#include <string.h>

/* Adding a constant to the kernel charges for weights that do not sum to 1, and makes the energy
 * kernel positive definite. Both of these are relative: it to the kernel's size, and the least
 * pivot to it. */
#define SHIFT 4
#define LEAST_PIVOT 1e-13

typedef struct factoring {
    int64_t size;
    double shift;
    double *residual; /* the part of each candidate's mean that the chosen ones do not explain */
    double *diagonal; /* and of its own kernel */
    lmo_array factor; /* a row for each pivot */
} factoring;

/* Any that is free, once none would get a positive weight. */
static int64_t find_pivot(const factoring *self, const int32_t *uses, bool *has_gain)
{
    int64_t best = -1;
    double most = -1;
    for (int64_t c = 0; c < self->size; c++) {
        const bool is_sound =
            self->residual[c] > 0 && self->diagonal[c] > LEAST_PIVOT * self->shift;
        const double gain =
            is_sound ? self->residual[c] * (self->residual[c] / self->diagonal[c]) : 0;
        if (gain > most && uses[c] == 0) {
            most = gain;
            best = c;
        }
    }
    *has_gain = most > 0;
    return best;
}

/* `column` is the kernel between the pivot and all candidates. */
static void eliminate(lmo_context *context, const factoring *self, int64_t rank, int64_t pivot,
                      const double *column)
{
    const lmo_span earlier = lmo_array_span(lmo_array_rows(self->factor, 0, rank));
    const lmo_array latest = lmo_array_rows(self->factor, rank, rank + 1);
    double *row = memset(latest.data, 0, lmo_array_bytes(latest));
    if (rank > 0)
        lmo_multiply(context, lmo_array_span(latest),
                     lmo_transposed(lmo_submatrix(earlier, 0, pivot, rank, 1)), earlier);
    const double scale = 1 / sqrt(self->diagonal[pivot]),
                 coefficient = self->residual[pivot] * scale;
    for (int64_t c = 0; c < self->size; c++) {
        row[c] = (column[c] + self->shift - row[c]) * scale;
        self->residual[c] -= coefficient * row[c];
        self->diagonal[c] -= row[c] * row[c];
    }
}

lmo_status lmo_choose_pivots(lmo_reporter reporter, lmo_radial kernel,
                             const lmo_candidates *candidates, int64_t count, int64_t first,
                             int32_t *uses)
{
    LMO_SCRATCH(scratch, reporter.context);
    const lmo_array points = candidates->points;
    factoring self = {points.rows, 0, lmo_scratch_take(&scratch, points.rows, sizeof(double)),
                      lmo_scratch_take(&scratch, points.rows, sizeof(double)),
                      lmo_scratch_take_array(&scratch, count, points.rows, LMO_F64)};
    const lmo_array column = lmo_scratch_take_array(&scratch, 1, points.rows, LMO_F64);
    if (!self.factor.data || !column.data)
        return LMO_ERROR_MEMORY;
    lmo_gram_rows gram;
    LMO_TRY(lmo_gram_rows_take(&scratch, kernel, points, LMO_F64, &gram));
    lmo_gram_row(scratch.context, &gram, 0, column);
    self.shift = SHIFT * lmo_largest(scratch.context, column);
    for (int64_t c = 0; c < self.size; c++) {
        self.residual[c] = candidates->means[c] + self.shift;
        self.diagonal[c] = lmo_kernel_at_zero(kernel) + self.shift;
        uses[c] = 0;
    }
    for (int64_t rank = 0; rank < count; rank++) {
        if (rank % 64 == 0)
            LMO_TRY(lmo_report_share(reporter, (double)rank / (double)count));
        bool has_gain;
        const int64_t best = find_pivot(&self, uses, &has_gain),
                      pivot = rank == 0 && first >= 0 ? first : best;
        uses[pivot] = 1;
        if (has_gain) {
            lmo_gram_row(scratch.context, &gram, pivot, column);
            eliminate(scratch.context, &self, rank, pivot, column.data);
        }
    }
    return LMO_OK;
}
