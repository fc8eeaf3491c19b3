/* What the automatic stepper asks of MMD and DrMMD: entries of their class. */
#ifndef LMO_OBJECTIVE_SCALES_H
#define LMO_OBJECTIVE_SCALES_H

#include "kernel/kernel.h"
#include "objective/objective.h"
#include "particles/statistics.h"

/* `fallback` is the length to use for a target at one point, unless it is 0 too. */
lmo_scales lmo_kernel_scales(lmo_radial kernel, lmo_spread spread, double fallback);

lmo_status lmo_discrepancy_scales(const lmo_objective *objective, lmo_measure measure,
                                  double *extent, lmo_scales *scales);
lmo_status lmo_discrepancy_is_far(lmo_objective *objective, lmo_measure measure, bool *far);

#endif
