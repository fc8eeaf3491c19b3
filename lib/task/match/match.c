/* The task of a match: its choice of form, its class as a map, and that of an alignment. */
#include "task/match/match.h"

#include "task/match/fit.h"

#include <math.h>

#define ABSENT 0.01 /* a share that the verdict does not speak of */

static lmo_status run(lmo_task *task, lmo_outcome *outcome)
{
    lmo_fit *self = task->work;
    const lmo_fit_progress *progress = &self->progress;
    while (progress->steps < lmo_fit_steps_planned(self)) {
        LMO_TRY(lmo_fit_step(self));
        lmo_task_begin_stage(task, 0, 1);
        LMO_TRY(
            lmo_task_report(task, (double)progress->steps / (double)lmo_fit_steps_planned(self)));
    }
    LMO_TRY(lmo_fit_finish(self));
    /* A blur or a number of steps may be meant to end short of the target. */
    const bool is_short = self->misfit.count > 0 || (self->blur == 0 && lmo_fit_is_far(self));
    if (progress->is_done && (is_short || self->blur == 0))
        *outcome = is_short ? LMO_OUTCOME_STALLED : LMO_OUTCOME_CONVERGED;
    return LMO_OK;
}

static const char *describe_map(const lmo_map *map)
{
    bool is_still = true;
    for (int64_t col = 0; col < map->frame.cols; col++)
        is_still &=
            lmo_array_get(map->frame, LMO_STRETCH, col) == 1 &&
            lmo_array_get(map->frame, LMO_ORIGIN, col) == lmo_array_get(map->frame, LMO_IMAGE, col);
    return map->steps.rows > 0                 ? "by Sinkhorn steps"
           : map->linear.data                  ? "by linear transport"
           : map->entry.data || map->exit.data ? "by a monotone curve for each column"
           : is_still                          ? "as it is"
                                               : "by a gain and a shift for each column";
}

static void say_shares(lmo_task *task, const lmo_shares *shares)
{
    double absent = 0;
    for (int p = 0; p < shares->populations; p++)
        absent += shares->found[p][0] < ABSENT * shares->found[p][1] ? shares->found[p][1] : 0;
    lmo_task_say(task, " The target has %d population%s", shares->populations,
                 shares->populations == 1 ? "" : "s");
    if (absent >= ABSENT)
        lmo_task_say(task, ", and %.0f%% of it is of those that the source lacks", 100 * absent);
    const double foreign = shares->found[shares->populations][0];
    if (foreign >= ABSENT)
        lmo_task_say(task, "; %.0f%% of the source is of others, and stays apart", 100 * foreign);
    lmo_task_say(task, ".");
}

static void judge(lmo_task *task)
{
    const lmo_fit *self = task->work;
    const double size = self->frames.size;
    const bool is_stalled = task->outcome == LMO_OUTCOME_STALLED, is_far = lmo_fit_is_far(self);
    if (is_stalled || is_far || self->misfit.count > 0)
        lmo_task_say(task, is_stalled ? "The run stalled" : "The map ends short of the target");
    else
        lmo_task_say(task, "The source %s the target %s", self->aligns ? "aligns with" : "matches",
                     describe_map(self->map));
    lmo_task_say(task,
                 ": the energy distance that is left is %.3g, and two samples of the target would "
                 "differ by about %.3g.",
                 size * self->progress.distance, size * self->floor);
    lmo_misfit_say(task, self->misfit);
    if (self->aligns)
        say_shares(task, &self->shares);
    else if (is_stalled && is_far)
        lmo_task_say(task, " No smooth map that it found comes that close; a flow may.");
    if (lmo_fit_has_colours(self))
        lmo_task_say(task, " These look like colours, which a finer blur would speckle.");
    else if (self->torn_share > 0)
        lmo_task_say(
            task,
            " It tore populations apart, and sent about %.0f%% of the rows away from their "
            "own; to correct a batch, use align.",
            100 * self->torn_share);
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
    case LMO_FIGURE_STEPS_TAKEN:
        return (double)self->progress.steps;
    case LMO_FIGURE_STEPS_PLANNED:
        return (double)lmo_fit_steps_planned(self);
    case LMO_FIGURE_BLUR:
        return map->steps.rows > 0 ? size * lmo_map_step_at(map, map->steps.rows - 1).blur
                                   : HUGE_VAL;
    case LMO_FIGURE_DISTANCE_FLOOR:
        return size * self->floor;
    case LMO_FIGURE_POPULATIONS:
        return self->aligns ? self->shares.populations : (double)NAN;
    default:
        return NAN;
    }
}

