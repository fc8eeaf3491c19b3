/* Each row is divided by its largest entry first, so that no power overflows or underflows. The
 * work goes in passes over a batch of rows that stays in cache, each pass a loop that vectorises.
 */
#include "simd/lp.h"

#include "simd/elementary.h"
#include "simd/rowwise.h"

#include <math.h>

enum {
    BATCH_ROWS = 256,
    BATCH_ENTRIES = 2048
};

typedef struct batch {
    int64_t rows;
    const real *gradients;
    real *units;
    double *duals;
    real largest[BATCH_ROWS];
    real sums[BATCH_ROWS];
} batch;

/* x^exponent, for x = 0 or 2^-MANTISSA_BITS·REAL_MIN <= x < 2^64. */
INLINE vec vec_power(vec x, real exponent)
{
    const vec logarithm = vec_log2(x * (1 / REAL_EPSILON)) - MANTISSA_BITS;
    return vec_where(x > 0, vec_exp2(exponent * vec_select(x >= REAL_MIN, vec_log2(x), logarithm)));
}

INLINE vec vec_with_sign(vec magnitude, vec sign)
{
    return vec_select(sign < 0, -magnitude, magnitude);
}

INLINE void divide_by_largest(int64_t cols, batch *self)
{
    const real *gradients = self->gradients;
    real *units = self->units;
    for (int64_t row = 0; row < self->rows; row++)
        self->largest[row] = row_largest(gradients + row * cols, cols);
    INDEPENDENT
    for (int64_t row = 0; row < self->rows; row++) {
        const real divisor = self->largest[row] + (real)(self->largest[row] == 0);
        INDEPENDENT
        for (int64_t i = row * cols; i < (row + 1) * cols; i++)
            units[i] = gradients[i] / divisor;
    }
}

/* Given each row's dual norm over its largest entry in `duals`, and its factor in `sums`. */
INLINE void finish_rows(int64_t cols, batch *self)
{
    real *units = self->units;
    INDEPENDENT
    for (int64_t row = 0; row < self->rows; row++) {
        const real factor = self->sums[row];
        INDEPENDENT
        for (int64_t i = row * cols; i < (row + 1) * cols; i++)
            units[i] *= factor;
    }
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] *= (double)self->largest[row];
}

INLINE void steepest_l2(int64_t cols, batch *self)
{
    divide_by_largest(cols, self);
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] = row_dot(self->units + row * cols, self->units + row * cols, cols);
    for (int64_t row = 0; row < self->rows; row++) {
        self->duals[row] = sqrt(self->duals[row] + (self->duals[row] == 0));
        self->sums[row] = 1 / (real)self->duals[row];
    }
    finish_rows(cols, self);
}

INLINE void steepest_linf(int64_t cols, batch *self)
{
    const real *gradients = self->gradients;
    real *units = self->units;
    for (int64_t row = 0; row < self->rows; row++) {
        double sum = 0;
        if (cols <= 4) {
            for (int64_t i = row * cols; i < (row + 1) * cols; i++)
                sum += fabs((double)gradients[i]);
        } else {
#pragma omp simd reduction(+ : sum)
            for (int64_t i = row * cols; i < (row + 1) * cols; i++)
                sum += fabs((double)gradients[i]);
        }
        self->duals[row] = sum;
    }
    INDEPENDENT
    for (int64_t i = 0; i < self->rows * cols; i++)
        units[i] = (gradients[i] > 0 ? (real)1 : 0) - (gradients[i] < 0 ? (real)1 : 0);
}

INLINE void steepest_l1(int64_t cols, batch *self)
{
    for (int64_t row = 0; row < self->rows; row++) {
        const real largest = row_largest(self->gradients + row * cols, cols);
        real unspent = largest > 0 ? 1 : 0;
        for (int64_t i = row * cols; i < (row + 1) * cols; i++) {
            const real entry = self->gradients[i];
            const real taken = real_abs(entry) == largest ? unspent : 0;
            self->units[i] = entry < 0 ? 0 - taken : taken;
            unspent -= taken;
        }
        self->duals[row] = (double)largest;
    }
}

/* With u = g/max|g| and q the dual exponent, s is sign(u)|u|^(q-1) over (Σ|u|^q)^(1/p). */
INLINE void steepest_lp(int64_t cols, batch *self, double p)
{
    divide_by_largest(cols, self);
    const real exponent = (real)(1 / (p - 1));
    const int64_t count = self->rows * cols;
    memset(self->duals, 0, (size_t)self->rows * sizeof *self->duals);
    for (int64_t first = 0; first < count; first += BATCH_ENTRIES) {
        const int64_t entries = lmo_min(BATCH_ENTRIES, count - first);
        real *units = self->units + first;
        real ratios[BATCH_ENTRIES];
        for (int64_t i = 0; i < entries; i += LANES) {
            const int64_t lanes = lmo_min(LANES, entries - i);
            const vec ratio = vec_load_first(units + i, lanes);
            vec_store(ratios + i, ratio);
            vec_store_first(units + i, lanes,
                            vec_with_sign(vec_power(vec_abs(ratio), exponent), ratio));
        }
        /* A batch of several rows has one turn of this loop. */
        for (int64_t row = 0; row < self->rows; row++)
            self->duals[row] +=
                row_dot(units + row * cols, ratios + row * cols, lmo_min(cols, entries));
    }
    memset(self->sums, 0, sizeof self->sums);
    for (int64_t row = 0; row < self->rows; row++)
        self->sums[row] = (real)self->duals[row];
    for (int64_t row = 0; row < self->rows; row += LANES)
        vec_store(self->sums + row, vec_power(vec_load(self->sums + row), (real)(-1 / p)));
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] *= (double)self->sums[row];
    finish_rows(cols, self);
}

static void steepest(double p, lmo_array gradients, lmo_array units, double *duals)
{
    const int64_t cols = gradients.cols;
    const int64_t batch_rows = lmo_max(1, lmo_min(BATCH_ROWS, BATCH_ENTRIES / cols));
    for (int64_t first = 0; first < gradients.rows; first += batch_rows) {
        batch self;
        self.rows = lmo_min(batch_rows, gradients.rows - first);
        self.gradients = (const real *)gradients.data + first * cols;
        self.units = (real *)units.data + first * cols;
        self.duals = duals + first;
        if (p == 2)
            WITH_ROW_LENGTH(steepest_l2, cols, &self);
        else if (p == 1)
            WITH_ROW_LENGTH(steepest_l1, cols, &self);
        else if (isinf(p))
            WITH_ROW_LENGTH(steepest_linf, cols, &self);
        else
            steepest_lp(cols, &self, p);
    }
}

const lmo_lp_loops LMO_VARIANT(lmo_lp_loops) = {.steepest = steepest};
