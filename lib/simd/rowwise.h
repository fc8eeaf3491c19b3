/* Building blocks for loops over the rows of a dense array, which are often shorter than a vector.
 */
#ifndef LMO_SIMD_ROWWISE_H
#define LMO_SIMD_ROWWISE_H

#include "base/integer.h"
#include "simd/vector.h"

/* Calls an INLINE function whose first argument is a row's length. That is a constant for the
 * shortest rows, which lets the compiler vectorise across them. */
#define WITH_ROW_LENGTH(function, cols, ...)  \
    ((cols) == 1   ? function(1, __VA_ARGS__) \
     : (cols) == 2 ? function(2, __VA_ARGS__) \
     : (cols) == 3 ? function(3, __VA_ARGS__) \
     : (cols) == 4 ? function(4, __VA_ARGS__) \
                   : function(cols, __VA_ARGS__))

INLINE real real_abs(real x)
{
    return _Generic(x, float : __builtin_fabsf, double : __builtin_fabs)(x);
}

/* Rows up to this long go as one long loop, with a number for each spread beside them. */
enum {
    SHORT_ROW = 4 * LANES
};

/* Repeats each row's value `cols` times. It writes up to a vector past the end. */
INLINE void spread_values(int64_t cols, int64_t rows, const real *values, real *entries)
{
    if (cols <= 4) {
        INDEPENDENT
        for (int64_t row = 0; row < rows; row++)
            for (int64_t i = 0; i < cols; i++)
                entries[row * cols + i] = values[row];
        return;
    }
    for (int64_t row = 0; row < rows; row++) {
        const vec value = vec_held(vec_splat(values[row]));
        int64_t i = 0;
        do
            vec_store(entries + row * cols + i, value);
        while ((i += LANES) < cols);
    }
}

/* max |xᵢ|, of finite numbers. */
INLINE real row_largest(const real *x, int64_t count)
{
    real largest = 0;
    if (count < lmo_max(5, LANES)) {
        for (int64_t i = 0; i < count; i++)
            largest = real_abs(x[i]) > largest ? real_abs(x[i]) : largest;
        return largest;
    }
    vec lanes = vec_abs(vec_load(x + count - LANES));
    for (int64_t i = 0; i + LANES < count; i += LANES)
        lanes = vec_max(lanes, vec_abs(vec_load(x + i)));
    return vec_largest(lanes);
}

/* Kahan's compensated sum, whose error does not grow with the number of terms. */
typedef struct running_sum {
    double total, lost;
} running_sum;

INLINE void add_term(running_sum *self, double term)
{
    const double before = self->total;
    self->total += term + self->lost;
    self->lost = __builtin_isinf(self->total) ? 0 : term + self->lost - (self->total - before);
}

/* Σ xᵢyᵢ. Long rows are added in pieces, to keep their accuracy. */
INLINE double row_dot(const real *x, const real *y, int64_t count)
{
    enum {
        CHAINS = 4,
        STRIDE = CHAINS * LANES,
        PIECE = 32 * STRIDE
    };
    if (count <= 4) {
        real sum = x[0] * y[0];
        for (int64_t i = 1; i < count; i++)
            sum += x[i] * y[i];
        return (double)sum;
    }
    running_sum whole = {0};
    for (int64_t i = 0; i < count;) {
        const int64_t end = lmo_min(i + PIECE, count);
        vec sums[CHAINS] = {0};
        for (; i + STRIDE <= end; i += STRIDE) {
            UNROLL
            for (int64_t k = 0; k < CHAINS; k++)
                sums[k] += vec_load(x + i + k * LANES) * vec_load(y + i + k * LANES);
        }
        for (; i < end; i += LANES) {
            const int64_t lanes = lmo_min(LANES, end - i);
            sums[0] += vec_load_first(x + i, lanes) * vec_load_first(y + i, lanes);
        }
        add_term(&whole, (double)vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3])));
    }
    return whole.total;
}

#endif
