/* A match whose source descends onto the target's own points. */
#include "task/match/match.h"

#include <math.h>

static lmo_status start(lmo_flow *self, bool chooses)
{
    (void)chooses;
    const lmo_dataset source = lmo_data_points(self->data, 0, lmo_flow_dtype(self));
    return lmo_dataset_particles(lmo_context_of(self), &source, &self->particles);
}

const lmo_flow_class lmo_source_flow = {sizeof(lmo_flow), lmo_flow_dispose, start, false, 0};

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

static lmo_status run(lmo_task *task, lmo_outcome *outcome)
{
    LMO_TRY(lmo_flow_take_steps(task->work, clip_at_end));
    return lmo_flow_find_outcome(task->work, outcome);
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

const lmo_task_class lmo_match_flow_class = {
    LMO_MATCH_ENTRIES,          .run = run,
    .measure = measure,         .judge = lmo_flow_judge,
    .read_points = read_points, .weights = lmo_flow_weights,
    .method = lmo_flow_method,  .form = LMO_FORM_FLOW,
    .save = lmo_flow_save,
};
