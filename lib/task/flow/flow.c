/* Making a flow, building its objective and stepper, and taking its steps. */
#include "task/flow/flow.h"

#include "base/integer.h"
#include "objective/stream.h"
#include "particles/particles.h"

#include <float.h>
#include <lmo/discrepancy.h>
#include <lmo/sinkhorn.h>
#include <math.h>
#include <stdlib.h>

static void dispose_flow(void *handle)
{
    lmo_flow *self = handle;
    void *handles[] = {self->particles, self->objective, self->stepper, self->measurers[0],
                       self->measurers[1]};
    void *arrays[] = {self->source_columns.least,
                      self->target_columns.least,
                      self->scaling.origin,
                      self->extent,
                      self->rows,
                      self->exact.data,
                      self->weights};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        lmo_release(handles[i]);
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

lmo_status lmo_flow_create(lmo_flow_task *task, bool trims, lmo_flow **out)
{
    lmo_context *context = lmo_context_of(task);
    lmo_flow *self = *out = lmo_handle_create(context, sizeof *self, dispose_flow);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->task = task;
    LMO_TRY(lmo_particles_measure(task->target, &self->target));
    LMO_TRY(lmo_survey_columns(context, self->target, trims, &self->target_columns));
    if (task->source) {
        LMO_TRY(lmo_particles_measure(task->source, &self->source));
        LMO_TRY(lmo_survey_columns(context, self->source, trims, &self->source_columns));
    }
    self->extent = lmo_allocate(context, 3 * self->target.positions.cols, sizeof *self->extent);
    return self->extent ? lmo_scaling_allocate(context, self->target.positions.cols, &self->scaling)
                        : LMO_ERROR_MEMORY;
}

lmo_status lmo_flow_make_discrepancy(const lmo_flow *self, lmo_radial radial, double lambda,
                                     lmo_objective **out)
{
    lmo_context *context = lmo_context_of(self);
    const lmo_dataset data = lmo_flow_target(self);
    lmo_particles *target = NULL;
    lmo_kernel *kernel = NULL;
    lmo_status status = lmo_kernel_create(context, radial.kind, radial.bandwidth, &kernel);
    if (status == LMO_OK)
        status = lmo_dataset_particles(context, &data, &target);
    if (status == LMO_OK)
        status = lambda > 0 ? lmo_objective_create_drmmd(context, kernel, target, lambda, out)
                            : lmo_objective_create_mmd(context, kernel, target, out);
    lmo_particles_destroy(target);
    lmo_kernel_destroy(kernel);
    return status;
}

static lmo_status build_sinkhorn(lmo_flow *self)
{
    lmo_context *context = lmo_context_of(self);
    const lmo_dataset data = lmo_flow_target(self);
    lmo_particles *target = NULL;
    lmo_status status = lmo_dataset_particles(context, &data, &target);
    if (status == LMO_OK)
        status = lmo_objective_create_sinkhorn(context, target, self->choices.blur, HUGE_VAL,
                                               &self->objective);
    lmo_particles_destroy(target);
    LMO_TRY(status);
    return lmo_objective_set_tolerance(self->objective, self->choices.tolerance);
}

static lmo_status build_objective(lmo_flow *self)
{
    if (self->choices.blur > 0)
        return build_sinkhorn(self);
    if (self->choices.passes > 0)
        return lmo_streamed_mmd_create(
            lmo_context_of(self),
            (lmo_streaming){lmo_flow_target(self), lmo_flow_kernel(self), self->choices.slices,
                            self->choices.steps, self->choices.passes, self->spread, self->extent},
            &self->objective);
    LMO_TRY(lmo_flow_make_discrepancy(self, lmo_flow_kernel(self), self->choices.lambda,
                                      &self->objective));
    LMO_TRY(lmo_objective_set_slices(self->objective, self->choices.slices));
    return lmo_objective_set_tolerance(self->objective, self->choices.tolerance);
}

/* Stochastic gradient descent, with Nesterov's momentum and steps that fall from a part of the
 * space between the points. Their noise is no sign of arrival, so no gain limits them. */
static lmo_status plan_for_minibatches(lmo_flow *self)
{
    lmo_stepper *stepper = self->stepper;
    lmo_phase *phase = stepper->progress.plan.phases;
    const lmo_scales scales = lmo_kernel_scales(lmo_flow_kernel(self), self->spread, 0);
    const double spacing = pow((double)self->task->count, -1 / (double)self->scaling.count);
    phase->first_floor = fmin(scales.detail, scales.reach) * fmin(0.12, 0.3 * spacing);
    phase->last_floor = phase->first_floor / 800; /* short enough to average the last batches */
    phase->ceiling = isfinite(scales.reach) ? phase->first_floor : HUGE_VAL;
    phase->gradient_unit = 0;
    stepper->settings.anneals = true;
    LMO_TRY(lmo_stepper_set_momentum(stepper, fmax(0.5, fmin(0.9, 1 - 20 / (double)phase->end))));
    return lmo_stepper_set_nesterov(stepper, 1);
}

static lmo_status bound_by_data(lmo_flow *self)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const int64_t count = self->scaling.count;
    const lmo_array bounds = lmo_scratch_take_array(&scratch, 2, count, lmo_flow_dtype(self));
    LMO_TRY(scratch.status);
    lmo_array_copy(scratch.context, bounds, (lmo_array){self->extent + count, 2, count, LMO_F64});
    return lmo_stepper_set_bounds(self->stepper, lmo_array_view(lmo_array_rows(bounds, 0, 1)),
                                  lmo_array_view(lmo_array_rows(bounds, 1, 2)));
}

