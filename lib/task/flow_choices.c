/* A flow's policy: its precision, objective, and how it sums. */
#include "task/flow.h"

#include "base/integer.h"
#include "objective/sinkhorn/sinkhorn.h"

#include <math.h>

enum {
    BANDWIDTH_SAMPLE = 2048,
    MOST_STEPS = 1000,
    STREAMED_STEPS = 160,
    MOST_ROWS_TO_FACTOR = 2000,
    /* Under this, sorting the target costs more than visiting it from every particle. */
    LEAST_PARTICLES_TO_SLICE = 1000
};

/* Exact sums are kept while a step takes a few hundredths of a second, and set-up a few seconds. */
#define MOST_PAIRS_A_STEP 1e8
#define MOST_PAIRS_ONCE 2e9
#define USUAL_TOLERANCE 1e-4
#define USUAL_LAMBDA 1e-3
/* In pairs times a little over their dimension: a step that is quick whatever its method, and one
 * that is cheap enough not to economise on. */
#define QUICK_STEP 1e6
#define CHEAP_STEP 6e6
static const lmo_stream sample_stream = {.purpose = LMO_PURPOSE_STATISTICS};

/* Whole orthonormal bases, where that is affordable. */
int64_t lmo_usual_slices(int64_t dimension)
{
    return dimension > 128 ? 128 : lmo_round_up(12, dimension);
}

/* Small data gives the exact median. */
static lmo_status choose_bandwidth(lmo_flow *self)
{
    const lmo_radial given = self->task->settings.kernel;
    self->choices.bandwidth = given.bandwidth > 0 ? given.bandwidth : 1;
    if (given.bandwidth > 0 || given.kind == LMO_KERNEL_ENERGY)
        return LMO_OK;
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    const lmo_dataset data = lmo_data_points(self->data, self->data->target, LMO_F64);
    lmo_measure clouds[2] = {data.measure};
    if (data.measure.is_share || data.measure.positions.rows > BANDWIDTH_SAMPLE) {
        LMO_TRY(lmo_dataset_sample(&scratch, &data, sample_stream, BANDWIDTH_SAMPLE / 4, clouds));
    } else {
        clouds->positions = lmo_scratch_take_array(&scratch, data.measure.positions.rows,
                                                   lmo_dataset_width(&data), LMO_F64);
        LMO_TRY(scratch.status);
        lmo_dataset_read(context, &data, NULL, 0, clouds->positions);
    }
    LMO_TRY(
        lmo_median_distance(context, clouds, LMO_MOST_MEDIAN_PAIRS, 0, &self->choices.bandwidth));
    if (self->choices.bandwidth > 0)
        return LMO_OK;

    /* The few rows that differ from the rest were not drawn, or there are none. */
    const int64_t count = lmo_data_width(self->data);
    for (int64_t col = 0; col < count; col++)
        self->choices.bandwidth =
            hypot(self->choices.bandwidth,
                  self->data->extent[2 * count + col] - self->data->extent[count + col]);
    if (self->choices.bandwidth == 0 && !self->class->starts_on_target)
        return LMO_REFUSE(context, "all points of the target are equal, so there is no median "
                                   "distance between them; give a bandwidth");
    self->choices.bandwidth += self->choices.bandwidth == 0;
    return LMO_OK;
}

/* The rows that a step of so much work can visit. */
static double rows_for(const lmo_flow *self, double work)
{
    return work / (double)self->task->count / (double)(lmo_data_width(self->data) + 8);
}

static bool is_quick(const lmo_flow *self)
{
    return (double)lmo_all_rows(lmo_flow_rows(self)) <= rows_for(self, QUICK_STEP);
}

