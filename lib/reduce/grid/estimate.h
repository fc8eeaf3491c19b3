/* Estimating the norms in a tolerance's promise, from a sample. */
#ifndef LMO_REDUCE_GRID_ESTIMATE_H
#define LMO_REDUCE_GRID_ESTIMATE_H

#include "reduce/method.h"

/* The sum of the norms of the sources' gradients, over the strengths' total and in bandwidths. It
 * errs low, and is 0 where the sample shows nothing. */
lmo_status lmo_estimate_norms(lmo_context *context, const lmo_reduction *reduction,
                              lmo_strengths strengths, double *norms);

#endif