static lmo_status create_stepper(lmo_flow *self)
{
    lmo_context *context = lmo_context_of(self);
    const double step_size = self->task->task.settings.step_size;
    if (step_size == 0) {
        LMO_TRY(lmo_stepper_create_auto(context, self->particles, self->objective,
                                        lmo_max(1, self->choices.steps), &self->stepper));
        self->stepper->settings.ends_early = self->choices.ends_early;
        return self->choices.passes > 0 ? plan_for_minibatches(self) : LMO_OK;
    }
    lmo_norm *norm;
    LMO_TRY(lmo_norm_create_lp(context, 2, &norm));
    const lmo_status status =
        lmo_stepper_create(context, self->particles, norm, 0, step_size, &self->stepper);
    lmo_norm_destroy(norm);
    return status;
}

static lmo_status build_stepper(lmo_flow *self)
{
    const lmo_task *task = &self->task->task;
    const lmo_task_settings *given = &task->settings;
    LMO_TRY(create_stepper(self));
    if (given->norm)
        LMO_TRY(lmo_stepper_set_norm(self->stepper, given->norm, given->tau));
    /* The automatic rule needs the last gradient, which the least momentum keeps. */
    if (lmo_task_has(task, LMO_TASK_MOMENTUM))
        LMO_TRY(lmo_stepper_set_momentum(
            self->stepper, fmax(given->momentum, given->step_size > 0 ? 0 : DBL_MIN)));
    if (!self->task->source)
        LMO_TRY(bound_by_data(self));
    return lmo_stepper_set_seed(self->stepper, given->seed);
}

lmo_status lmo_flow_build(lmo_flow *self, bool chooses_start)
{
    const lmo_dataset source =
        lmo_scaled_dataset(self->source, self->scaling, lmo_flow_dtype(self));
    LMO_TRY(self->task->source
                ? lmo_dataset_particles(lmo_context_of(self), &source, &self->particles)
                : lmo_summary_start(self, chooses_start));
    if (self->task->task.settings.real_rows)
        return LMO_OK;
    LMO_TRY(build_objective(self));
    return build_stepper(self);
}

lmo_status lmo_flow_prepare(lmo_task *task)
{
    lmo_flow_task *self = (lmo_flow_task *)task;
    LMO_TRY(lmo_team_check_same(task->team, lmo_flow_fingerprint(self), "their tasks' settings"));
    lmo_release(self->flow);
    LMO_TRY(lmo_flow_create(self, !lmo_has_given_length(self), &self->flow));
    LMO_TRY(lmo_flow_choose_units(self->flow));
    LMO_TRY(lmo_flow_survey_target(self->flow));
    LMO_TRY(lmo_flow_choose_method(self->flow));
    return lmo_flow_build(self->flow, true);
}

