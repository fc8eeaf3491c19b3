/* A fit's data: its samples, their distance, the moved source, and its checkpoint. */
#include "task/match/fit.h"

#include "base/integer.h"
#include "stepper/snapshot.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SAMPLE = 1 << 16,
    FLOOR_SAMPLE = 512,
    LEAST_SLICES = 32,
    MOST_SLICES = 128,
    PROGRESS_WORDS = sizeof(lmo_fit_progress) / sizeof(lmo_word)
};
/* A fit with fewer pairs than this is quick in f64. */
#define FEW_PAIRS 2.5e5
#define MOST_EXACT_PAIRS 2e7

static const lmo_radial energy_kernel = {LMO_KERNEL_ENERGY, 1};

static void dispose(void *handle)
{
    lmo_fit *self = handle;
    free(self->are_rows_drawn ? self->rows.data : NULL);
    lmo_release(self->map);
    free(self->frames.still.data);
    lmo_measure_free(self->sample);
    lmo_measure_free(self->target_sample);
    lmo_measure_free(self->anchors);
    lmo_measure_free(self->target_anchors);
    lmo_source_cache_clear(&self->target_cache);
    free(self->points.data);
}

lmo_status lmo_fit_create(lmo_task *task, lmo_units units)
{
    lmo_fit *self = task->work = lmo_handle_create(lmo_context_of(task), sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->task = task;
    LMO_TRY(lmo_task_survey(task, true, units));
    return lmo_choose_frames(task->data, &self->frames);
}

/* `rows` is optional, and receives the sample as it was given. */
static lmo_status take_sample(lmo_fit *self, lmo_measure cloud, lmo_array frame, lmo_array *rows,
                              lmo_measure *out)
{
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    if (cloud.positions.rows > MOST_SAMPLE) {
        const lmo_stream stream = {self->task->settings.seed, LMO_PURPOSE_DISTANCE, 0};
        LMO_TRY(lmo_dataset_sample(&scratch, &(lmo_dataset){cloud, .dtype = cloud.positions.dtype},
                                   stream, MOST_SAMPLE, &cloud));
        if (rows) {
            const lmo_array drawn = cloud.positions;
            LMO_TRY(lmo_array_allocate(context, drawn.rows, drawn.cols, drawn.dtype, rows));
            self->are_rows_drawn = true;
            lmo_array_copy(context, *rows, drawn);
        }
    } else if (rows) {
        *rows = cloud.positions;
    }
    const lmo_array given = cloud.positions;
    cloud.positions =
        lmo_scratch_take_array(&scratch, given.rows, given.cols, self->map->targets.dtype);
    LMO_TRY(scratch.status);
    lmo_frame_enter(context, frame, given, cloud.positions);
    return lmo_measure_clone(context, cloud, out);
}

/* E‖y - y′‖·(1/N + 1/M), with the effective sizes of weighted samples. */
static lmo_status find_floor(lmo_fit *self)
{
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    const lmo_measure sample = self->sample, target = self->target_sample;
    lmo_measure few = target;
    if (target.positions.rows > FLOOR_SAMPLE)
        LMO_TRY(lmo_dataset_sample(
            &scratch, &(lmo_dataset){target, .dtype = target.positions.dtype},
            (lmo_stream){.purpose = LMO_PURPOSE_STATISTICS}, FLOOR_SAMPLE, &few));
    double energy;
    LMO_TRY(lmo_source_energy(context, energy_kernel, (lmo_accuracy){0},
                              (lmo_source){few.positions, few.weights, 1, NULL, NULL}, &energy));
    self->floor =
        -energy * (lmo_dot(context, sample.weights, sample.weights, sample.positions.rows) +
                   lmo_dot(context, target.weights, target.weights, target.positions.rows));
    return LMO_OK;
}

lmo_status lmo_fit_begin(lmo_fit *self)
{
    lmo_context *context = lmo_context_of(self);
    if (!self->map) {
        const lmo_task *task = self->task;
        const bool is_long =
            (double)task->tables[0]->rows * (double)task->tables[1]->rows > FEW_PAIRS;
        const lmo_dtype dtype =
            lmo_choose_precision(task->settings.precision, is_long, self->frames.radius);
        self->progress.bits = dtype == LMO_F32 ? 32 : 64;
        LMO_TRY(lmo_map_make(context, self->frames.still, dtype, &self->map));
    }
    const lmo_map *map = self->map;
    LMO_TRY(take_sample(self, self->task->data->clouds[0], map->frame, &self->rows, &self->sample));
    LMO_TRY(take_sample(self, self->task->data->clouds[1], self->frames.target, NULL,
                        &self->target_sample));
    const lmo_array points = self->sample.positions;
    for (int64_t step = 0; step < map->steps.rows; step++)
        LMO_TRY(lmo_map_take_step(context, lmo_map_step_at(map, step), points, points));
    LMO_TRY(find_floor(self));
    return lmo_fit_judge(self, map->frame, points, &self->progress.distance);
}

int64_t lmo_fit_slices(const lmo_fit *self)
{
    const lmo_array points = self->sample.positions;
    const double rows = (double)(points.rows + self->target_sample.positions.rows);
    if (rows * rows <= MOST_EXACT_PAIRS || points.cols == 1)
        return 0;
    return lmo_min(lmo_round_up(LEAST_SLICES, points.cols), MOST_SLICES);
}

static lmo_status clip_to_target(lmo_scratch *scratch, lmo_array frame, lmo_array points,
                                 lmo_array *out)
{
    double *low = lmo_scratch_take(scratch, 2 * frame.cols, sizeof *low);
    *out = lmo_scratch_take_like(scratch, points);
    LMO_TRY(scratch->status);
    double *high = low + frame.cols;
    for (int64_t col = 0; col < frame.cols; col++) {
        const double image = lmo_array_get(frame, LMO_IMAGE, col);
        const double unit = lmo_array_get(frame, LMO_UNIT, col);
        low[col] = unit > 0 ? (lmo_array_get(frame, LMO_TARGET_LOW, col) - image) / unit : 0;
        high[col] = unit > 0 ? (lmo_array_get(frame, LMO_TARGET_HIGH, col) - image) / unit : 0;
    }
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t col = 0; col < points.cols; col++) {
            double z = lmo_array_get(points, i, col);
            z = z > low[col] ? z : low[col];
            lmo_array_set(*out, i, col, z < high[col] ? z : high[col]);
        }
    }
    return LMO_OK;
}

