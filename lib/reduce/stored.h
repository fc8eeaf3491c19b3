/* The Gaussian kernel between two small clouds, kept for many sums with other weights. Each is then
 * a product with a vector, whose cost does not grow with the dimension. */
#ifndef LMO_REDUCE_STORED_H
#define LMO_REDUCE_STORED_H

#include "base/array.h"

typedef struct lmo_stored_kernel {
    lmo_array gram;   /* left out where it would not pay, and once it has failed */
    lmo_array factor; /* room for the vector, */
    lmo_array shares; /* and for the sums of each band of rows */
} lmo_stored_kernel;

/* It lasts as long as `scratch`. */
lmo_status lmo_stored_kernel_take(lmo_scratch *scratch, double bandwidth, lmo_array rows,
                                  lmo_array cols, lmo_stored_kernel *out);

/* Writes log Σ exp(logsⱼ + shiftsⱼ) k(z, yⱼ) over one cloud, for each point z of the other. Returns
 * false, now and from then on, if the terms that underflow could matter. */
bool lmo_stored_kernel_sum(lmo_context *context, lmo_stored_kernel *self, const double *logs,
                           const double *shifts, bool is_rows, double *sums);

#endif