static void clip_to_target(lmo_flow *self)
{
    const lmo_array points = self->particles->measure.positions;
    const double *least = self->extent + points.cols, *most = least + points.cols;
    for (int64_t i = 0; i < points.rows; i++)
        for (int64_t col = 0; col < points.cols; col++)
            lmo_array_set(points, i, col,
                          fmax(least[col], fmin(lmo_array_get(points, i, col), most[col])));
}

static lmo_status take_steps(lmo_flow *self)
{
    lmo_task *task = &self->task->task;
    lmo_task_begin_stage(task, self->task->source ? 0 : LMO_START_SHARE, 1);
    while (lmo_flow_steps_taken(self) < lmo_flow_steps_planned(self)) {
        LMO_TRY(lmo_stepper_run(self->stepper, self->objective, 1));
        if (self->task->source && lmo_flow_is_bounded(self))
            clip_to_target(self);
        LMO_TRY(lmo_task_report(task, (double)lmo_flow_steps_taken(self) /
                                          (double)lmo_flow_steps_planned(self)));
    }
    return LMO_OK;
}

lmo_status lmo_flow_run(lmo_task *task, lmo_outcome *outcome)
{
    lmo_flow *self = ((lmo_flow_task *)task)->flow;
    LMO_TRY(take_steps(self));
    if (task->settings.weighted && self->stepper && !self->weights)
        LMO_TRY(lmo_summary_weigh(self));
    bool stalled = false;
    if (lmo_flow_steps_taken(self) > 0)
        LMO_TRY(lmo_flow_has_stalled(self, &stalled));
    if (stalled)
        *outcome = LMO_OUTCOME_STALLED;
    else if (lmo_flow_steps_planned(self) < self->choices.steps)
        *outcome = LMO_OUTCOME_CONVERGED;
    return LMO_OK;
}

static lmo_array scales(const lmo_task *task)
{
    return lmo_flow_scales(((const lmo_flow_task *)task)->flow);
}

const lmo_task_class lmo_summary_class = {
    .name = "a summary",
    .settings = LMO_FLOW_SETTINGS | LMO_TASK_REAL_ROWS | LMO_TASK_WEIGHTED,
    .prepare = lmo_flow_prepare,
    .run = lmo_flow_run,
    .measure = lmo_flow_measure,
    .scales = scales,
};

lmo_status lmo_check_flow_task(const lmo_task *task, const char *what)
{
    const bool is_summary = task && task->class == &lmo_summary_class;
    return lmo_task_check_class(task, is_summary ? &lmo_summary_class : &lmo_match_class, what);
}

lmo_status lmo_task_set_blur(lmo_task *task, double blur)
{
    LMO_TRY(lmo_check_flow_task(task, "blur"));
    LMO_TRY(lmo_task_check_unprepared(task, "blur"));
    LMO_TRY(lmo_check_positive(lmo_context_of(task), blur, "blur"));
    ((lmo_flow_task *)task)->blur = blur;
    return LMO_OK;
}

static void dispose_task(void *handle)
{
    lmo_flow_task *self = handle;
    lmo_release(self->flow);
    lmo_release(self->fit);
    lmo_release(self->source);
    lmo_release(self->target);
    lmo_task_dispose(self);
}

lmo_status lmo_flow_task_create(const lmo_particles *source, const lmo_particles *target,
                                int64_t count, lmo_task **out)
{
    lmo_flow_task *self =
        lmo_task_allocate(lmo_context_of(target), source ? &lmo_match_class : &lmo_summary_class,
                          sizeof *self, dispose_task);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->source = lmo_retain(source);
    self->target = lmo_retain(target);
    self->count = count;
    self->task.team = target->measure.team;
    *out = &self->task;
    return LMO_OK;
}

lmo_status lmo_task_create_summary(lmo_context *context, const lmo_particles *data, int64_t count,
                                   lmo_task **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, data, "data"));
    LMO_TRY(lmo_check_range(context, count, 1, INT32_MAX, "count"));
    return lmo_flow_task_create(NULL, data, count, out);
}
