/* A plan: the phases of a run, each with its objective and its rule for step sizes. */
#ifndef LMO_STEPPER_PLAN_H
#define LMO_STEPPER_PLAN_H

#include "objective/objective.h"
#include "stepper/rule.h"

#include <math.h>

enum {
    LMO_MAX_PHASES = 2
};

/* Checkpoints hold these numbers, so they never change. */
typedef enum lmo_phase_objective {
    LMO_FOLLOW_OBJECTIVE = 0, /* the one that the run is given */
    LMO_FOLLOW_SURROGATE = 1,
} lmo_phase_objective;

typedef struct lmo_phase {
    lmo_phase_objective objective;
    lmo_rule_kind rule;
    int64_t end; /* the step after its last */

    /* The rest is for Rprop, whose steps are Euclidean lengths. The shortest falls geometrically,
     * from `first_floor` at step `decay_start` to `last_floor` at the phase's last step. */
    int64_t decay_start;
    double first_floor, last_floor;
    double ceiling;       /* on the longest; may be infinite */
    double gradient_unit; /* the norm of a gradient that means an imbalance of all the mass; or 0 */
} lmo_phase;

/* A stepper that is not automatic has one phase without an end. Past the last phase's end, that
 * phase goes on at its last floor. */
typedef struct lmo_plan {
    int phase_count;
    lmo_phase phases[LMO_MAX_PHASES];
    lmo_scales scales;
    double opening_value, recent_value; /* of the present phase, if it may end early */
} lmo_plan;

static inline lmo_plan lmo_manual_plan(lmo_rule_kind rule)
{
    return (lmo_plan){.phase_count = 1, .phases = {{.rule = rule, .end = INT64_MAX}}};
}

static inline int lmo_plan_phase_at(const lmo_plan *plan, int64_t step)
{
    int phase = 0;
    while (phase + 1 < plan->phase_count && step >= plan->phases[phase].end)
        phase++;
    return phase;
}

static inline int64_t lmo_plan_phase_begin(const lmo_plan *plan, int phase)
{
    return phase > 0 ? plan->phases[phase - 1].end : 0;
}

static inline int64_t lmo_plan_end(const lmo_plan *plan)
{
    return plan->phases[plan->phase_count - 1].end;
}

/* The energy kernel has a unit of gradient, and every other kernel a finite reach. */
static inline bool lmo_has_target(lmo_scales scales)
{
    return scales.gradient_unit > 0 || isfinite(scales.reach);
}

double lmo_phase_floor(const lmo_phase *phase, int64_t step);

/* The automatic stepper's plan for `steps` steps. */
lmo_plan lmo_automatic_plan(lmo_scales scales, int64_t steps);

/* Refuses an objective whose target or kernel the plan was not made for. */
lmo_status lmo_plan_check_objective(const lmo_plan *plan, const lmo_objective *objective,
                                    lmo_measure measure);

#endif
