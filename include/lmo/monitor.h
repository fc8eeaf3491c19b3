/** @file
 * Watching a run, ending it early, and asking why it ended.
 */
#ifndef LMO_MONITOR_H
#define LMO_MONITOR_H

#include <lmo/stepper.h>

LMO_BEGIN_DECLARATIONS

/** The diagnostics of one step, valid while the monitor runs. They describe the measure that the
 * step started from. One that does not apply is NaN. */
typedef struct lmo_report lmo_report;

/** Called after a step, on the calling thread. A non-zero return ends the run as
 * #LMO_OUTCOME_STOPPED, which is no error. It may use any handle and change any setting, but not
 * step the stepper that called it. */
typedef int (*lmo_monitor_fn)(void *user, const lmo_report *report);

/** Calls `monitor` after steps 0, `every`, 2·`every`, and so on. Those steps also compute F, which
 * costs time but changes no bit of the run. NULL removes the monitor. */
LMO_API lmo_status lmo_stepper_set_monitor(lmo_stepper *stepper, lmo_monitor_fn monitor, void *user,
                                           int64_t every);

/** The step's number k, from 0; or −1 for NULL. */
LMO_API int64_t lmo_report_step(const lmo_report *report);

/** F. Under a minibatch it is that of the batch. */
LMO_API double lmo_report_value(const lmo_report *report);

/** Σ aᵢ‖gᵢ‖*, for the field that the step followed: g + Tŝ under a score, g at the perturbed points
 * under injection, and the energy kernel's gradient in the first phase of the automatic stepper. */
LMO_API double lmo_report_stationarity(const lmo_report *report);

/** κ = Σ aᵢ‖gᵢ‖* / √(Σ aᵢ‖gᵢ‖*²), in (0, 1]: how evenly the gradient is spread over particles. */
LMO_API double lmo_report_kappa(const lmo_report *report);

/** The mean step size, Σ aᵢηᵢ. */
LMO_API double lmo_report_step_size(const lmo_report *report);

/** The temperature of the step. */
LMO_API double lmo_report_temperature(const lmo_report *report);

/** DrMMD's λ at the step. */
LMO_API double lmo_report_lambda(const lmo_report *report);

/** The quantities that can end a run. */
typedef enum lmo_stopping_rule {
    LMO_STOP_ON_VALUE = 0,                  /**< F */
    LMO_STOP_ON_STATIONARITY = 1,           /**< Σ aᵢ‖gᵢ‖* */
    LMO_STOPPING_RULE_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_stopping_rule;

/** Ends a run, without taking the step or calling the monitor, when the quantity is at or under
 * `threshold`. The default of each rule is −INFINITY, which never ends one. Stationarity is not
 * tested in the automatic stepper's first phase. */
LMO_API lmo_status lmo_stepper_set_stopping_rule(lmo_stepper *stepper, lmo_stopping_rule rule,
                                                 double threshold);

/** Why a run ended. */
typedef enum lmo_outcome {
    LMO_OUTCOME_NONE = 0,       /**< There was no run, or a step of it failed. */
    LMO_OUTCOME_STEPS_DONE = 1, /**< It took all its steps. */
    LMO_OUTCOME_STOPPED = 2,    /**< The monitor ended it. */
    LMO_OUTCOME_CONVERGED = 3,  /**< It met a stopping rule. */
    /** The gradient vanished while F is far above the least that it can be. For MMD and DrMMD: the
     * particles are farther from the target than a random sample of it would be. */
    LMO_OUTCOME_STALLED = 4,
    /** A sample's chains failed a test of convergence, so its draws must not be trusted. */
    LMO_OUTCOME_NOT_CONVERGED = 5,
    LMO_OUTCOME_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_outcome;

/** Why the last lmo_stepper_run() or lmo_stepper_step() ended. */
LMO_API lmo_outcome lmo_stepper_outcome(const lmo_stepper *stepper);

LMO_END_DECLARATIONS

#endif
