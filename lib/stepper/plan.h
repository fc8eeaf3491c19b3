/* The automatic stepper's choices. */
#ifndef LMO_STEPPER_PLAN_H
#define LMO_STEPPER_PLAN_H

#include "objective/objective.h"
#include "stepper/course.h"

/* The approach follows the objective's long-range stand-in, and may have no steps. The finish
 * follows the objective itself, and counts its steps from the end of the approach. */
typedef struct lmo_plan {
    lmo_scales scales;
    lmo_course approach, finish;
} lmo_plan;

/* What the plan says of one step. */
typedef struct lmo_leg {
    double step_size;
    bool long_range;
    bool forgets_momentum;
    double jitter; /* the deviation of noise added to the particles that move */
} lmo_leg;

lmo_leg lmo_plan_leg(const lmo_plan *plan, int64_t step);

/* Refuses an objective whose target or kernel the plan was not made for. */
lmo_status lmo_plan_check_objective(const lmo_plan *plan, const lmo_objective *objective,
                                    lmo_measure measure);

#endif