/* Every judgement draws the same slices, so that their errors mostly cancel. */
lmo_status lmo_fit_judge(lmo_fit *self, lmo_array frame, lmo_array points, double *distance)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    LMO_TRY(clip_to_target(&scratch, frame, points, &points));
    const lmo_measure target = self->target_sample;
    double half;
    const lmo_reduction reduction = {
        .kernel = energy_kernel,
        .accuracy.slices = lmo_fit_slices(self),
        .at = points,
        .sources = {{points, self->sample.weights, 1, NULL, NULL},
                    {target.positions, target.weights, -1, NULL, &self->target_cache}},
        .source_count = 2,
        .energy = &half,
    };
    lmo_reduction_report report;
    LMO_TRY(lmo_reduce(scratch.context, &reduction, &report));
    *distance = half > report.energy_error || report.is_stochastic ? 2 * half : 0;
    return LMO_OK;
}

static lmo_status move_source(const lmo_fit *self, lmo_array points)
{
    const lmo_array source = self->task->data->cells[0].measure.positions;
    if (self->rows.data != source.data)
        return lmo_map_move(self->map, lmo_array_view(source), true, lmo_array_span(points));
    lmo_frame_leave(lmo_context_of(self), self->map->frame, source, self->sample.positions, points);
    return LMO_OK;
}

lmo_status lmo_fit_points(lmo_fit *self, lmo_array *out)
{
    *out = self->points;
    if (out->data)
        return LMO_OK;
    const lmo_array source = self->task->data->clouds[0].positions;
    LMO_TRY(lmo_array_allocate(lmo_context_of(self), source.rows, source.cols, LMO_F64, out));
    const lmo_status status = move_source(self, *out);
    if (status == LMO_OK)
        self->points = *out;
    else
        free(out->data);
    return status;
}

