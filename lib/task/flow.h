/* A cloud of points in a task's units, its distance from the target, and its descent onto that. A
 * summary and a match that is no map are built on it. */
#ifndef LMO_TASK_FLOW_H
#define LMO_TASK_FLOW_H

#include "objective/scales.h"
#include "stepper/snapshot.h"
#include "task/task.h"

/* All that a flow derives from its data and settings, beside its units. A checkpoint holds these
 * words as they are, and restores them, so that a change of policy cannot part a run from its
 * checkpoint. */
typedef struct lmo_choices {
    int64_t standardised;
    int64_t bits;             /* of the working precision */
    double bandwidth, lambda; /* λ is 0 for MMD */
    double blur;              /* 0 unless the objective is Sinkhorn's */
    int64_t steps, ends_early;
    int64_t slices; /* of a step */
    double tolerance;
    double passes; /* over the target in all the steps, if it is streamed; otherwise 0 */
} lmo_choices;

typedef struct lmo_flow lmo_flow;

typedef struct lmo_flow_class {
    size_t size;                 /* of a struct that starts with a flow */
    void (*dispose)(void *self); /* ends by calling lmo_flow_dispose() */
    /* Makes the particles. Without `chooses` any will do, as a checkpoint replaces them. */
    lmo_status (*start)(lmo_flow *self, bool chooses);
    bool starts_on_target; /* so it is bounded from the first step, and minibatches suit it */
    double start_share;    /* of the work */
} lmo_flow_class;

/* A task's work. */
struct lmo_flow {
    lmo_handle handle;
    const lmo_flow_class *class;
    lmo_task *task;
    lmo_data *data;
    lmo_choices choices;

    lmo_particles *particles;
    lmo_array positions; /* in place of the particles' own, like the weights; optional */
    double *weights;
    bool is_placed; /* by the start, so that it has no objective and no stepper */
    lmo_objective *objective;
    lmo_stepper *stepper;
    lmo_method method; /* by which such points were chosen */

    lmo_objective
        *measurers[2]; /* of the energy distance and of the objective; made at first need */
    double distance;
    int64_t distance_stamp; /* tells the state in which that was measured; 0 for none */
};

enum {
    LMO_FLOW_SETTINGS = LMO_TASK_SEED | LMO_TASK_UNITS | LMO_TASK_KERNEL | LMO_TASK_BANDWIDTH |
                        LMO_TASK_OBJECTIVE | LMO_TASK_LAMBDA | LMO_TASK_BLUR | LMO_TASK_STEPS |
                        LMO_TASK_NORM | LMO_TASK_STEP_SIZE | LMO_TASK_MOMENTUM |
                        LMO_TASK_PRECISION | LMO_TASK_EXACT | LMO_TASK_SLICES | LMO_TASK_TOLERANCE
};

static inline lmo_dtype lmo_flow_dtype(const lmo_flow *self)
{
    return self->choices.bits == 32 ? LMO_F32 : LMO_F64;
}

static inline lmo_radial lmo_flow_kernel(const lmo_flow *self)
{
    return (lmo_radial){self->task->settings.kernel.kind, self->choices.bandwidth};
}

static inline lmo_measure lmo_flow_rows(const lmo_flow *self)
{
    return self->data->clouds[self->data->target];
}

static inline lmo_dataset lmo_flow_target(const lmo_flow *self)
{
    return lmo_data_points(self->data, self->data->target, lmo_flow_dtype(self));
}

/* The result, as it is now. */
static inline lmo_measure lmo_flow_points(const lmo_flow *self)
{
    lmo_measure points = self->particles->measure;
    points.positions = self->positions.data ? self->positions : points.positions;
    points.weights = self->weights ? self->weights : points.weights;
    return points;
}

static inline int64_t lmo_flow_steps_taken(const lmo_flow *self)
{
    return lmo_stepper_steps_taken(self->stepper);
}

static inline int64_t lmo_flow_steps_planned(const lmo_flow *self)
{
    return self->stepper && self->choices.ends_early ? lmo_plan_end(&self->stepper->progress.plan)
                                                     : self->choices.steps;
}

/* Each makes the task's work. */
lmo_status lmo_flow_prepare(lmo_task *task, const lmo_flow_class *class);
lmo_status lmo_flow_load(lmo_task *task, const lmo_flow_class *class, const lmo_saved *saved);
void lmo_flow_dispose(void *self);

/* Takes the steps that are left, and calls `each`, if it is given, before it reports one. */
lmo_status lmo_flow_take_steps(lmo_flow *self, void (*each)(lmo_flow *self));
lmo_status lmo_flow_find_outcome(lmo_flow *self, lmo_outcome *outcome);

/* Entries of a task's class. */
lmo_status lmo_flow_measure(lmo_task *task, lmo_figure figure, double *value);
double *lmo_flow_weights(const lmo_task *task);
lmo_status lmo_flow_method(lmo_task *task, lmo_method *method);
lmo_status lmo_flow_save(lmo_task *task, lmo_scratch *scratch, lmo_snapshot *out);
void lmo_flow_judge(lmo_task *task);

/* The energy distance, with the target clipped to ±limit. */
lmo_status lmo_flow_distance(lmo_flow *self, double limit, double *distance);

/* Between flow.c and its parts. The first fills the choices. The second makes the particles, the
 * objective and the stepper, and the third MMD, or DrMMD for λ > 0, to a copy of the target. */
lmo_status lmo_flow_choose(lmo_flow *self);
lmo_status lmo_flow_build(lmo_flow *self, bool chooses_start);
lmo_status lmo_flow_make_discrepancy(const lmo_flow *self, lmo_radial radial, double lambda,
                                     lmo_objective **out);
int64_t lmo_usual_slices(int64_t dimension);

/* Loads the checkpoint of release 1.0's lmo-flow: lines that describe the run, and then its
 * stepper's checkpoint in format 1. */
lmo_status lmo_migrate_flow_1(lmo_flow *self, const char *bytes, int64_t size);

#endif
