/* The product of two matrices that fit in a core's cache: the tile of larger computations.
 *
 * BLAS cannot do this job. It allocates on each call, runs its own threads, and its bits depend on
 * their number. */
#ifndef LMO_SIMD_MULTIPLY_H
#define LMO_SIMD_MULTIPLY_H

#include "simd/variants.h"

#include <stdbool.h>

/* A strided matrix in the variant's precision. To transpose it, swap the strides. */
typedef struct lmo_factor {
    const void *data;
    int64_t row_stride, col_stride;
} lmo_factor;

/* result = scale·left·right, or that added to it. `left` is read in place, once for every few
 * columns of the result, so a few hundred rows of it should fit in the L2 cache. */
typedef struct lmo_product {
    int64_t rows, cols, depth;
    lmo_factor left;  /* rows x depth */
    lmo_factor right; /* depth x cols */
    void *result;     /* rows x cols, row-major; it overlaps neither factor */
    int64_t result_stride;
    double scale;
    bool accumulate;
    const void *weights; /* a factor for each row of `right`, or NULL */
    bool to_f64;         /* the result is f64 in either variant, and is always added to */
} lmo_product;

typedef struct lmo_multiply_loops {
    void (*multiply)(const lmo_product *product);
} lmo_multiply_loops;

LMO_DECLARE_VARIANTS(lmo_multiply_loops);

#endif
