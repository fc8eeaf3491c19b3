/* A flow's policy: its units, precision, objective, and how it sums. */
#include "task/flow/flow.h"

#include "base/integer.h"
#include "objective/sinkhorn/sinkhorn.h"
#include "particles/particles.h"

#include <float.h>
#include <math.h>

enum {
    SAMPLE = 256,
    BANDWIDTH_SAMPLE = 2048,
    MOST_STEPS = 1000,
    STREAMED_STEPS = 200,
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
#define CHEAP_STEP 2.5e7
/* f32 serves data that reaches no farther than this many times its detail. */
#define F32_RANGE 1e3

static const lmo_stream sample_stream = {.purpose = LMO_PURPOSE_STATISTICS};

/* Whole orthonormal bases, where that is affordable. */
int64_t lmo_usual_slices(int64_t dimension)
{
    return dimension > 128 ? 128 : lmo_round_up(12, dimension);
}

static lmo_status check_fits_f32(lmo_context *context, const lmo_columns *columns, const char *name)
{
    for (int64_t col = 0; col < columns->count; col++) {
        const double least = columns->least[col], most = columns->most[col];
        const double size = fmax(-least, most), range = most - least;
        const double rounding = fmax(size * (double)FLT_EPSILON, (double)FLT_TRUE_MIN);
        if (size > (double)FLT_MAX || (range > 0 && rounding > 0.01 * range))
            return LMO_REFUSE(context,
                              "a column of the %s runs from %.15g to %.15g, which f32 cannot "
                              "resolve; set the precision to f64",
                              name, least, most);
    }
    return LMO_OK;
}

lmo_status lmo_flow_choose_units(lmo_flow *self)
{
    lmo_context *context = lmo_context_of(self);
    const lmo_task_settings *given = &self->task->task.settings;
    const bool has_source = self->task->source != NULL;
    if (given->precision == LMO_F32 && self->target.positions.dtype == LMO_F64) {
        LMO_TRY(check_fits_f32(context, &self->target_columns, has_source ? "target" : "data"));
        LMO_TRY(check_fits_f32(context, &self->source_columns, "source"));
    }
    bool standard;
    LMO_TRY(lmo_wants_standard_units(
        context,
        lmo_has_given_length(self->task) && given->units == LMO_UNITS_AUTOMATIC ? LMO_UNITS_RAW
                                                                                : given->units,
        &self->target_columns, &standard));
    self->choices.standardised = standard;
    lmo_scaling_choose(self->scaling, &self->target_columns,
                       has_source ? &self->source_columns : &self->target_columns, standard, true);
    return LMO_OK;
}

lmo_status lmo_flow_survey_target(lmo_flow *self)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_dataset data = lmo_scaled_dataset(self->target, self->scaling, LMO_F64);
    lmo_measure sample;
    LMO_TRY(lmo_dataset_sample(&scratch, &data, sample_stream, SAMPLE, &sample));
    const int64_t count = self->scaling.count;
    for (int64_t col = 0; col < count; col++) {
        self->extent[count + col] =
            lmo_to_task_units(self->scaling, col, self->target_columns.least[col]);
        self->extent[2 * count + col] =
            lmo_to_task_units(self->scaling, col, self->target_columns.most[col]);
    }
    return lmo_measure_spread(scratch.context, sample, self->extent, &self->spread);
}

static const char *find_sinkhorn_contradiction(const lmo_task *task)
{
    const lmo_task_settings *given = &task->settings;
    if (given->objective && given->objective != LMO_TASK_SINKHORN)
        return "a blur belongs to the Sinkhorn divergence, and the objective is another";
    if (lmo_task_has(task, LMO_TASK_KERNEL | LMO_TASK_LAMBDA | LMO_TASK_SLICES) || given->exact)
        return "the Sinkhorn divergence has no kernel, lambda, slices or exact sums; a tolerance "
               "sets its accuracy";
    if (given->real_rows || given->weighted || task->team)
        return "real rows, weights and data that is split over ranks need MMD, not Sinkhorn";
    return NULL;
}

static const char *find_contradiction(const lmo_flow *self)
{
    const lmo_task *task = &self->task->task;
    const lmo_task_settings *given = &task->settings;
    if (self->choices.blur > 0)
        return find_sinkhorn_contradiction(task);
    if (given->objective == LMO_TASK_MMD && given->lambda > 0)
        return "lambda belongs to DrMMD, and the objective is MMD";
    if (given->exact && (given->slices > 0 || given->tolerance > 0))
        return "exact sums have no slices and no tolerance";
    if (given->kernel.kind == LMO_KERNEL_ENERGY ? given->tolerance > 0 : given->slices > 0)
        return "slices belong to the energy kernel, and a tolerance to the others";
    if (given->real_rows &&
        lmo_task_has(task, LMO_TASK_STEPS | LMO_TASK_NORM | LMO_TASK_STEP_SIZE | LMO_TASK_MOMENTUM |
                               LMO_TASK_SLICES | LMO_TASK_TOLERANCE))
        return "real rows do not move, so they take no setting of the steps";
    if (self->choices.lambda > 0 && (given->real_rows || given->weighted || task->team))
        return "real rows, weights and data that is split over ranks need MMD, not DrMMD";
    return NULL;
}

