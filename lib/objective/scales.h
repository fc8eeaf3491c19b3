/* What the automatic stepper asks of MMD and DrMMD: entries of their class. */
#ifndef LMO_OBJECTIVE_SCALES_H
#define LMO_OBJECTIVE_SCALES_H

#include "objective/objective.h"

lmo_status lmo_discrepancy_scales(const lmo_objective *objective, lmo_measure measure,
                                  lmo_scales *scales);
lmo_status lmo_discrepancy_is_far(lmo_objective *objective, lmo_measure measure, bool *far);

#endif
