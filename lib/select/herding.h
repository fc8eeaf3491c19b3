/* Choosing among candidates the rows of least MMD, by kernel herding (Chen et al., 2010) and then
 * sweeps of swaps (Dwivedi and Mackey, 2021). */
#ifndef LMO_SELECT_HERDING_H
#define LMO_SELECT_HERDING_H

#include "base/reporter.h"
#include "kernel/kernel.h"
#include "select/candidates.h"

/* Writes how often each candidate is chosen, `count` times in all. If `distinct`, that is at most
 * once. It stops after `sweeps`, or one that changes little, and reports its progress. */
lmo_status lmo_herd(lmo_reporter reporter, lmo_radial kernel, const lmo_candidates *candidates,
                    int64_t count, bool distinct, int sweeps, int32_t *uses);

#endif
