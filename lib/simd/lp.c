/* Each row is divided by its largest entry first, so that no power overflows or underflows. The
 * work goes in passes over a batch of rows that stays in cache, each pass a loop that vectorises.
 * Only the passes that work row by row are specialised for short rows.
 */
#include "simd/lp.h"

#include "simd/elementary.h"
#include "simd/rowwise.h"

#include <math.h>

/* A pass that several norms share. One copy costs a call for each batch. */
#define PASS static __attribute__((noinline))

enum {
    BATCH_ROWS = 256,
    BATCH_ENTRIES = 2048,
    SHORT_ROW = 4 * LANES
};

typedef struct batch {
    int64_t rows;
    const real *gradients;
    real *units;
    double *duals;
    real *largest, *factors; /* as arrays, their known length would have GCC unroll every pass */
} batch;

/* log2(x) for any positive x, subnormal ones too. */
INLINE vec vec_log2_of_any(vec x)
{
    const vec_mask is_small = x < 1;
    return vec_log2(vec_select(is_small, x * (1 / REAL_EPSILON), x)) -
           vec_where(is_small, vec_splat(MANTISSA_BITS));
}

/* log2(x/y) for 0 < x <= y, given their rounded ratio. The logarithm of that alone fails twice: p
 * near 1 magnifies its rounding, and a large p gives weight to ratios that underflow. */
INLINE vec vec_log2_of_ratio(vec x, vec y, vec ratio)
{
    const vec rounding = vec_where(ratio > (real)0.5, (x - y) / y - (ratio - 1));
    const vec logarithm = vec_log2(ratio) + (real)LOG2_E * rounding;
    const vec_mask underflows = (ratio < REAL_MIN) & (x > 0);
    if (!vec_any(underflows))
        return logarithm;
    return vec_select(underflows, vec_log2_of_any(x) - vec_log2_of_any(y), logarithm);
}

INLINE vec vec_with_sign(vec magnitude, vec sign)
{
    return vec_select(sign < 0, -magnitude, magnitude);
}

INLINE real one_if_zero(real x)
{
    return x + (real)(x == 0);
}

INLINE void find_largest_of(int64_t cols, batch *self)
{
    for (int64_t row = 0; row < self->rows; row++)
        self->largest[row] = row_largest(self->gradients + row * cols, cols);
}

PASS void find_largest(int64_t cols, batch *self)
{
    WITH_ROW_LENGTH(find_largest_of, cols, self);
}

INLINE void find_dots_of(int64_t cols, batch *self, const real *x, const real *y)
{
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] = row_dot(x + row * cols, y + row * cols, cols);
}

/* Writes each row's inner product to `duals`. */
PASS void find_dots(int64_t cols, batch *self, const real *x, const real *y)
{
    WITH_ROW_LENGTH(find_dots_of, cols, self, x, y);
}

INLINE void spread_of(int64_t cols, int64_t rows, const real *values, real *entries)
{
    for (int64_t row = 0; row < rows; row++) {
        const real value = one_if_zero(values[row]);
        if (cols <= 4) {
            for (int64_t i = 0; i < cols; i++)
                entries[row * cols + i] = value;
        } else {
            for (int64_t i = 0; i < cols; i += LANES)
                vec_store(entries + row * cols + i, vec_splat(value));
        }
    }
}

/* Repeats each row's value, or 1 for 0, `cols` times. It writes up to a vector past the end. */
PASS void spread(int64_t cols, int64_t rows, const real *values, real *entries)
{
    WITH_ROW_LENGTH(spread_of, cols, rows, values, entries);
}

/* Short rows go as one long loop, with their values spread beside them. */
INLINE void scale_rows(int64_t cols, batch *self, const real *from, const real *values,
                       bool divides)
{
    real *units = self->units;
    if (cols <= SHORT_ROW) {
        real entries[BATCH_ENTRIES + LANES];
        const int64_t count = self->rows * cols;
        spread(cols, self->rows, values, entries);
        INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): spread() wrote `count` entries */
            units[i] = divides ? from[i] / entries[i] : from[i] * entries[i];
        return;
    }
    for (int64_t row = 0; row < self->rows; row++) {
        const real value = one_if_zero(values[row]);
        INDEPENDENT
        for (int64_t i = row * cols; i < (row + 1) * cols; i++)
            units[i] = divides ? from[i] / value : from[i] * value;
    }
}

