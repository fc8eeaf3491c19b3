/* A cloud that descends onto a target, which is both a match and a summary. */
#ifndef LMO_TASK_FLOW_H
#define LMO_TASK_FLOW_H

#include "objective/scales.h"
#include "stepper/stepper.h"
#include "task/task.h"
#include "task/units.h"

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

typedef struct lmo_flow_task lmo_flow_task;

/* The work of a prepared task. Loading a checkpoint makes a new one, and keeps it if all goes well.
 */
typedef struct lmo_flow {
    lmo_handle handle;
    lmo_flow_task *task;
    lmo_measure source, target; /* as given; a summary's source is left out */
    lmo_columns source_columns, target_columns;
    lmo_scaling scaling;
    lmo_choices choices;

    /* In the task's units, from a sample of the target. */
    lmo_spread spread;
    double *extent; /* d numbers each for the centre, the least and the most */

    lmo_particles *particles;
    lmo_objective *objective; /* NULL for real rows, like the stepper */
    lmo_stepper *stepper;
    int64_t *rows;   /* a summary's real rows */
    lmo_array exact; /* their numbers, in the data's units and f64 */
    double *weights; /* of a weighted summary's new points, fitted again after the last step */
    lmo_objective
        *measurers[2]; /* of the energy distance and of the objective; made at first need */
    double distance;
    int64_t distance_stamp; /* tells the state in which that was measured; 0 for none */
} lmo_flow;

struct lmo_flow_task {
    lmo_task task;
    lmo_particles *source, *target; /* the source is NULL for a summary */
    int64_t count;                  /* of the points */
    double blur;                    /* as given, or 0 */
    /* A prepared task has one of these. The second is a match's smooth map, in match/. */
    lmo_flow *flow;
    struct lmo_fit *fit;
};

enum {
    LMO_FLOW_SETTINGS = LMO_TASK_SEED | LMO_TASK_UNITS | LMO_TASK_KERNEL | LMO_TASK_OBJECTIVE |
                        LMO_TASK_LAMBDA | LMO_TASK_STEPS | LMO_TASK_NORM | LMO_TASK_STEP_SIZE |
                        LMO_TASK_MOMENTUM | LMO_TASK_PRECISION | LMO_TASK_EXACT | LMO_TASK_SLICES |
                        LMO_TASK_TOLERANCE
};

/* A match, or without a source a summary, from checked arguments. */
lmo_status lmo_flow_task_create(const lmo_particles *source, const lmo_particles *target,
                                int64_t count, lmo_task **out);

extern const lmo_task_class lmo_match_class, lmo_summary_class;

static inline lmo_dtype lmo_flow_dtype(const lmo_flow *self)
{
    return self->choices.bits == 32 ? LMO_F32 : LMO_F64;
}

static inline lmo_radial lmo_flow_kernel(const lmo_flow *self)
{
    return (lmo_radial){self->task->task.settings.kernel.kind, self->choices.bandwidth};
}

static inline lmo_dataset lmo_flow_target(const lmo_flow *self)
{
    return lmo_scaled_dataset(self->target, self->scaling, lmo_flow_dtype(self));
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

/* Whether the points are held within the target's range. A match's are only once it has ended, as
 * bounds would gather a far source in one corner. A given step size asks for the plain method. */
static inline bool lmo_flow_is_bounded(const lmo_flow *self)
{
    const int64_t taken = lmo_flow_steps_taken(self);
    return !self->task->source || (self->task->task.settings.step_size == 0 && taken > 0 &&
                                   taken >= lmo_flow_steps_planned(self));
}

/* The share of the work of a summary by new points that goes to choosing its start. */
#define LMO_START_SHARE 0.2

/* Such a length is in the units that the user knows, which the task must then keep. */
static inline bool lmo_has_given_length(const lmo_flow_task *task)
{
    const lmo_task_settings *given = &task->task.settings;
    return given->kernel.bandwidth > 0 || given->step_size > 0 || task->blur > 0;
}

static inline lmo_array lmo_flow_scales(const lmo_flow *self)
{
    return (lmo_array){self->scaling.scale, 1, self->scaling.count, LMO_F64};
}

/* The stages of preparing, in order. Each leaves a flow to release, even after a failure.
 * `trims` is lmo_survey_columns()'s. */
lmo_status lmo_flow_create(lmo_flow_task *task, bool trims, lmo_flow **out);
lmo_status lmo_flow_choose_units(lmo_flow *self);
lmo_status lmo_flow_survey_target(lmo_flow *self);
lmo_status lmo_flow_choose_method(lmo_flow *self);
/* Without `chooses_start`, a summary's new points are any, for a checkpoint to replace. */
lmo_status lmo_flow_build(lmo_flow *self, bool chooses_start);

/* Opens a function of a match or a summary, which "has no `what`" describes for other tasks. */
lmo_status lmo_check_flow_task(const lmo_task *task, const char *what);

/* A hash of the settings. */
uint64_t lmo_flow_fingerprint(const lmo_flow_task *self);

/* The slices that suit a sum of this dimension. */
int64_t lmo_usual_slices(int64_t dimension);

/* MMD, or DrMMD for λ > 0, to a copy of the whole target in the task's units. */
lmo_status lmo_flow_make_discrepancy(const lmo_flow *self, lmo_radial radial, double lambda,
                                     lmo_objective **out);

/* A summary's own parts: its particles at the start, and the weights of those where they are now.
 */
lmo_status lmo_summary_start(lmo_flow *self, bool chooses);
lmo_status lmo_summary_weigh(lmo_flow *self);

/* A prepared match's mean squared displacement. */
lmo_status lmo_task_displacement(lmo_flow_task *task, double *displacement);

/* Entries of a task's class. */
lmo_status lmo_flow_prepare(lmo_task *task);
lmo_status lmo_flow_run(lmo_task *task, lmo_outcome *outcome);
lmo_status lmo_flow_measure(lmo_task *task, lmo_figure figure, double *value);
lmo_status lmo_flow_has_stalled(lmo_flow *self, bool *stalled);

#endif
