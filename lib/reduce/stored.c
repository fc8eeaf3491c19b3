#include "reduce/stored.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "reduce/gram.h"
#include "simd/rows.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_DIMENSION = 4, /* under which a pair is computed as fast as it is read */
    LEAST_POINTS = 32,
    MOST_POINTS = 2048,
    BAND = 128
};
/* A kernel is 0 under 2^-100 in f32, and 2^-960 in f64. The largest weight is raised to within 2^20
 * of undoing that, and those under 2^-20 are dropped, so that no product is subnormal. Each lost
 * term is then under 2^-20, and all of them are past the last digit of a sum over this. */
#define LEAST_WEIGHT 0x1p-20
#define LEAST_SUM_F32 0x1p16
#define LEAST_SUM_F64 0x1p45

typedef struct product {
    const lmo_rows_loops *loops;
    const lmo_stored_kernel *stored;
    double *numbers; /* one for each row: its weight, or its sum */
} product;

static bool suits(lmo_array points)
{
    return points.cols >= LEAST_DIMENSION && points.rows >= LEAST_POINTS &&
           points.rows <= MOST_POINTS;
}

lmo_status lmo_stored_kernel_take(lmo_scratch *scratch, double bandwidth, lmo_array rows,
                                  lmo_array cols, lmo_stored_kernel *out)
{
    *out = (lmo_stored_kernel){0};
    if (!suits(rows) || !suits(cols))
        return LMO_OK;
    out->gram = lmo_scratch_take_array(scratch, rows.rows, cols.rows, rows.dtype);
    out->factor = lmo_scratch_take_array(scratch, 1, cols.rows, rows.dtype);
    out->shares =
        lmo_scratch_take_array(scratch, lmo_divide_up(rows.rows, BAND), cols.rows, rows.dtype);
    LMO_TRY(scratch->status);
    return lmo_gram(scratch->context, (lmo_radial){LMO_KERNEL_GAUSSIAN, bandwidth}, rows, cols,
                    out->gram);
}

static void sum_along_rows(void *job, lmo_range range)
{
    const product *self = job;
    self->loops->dots(self->numbers + range.begin,
                      lmo_array_rows(self->stored->gram, range.begin, range.end),
                      self->stored->factor.data);
}

static void sum_down_band(void *job, lmo_range range)
{
    const product *self = job;
    const lmo_array share = lmo_array_rows(self->stored->shares, range.piece, range.piece + 1);
    self->loops->add_projections(share.data,
                                 lmo_array_rows(self->stored->gram, range.begin, range.end),
                                 self->numbers + range.begin, NULL);
}

bool lmo_stored_kernel_sum(lmo_context *context, lmo_stored_kernel *self, const double *logs,
                           const double *shifts, bool is_rows, double *sums)
{
    const lmo_array gram = self->gram;
    if (!gram.data)
        return false;
    const bool is_f32 = gram.dtype == LMO_F32;
    const double gain = LEAST_WEIGHT * (is_f32 ? 0x1p100 : 0x1p960);
    const int64_t count = is_rows ? gram.rows : gram.cols;
    double weights[MOST_POINTS], peak = -HUGE_VAL;
    for (int64_t j = 0; j < count; j++) {
        weights[j] = logs[j] + shifts[j];
        peak = weights[j] > peak ? weights[j] : peak;
    }
    for (int64_t j = 0; j < count; j++) {
        const double weight = gain * exp(weights[j] - peak);
        weights[j] = weight < LEAST_WEIGHT ? 0 : weight;
    }
    product job = {LMO_LOOPS(lmo_rows_loops, context, gram.dtype), self, is_rows ? weights : sums};
    if (is_rows) {
        memset(self->shares.data, 0, lmo_array_bytes(self->shares));
        lmo_parallel_for(context, gram.rows, BAND, sum_down_band, &job);
        memset(sums, 0, (size_t)gram.cols * sizeof *sums);
        for (int64_t band = 0; band < self->shares.rows; band++)
            for (int64_t i = 0; i < gram.cols; i++)
                sums[i] += lmo_array_get(self->shares, band, i);
    } else {
        lmo_array_copy(context, self->factor, (lmo_array){weights, 1, gram.cols, LMO_F64});
        lmo_parallel_for(context, gram.rows, BAND, sum_along_rows, &job);
    }
    for (int64_t i = 0; i < (is_rows ? gram.cols : gram.rows); i++) {
        if (!(sums[i] >= (is_f32 ? LEAST_SUM_F32 : LEAST_SUM_F64)))
            self->gram.data = NULL;
        sums[i] = log(sums[i] / gain) + peak;
    }
    return self->gram.data != NULL;
}