static lmo_status measure(lmo_task *task, lmo_figure figure, double *value)
{
    if (figure == LMO_FIGURE_DISPLACEMENT)
        return lmo_match_displacement(task, value);
    if (figure == LMO_FIGURE_DISTANCE || figure == LMO_FIGURE_OBJECTIVE)
        LMO_TRY(lmo_fit_find_distance(task->work));
    *value = read_figure(task->work, figure);
    return LMO_OK;
}

static lmo_status read_points(lmo_task *task, lmo_scratch *scratch, lmo_array *points)
{
    (void)scratch;
    return lmo_fit_points(task->work, points);
}

double *lmo_match_weights(const lmo_task *task)
{
    return task->data->clouds[0].weights;
}

static lmo_status method(lmo_task *task, lmo_method *found)
{
    const lmo_fit *self = task->work;
    return lmo_map_method(self->map, self->sample.positions, found);
}

static lmo_status save(lmo_task *task, lmo_scratch *scratch, lmo_snapshot *out)
{
    (void)scratch;
    lmo_fit_put_sections(task->work, &out->sections);
    return LMO_OK;
}

static lmo_status prepare_alignment(lmo_task *task)
{
    LMO_TRY(lmo_fit_create(task, lmo_given_units(&task->settings), true));
    return lmo_fit_begin(task->work);
}

static lmo_status check_alignment(lmo_task *task, const lmo_saved *saved, bool aligns)
{
    if (aligns != (lmo_sections_get(&saved->sections, "shares").data != NULL))
        return LMO_REFUSE(lmo_context_of(task), "the checkpoint is of another task than %s",
                          task->class->name);
    return LMO_OK;
}

static lmo_status load_alignment(lmo_task *task, const lmo_saved *saved)
{
    LMO_TRY(check_alignment(task, saved, true));
    return lmo_fit_restore(task, &saved->sections, true);
}

#define MAP_ENTRIES                                                             \
    .run = run, .measure = measure, .judge = judge, .read_points = read_points, \
    .weights = lmo_match_weights, .method = method, .form = LMO_FORM_MAP, .save = save

static const lmo_task_class map_class = {LMO_MATCH_ENTRIES, MAP_ENTRIES};
static const lmo_task_class alignment_class = {"an alignment", LMO_ALIGNMENT_SETTINGS,
                                               .prepare = prepare_alignment, .load = load_alignment,
                                               MAP_ENTRIES};

/* No function can part equal rows. */
static bool is_one_point_repeated(lmo_array points)
{
    for (int64_t k = points.cols; k < lmo_array_count(points); k++)
        if (lmo_array_get(points, 0, k) != lmo_array_get(points, 0, k - points.cols))
            return false;
    return points.rows > 1;
}

lmo_status lmo_match_prepare(lmo_task *task)
{
    const lmo_task_settings *given = &task->settings;
    const bool asks_for_map = given->form == LMO_FORM_MAP || given->descends == LMO_TASK_SINKHORN;
    const bool is_flow = given->implies_flow ||
                         (!asks_for_map && is_one_point_repeated(task->data->clouds[0].positions));
    task->class = is_flow ? &lmo_match_flow_class : &map_class;
    if (is_flow)
        return lmo_flow_prepare(task, &lmo_source_flow);
    LMO_TRY(lmo_fit_create(task, lmo_given_units(given), false));
    return lmo_fit_begin(task->work);
}