/* Given each row's dual norm over its largest entry in `duals`, and its factor. */
PASS void finish_rows(int64_t cols, batch *self)
{
    scale_rows(cols, self, self->units, self->factors, false);
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] *= (double)self->largest[row];
}

INLINE void steepest_l2(int64_t cols, batch *self)
{
    find_largest(cols, self);
    scale_rows(cols, self, self->gradients, self->largest, true);
    find_dots(cols, self, self->units, self->units);
    for (int64_t row = 0; row < self->rows; row++) {
        self->duals[row] = sqrt(self->duals[row] + (self->duals[row] == 0));
        self->factors[row] = 1 / (real)self->duals[row];
    }
    finish_rows(cols, self);
}

/* Σ|xᵢ|. Long rows are added in pieces, to keep their accuracy. */
INLINE double row_l1_norm(const real *x, int64_t count)
{
    enum {
        PIECE = 32 * LANES
    };
    if (count <= 4) {
        double sum = 0;
        for (int64_t i = 0; i < count; i++)
            sum += fabs((double)x[i]);
        return sum;
    }
    running_sum whole = {0};
    for (int64_t first = 0; first < count; first += PIECE) {
        const int64_t end = lmo_min(first + PIECE, count);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = first; i < end; i++)
            sum += fabs((double)x[i]);
        add_term(&whole, sum);
    }
    return whole.total;
}

INLINE void find_l1_norms(int64_t cols, batch *self)
{
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] = row_l1_norm(self->gradients + row * cols, cols);
}

INLINE void steepest_linf(int64_t cols, batch *self)
{
    const real *gradients = self->gradients;
    real *units = self->units;
    WITH_ROW_LENGTH(find_l1_norms, cols, self);
    INDEPENDENT
    for (int64_t i = 0; i < self->rows * cols; i++)
        units[i] = (gradients[i] > 0 ? (real)1 : 0) - (gradients[i] < 0 ? (real)1 : 0);
}

/* The place of the first entry of this size, which one of them has. */
INLINE int64_t find_size(const real *x, int64_t count, real size)
{
    int64_t first = 0;
    while (first + LANES < count && !vec_any(vec_abs(vec_load(x + first)) == size))
        first += LANES;
    int64_t earlier = 0; /* counted without a branch, which would be mispredicted */
    bool is_found = false;
    for (int64_t i = first; i < lmo_min(first + LANES, count); i++) {
        is_found |= real_abs(x[i]) == size;
        earlier += !is_found;
    }
    return first + earlier;
}

INLINE void find_places(int64_t cols, batch *self, int64_t *places)
{
    for (int64_t row = 0; row < self->rows; row++) {
        const real *gradient = self->gradients + row * cols;
        const int64_t place = find_size(gradient, cols, self->largest[row]);
        places[row] = row * cols + place;
        self->factors[row] = (real)((gradient[place] > 0) - (gradient[place] < 0));
        self->duals[row] = (double)self->largest[row];
    }
}

INLINE void steepest_l1(int64_t cols, batch *self)
{
    int64_t places[BATCH_ROWS];
    find_largest(cols, self);
    WITH_ROW_LENGTH(find_places, cols, self, places);
    memset(self->units, 0, (size_t)(self->rows * cols) * sizeof(real));
    for (int64_t row = 0; row < self->rows; row++)
        self->units[places[row]] = self->factors[row];
}

/* `ratios` holds the divisors at first. */
INLINE void raise_lanes(int64_t lanes, const real *entries, real exponent, real *ratios,
                        real *powers)
{
    const vec entry = lanes == LANES ? vec_load(entries) : vec_load_first(entries, lanes);
    const vec divisor = lanes == LANES ? vec_load(ratios) : vec_load_first(ratios, lanes);
    const vec ratio = entry / divisor;
    const vec logarithm = vec_log2_of_ratio(vec_abs(entry), divisor, vec_abs(ratio));
    const vec power = vec_with_sign(vec_where(entry != 0, vec_exp2(exponent * logarithm)), entry);
    vec_store(ratios, ratio);
    if (lanes == LANES)
        vec_store(powers, power);
    else
        vec_store_first(powers, lanes, power);
}

/* Writes sign(u)|u|^exponent for u = g/max|g|, and its product with u to `duals`. It takes whole
 * rows, or `cols` entries of the only one from `first` on. */
