/* Polar factors of many small matrices, one in each lane of a vector. */
#ifndef LMO_SIMD_SMALL_H
#define LMO_SIMD_SMALL_H

#include "base/array.h"
#include "base/integer.h"
#include "simd/quintic.h"
#include "simd/variants.h"

/* Each row of `in` is a finite, row-major matrix G. That row of `out` gets a matrix S, and `sums`
 * gets ⟨G, S⟩. `out` may be `in`. */
typedef struct lmo_matrices {
    int64_t rows, cols;
    lmo_array in, out;
    double *sums;
} lmo_matrices;

/* The singular values that count: the first, and unless `keeps_one`, those above threshold·σ₁. */
typedef struct lmo_cut {
    double threshold;
    bool keeps_one;
} lmo_cut;

enum {
    LMO_SMALL_GRAIN = 16, /* matrices that fill the widest vector */
    LMO_SMALL_STACKS = 4  /* vectors of matrices that may be in progress together */
};

static inline int64_t lmo_short_side(lmo_matrices matrices)
{
    return lmo_min(matrices.rows, matrices.cols);
}

static inline int64_t lmo_long_side(lmo_matrices matrices)
{
    return lmo_max(matrices.rows, matrices.cols);
}

/* The size of a workspace, in vectors. */
static inline int64_t lmo_small_vectors(lmo_matrices matrices)
{
    return (2 * LMO_SMALL_STACKS + 1) * matrices.in.cols;
}

/* The arrays may be of either precision; the variant's is that of the arithmetic. */
typedef struct lmo_small_loops {
    /* S = Σ uvᵀ over the singular values that count, for a short side of at most 32. `out` may be
     * left out. */
    void (*decompose)(lmo_matrices matrices, lmo_cut cut, void *workspace);
    void (*iterate)(lmo_matrices matrices, const lmo_iteration *iteration, void *workspace);
} lmo_small_loops;

LMO_DECLARE_VARIANTS(lmo_small_loops);

#endif
