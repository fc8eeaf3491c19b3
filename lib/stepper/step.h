/* One step in the making. Its parts write only here and to the `next` halves of the stepper's
 * twins, so a failure anywhere leaves the particles and the stepper as they were. */
#ifndef LMO_STEPPER_STEP_H
#define LMO_STEPPER_STEP_H

#include "stepper/stepper.h"

typedef struct lmo_step {
    lmo_context *context;
    const lmo_stepper *stepper;
    lmo_measure measure;
    lmo_leg leg;           /* the plan's, or that of the user's settings */
    lmo_progress progress; /* becomes the stepper's */
    lmo_report report;
    bool is_monitored;

    lmo_array field; /* g, or g + Tŝ */
    lmo_array score; /* ŝ, if the drift has one */
    lmo_array units; /* the oracle's direction is minus these, times duals^τ */
    double *duals;
    lmo_array positions; /* after the step */
} lmo_step;

/* Fills the field and the score, and the report's value and λ. Without an objective, `given` holds
 * the gradients. */
lmo_status lmo_step_find_field(lmo_step *step, lmo_objective *objective, lmo_array given);

/* Fills the units and duals, and if anyone will look, the report's stationarity and κ. */
lmo_status lmo_step_find_direction(lmo_step *step);

/* Fills the positions and the report's step size. It uses up the units. */
lmo_status lmo_step_move(lmo_step *step);

#endif