INLINE void raise_ratios(int64_t cols, batch *self, int64_t first, real exponent)
{
    real ratios[BATCH_ENTRIES + LANES];
    real *units = self->units + first;
    const int64_t count = self->rows * cols;
    spread(cols, self->rows, self->largest, ratios);
    for (int64_t i = 0; i < count; i += LANES)
        raise_lanes(lmo_min(LANES, count - i), self->gradients + first + i, exponent, ratios + i,
                    units + i);
    find_dots(cols, self, units, ratios);
}

/* With q the dual exponent, s is sign(u)|u|^(q-1) over (Σ|u|^q)^(1/p). */
INLINE void steepest_lp(int64_t cols, batch *self, double p)
{
    find_largest(cols, self);
    running_sum first_row = {0};
    for (int64_t first = 0; first < cols; first += BATCH_ENTRIES) {
        raise_ratios(lmo_min(BATCH_ENTRIES, cols - first), self, first, (real)(1 / (p - 1)));
        add_term(&first_row, self->duals[0]);
    }
    self->duals[0] = first_row.total;
    for (int64_t row = 0; row < lmo_round_up(self->rows, LANES); row++)
        self->factors[row] = row < self->rows ? one_if_zero((real)self->duals[row]) : 1;
    for (int64_t row = 0; row < self->rows; row += LANES)
        vec_store(self->factors + row,
                  vec_exp2((real)(-1 / p) * vec_log2(vec_load(self->factors + row))));
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] *= (double)self->factors[row];
    finish_rows(cols, self);
}

static void steepest(double p, lmo_array gradients, lmo_array units, double *duals)
{
    const int64_t cols = gradients.cols;
    real largest[BATCH_ROWS];
    real factors[BATCH_ROWS];
    const int64_t batch_rows = lmo_max(1, lmo_min(BATCH_ROWS, BATCH_ENTRIES / cols));
    for (int64_t first = 0; first < gradients.rows; first += batch_rows) {
        batch self = {.largest = largest, .factors = factors};
        self.rows = lmo_min(batch_rows, gradients.rows - first);
        self.gradients = (const real *)gradients.data + first * cols;
        self.units = (real *)units.data + first * cols;
        self.duals = duals + first;
        if (p == 2)
            steepest_l2(cols, &self);
        else if (p == 1)
            steepest_l1(cols, &self);
        else if (isinf(p))
            steepest_linf(cols, &self);
        else
            steepest_lp(cols, &self, p);
    }
}

/* Up to BATCH_ROWS neighbouring columns of one matrix. */
INLINE void normalize_strip(int64_t cols, int64_t rows, int64_t stride, const real *from, real *to,
                            double *lengths)
{
    real largest[BATCH_ROWS];
    real factors[BATCH_ROWS];
    double squares[BATCH_ROWS];
    for (int64_t col = 0; col < cols; col++) {
        largest[col] = 0;
        squares[col] = 0;
    }
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++) {
            const real size = real_abs(from[row * stride + col]);
            largest[col] = size > largest[col] ? size : largest[col];
        }
    for (int64_t row = 0; row < rows; row++) {
        INDEPENDENT
        for (int64_t col = 0; col < cols; col++) {
            const real ratio = from[row * stride + col] / one_if_zero(largest[col]);
            to[row * stride + col] = ratio;
            squares[col] += (double)(ratio * ratio);
        }
    }
    for (int64_t col = 0; col < cols; col++) {
        const double root = sqrt(squares[col]);
        lengths[col] = root * (double)largest[col];
        factors[col] = 1 / one_if_zero((real)root);
    }
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++)
            to[row * stride + col] *= factors[col];
}

static void normalize_columns(int64_t rows, lmo_array stack, lmo_array units, double *lengths,
                              int64_t begin, int64_t end)
{
    while (begin < end) {
        const int64_t col = begin % stack.cols;
        const int64_t corner = (begin - col) * rows + col;
        const int64_t cols = lmo_min(BATCH_ROWS, lmo_min(stack.cols - col, end - begin));
        WITH_ROW_LENGTH(normalize_strip, cols, rows, stack.cols, (const real *)stack.data + corner,
                        (real *)units.data + corner, lengths + begin);
        begin += cols;
    }
}

const lmo_lp_loops LMO_VARIANT(lmo_lp_loops) = {
    .steepest = steepest,
    .normalize_columns = normalize_columns,
};