/* Small data gives the exact median. */
static lmo_status choose_bandwidth(lmo_flow *self)
{
    const lmo_radial given = self->task->task.settings.kernel;
    self->choices.bandwidth = given.bandwidth > 0 ? given.bandwidth : 1;
    if (given.bandwidth > 0 || given.kind == LMO_KERNEL_ENERGY)
        return LMO_OK;
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    lmo_dataset data = lmo_scaled_dataset(self->target, self->scaling, LMO_F64);
    if (self->target.is_share || self->target.positions.rows > BANDWIDTH_SAMPLE) {
        lmo_measure sample;
        LMO_TRY(lmo_dataset_sample(&scratch, &data, sample_stream, BANDWIDTH_SAMPLE / 4, &sample));
        data = (lmo_dataset){sample, .dtype = LMO_F64};
    }
    lmo_particles *cloud;
    LMO_TRY(lmo_dataset_particles(context, &data, &cloud));
    const lmo_status status = lmo_median_bandwidth(cloud, NULL, 0, &self->choices.bandwidth);
    lmo_particles_destroy(cloud);
    if (status != LMO_ERROR_ARGUMENT)
        return status;
    /* The few rows that differ from the rest were not drawn, or there are none. */
    const int64_t count = self->scaling.count;
    self->choices.bandwidth = 0;
    for (int64_t col = 0; col < count; col++)
        self->choices.bandwidth = hypot(self->choices.bandwidth,
                                        self->extent[2 * count + col] - self->extent[count + col]);
    if (self->choices.bandwidth == 0 && self->task->source)
        return LMO_REFUSE(context, "all points of the target are equal, so there is no median "
                                   "distance between them; give a bandwidth");
    self->choices.bandwidth += self->choices.bandwidth == 0;
    return LMO_OK;
}

/* The rows that a step of so much work can visit. */
static double rows_for(const lmo_flow *self, double work)
{
    return work / (double)self->task->count / (double)(self->scaling.count + 8);
}

static bool is_quick(const lmo_flow *self)
{
    return (double)lmo_all_rows(self->target) <= rows_for(self, QUICK_STEP);
}

static lmo_dtype choose_precision(const lmo_flow *self)
{
    const lmo_task_settings *given = &self->task->task.settings;
    if (given->precision)
        return given->precision;
    if (self->task->source)
        return self->target.positions.dtype;
    const lmo_scales scales = lmo_kernel_scales(lmo_flow_kernel(self), self->spread, 0);
    const double detail = fmin(scales.detail, scales.reach);
    double reach = 0;
    for (int64_t k = self->scaling.count; k < 3 * self->scaling.count; k++)
        reach = fmax(reach, fabs(self->extent[k]));
    /* A smooth kernel's weights, like DrMMD, come from an ill-conditioned system. */
    const bool needs_digits =
        self->choices.lambda > 0 || (given->weighted && isfinite(scales.reach));
    const bool fits = reach <= F32_RANGE * detail && reach < 1e30 && detail > 1e-30;
    return !is_quick(self) && fits && !needs_digits ? LMO_F32 : LMO_F64;
}

/* The mean minibatch is a twentieth of the data, or what is cheap. But it has from 2 to 32 rows for
 * each point, since those are what its noise must be small beside. */
static double choose_minibatch(const lmo_flow *self)
{
    const double count = (double)self->task->count, rows = (double)lmo_all_rows(self->target);
    const double usual = fmin(fmax(rows / 20, rows_for(self, CHEAP_STEP)), 32 * count);
    return fmin(rows, fmax(fmax(usual, 2 * count), rows_for(self, QUICK_STEP)));
}

static void choose_sums(lmo_flow *self)
{
    const lmo_task_settings *given = &self->task->task.settings;
    lmo_choices *chosen = &self->choices;
    const double count = (double)self->task->count, rows = (double)lmo_all_rows(self->target);
    const bool wants_all_rows = given->exact || given->step_size > 0 || chosen->blur > 0;
    const bool streams =
        self->target.is_share || (!self->task->source && chosen->lambda == 0 && !wants_all_rows &&
                                  given->tolerance == 0 && rows > 4 * count && !is_quick(self));
    const bool has_steps = lmo_task_has(&self->task->task, LMO_TASK_STEPS) || given->real_rows;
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
            chosen->slices = lmo_usual_slices(self->scaling.count);
    } else if (chosen->tolerance == 0 && !streams &&
               (steps_are_slow || rows * rows > MOST_PAIRS_ONCE ||
                (chosen->lambda > 0 && rows > MOST_ROWS_TO_FACTOR))) {
        chosen->tolerance = USUAL_TOLERANCE;
    }
}

lmo_status lmo_flow_choose_method(lmo_flow *self)
{
    const lmo_task_settings *given = &self->task->task.settings;
    /* A summary starts on its target, so there is nothing for MMD to get stuck on. */
    const bool is_short_match = self->task->source && given->kernel.kind != LMO_KERNEL_ENERGY;
    const bool is_drmmd =
        given->objective ? given->objective == LMO_TASK_DRMMD : given->lambda > 0 || is_short_match;
    self->choices.lambda = !is_drmmd ? 0 : given->lambda > 0 ? given->lambda : USUAL_LAMBDA;
    const bool needs_blur = given->objective == LMO_TASK_SINKHORN && self->task->blur == 0;
    self->choices.blur = needs_blur ? lmo_usual_blur(self->spread) : self->task->blur;
    const char *contradiction = find_contradiction(self);
    if (contradiction)
        return LMO_REFUSE(lmo_context_of(self), "%s", contradiction);
    LMO_TRY(choose_bandwidth(self));
    self->choices.bits = choose_precision(self) == LMO_F32 ? 32 : 64;
    choose_sums(self);
    return LMO_OK;
}
