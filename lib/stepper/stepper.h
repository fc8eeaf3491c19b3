/* The inside of a stepper: what the user set, and what it derived or the steps have changed. */
#ifndef LMO_STEPPER_STEPPER_H
#define LMO_STEPPER_STEPPER_H

#include "stepper/plan.h"
#include "stepper/ramp.h"

#include <lmo/monitor.h>

enum {
    LMO_SETTING_COUNT = LMO_SETTING_INJECTION + 1,
    LMO_STOPPING_RULE_COUNT = LMO_STOP_ON_STATIONARITY + 1,
    /* The objective's state always has room for this many numbers, so that meeting an objective
     * with only a few does not alter the size of a checkpoint. */
    LMO_LEAST_STATE = 16
};

/* With the norm, the score and the bounds, all that the user set and that shapes a step. */
typedef struct lmo_settings {
    int32_t tau;
    lmo_ramp ramps[LMO_SETTING_COUNT]; /* by lmo_setting */
    double momentum;
    bool momentum_is_derived; /* by the automatic stepper, so a checkpoint may restore it */
    bool nesterov;
    double weight_decay;
    double s_init;
    uint64_t seed;
    bool annealing;
    lmo_drift drift;
    int64_t planned_steps; /* of an automatic stepper; 0 for any other */
    bool ends_early;       /* its plan is cut short once steps no longer pay */
    bool anneals;          /* it keeps its planned floors, however good the start */
} lmo_settings;

/* With the positions and the double buffers, all that a step changes. */
typedef struct lmo_progress {
    int64_t step;
    double clock;       /* Σ aᵢηᵢ, added over the steps */
    double accumulator; /* S of the global rule */
    lmo_plan plan;
} lmo_progress;

/* A step writes the next values beside the present ones, and swaps the two when it succeeds.
 * An array that the caller lent is both halves. */
typedef struct lmo_double_buffer {
    lmo_array present, next; /* NULL data while the setting is off */
} lmo_double_buffer;

/* Both halves hold zeros. */
lmo_status lmo_double_buffer_allocate(lmo_context *context, lmo_double_buffer *buffer,
                                      lmo_array shape);
void lmo_double_buffer_free(lmo_double_buffer *buffer);

static inline void lmo_double_buffer_swap(lmo_double_buffer *buffer)
{
    *buffer = (lmo_double_buffer){buffer->next, buffer->present};
}

struct lmo_stepper {
    lmo_handle handle;
    lmo_particles *particles;
    lmo_norm *norm;
    lmo_objective *score; /* NULL for the plain drift */
    int64_t fixed;        /* the last coordinates, which stay as they are; it needs bounds */
    const bool *is_held;  /* likewise for each coordinate of each particle; borrowed and optional */
    lmo_array bounds;     /* 2 x d in f64, the lower and the upper; optional */
    lmo_settings settings;

    lmo_progress progress;
    lmo_double_buffer momenta;         /* N x d */
    lmo_double_buffer rule_state;      /* N x 1 in f64, for a rule that is per particle */
    lmo_double_buffer objective_state; /* a column in f64, the same on all ranks */
    int64_t state_capacity;            /* of both its halves */
    uint64_t objective_serial;         /* whose state that is; 0 lets any objective take it up */
    /* These two are an automatic stepper's. */
    lmo_array extent; /* 3 x d in f64: the target's centre, and the corners of a box around it */
    lmo_array start;  /* N x d: the positions at step 0 */

    lmo_monitor_fn monitor;
    void *monitor_user;
    int64_t monitor_every;
    double thresholds[LMO_STOPPING_RULE_COUNT];
    lmo_outcome outcome;
    bool running; /* stays set while the monitor runs, unlike the busy mark */
};

struct lmo_report {
    int64_t step;
    double value, stationarity, kappa, step_size, temperature, lambda;
};

static inline lmo_rule_kind lmo_stepper_rule(const lmo_stepper *stepper)
{
    const lmo_plan *plan = &stepper->progress.plan;
    return plan->phases[lmo_plan_phase_at(plan, stepper->progress.step)].rule;
}

static inline bool lmo_stepper_is_automatic(const lmo_stepper *stepper)
{
    return lmo_rules[lmo_stepper_rule(stepper)].is_automatic;
}

/* Gives the stepper an endless phase of this rule, whose numbers all start at `first`. */
lmo_status lmo_stepper_use_rule(lmo_stepper *stepper, lmo_rule_kind rule, double first);

/* Gives the next half of the objective's state this many numbers, which are left unset. */
lmo_status lmo_stepper_reserve_state(lmo_stepper *stepper, int64_t size);

/* Refuses a step size at which the weight decay would pass the origin. */
lmo_status lmo_stepper_check_decay(const lmo_stepper *stepper, double step_size);

/* Refuses settings that contradict each other, or the lack of an objective. */
lmo_status lmo_stepper_check_settings(const lmo_stepper *stepper, bool has_objective);

#endif
