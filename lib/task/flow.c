/* Making a flow, building its objective and stepper, and taking its steps. */
#include "task/flow.h"

#include "base/integer.h"
#include "objective/stream.h"

#include <float.h>
#include <lmo/discrepancy.h>
#include <lmo/sinkhorn.h>
#include <math.h>
#include <string.h>

enum {
    CHOICE_WORDS = sizeof(lmo_choices) / sizeof(lmo_word)
};

void lmo_flow_dispose(void *self)
{
    lmo_flow *flow = self;
    void *handles[] = {flow->particles, flow->objective, flow->stepper, flow->measurers[0],
                       flow->measurers[1]};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        lmo_release(handles[i]);
    lmo_free(flow->positions.data);
    lmo_free(flow->weights);
}

static lmo_flow *create(lmo_task *task, const lmo_flow_class *class)
{
    lmo_flow *self = task->work =
        lmo_handle_create(lmo_context_of(task), class->size, class->dispose);
    if (self) {
        self->class = class;
        self->task = task;
        self->data = task->data;
    }
    return self;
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
        return lmo_streamed_mmd_create(lmo_context_of(self),
                                       (lmo_streaming){lmo_flow_target(self), lmo_flow_kernel(self),
                                                       self->choices.slices, self->choices.steps,
                                                       self->choices.passes, self->data->spread,
                                                       self->data->extent},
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
    const lmo_scales scales = lmo_kernel_scales(lmo_flow_kernel(self), self->data->spread, 0);
    const double spacing = pow((double)self->task->count, -1 / (double)lmo_data_width(self->data));
    phase->first_floor = fmin(scales.detail, scales.reach) * fmin(0.12, 0.3 * spacing);
    phase->last_floor = phase->first_floor / 800; /* short enough to average the last batches */
    phase->ceiling = isfinite(scales.reach) ? phase->first_floor : HUGE_VAL;
    phase->gradient_unit = 0;
    stepper->settings.anneals = true;
    LMO_TRY(lmo_stepper_set_momentum(stepper, fmax(0.5, fmin(0.9, 1 - 20 / (double)phase->end))));
    return lmo_stepper_set_nesterov(stepper, 1);
}

/* Indicators stay at the rows that they start from, since a point between levels is no row. */
static lmo_status bound_by_data(lmo_flow *self)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const int64_t count = lmo_data_width(self->data);
    const lmo_array bounds = lmo_scratch_take_array(&scratch, 2, count, lmo_flow_dtype(self));
    LMO_TRY(scratch.status);
    self->stepper->fixed = count - self->data->expansion.numbers;
    lmo_array_copy(scratch.context, bounds,
                   (lmo_array){self->data->extent + count, 2, count, LMO_F64});
    return lmo_stepper_set_bounds(self->stepper, lmo_array_view(lmo_array_rows(bounds, 0, 1)),
                                  lmo_array_view(lmo_array_rows(bounds, 1, 2)));
}

static lmo_status create_stepper(lmo_flow *self)
{
    lmo_context *context = lmo_context_of(self);
    const double step_size = self->task->settings.step_size;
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
    const lmo_task *task = self->task;
    const lmo_task_settings *given = &task->settings;
    LMO_TRY(create_stepper(self));
    if (given->norm)
        LMO_TRY(lmo_stepper_set_norm(self->stepper, given->norm, given->tau));
    /* The automatic rule needs the last gradient, which the least momentum keeps. */
    if (lmo_task_has(task, LMO_TASK_MOMENTUM))
        LMO_TRY(lmo_stepper_set_momentum(
            self->stepper, fmax(given->momentum, given->step_size > 0 ? 0 : DBL_MIN)));
    if (self->class->starts_on_target)
        LMO_TRY(bound_by_data(self));
    return lmo_stepper_set_seed(self->stepper, given->seed);
}

lmo_status lmo_flow_build(lmo_flow *self, bool chooses_start)
{
    LMO_TRY(self->class->start(self, chooses_start));
    if (self->is_placed)
        return LMO_OK;
    LMO_TRY(build_objective(self));
    return build_stepper(self);
}

