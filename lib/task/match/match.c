/* The task of a match: a smooth map, or a flow if a setting asks for one. */
#include "task/match/fit.h"

#include "particles/particles.h"
#include "stepper/snapshot.h"

#include <math.h>

/* No function can part equal rows. */
static bool is_one_point_repeated(lmo_array points)
{
    for (int64_t k = points.cols; k < lmo_array_count(points); k++)
        if (lmo_array_get(points, 0, k) != lmo_array_get(points, 0, k - points.cols))
            return false;
    return points.rows > 1;
}

static bool wants_map(const lmo_flow_task *self, lmo_array source)
{
    const lmo_task_settings *given = &self->task.settings;
    const int flow_settings = LMO_TASK_KERNEL | LMO_TASK_LAMBDA | LMO_TASK_NORM |
                              LMO_TASK_STEP_SIZE | LMO_TASK_MOMENTUM | LMO_TASK_SLICES |
                              LMO_TASK_TOLERANCE;
    if (lmo_task_has(&self->task, flow_settings) || given->exact)
        return false;
    return given->objective ? given->objective == LMO_TASK_SINKHORN
                            : self->blur > 0 || !is_one_point_repeated(source);
}

static lmo_status prepare(lmo_task *task)
{
    lmo_flow_task *self = (lmo_flow_task *)task;
    lmo_release(self->fit);
    self->fit = NULL;
    lmo_measure source;
    LMO_TRY(lmo_particles_measure(self->source, &source));
    if (!wants_map(self, source.positions))
        return lmo_flow_prepare(task);
    LMO_TRY(lmo_fit_create(self, &self->fit));
    return lmo_fit_begin(self->fit);
}

static lmo_status run(lmo_task *task, lmo_outcome *outcome)
{
    lmo_fit *self = ((lmo_flow_task *)task)->fit;
    if (!self)
        return lmo_flow_run(task, outcome);
    const lmo_fit_progress *progress = &self->progress;
    while (progress->steps < lmo_fit_steps_planned(self)) {
        LMO_TRY(lmo_fit_step(self));
        lmo_task_begin_stage(task, 0, 1);
        LMO_TRY(
            lmo_task_report(task, (double)progress->steps / (double)lmo_fit_steps_planned(self)));
    }
    if (progress->is_done && self->survey->task->blur == 0)
        *outcome = lmo_fit_is_far(self) ? LMO_OUTCOME_STALLED : LMO_OUTCOME_CONVERGED;
    return LMO_OK;
}

static double read_figure(const lmo_fit *self, lmo_figure figure)
{
    const lmo_map *map = self->map;
    const double size = self->frames.size;
    switch (figure) {
    case LMO_FIGURE_DISTANCE:
    case LMO_FIGURE_OBJECTIVE:
        return size * self->progress.distance;
    case LMO_FIGURE_DISTANCE_SLICES:
        return (double)lmo_fit_slices(self);
    case LMO_FIGURE_STANDARDISED:
        return (double)self->survey->choices.standardised;
    case LMO_FIGURE_STEPS_TAKEN:
        return (double)self->progress.steps;
    case LMO_FIGURE_STEPS_PLANNED:
        return (double)lmo_fit_steps_planned(self);
    case LMO_FIGURE_BLUR:
        return map->steps.rows > 0 ? size * lmo_map_step_at(map, map->steps.rows - 1).blur
                                   : HUGE_VAL;
    case LMO_FIGURE_DISTANCE_FLOOR:
        return size * self->floor;
    default:
        return NAN;
    }
}

static lmo_status measure(lmo_task *task, lmo_figure figure, double *value)
{
    lmo_fit *self = ((lmo_flow_task *)task)->fit;
    if (!self)
        return lmo_flow_measure(task, figure, value);
    if (figure == LMO_FIGURE_DISPLACEMENT)
        return lmo_task_displacement((lmo_flow_task *)task, value);
    *value = read_figure(self, figure);
    return LMO_OK;
}

static lmo_array scales(const lmo_task *task)
{
    const lmo_flow_task *self = (const lmo_flow_task *)task;
    return lmo_flow_scales(self->fit ? self->fit->survey : self->flow);
}

const lmo_task_class lmo_match_class = {"a match", LMO_FLOW_SETTINGS, prepare,
                                        run,       measure,           scales};

lmo_status lmo_task_create_match(lmo_context *context, const lmo_particles *source,
                                 const lmo_particles *target, lmo_task **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, source, "source"));
    LMO_TRY(lmo_check_handle(context, target, "target"));
    LMO_TRY(lmo_check_undivided(source, "source"));
    LMO_TRY(lmo_check_undivided(target, "target"));
    LMO_TRY(lmo_check_same_space(context, source->measure.positions, "source",
                                 target->measure.positions, "target"));
    return lmo_flow_task_create(source, target, source->measure.positions.rows, out);
}

lmo_status lmo_map_create(lmo_context *context, lmo_task *task, lmo_map **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, task, "task"));
    LMO_TRY(lmo_task_check_class(task, &lmo_match_class, "map"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    const lmo_fit *fit = ((lmo_flow_task *)task)->fit;
    if (!fit)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED,
                        "this match is a flow of its own points, so it has no map; for one, set no "
                        "kernel, method, kind of step or objective but Sinkhorn's");
    lmo_sections sections = {0};
    lmo_map_put_sections(fit->map, &sections);
    return lmo_map_from_sections(context, &lmo_checkpoint_format, &sections, out);
}
