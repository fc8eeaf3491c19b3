/* Sums of a Gram matrix at many bandwidths: squaring a Gaussian divides its bandwidth by √2. */
#ifndef LMO_SIMD_SQUARES_H
#define LMO_SIMD_SQUARES_H

#include "base/array.h"
#include "simd/variants.h"

enum {
    LMO_SQUARES = 9
};

typedef struct lmo_squares_loops {
    /* For each s under `count`, which is 1 or LMO_SQUARES, adds the sums down the columns of
     * block^(2^s) to the numbers from sums[s·sums_stride] on. The block has some hundreds of rows
     * at most, `stride` numbers apart. Each squaring errs upward by 2⁻⁶⁰. */
    void (*add_column_sums)(lmo_array block, int64_t stride, int count, double *sums,
                            int64_t sums_stride);
} lmo_squares_loops;

LMO_DECLARE_VARIANTS(lmo_squares_loops);

#endif
