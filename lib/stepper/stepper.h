/* The inside of a stepper: what the user set, what it derived, and what the steps have changed. */
#ifndef LMO_STEPPER_STEPPER_H
#define LMO_STEPPER_STEPPER_H

#include "objective/objective.h"
#include "stepper/course.h"
#include "stepper/plan.h"

#include <lmo/monitor.h>

enum {
    LMO_SETTING_COUNT = LMO_SETTING_INJECTION + 1,
    LMO_STOPPING_RULE_COUNT = LMO_STOP_ON_STATIONARITY + 1,
};

/* With the norm and the score, all that the user set and that shapes a step. */
typedef struct lmo_settings {
    int32_t tau;
    lmo_course courses[LMO_SETTING_COUNT]; /* by lmo_setting */
    double momentum;
    bool nesterov;
    double weight_decay;
    lmo_adaptivity adaptivity;
    double s_init;
    uint64_t seed;
    bool annealing;
    lmo_drift drift;
    int64_t budget; /* the steps that an automatic stepper plans for; 0 for any other */
} lmo_settings;

/* With the positions, momenta and accumulators, all that a step changes. */
typedef struct lmo_progress {
    int64_t step;
    double clock;       /* Σ aᵢηᵢ, added over the steps */
    double accumulator; /* S of the global rule */
    double objective_state[LMO_MAX_STATE];
} lmo_progress;

/* A step writes the next values beside the present ones, and swaps the two when it succeeds. */
typedef struct lmo_twin {
    lmo_array present, next; /* NULL data while the setting is off */
} lmo_twin;

struct lmo_stepper {
    lmo_handle handle;
    lmo_particles *particles;
    lmo_norm *norm;
    lmo_objective *score; /* NULL for the plain drift */
    lmo_settings settings;
    lmo_plan plan; /* if there is a budget */

    lmo_progress progress;
    lmo_twin momenta;          /* N x d */
    lmo_twin accumulators;     /* N x 1 in f64: Sᵢ of the per-particle rule */
    uint64_t objective_serial; /* whose state `progress` holds; 0 lets any objective take it up */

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

/* Refuses settings that contradict each other, or the lack of an objective. */
lmo_status lmo_stepper_check_settings(const lmo_stepper *stepper, bool has_objective);

#endif
