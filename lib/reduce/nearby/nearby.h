/* The sum over only those pairs that are near, for a kernel that falls exponentially and d ≤ 3. */
#ifndef LMO_REDUCE_NEARBY_NEARBY_H
#define LMO_REDUCE_NEARBY_NEARBY_H

#include "reduce/method.h"
#include "simd/spline.h"

/* In cycles, for each point that goes into a tree. */
#define LMO_TREE_COST 300

/* Writes the outputs at the points outside `except`, which is optional. It leaves out only pairs
 * whose kernel, and its slope in bandwidths, are under `error`. *norms receives the norm of the
 * repulsion plus that of the attraction, over Σ|factor·w| and in bandwidths. */
lmo_status lmo_nearby_sum(lmo_context *context, const lmo_reduction *reduction,
                          const lmo_box *except, double error, double *norms);

#endif