static lmo_dtype choose_precision(const lmo_flow *self)
{
    const lmo_task_settings *given = &self->task->settings;
    if (!given->precision && !self->class->starts_on_target) {
        const bool is_single = self->data->clouds[0].positions.dtype == LMO_F32;
        return is_single ? lmo_flow_rows(self).positions.dtype : LMO_F64;
    }
    const lmo_scales scales = lmo_kernel_scales(lmo_flow_kernel(self), self->data->spread, 0);
    const double detail = fmin(scales.detail, scales.reach);
    double reach = 0;
    for (int64_t k = lmo_data_width(self->data); k < 3 * lmo_data_width(self->data); k++)
        reach = fmax(reach, fabs(self->data->extent[k]));
    /* A smooth kernel's weights, like DrMMD, come from an ill-conditioned system. */
    const bool needs_digits =
        self->choices.lambda > 0 || (given->weighted && isfinite(scales.reach));
    const bool is_long = !is_quick(self) && !needs_digits && reach < 1e30 && detail > 1e-30;
    return lmo_choose_precision(given->precision, is_long, reach / detail);
}

/* The mean minibatch is a twentieth of the data, or what is cheap. But it has from 2 to 32 rows for
 * each point, since those are what its noise must be small beside. */
static double choose_minibatch(const lmo_flow *self)
{
    const double count = (double)self->task->count,
                 rows = (double)lmo_all_rows(lmo_flow_rows(self));
    const double usual = fmin(fmax(rows / 20, rows_for(self, CHEAP_STEP)), 32 * count);
    return fmin(rows, fmax(fmax(usual, 2 * count), rows_for(self, QUICK_STEP)));
}

static void choose_sums(lmo_flow *self)
{
    const lmo_task_settings *given = &self->task->settings;
    lmo_choices *chosen = &self->choices;
    const double count = (double)self->task->count,
                 rows = (double)lmo_all_rows(lmo_flow_rows(self));
    const bool wants_all_rows = given->exact || given->step_size > 0 || chosen->blur > 0;
    const bool streams = lmo_flow_rows(self).is_share ||
                         (self->class->starts_on_target && chosen->lambda == 0 && !wants_all_rows &&
                          given->tolerance == 0 && rows > 4 * count && !is_quick(self));
    const bool has_steps = lmo_task_has(self->task, LMO_TASK_STEPS) || given->real_rows;
    chosen->steps = has_steps                    ? given->steps
                    : streams && !wants_all_rows ? STREAMED_STEPS
                                                 : MOST_STEPS;
    chosen->ends_early = !has_steps && !streams && given->step_size == 0;
    const double batch = streams && !wants_all_rows ? choose_minibatch(self) : rows;
    chosen->passes = streams ? (double)lmo_max(1, chosen->steps) * (batch / rows) : 0;

    chosen->slices = given->slices;
    chosen->tolerance = given->tolerance;
    if (given->exact || chosen->blur > 0)
        return;
    const bool steps_are_slow = count * (count + batch) > MOST_PAIRS_A_STEP;
    if (given->kernel.kind == LMO_KERNEL_ENERGY) {
        if (!chosen->slices && steps_are_slow && count >= LEAST_PARTICLES_TO_SLICE && !streams)
            chosen->slices = lmo_usual_slices(lmo_data_width(self->data));
    } else if (chosen->tolerance == 0 && !streams &&
               (steps_are_slow || rows * rows > MOST_PAIRS_ONCE ||
                (chosen->lambda > 0 && rows > MOST_ROWS_TO_FACTOR))) {
        chosen->tolerance = USUAL_TOLERANCE;
    }
}

lmo_status lmo_flow_choose(lmo_flow *self)
{
    const lmo_task_settings *given = &self->task->settings;
    self->choices.standardised = self->data->is_standard;
    if (given->descends == LMO_TASK_DRMMD)
        self->choices.lambda = given->lambda > 0 ? given->lambda : USUAL_LAMBDA;
    if (given->descends == LMO_TASK_SINKHORN)
        self->choices.blur = given->blur > 0 ? given->blur : lmo_usual_blur(self->data->spread);
    LMO_TRY(choose_bandwidth(self));
    self->choices.bits = choose_precision(self) == LMO_F32 ? 32 : 64;
    choose_sums(self);
    return LMO_OK;
}