void lmo_fit_put_sections(lmo_fit *self, lmo_sections *sections)
{
    lmo_sections_put(sections, "fit", (lmo_array){&self->progress, 1, PROGRESS_WORDS, LMO_F64});
    lmo_map_put_sections(self->map, sections);
    const lmo_measure own = self->anchors, target = self->target_anchors;
    lmo_sections_put(sections, "x", own.positions);
    lmo_sections_put(sections, "a", lmo_vector_f64(own.weights, own.positions.rows));
    lmo_sections_put(sections, "y", target.positions);
    lmo_sections_put(sections, "b", lmo_vector_f64(target.weights, target.positions.rows));
}

static lmo_status damaged(lmo_context *context)
{
    return LMO_FAIL(context, LMO_ERROR_FORMAT, "the checkpoint holds a map that no match makes");
}

/* `count` is that of the map's own anchors, or 0 if it has none yet. */
static lmo_status restore_anchors(const lmo_fit *self, lmo_array points, lmo_array weights,
                                  int64_t count, lmo_measure *out)
{
    lmo_context *context = lmo_context_of(self);
    if (!points.data && count == 0)
        return LMO_OK;
    bool is_sound = points.rows > 0 && (count == 0 || points.rows == count) &&
                    points.cols == self->map->frame.cols &&
                    points.dtype == self->map->targets.dtype && weights.rows == points.rows &&
                    weights.cols == 1 && weights.dtype == LMO_F64 &&
                    lmo_check_finite(context, points, LMO_ERROR_FORMAT, "") == LMO_OK &&
                    fabs(lmo_total(context, weights.data, weights.rows) - 1) < 1e-6;
    for (int64_t i = 0; is_sound && i < weights.rows; i++)
        is_sound = lmo_array_get(weights, i, 0) >= 0;
    return is_sound
               ? lmo_measure_clone(context, (lmo_measure){points, .weights = weights.data}, out)
               : damaged(context);
}

/* A resumed run keeps the units that it chose. Raw ones gave all columns that vary the same. */
static lmo_units units_of(lmo_array frame)
{
    double least = HUGE_VAL, most = 0;
    for (int64_t col = 0; frame.rows > LMO_UNIT && col < frame.cols; col++) {
        const double unit = lmo_array_get(frame, LMO_UNIT, col);
        least = unit > 0 ? fmin(least, unit) : least;
        most = fmax(most, unit);
    }
    return least < most ? LMO_UNITS_STANDARD : LMO_UNITS_RAW;
}

lmo_status lmo_fit_restore(lmo_task *task, const lmo_sections *saved)
{
    const lmo_units given = task->settings.units;
    LMO_TRY(lmo_fit_create(task, given ? given : units_of(lmo_sections_get(saved, "frame"))));
    lmo_fit *self = task->work;
    lmo_context *context = lmo_context_of(self);
    lmo_array words;
    LMO_TRY(lmo_sections_require(context, &lmo_checkpoint_format, saved, "fit",
                                 lmo_words(NULL, 1, PROGRESS_WORDS), &words));
    const lmo_fit_progress progress = self->progress = *(const lmo_fit_progress *)words.data;
    LMO_TRY(lmo_map_from_sections(context, &lmo_checkpoint_format, saved, &self->map));
    lmo_map *map = self->map;
    const int64_t steps = map->steps.rows;
    if (map->frame.cols != self->frames.target.cols ||
        progress.steps < lmo_divide_up(steps, LMO_MOST_STEPS_A_BLUR) ||
        progress.steps > INT16_MAX || progress.misses < 0 || progress.misses > progress.steps)
        return damaged(context);
    if (steps == 0)
        map->targets.dtype = progress.bits == 32 ? LMO_F32 : LMO_F64;
    LMO_TRY(restore_anchors(self, lmo_sections_get(saved, "x"), lmo_sections_get(saved, "a"),
                            steps > 0 ? map->sources.rows / steps : 0, &self->anchors));
    LMO_TRY(restore_anchors(self, lmo_sections_get(saved, "y"), lmo_sections_get(saved, "b"),
                            map->targets.rows, &self->target_anchors));
    /* The target is judged in the frame that the map was begun in. */
    for (int64_t col = 0; col < map->frame.cols; col++) {
        lmo_array_set(self->frames.target, LMO_ORIGIN, col,
                      lmo_array_get(map->frame, LMO_IMAGE, col));
        lmo_array_set(self->frames.target, LMO_UNIT, col, lmo_array_get(map->frame, LMO_UNIT, col));
    }
    return lmo_fit_begin(self);
}
