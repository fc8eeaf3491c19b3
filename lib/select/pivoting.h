/* Choosing rows that will get weights, by orthogonal least squares: a pivoted Cholesky
 * factorisation whose every pivot is the candidate that lowers the MMD most once all weights are
 * fitted again. */
#ifndef LMO_SELECT_PIVOTING_H
#define LMO_SELECT_PIVOTING_H

#include "base/reporter.h"
#include "kernel/kernel.h"
#include "select/candidates.h"

/* Writes 1 for each of `count` chosen candidates, and 0 for the others. It takes count² operations
 * and 8·count bytes for each candidate, and reports its progress. It starts with the candidate
 * `first`, unless that is -1. */
lmo_status lmo_choose_pivots(lmo_reporter reporter, lmo_radial kernel,
                             const lmo_candidates *candidates, int64_t count, int64_t first,
                             int32_t *uses);

#endif