lmo_status lmo_flow_prepare(lmo_task *task, const lmo_flow_class *class)
{
    lmo_flow *self = create(task, class);
    if (!self)
        return LMO_ERROR_MEMORY;
    LMO_TRY(lmo_task_survey(task, !lmo_has_given_length(&task->settings),
                            lmo_given_units(&task->settings)));
    LMO_TRY(lmo_flow_choose(self));
    return lmo_flow_build(self, true);
}

lmo_status lmo_flow_take_steps(lmo_flow *self, void (*each)(lmo_flow *self))
{
    lmo_task_begin_stage(self->task, self->class->start_share, 1);
    while (lmo_flow_steps_taken(self) < lmo_flow_steps_planned(self)) {
        LMO_TRY(lmo_stepper_run(self->stepper, self->objective, 1));
        if (each)
            each(self);
        LMO_TRY(lmo_task_report(self->task, (double)lmo_flow_steps_taken(self) /
                                                (double)lmo_flow_steps_planned(self)));
    }
    return LMO_OK;
}

double *lmo_flow_weights(const lmo_task *task)
{
    return lmo_flow_points(task->work).weights;
}

static lmo_array units_of(const lmo_flow *self)
{
    return (lmo_array){self->data->scaling.origin, 2, self->data->scaling.count, LMO_F64};
}

lmo_status lmo_flow_save(lmo_task *task, lmo_scratch *scratch, lmo_snapshot *out)
{
    lmo_flow *self = task->work;
    if (self->stepper)
        LMO_TRY(lmo_snapshot_take(scratch, self->stepper, out));
    lmo_sections_put(&out->sections, "choices",
                     (lmo_array){&self->choices, 1, CHOICE_WORDS, LMO_F64});
    lmo_sections_put(&out->sections, "units", units_of(self));
    return LMO_OK;
}

/* The constructors check the rest. */
static bool are_sound(const lmo_flow *flow)
{
    const lmo_choices *chosen = &flow->choices;
    const lmo_task_settings *given = &flow->task->settings;
    const bool may_end_early = given->step_size == 0 && !given->real_rows && chosen->passes == 0;
    return (chosen->bits == 32 || chosen->bits == 64) && isnormal(chosen->bandwidth) &&
           chosen->bandwidth > 0 && chosen->lambda >= 0 && chosen->blur >= 0 &&
           chosen->steps >= 0 &&
           (!given->real_rows || (chosen->steps == 0 && chosen->lambda == 0)) &&
           (may_end_early || !chosen->ends_early) && chosen->slices >= 0 &&
           chosen->slices <= 1 << 20 && chosen->passes >= 0 &&
           chosen->passes <= fmax(1, (double)chosen->steps);
}

lmo_status lmo_flow_load(lmo_task *task, const lmo_flow_class *class, const lmo_saved *saved)
{
    lmo_flow *self = create(task, class);
    if (!self)
        return LMO_ERROR_MEMORY;
    if (saved->text)
        return lmo_migrate_flow_1(self, saved->text, saved->size);
    lmo_context *context = lmo_context_of(self);
    const lmo_format *format = &lmo_checkpoint_format;
    lmo_array choices, units;
    LMO_TRY(lmo_sections_require(context, format, &saved->sections, "choices",
                                 lmo_words(NULL, 1, CHOICE_WORDS), &choices));
    LMO_TRY(
        lmo_sections_require(context, format, &saved->sections, "units", units_of(self), &units));
    LMO_TRY(lmo_check_finite(context, units, LMO_ERROR_FORMAT, "the checkpoint's array of units"));
    memcpy(&self->choices, choices.data, sizeof self->choices);
    if (!are_sound(self))
        return LMO_FAIL(context, LMO_ERROR_FORMAT,
                        "the checkpoint holds choices that no task makes");
    lmo_array_copy(context, units_of(self), units);
    lmo_scaling_invert(self->data->scaling);
    self->data->is_standard = self->choices.standardised;
    LMO_TRY(lmo_data_survey(self->data, NULL, !lmo_has_given_length(&task->settings)));
    LMO_TRY(lmo_data_locate(self->data));
    LMO_TRY(lmo_flow_build(self, false));
    if (!self->stepper) /* it has just been placed again */
        return LMO_OK;
    LMO_TRY(lmo_snapshot_check(self->stepper, &saved->sections));
    lmo_snapshot_restore(self->stepper, &saved->sections);
    return LMO_OK;
}
