/* Judging a flow: its distance from the target, and the other figures. */
#include "task/flow.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"
#include "objective/stream.h"
#include "reduce/sorted/cramer.h"

#include <lmo/discrepancy.h>
#include <math.h>

/* The pairs that an exact distance may cost: those of the points, and those of the target, once. A
 * summary is quicker than that, so its report has a budget of pairs times dimensions. */
#define MOST_PAIRS 1e8
#define MOST_TARGET_PAIRS 2e9
#define MOST_SUMMARY_WORK 1e9
static const lmo_radial energy_kernel = {LMO_KERNEL_ENERGY, 1};

static bool is_energy(const lmo_flow *self)
{
    return lmo_flow_kernel(self).kind == LMO_KERNEL_ENERGY;
}

/* Whether the distance comes from one pass over the target, with no copy of it. */
static bool streams_distance(const lmo_flow *self)
{
    const double rows = (double)lmo_flow_rows(self).positions.rows;
    return lmo_flow_rows(self).is_share ||
           (self->class->starts_on_target && !self->task->settings.exact &&
            rows > 8 * (double)self->task->count &&
            rows * rows * (double)(lmo_data_width(self->data) + 8) > MOST_SUMMARY_WORK);
}

static int64_t distance_slices(const lmo_flow *self)
{
    const double count = (double)self->task->count,
                 rows = (double)lmo_flow_rows(self).positions.rows;
    const int64_t dimension = lmo_data_width(self->data);
    if (streams_distance(self))
        return dimension == 1 ? 1 : dimension < 32 ? lmo_round_up(32, dimension) : 32;
    const bool is_large = count * (count + rows) > MOST_PAIRS || rows * rows > MOST_TARGET_PAIRS;
    return is_large && dimension > 1 && !self->task->settings.exact
               ? 4 * lmo_usual_slices(dimension)
               : 0;
}

/* The steps' own objective serves where it is the same. */
static lmo_status find_measurer(lmo_flow *self, bool by_energy, lmo_objective **out)
{
    const lmo_choices *chosen = &self->choices;
    const int64_t slices = by_energy ? distance_slices(self) : 0;
    *out = self->objective;
    if (self->objective && chosen->passes == 0 &&
        (!by_energy || (is_energy(self) && chosen->blur == 0 && chosen->bandwidth == 1 &&
                        chosen->slices == slices)))
        return LMO_OK;
    lmo_objective **kept = &self->measurers[!by_energy];
    if (!*kept)
        LMO_TRY(lmo_flow_make_discrepancy(self, by_energy ? energy_kernel : lmo_flow_kernel(self),
                                          0, kept));
    *out = *kept;
    return lmo_objective_set_slices(*out, slices);
}

static lmo_status evaluate(lmo_flow *self, bool by_energy, double *value)
{
    lmo_objective *measurer;
    LMO_TRY(find_measurer(self, by_energy, &measurer));
    lmo_evaluation evaluation = lmo_evaluation_of(lmo_flow_points(self));
    evaluation.value = value;
    LMO_TRY(lmo_objective_compute(measurer, &evaluation));
    *value *= 2; /* F is half of it */
    return LMO_OK;
}

static lmo_status estimate_distance(lmo_flow *self, double limit, double *distance)
{
    lmo_dataset data = lmo_flow_target(self);
    data.limit = fmin(data.limit, limit);
    return lmo_estimate_energy_distance(
        lmo_context_of(self), lmo_flow_points(self), &data,
        lmo_max(distance_slices(self), lmo_data_width(self->data) > 1 ? 32 : 1), distance);
}

/* A summary's distance is asked for several figures, so the last one is kept. */
static lmo_status find_distance(lmo_flow *self, double *distance)
{
    const int64_t stamp = 2 * lmo_flow_steps_taken(self) + (self->weights != NULL) + 1;
    if (self->distance_stamp != stamp) {
        self->distance_stamp = 0;
        LMO_TRY(streams_distance(self) ? estimate_distance(self, 1e150, &self->distance)
                                       : evaluate(self, true, &self->distance));
        self->distance_stamp = stamp;
    }
    *distance = self->distance;
    return LMO_OK;
}

static lmo_status find_objective(lmo_flow *self, double *value)
{
    if (self->choices.blur > 0) {
        LMO_TRY(evaluate(self, false, value));
        *value /= 2;
        return LMO_OK;
    }
    if (is_energy(self)) {
        LMO_TRY(find_distance(self, value));
        *value /= self->choices.bandwidth;
        return LMO_OK;
    }
    const double rows = (double)lmo_flow_rows(self).positions.rows;
    const bool holds_target = self->objective && self->choices.passes == 0;
    if (!holds_target && (lmo_flow_rows(self).is_share || rows * rows > MOST_TARGET_PAIRS))
        return LMO_OK;
    return evaluate(self, false, value);
}

