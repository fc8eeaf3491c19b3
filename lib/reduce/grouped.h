/* Kernel sums by bins of consecutive rows, at several bandwidths from one Gram block. */
#ifndef LMO_REDUCE_GROUPED_H
#define LMO_REDUCE_GROUPED_H

#include "base/reporter.h"
#include "kernel/kernel.h"
#include "simd/squares.h"

enum {
    LMO_MOST_BINS = 289
};

typedef struct lmo_grouping {
    lmo_array rows;
    int count;             /* of the bins */
    const int64_t *starts; /* of each bin, and then the end of the last */
    lmo_radial kernel;
    int bandwidths; /* 1; or LMO_SQUARES Gaussians, each the square of the one before */
    lmo_reporter reporter;
} lmo_grouping;

/* Both add to sums that start as zeros. The first gives Σ k(z, z′) over the rows of each pair of
 * bins, without the terms k(z, z), as bins x bins x bandwidths numbers. The second gives
 * Σ k(z, point) over each bin, as bandwidths x bins x points numbers. */
lmo_status lmo_sum_bin_pairs(const lmo_grouping *bins, double *sums);
lmo_status lmo_sum_bins_at(const lmo_grouping *bins, lmo_array points, double *sums);

#endif
