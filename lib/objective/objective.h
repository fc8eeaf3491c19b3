/* The interface between objectives and the code that uses them.
 *
 * An objective is a pure function of an evaluation. Whatever changes along a run is in the state,
 * which the stepper owns and commits with the step; an objective itself keeps only caches. */
#ifndef LMO_OBJECTIVE_OBJECTIVE_H
#define LMO_OBJECTIVE_OBJECTIVE_H

#include "base/handle.h"
#include "particles/measure.h"

#include <lmo/objective.h>

typedef struct lmo_evaluation {
    lmo_measure measure;
    lmo_array at; /* where the gradient is wanted; usually the measure's positions */
    uint64_t seed;
    int64_t step;
    /* Zeros at the start of a run, to be updated in place for the next step. NULL outside a run,
     * which asks for the whole data and the initial settings. */
    double *state;
    bool value_is_relative; /* lets the value leave out a costly term that no particle affects */
    bool in_f64;            /* asks for sums in f64, whatever the points' precision */

    /* The results. Each is wanted unless it is NULL. */
    double *value;
    lmo_array gradient;
    double *variation; /* δF/δμ at `at`; asked only of discrepancies */

    /* An objective changes these if it has something to say. */
    bool value_is_unknown;
    double value_error; /* 0; about the most that rounding or a tolerance can do to the value */
    bool is_stochastic; /* the results are random estimates, as from slices or a minibatch */
    double lambda;      /* NaN */
    double step_factor; /* 1; scales the steps with τ = 1 */
} lmo_evaluation;

/* The lengths from which the automatic stepper plans. */
typedef struct lmo_scales {
    double target_size;   /* the median distance between two target points, which may be 0 */
    double spread;        /* the same, but never 0: for such a target, the particles' distance */
    double detail;        /* the size of what the particles must resolve */
    double reach;         /* over which the gradient pulls; may be infinite */
    double gradient_unit; /* the norm of a gradient that means an imbalance of all the mass; or 0 */
} lmo_scales;

typedef struct lmo_objective_class {
    /* Refuses points of a dimension or precision that the objective cannot take. Optional. */
    lmo_status (*check_points)(const lmo_objective *self, lmo_array points);
    lmo_status (*evaluate)(lmo_objective *self, lmo_evaluation *evaluation);
    /* Whether `evaluate` takes one rank's share of a measure. If not, each rank evaluates the whole
     * at all points, while the kernel sums divide the work. */
    bool takes_shares;
    /* Sets the rows of a step's minibatch, or 0 for all. Optional. */
    lmo_status (*set_minibatch)(lmo_objective *self, int64_t rows);
    /* Also writes the target's extent: d numbers each for its centre, least and most. Optional. */
    lmo_status (*scales)(const lmo_objective *self, lmo_measure measure, double *extent,
                         lmo_scales *scales);
    /* An objective that pulls from any distance and brings the particles near this one's least. It
     * is borrowed. Needed if the reach is finite. */
    lmo_status (*surrogate)(lmo_objective *self, lmo_objective **out);
    /* Whether F is far above the least that it can be. Optional. */
    lmo_status (*is_far_from_least)(lmo_objective *self, lmo_measure measure, bool *far);
} lmo_objective_class;

/* The first member of each objective's struct. */
struct lmo_objective {
    lmo_handle handle;
    const lmo_objective_class *class;
    int64_t state_size, state_per_particle; /* numbers of state: in all, and more for each */
    double tolerance;
};

static inline int64_t lmo_objective_state_size(const lmo_objective *objective, lmo_measure measure)
{
    return objective->state_size + objective->state_per_particle * lmo_all_rows(measure);
}

/* lmo_handle_create() for an objective's struct. */
void *lmo_objective_allocate(lmo_context *context, const lmo_objective_class *class, size_t size,
                             void (*dispose)(void *self));

/* An evaluation at the particles that asks for nothing yet. */
lmo_evaluation lmo_evaluation_of(lmo_measure measure);

static inline bool lmo_is_at_particles(const lmo_evaluation *evaluation)
{
    const lmo_array positions = evaluation->measure.positions;
    return evaluation->at.data == positions.data && evaluation->at.rows == positions.rows;
}

lmo_status lmo_objective_check_points(const lmo_objective *objective, lmo_array points);

/* Checks the points, evaluates with the objective held busy, and checks that the results are
 * finite. */
lmo_status lmo_objective_compute(lmo_objective *objective, lmo_evaluation *evaluation);

/* What a user asks of an objective outside a run. Each output is optional. */
typedef struct lmo_query {
    const lmo_view *at; /* NULL for the particles */
    uint64_t seed;
    double *value;
    lmo_span gradient;
    bool needs_gradient; /* makes that output compulsory */
    lmo_span variation;
    double divisor; /* of the gradient and the variation; 0 for none */
} lmo_query;

/* Checks every argument, and writes nothing unless it succeeds. */
lmo_status lmo_objective_answer(lmo_objective *objective, const lmo_particles *particles,
                                lmo_query query);

#endif