lmo_status lmo_flow_distance(lmo_flow *self, double limit, double *distance)
{
    const int64_t width = lmo_data_width(self->data);
    const double reach =
        lmo_largest(lmo_context_of(self), lmo_vector_f64(self->data->extent + width, 2 * width));
    return reach > limit ? estimate_distance(self, limit, distance) : find_distance(self, distance);
}

/* DrMMD knows its rank, and any objective its method, once it has been evaluated. */
static lmo_status evaluate_gradient(lmo_flow *self)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_evaluation evaluation = lmo_evaluation_of(self->particles->measure);
    evaluation.gradient = lmo_scratch_take_like(&scratch, evaluation.at);
    LMO_TRY(scratch.status);
    return lmo_objective_compute(self->objective, &evaluation);
}

static double read_choice(const lmo_flow *self, lmo_figure figure)
{
    const lmo_choices *chosen = &self->choices;
    const double batch_share = chosen->passes / (double)chosen->steps;
    switch (figure) {
    case LMO_FIGURE_DISTANCE_SLICES:
        return (double)distance_slices(self);
    case LMO_FIGURE_BANDWIDTH:
        return chosen->blur > 0 ? (double)NAN : chosen->bandwidth;
    case LMO_FIGURE_BLUR:
        return chosen->blur > 0 ? chosen->blur : (double)NAN;
    case LMO_FIGURE_LAMBDA:
        return chosen->lambda > 0 ? chosen->lambda : (double)NAN;
    case LMO_FIGURE_STEPS_TAKEN:
        return (double)lmo_flow_steps_taken(self);
    case LMO_FIGURE_STEPS_PLANNED:
        return (double)lmo_flow_steps_planned(self);
    case LMO_FIGURE_SLICES:
        return (double)chosen->slices;
    case LMO_FIGURE_TOLERANCE:
        return chosen->tolerance;
    case LMO_FIGURE_MINIBATCH:
        return batch_share < 1 ? round(batch_share * (double)lmo_all_rows(lmo_flow_rows(self))) : 0;
    default:
        return NAN;
    }
}

lmo_status lmo_flow_measure(lmo_task *task, lmo_figure figure, double *value)
{
    lmo_flow *self = task->work;
    switch (figure) {
    case LMO_FIGURE_DISTANCE:
        return find_distance(self, value);
    case LMO_FIGURE_OBJECTIVE:
        return find_objective(self, value);
    case LMO_FIGURE_RANK:
        if (self->choices.lambda == 0)
            return LMO_OK;
        if (lmo_objective_rank(self->objective) == 0)
            LMO_TRY(evaluate_gradient(self));
        *value = (double)lmo_objective_rank(self->objective);
        return LMO_OK;
    default:
        *value = read_choice(self, figure);
        return LMO_OK;
    }
}

lmo_status lmo_flow_method(lmo_task *task, lmo_method *method)
{
    lmo_flow *self = task->work;
    if (!self->objective) { /* rows are chosen by their means over the data */
        *method = self->method;
        return LMO_OK;
    }
    const bool is_streamed = self->choices.passes > 0;
    if (!is_streamed || lmo_streamed_mmd_method(self->objective) == LMO_METHOD_NONE)
        LMO_TRY(lmo_team_agree(task->team, evaluate_gradient(self)));
    *method = is_streamed ? lmo_streamed_mmd_method(self->objective)
                          : lmo_objective_method(self->objective);
    return LMO_OK;
}

/* A streamed summary starts from rows that beat a random sample, and never ends worse. */
static lmo_status has_stalled(lmo_flow *self, bool *stalled)
{
    if (self->choices.passes > 0 || self->choices.blur > 0 ||
        (is_energy(self) && streams_distance(self)))
        return LMO_OK;
    lmo_objective *measurer;
    LMO_TRY(find_measurer(self, is_energy(self), &measurer));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a success leaves a measurer */
    return measurer->class->is_far_from_least(measurer, self->particles->measure, stalled);
}

lmo_status lmo_flow_find_outcome(lmo_flow *self, lmo_outcome *outcome)
{
    bool stalled = false;
    if (lmo_flow_steps_taken(self) > 0)
        LMO_TRY(has_stalled(self, &stalled));
    if (stalled)
        *outcome = LMO_OUTCOME_STALLED;
    else if (lmo_flow_steps_planned(self) < self->choices.steps)
        *outcome = LMO_OUTCOME_CONVERGED;
    return LMO_OK;
}

void lmo_flow_judge(lmo_task *task)
{
    const lmo_flow *self = task->work;
    const long long steps = lmo_flow_steps_taken(self);
    if (task->outcome == LMO_OUTCOME_STALLED)
        lmo_task_say(task, "The run stalled: the points are farther from the target than a random "
                           "sample of it. Try more steps, or the default objective and step size.");
    else if (task->outcome == LMO_OUTCOME_CONVERGED)
        lmo_task_say(task, "The points settled after %lld steps, when more no longer paid.", steps);
    else
        lmo_task_say(task, "The points took the %lld step%s that the run had.", steps,
                     steps == 1 ? "" : "s");
}
