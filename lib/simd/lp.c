/* A row is divided by its largest entry first, wherever a power could overflow or underflow. The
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
    FOLDED_ROW = 16 * LANES, /* the longest that fold_rows() takes */
    SHORT_COLUMN = 32
};

/* What is found of each row. */
typedef enum fold {
    FOLD_PRODUCTS,
    FOLD_SIZES,
    FOLD_LARGEST
} fold;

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

INLINE bool is_folded(int64_t cols)
{
    return cols > 4 && cols <= FOLDED_ROW;
}

INLINE vec fold_in(fold kind, vec so_far, vec x, vec y)
{
    return kind == FOLD_PRODUCTS ? so_far + x * y
           : kind == FOLD_SIZES  ? so_far + vec_abs(x)
                                 : vec_max(so_far, vec_abs(x));
}

/* One transposition does the work of a horizontal sum or maximum of each vector. */
PASS vec fold_lanes(const vec *rows, bool takes_maximum)
{
    vec lanes[LANES];
    EACH (k, LANES)
        lanes[k] = rows[k];
    vec_transpose(lanes);
    UNROLL
    for (int half = LANES / 2; half > 0; half /= 2)
        EACH (k, half)
            lanes[k] =
                takes_maximum ? vec_max(lanes[k], lanes[k + half]) : lanes[k] + lanes[k + half];
    return lanes[0];
}

/* Only products read `y`. It writes whole vectors. */
INLINE void fold_rows(fold kind, int64_t cols, int64_t rows, const real *x, const real *y,
                      real *results)
{
    const int64_t whole = (cols - 1) / LANES * LANES;
    vec folded[LANES] = {0};
    for (int64_t first = 0; first < rows; first += LANES) {
        const int64_t count = lmo_min(LANES, rows - first);
        for (int64_t k = 0, i = first * cols + whole; k < count; k++, i += cols)
            folded[k] = fold_in(kind, vec_splat(0), vec_load_first(x + i, cols - whole),
                                vec_load_first(y + i, cols - whole));
        for (int64_t col = 0; col < whole; col += LANES)
            for (int64_t k = 0, i = first * cols + col; k < count; k++, i += cols)
                folded[k] = fold_in(kind, folded[k], vec_load(x + i), vec_load(y + i));
        vec_store(results + first, fold_lanes(folded, kind == FOLD_LARGEST));
    }
}

INLINE void find_largest_of(int64_t cols, batch *self)
{
    for (int64_t row = 0; row < self->rows; row++)
        self->largest[row] = row_largest(self->gradients + row * cols, cols);
}

PASS void find_largest(int64_t cols, batch *self)
{
    if (is_folded(cols))
        fold_rows(FOLD_LARGEST, cols, self->rows, self->gradients, self->gradients, self->largest);
    else
        WITH_ROW_LENGTH(find_largest_of, cols, self);
}

INLINE void find_dots_of(int64_t cols, batch *self, const real *x, const real *y)
{
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] = row_dot(x + row * cols, y + row * cols, cols);
}

/* Writes each row's inner product to `duals`, and uses up the factors. */
PASS void find_dots(int64_t cols, batch *self, const real *x, const real *y)
{
    if (!is_folded(cols)) {
        if (x == y) /* which halves the shuffles of short rows */
            WITH_ROW_LENGTH(find_dots_of, cols, self, x, x);
        else
            WITH_ROW_LENGTH(find_dots_of, cols, self, x, y);
        return;
    }
    fold_rows(FOLD_PRODUCTS, cols, self->rows, x, y, self->factors);
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] = (double)self->factors[row];
}

/* spread_values(), with 1 for 0. */
PASS void spread(int64_t cols, int64_t rows, const real *values, real *entries)
{
    real non_zero[BATCH_ROWS];
    for (int64_t row = 0; row < rows; row++)
        non_zero[row] = one_if_zero(values[row]);
    WITH_ROW_LENGTH(spread_values, cols, rows, non_zero, entries);
}

/* Divides each row by its value, unless that is 0. */
PASS void divide_rows(int64_t cols, batch *self, const real *from, const real *values)
{
    real *units = self->units;
    if (cols <= SHORT_ROW) {
        real entries[BATCH_ENTRIES + LANES];
        const int64_t count = self->rows * cols;
        spread(cols, self->rows, values, entries);
        INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): spread() wrote `count` entries */
            units[i] = from[i] / entries[i];
        return;
    }
    for (int64_t row = 0; row < self->rows; row++) {
        const real value = one_if_zero(values[row]);
        INDEPENDENT
        for (int64_t i = row * cols; i < (row + 1) * cols; i++)
            units[i] = from[i] / value;
    }
}

/* Whether a sum of squares has neither overflowed nor lost anything to underflow. */
INLINE bool is_in_range(double sum)
{
    return (sum >= (double)(REAL_MIN / REAL_EPSILON / REAL_EPSILON)) & (sum <= (double)REAL_MAX);
}

