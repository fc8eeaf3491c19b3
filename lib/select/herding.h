/* Choosing among candidates the rows of least MMD, by kernel herding (Chen et al., 2010) and then
 * sweeps of swaps (Dwivedi and Mackey, 2021). */
#ifndef LMO_SELECT_HERDING_H
#define LMO_SELECT_HERDING_H

#include "base/reporter.h"
#include "kernel/kernel.h"
#include "select/candidates.h"

typedef struct lmo_herding {
    int64_t count;
    bool distinct;       /* so that each is chosen at most once */
    int sweeps;          /* at most; one that changes little is the last */
    const bool *is_kept; /* marks rows that stay chosen, by their numbers; optional */
    double first;        /* the share of the way through the candidates of a first choice, or 0 */
} lmo_herding;

/* Writes how often each candidate is chosen, `count` times in all, and reports its progress. */
lmo_status lmo_herd(lmo_reporter reporter, lmo_radial kernel, const lmo_candidates *candidates,
                    lmo_herding plan, int32_t *uses);

#endif