lmo_status lmo_match_load(lmo_task *task, const lmo_saved *saved)
{
    LMO_TRY(check_alignment(task, saved, false));
    const bool is_map = lmo_sections_get(&saved->sections, "fit").data != NULL;
    task->class = is_map ? &map_class : &lmo_match_flow_class;
    if (task->settings.form && task->settings.form != task->class->form)
        return LMO_REFUSE(lmo_context_of(task),
                          "the checkpoint is of another run, whose form is a %s",
                          is_map ? "map" : "flow");
    return is_map ? lmo_fit_restore(task, &saved->sections, false)
                  : lmo_flow_load(task, &lmo_source_flow, saved);
}

lmo_status lmo_match_displacement(lmo_task *task, double *displacement)
{
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const lmo_measure source = task->data->cells[0].measure;
    lmo_array points;
    LMO_TRY(task->class->read_points(task, &scratch, &points));
    double sum = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t col = 0; col < points.cols && source.weights[i] > 0; col++) {
            const double move =
                lmo_array_get(points, i, col) - lmo_array_get(source.positions, i, col);
            sum += isnan(move) ? 0 : source.weights[i] * move * move;
        }
    }
    *displacement = sum;
    return LMO_OK;
}

static lmo_status create(lmo_context *context, const lmo_task_class *class, lmo_task_data data,
                         lmo_task **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    lmo_task *task = lmo_task_allocate(context, class, sizeof *task, lmo_task_dispose);
    if (!task)
        return LMO_ERROR_MEMORY;
    const lmo_status status = lmo_task_take_data(task, data, "source", "target");
    task->count = status == LMO_OK ? task->tables[0]->rows : 0;
    return lmo_end_constructor(status, task, out);
}

lmo_status lmo_task_create_match(lmo_context *context, const lmo_particles *source,
                                 const lmo_particles *target, lmo_task **out)
{
    return create(context, &map_class, (lmo_task_data){.clouds = {source, target}}, out);
}

lmo_status lmo_task_create_table_match(lmo_context *context, const lmo_table *source,
                                       const lmo_table *target, lmo_task **out)
{
    return create(context, &map_class, (lmo_task_data){.tables = {source, target}}, out);
}

lmo_status lmo_task_create_alignment(lmo_context *context, const lmo_particles *source,
                                     const lmo_particles *target, lmo_task **out)
{
    return create(context, &alignment_class, (lmo_task_data){.clouds = {source, target}}, out);
}

lmo_status lmo_task_create_table_alignment(lmo_context *context, const lmo_table *source,
                                           const lmo_table *target, lmo_task **out)
{
    return create(context, &alignment_class, (lmo_task_data){.tables = {source, target}}, out);
}

lmo_status lmo_task_read_shares(lmo_task *task, lmo_span shares)
{
    LMO_TRY(lmo_check_self(task, "task"));
    const bool has_batches = task->class == &lmo_batches_class;
    LMO_TRY(lmo_task_check_class(task, has_batches ? task->class : &alignment_class, "shares"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    lmo_fit *self = task->work;
    return lmo_task_deliver(
        lmo_context_of(task), shares,
        has_batches ? lmo_batches_shares(task)
                    : (lmo_array){self->shares.found, self->shares.populations + 1, 2, LMO_F64},
        "shares");
}

lmo_status lmo_map_create(lmo_context *context, lmo_task *task, lmo_map **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, task, "task"));
    LMO_TRY(lmo_task_check_class(
        task, task->class->load == lmo_match_load ? task->class : &alignment_class, "map"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    if (task->class == &lmo_match_flow_class)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED,
                        "this match is a flow of its own points, so it has no map; for one, set no "
                        "kernel, method, kind of step or objective but Sinkhorn's");
    LMO_SCRATCH(scratch, context);
    lmo_sections sections = {0};
    lmo_map_put_sections(((const lmo_fit *)task->work)->map, &sections);
    LMO_TRY(lmo_schema_put_sections(&scratch, task->data->schema, &sections));
    return lmo_map_from_sections(context, &lmo_checkpoint_format, &sections, out);
}
