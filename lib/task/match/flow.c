/* A match whose source descends onto the target's own points. */
#include "task/match/match.h"

#include "task/match/fit.h"

#include <math.h>

/* A flow ends near the target's atoms, and not on them: within this share of a column's deviation.
 */
#define SLACK 0.05

typedef struct source_flow {
    lmo_flow flow;
    lmo_misfit misfit;
} source_flow;

static lmo_status start(lmo_flow *self, bool chooses)
{
    (void)chooses;
    const lmo_dataset source = lmo_data_points(self->data, 0, lmo_flow_dtype(self));
    return lmo_dataset_particles(lmo_context_of(self), &source, &self->particles);
}

const lmo_flow_class lmo_source_flow = {sizeof(source_flow), lmo_flow_dispose, start, false, 0};

/* The points are held within the target's range only once they have arrived, as bounds would gather
 * a far source in one corner. A given step size asks for the plain method. */
static bool is_bounded(const lmo_flow *self)
{
    const int64_t taken = lmo_flow_steps_taken(self);
    return self->task->settings.step_size == 0 && taken > 0 &&
           taken >= lmo_flow_steps_planned(self);
}

static void clip_at_end(lmo_flow *self)
{
    const lmo_array points = self->particles->measure.positions;
    const double *least = self->data->extent + points.cols, *most = least + points.cols;
    for (int64_t i = is_bounded(self) ? 0 : points.rows; i < points.rows; i++)
        for (int64_t col = 0; col < points.cols; col++)
            lmo_array_set(points, i, col,
                          fmax(least[col], fmin(lmo_array_get(points, i, col), most[col])));
}

static lmo_status measure(lmo_task *task, lmo_figure figure, double *value)
{
    return figure == LMO_FIGURE_DISPLACEMENT ? lmo_match_displacement(task, value)
                                             : lmo_flow_measure(task, figure, value);
}

/* The way back from the task's units rounds, so a number that has not moved is the source's own. */
static lmo_status read_points(lmo_task *task, lmo_scratch *scratch, lmo_array *points)
{
    const lmo_flow *self = task->work;
    const lmo_data *data = task->data;
    const lmo_survey *range = lmo_target_survey(data);
    const lmo_array positions = self->particles->measure.positions;
    const bool clips = is_bounded(self);
    *points = lmo_scratch_take_array(scratch, positions.rows, positions.cols, LMO_F64);
    LMO_TRY(scratch->status);
    lmo_data_decode(data, positions, clips, *points);
    for (int64_t i = 0; i < positions.rows; i++) {
        for (int64_t col = 0; col < positions.cols; col++) {
            const double given = lmo_array_get(data->cells[0].measure.positions, i, col);
            const double first = lmo_to_task_units(data->scaling, col, given);
            const bool is_unmoved = data->scaling.scale[col] > 0 &&
                                    lmo_array_get(positions, i, col) ==
                                        (positions.dtype == LMO_F32 ? (double)(float)first : first);
            const bool may_stay =
                !clips || (given >= range->least[col] && given <= range->most[col]);
            if (isnan(given) || (is_unmoved && may_stay))
                lmo_array_set(*points, i, col, given);
        }
    }
    return LMO_OK;
}

static lmo_status judge_columns(lmo_task *task, lmo_misfit *out)
{
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const lmo_data *data = task->data;
    lmo_measure moved = data->cells[0].measure;
    const int64_t count = moved.positions.cols;
    lmo_quantiles *own = lmo_scratch_take(&scratch, 2 * count, sizeof *own);
    LMO_TRY(read_points(task, &scratch, &moved.positions));
    LMO_TRY(lmo_find_quantiles(scratch.context, moved, NULL, own));
    LMO_TRY(lmo_find_quantiles(scratch.context, data->cells[1].measure, NULL, own + count));
    *out = (lmo_misfit){0};
    for (int64_t col = 0; col < count; col++)
        lmo_misfit_add(out, &own[col], &own[count + col], count, col,
                       lmo_knots_gap(own[col].knots, own[count + col].knots,
                                     SLACK * lmo_target_survey(data)->deviation[col]));
    return LMO_OK;
}

static lmo_status run(lmo_task *task, lmo_outcome *outcome)
{
    source_flow *self = task->work;
    LMO_TRY(lmo_flow_take_steps(&self->flow, clip_at_end));
    LMO_TRY(lmo_flow_find_outcome(&self->flow, outcome));
    LMO_TRY(judge_columns(task, &self->misfit));
    if (*outcome == LMO_OUTCOME_CONVERGED && self->misfit.count > 0)
        *outcome = LMO_OUTCOME_STALLED;
    return LMO_OK;
}

static void judge(lmo_task *task)
{
    lmo_flow_judge(task);
    lmo_misfit_say(task, ((const source_flow *)task->work)->misfit);
}

const lmo_task_class lmo_match_flow_class = {
    LMO_MATCH_ENTRIES,          .run = run,
    .measure = measure,         .judge = judge,
    .read_points = read_points, .weights = lmo_flow_weights,
    .method = lmo_flow_method,  .form = LMO_FORM_FLOW,
    .save = lmo_flow_save,
};
