/* The best weights for given points. */
#ifndef LMO_SELECT_SIMPLEX_H
#define LMO_SELECT_SIMPLEX_H

#include "kernel/kernel.h"

enum {
    LMO_MOST_WEIGHTED = 8192 /* each round takes n³/3 operations and 16n² bytes */
};

/* Minimises ½wᵀKw - meansᵀw over w ≥ 0 with Σw = 1, where K is the points' Gram matrix, and writes
 * that least value. */
lmo_status lmo_solve_weights(lmo_context *context, lmo_radial kernel, lmo_array points,
                             const double *means, double *weights, double *least);

#endif
