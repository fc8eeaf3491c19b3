/* A setting that may change with the step number. */
#ifndef LMO_STEPPER_RAMP_H
#define LMO_STEPPER_RAMP_H

#include <lmo/stepper.h>
#include <stdbool.h>

/* `first` at step 0, and `last` from step `steps` - 1 on. */
typedef struct lmo_ramp {
    lmo_schedule schedule;
    double first, last;
    int64_t steps;
} lmo_ramp;

double lmo_ramp_at(lmo_ramp ramp, int64_t step);

static inline bool lmo_ramp_is_ever_positive(lmo_ramp ramp)
{
    return ramp.first > 0 || ramp.last > 0;
}

#endif
