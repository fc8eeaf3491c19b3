/* The steppers of a run. */
#ifndef FLOW_PLAN_H
#define FLOW_PLAN_H

#include "problem.h"

typedef struct leg {
    lmo_stepper *stepper;
    lmo_objective *objective;
    int64_t first_step;
} leg;

/* A kernel of short range cannot pull from afar, so the energy kernel's MMD may go first. The
 * library's automatic stepper does that within one leg. */
typedef struct plan {
    leg approach; /* or zeroed */
    leg finish;
} plan;

/* `legs` starts zeroed, and needs freeing after a failure too. */
bool plan_create(const problem *task, plan *legs);
void plan_free(plan *legs);

static inline const leg *leg_at(const plan *legs, int64_t step)
{
    return step < legs->finish.first_step ? &legs->approach : &legs->finish;
}

#endif