INLINE void steepest_l2(int64_t cols, batch *self)
{
    const real *rows = self->gradients;
    find_dots(cols, self, rows, rows);
    int64_t out_of_range = 0;
    for (int64_t row = 0; row < self->rows; row++)
        out_of_range += !is_in_range(self->duals[row]);
    if (out_of_range > 0) { /* the others keep their bits, so that no row depends on its batch */
        find_largest(cols, self);
        for (int64_t row = 0; row < self->rows; row++)
            self->largest[row] = is_in_range(self->duals[row]) ? 1 : self->largest[row];
        divide_rows(cols, self, rows, self->largest);
        rows = self->units;
        find_dots(cols, self, rows, rows);
    }
    for (int64_t row = 0; row < self->rows; row++) {
        self->factors[row] = _Generic(*rows, float : sqrtf, double : sqrt)((real)self->duals[row]);
        self->duals[row] =
            (double)self->factors[row] * (out_of_range > 0 ? (double)self->largest[row] : 1);
    }
    divide_rows(cols, self, rows, self->factors);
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
    if (is_folded(cols)) {
        fold_rows(FOLD_SIZES, cols, self->rows, gradients, gradients, self->factors);
        int64_t overflows = 0;
        for (int64_t row = 0; row < self->rows; row++) {
            self->duals[row] = (double)self->factors[row];
            overflows += self->factors[row] > REAL_MAX;
        }
        for (int64_t row = 0; row < self->rows && overflows > 0; row++)
            if (self->factors[row] > REAL_MAX)
                self->duals[row] = row_l1_norm(gradients + row * cols, cols);
    } else {
        WITH_ROW_LENGTH(find_l1_norms, cols, self);
    }
    INDEPENDENT
    for (int64_t i = 0; i < self->rows * cols; i++)
        units[i] = (gradients[i] > 0 ? (real)1 : 0) - (gradients[i] < 0 ? (real)1 : 0);
}

/* Only a row's largest entries divide to ±1. Of several, the first stays. */
INLINE void steepest_l1(int64_t cols, batch *self)
{
    real *units = self->units;
    find_largest(cols, self);
    divide_rows(cols, self, self->gradients, self->largest);
    int64_t ties = 0;
    for (int64_t row = 0; row < self->rows; row++) {
        self->duals[row] = (double)self->largest[row];
        ties -= self->largest[row] > 0;
    }
    for (int64_t i = 0; i < self->rows * cols; i++) {
        ties += real_abs(units[i]) == 1;
        units[i] = real_abs(units[i]) == 1 ? units[i] : 0;
    }
    for (int64_t row = 0; row < self->rows && ties > 0; row++) {
        bool is_found = false;
        for (int64_t i = row * cols; i < (row + 1) * cols; i++) {
            const real unit = units[i];
            units[i] = is_found ? 0 : unit;
            is_found |= unit != 0;
        }
    }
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
                  vec_exp2((real)(1 / p) * vec_log2(vec_load(self->factors + row))));
    for (int64_t row = 0; row < self->rows; row++)
        self->duals[row] =
            self->duals[row] / (double)self->factors[row] * (double)self->largest[row];
    divide_rows(cols, self, self->units, self->factors);
}

static void steepest(double p, lmo_array gradients, lmo_array units, double *duals)
{
    const int64_t cols = gradients.cols;
    real largest[BATCH_ROWS];
    real factors[BATCH_ROWS];
    int64_t batch_rows = lmo_max(1, lmo_min(BATCH_ROWS, BATCH_ENTRIES / cols));
    batch_rows -= batch_rows > LANES ? batch_rows % LANES : 0;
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

/* The same for up to a vector of short columns, in registers. */
INLINE void normalize_lanes(int64_t cols, int64_t rows, int64_t stride, const real *from, real *to,
                            double *lengths)
{
    vec largest = {0}, squares = {0}, ratios[SHORT_COLUMN];
    for (int64_t row = 0; row < rows; row++) {
        ratios[row] = vec_load_first(from + row * stride, cols);
        largest = vec_max(largest, vec_abs(ratios[row]));
    }
    const vec one_for_zero = vec_where(largest == 0, vec_splat(1));
    for (int64_t row = 0; row < rows; row++) {
        ratios[row] /= largest + one_for_zero;
        squares += ratios[row] * ratios[row];
    }
    const vec root = vec_sqrt(squares), factor = 1 / (root + one_for_zero);
    for (int64_t row = 0; row < rows; row++)
        vec_store_first(to + row * stride, cols, ratios[row] * factor);
    for (int64_t col = 0; col < cols; col++)
        lengths[col] = (double)root[col] * (double)largest[col];
}

static void normalize_columns(int64_t rows, lmo_array stack, lmo_array units, double *lengths,
                              int64_t begin, int64_t end)
{
    const bool is_short = rows <= SHORT_COLUMN;
    for (int64_t col = begin % stack.cols; begin < end;) {
        const int64_t corner = (begin - col) * rows + col;
        const real *from = (const real *)stack.data + corner;
        real *to = (real *)units.data + corner;
        const int64_t cols =
            lmo_min(is_short ? LANES : BATCH_ROWS, lmo_min(stack.cols - col, end - begin));
        if (is_short)
            normalize_lanes(cols, rows, stack.cols, from, to, lengths + begin);
        else
            WITH_ROW_LENGTH(normalize_strip, cols, rows, stack.cols, from, to, lengths + begin);
        begin += cols;
        col = col + cols < stack.cols ? col + cols : 0;
    }
}

const lmo_lp_loops LMO_VARIANT(lmo_lp_loops) = {
    .steepest = steepest,
    .normalize_columns = normalize_columns,
};
