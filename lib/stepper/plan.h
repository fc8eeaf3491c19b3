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
    double step_size; /* the shortest that a particle takes */
    double longest;
    bool starts_at_longest;
    bool long_range;
    bool forgets_momentum;
    double jitter; /* the deviation of noise added to a particle, over the length of its step */
} lmo_leg;

lmo_leg lmo_plan_leg(const lmo_plan *plan, int64_t step);

/* A particle's next Sᵢ, which makes its step η/√Sᵢ. As in Rprop (Riedmiller and Braun, 1993), the
 * step grows while the particle keeps its course, and shrinks when it turns. So a few can travel to
 * a far cluster or a tail while the rest lie still, and do not drown their faint pull. */
double lmo_leg_accumulate(lmo_leg leg, double accumulator, bool keeps_course);

/* Refuses an objective whose target or kernel the plan was not made for. */
lmo_status lmo_plan_check_objective(const lmo_plan *plan, const lmo_objective *objective,
                                    lmo_measure measure);

#endif
