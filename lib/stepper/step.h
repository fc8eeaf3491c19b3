/* One step in the making. Its parts write only here and to the `next` halves of the stepper's
 * double buffers, so a failure anywhere leaves the particles and the stepper as they were. */
#ifndef LMO_STEPPER_STEP_H
#define LMO_STEPPER_STEP_H

#include "base/parallel.h"
#include "stepper/stepper.h"

struct lmo_step {
    lmo_context *context;
    const lmo_stepper *stepper;
    lmo_measure measure;
    lmo_progress progress; /* becomes the stepper's */
    lmo_phase *phase;      /* in that progress */
    const lmo_rule *rule;
    bool starts_phase;
    lmo_objective *objective; /* the run's; NULL for given gradients */
    lmo_objective *followed;  /* the phase's */
    lmo_report report;
    bool is_monitored;

    lmo_array field; /* g, or g + Tŝ */
    lmo_array score; /* ŝ, if the drift has one */
    double step_factor;
    bool is_stochastic;
    lmo_array units; /* the oracle's direction is minus these, times duals^τ */
    double *duals;
    bool defers_direction; /* to the move, which finds it a batch at a time and keeps none */
    double *sizes;         /* ηᵢ, if the rule is per particle */
    double jitter;         /* the deviation of noise added to a particle, over the rule's state */
    lmo_array positions;   /* after the step */
};

/* Fills the field and the score, and the report's value and λ. Without an objective, `given` holds
 * the gradients. */
lmo_status lmo_step_find_field(lmo_step *step, lmo_array given);

/* Fills the next momenta, the units and the duals, or defers that. If anyone will look, it fills
 * the report's stationarity and κ. */
lmo_status lmo_step_find_direction(lmo_step *step);

/* That work for the rows from `first`, on the calling thread, under a norm that takes batches. */
void lmo_step_direct_batch(const lmo_step *step, int64_t first, lmo_array units, double *duals);

/* Fills the positions and the report's step size. It uses up the units. */
lmo_status lmo_step_move(lmo_step *step);

/* After the move of an automatic run: shortens a plan whose steps no longer pay, and at its end
 * puts back the start if that was better. */
lmo_status lmo_step_review(lmo_step *step);

/* Whether the followed objective is 0, to rounding. */
lmo_status lmo_step_is_at_least(const lmo_step *step, bool *is_at_least);

/* Writes the gradients without the parts that lead out of the bounds. `out` may be `gradients`,
 * and must be if the user set no bounds. */
void lmo_bounds_project_into(const lmo_step *step, lmo_array out, lmo_array positions,
                             lmo_array gradients);

static inline void lmo_bounds_project(const lmo_step *step, lmo_array positions,
                                      lmo_array gradients)
{
    lmo_bounds_project_into(step, gradients, positions, gradients);
}

/* Puts positions within the bounds, on the calling thread. */
void lmo_bounds_clip(const lmo_step *step, lmo_array positions);

/* With a weight decay or a temperature, the target is not where the particles should rest. */
static inline bool lmo_step_descends_f_alone(const lmo_step *step)
{
    const lmo_settings *settings = &step->stepper->settings;
    return settings->weight_decay == 0 &&
           !lmo_ramp_is_ever_positive(settings->ramps[LMO_SETTING_TEMPERATURE]);
}

/* Sums over the particles of all ranks, each of which costs about `cols` numbers. */
static inline lmo_status lmo_step_sum(const lmo_step *step, int64_t cols, lmo_term_fn *terms,
                                      void *job, double *sum)
{
    *sum = lmo_parallel_sum(step->context, step->positions.rows, lmo_row_grain(cols), terms, job);
    return lmo_team_sum(step->measure.team, sum, 1);
}

#endif
