#include "objective/stream.h"

#include "base/integer.h"
#include "particles/draw.h"
#include "reduce/reduce.h"

#include <math.h>
#include <string.h>

/* The last minibatch over the first. Noise costs little while the steps are long. */
#define BATCH_GROWTH 4.0
#define PAIRS_A_REPORT 1e8

/* Sums over some of this rank's rows: those from `first` on, or else draws from an order. */
typedef struct stream {
    const lmo_dataset *data;
    const lmo_row_order *order;
    int64_t first, count;
    lmo_reduction reduction;      /* with its kernel, accuracy and points of evaluation */
    double *potential, *gradient; /* are added to; each is optional */
    lmo_method *method;           /* optional */
} stream;

static lmo_status add_rows(lmo_context *context, stream self)
{
    LMO_SCRATCH(scratch, context);
    const lmo_array at = self.reduction.at, block = lmo_dataset_take_block(&scratch, self.data);
    int64_t *rows = self.order ? lmo_scratch_take(&scratch, block.rows, sizeof *rows) : NULL;
    double *equal = self.order ? lmo_scratch_take(&scratch, block.rows, sizeof *equal) : NULL;
    double *potential =
        self.potential ? lmo_scratch_take(&scratch, at.rows, sizeof *potential) : NULL;
    if (self.gradient)
        self.reduction.gradient = lmo_scratch_take_like(&scratch, at);
    LMO_TRY(scratch.status);
    for (int64_t done = 0; done < self.count; done += block.rows) {
        const int64_t first = self.first + done, count = lmo_min(block.rows, self.count - done);
        if (self.order) {
            lmo_row_order_draw(self.order, self.reduction.accuracy.seed, first, count, rows);
            for (int64_t j = 0; j < count; j++)
                equal[j] = self.order->mass / (double)self.count;
        }
        const lmo_array points = lmo_array_rows(block, 0, count);
        lmo_dataset_read(context, self.data, rows, first, points);
        self.reduction.source_count = 1;
        self.reduction.sources[0] = (lmo_source){
            points, self.order ? equal : self.data->measure.weights + first, 1, potential, NULL};
        lmo_reduction_report report;
        LMO_TRY(lmo_reduce(context, &self.reduction, &report));
        if (self.method)
            *self.method = report.method;
        for (int64_t i = 0; potential && i < at.rows; i++)
            self.potential[i] += potential[i];
        for (int64_t k = 0; k < lmo_array_count(self.reduction.gradient); k++)
            self.gradient[k] += lmo_array_get(self.reduction.gradient, 0, k);
    }
    return LMO_OK;
}

lmo_status lmo_stream_means(lmo_reporter reporter, const lmo_dataset *data, lmo_radial kernel,
                            lmo_array at, double *means, lmo_method *method)
{
    memset(means, 0, (size_t)at.rows * sizeof *means);
    const int64_t rows = data->measure.positions.rows;
    const double pairs = (double)at.rows * (double)lmo_all_rows(data->measure);
    const int64_t parts = (int64_t)fmin(100, ceil(pairs / PAIRS_A_REPORT));
    for (int64_t part = 0; part < parts; part++) {
        const int64_t first = rows * part / parts, end = rows * (part + 1) / parts;
        LMO_TRY(add_rows(reporter.context, (stream){data,
                                                    NULL,
                                                    first,
                                                    end - first,
                                                    {.kernel = kernel, .at = at},
                                                    means,
                                                    NULL,
                                                    method}));
        LMO_TRY(lmo_report_share(reporter, (double)(part + 1) / (double)parts));
    }
    return lmo_team_sum(data->measure.team, means, at.rows);
}

typedef struct streamed_mmd {
    lmo_objective objective;
    lmo_streaming plan;
    lmo_row_order order;
    lmo_method method;
} streamed_mmd;

/* The draws of this rank before a step. */
static double draws_before(const streamed_mmd *self, int64_t step)
{
    const lmo_streaming *plan = &self->plan;
    const double share =
        (pow(BATCH_GROWTH, (double)step / (double)plan->steps) - 1) / (BATCH_GROWTH - 1);
    return floor(share * plan->passes * (double)self->order.count);
}

static void choose_rows(const streamed_mmd *self, lmo_evaluation *evaluation, stream *rows)
{
    const lmo_streaming *plan = &self->plan;
    rows->count = self->order.count;
    if (!evaluation->state || plan->passes >= (double)plan->steps)
        return;
    evaluation->is_stochastic = true;
    const double first = draws_before(self, evaluation->step);
    const double count = fmax(1, draws_before(self, evaluation->step + 1) - first);
    if (count >= (double)rows->count)
        return;
    rows->order = &self->order;
    rows->first = (int64_t)fmod(first, (double)rows->count);
    rows->count = (int64_t)count;
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    streamed_mmd *self = (streamed_mmd *)objective;
    lmo_context *context = lmo_context_of(self);
    const lmo_measure measure = evaluation->measure;
    const int64_t count = measure.positions.rows, numbers = lmo_array_count(evaluation->gradient);
    LMO_SCRATCH(scratch, context);
    double *sums = lmo_scratch_take_zeros(&scratch, count + numbers, sizeof *sums);
    double *own = lmo_scratch_take(&scratch, count, sizeof *own);
    LMO_TRY(scratch.status);

    const lmo_dataset data = self->plan.data;
    lmo_reduction reduction = {
        .kernel = self->plan.kernel,
        .accuracy = {.slices = self->plan.slices,
                     .seed = evaluation->seed,
                     .step = evaluation->step,
                     .in_f64 = evaluation->in_f64},
        .at = measure.positions,
    };
    stream attraction = {&data, .reduction = reduction,
                         .potential = evaluation->value ? sums : NULL,
                         .gradient = numbers > 0 ? sums + count : NULL, .method = &self->method};
    choose_rows(self, evaluation, &attraction);
    LMO_TRY(add_rows(context, attraction));
    LMO_TRY(lmo_team_sum(data.measure.team, sums, count + numbers));

    reduction.sources[reduction.source_count++] =
        (lmo_source){measure.positions, measure.weights, 1, evaluation->value ? own : NULL, NULL};
    reduction.gradient = evaluation->gradient;
    LMO_TRY(lmo_reduce(context, &reduction, NULL));
    for (int64_t k = 0; k < numbers; k++)
        lmo_array_set(reduction.gradient, 0, k,
                      lmo_array_get(reduction.gradient, 0, k) - sums[count + k]);
    if (evaluation->value) {
        const double pull = lmo_dot(context, measure.weights, sums, count);
        *evaluation->value = lmo_dot(context, measure.weights, own, count) / 2 - pull;
        evaluation->value_error = lmo_rounding_of(&reduction) * fabs(pull);
    }
    return LMO_OK;
}

/* The points start on the target, so no kernel needs a surrogate. */
static lmo_status find_scales(const lmo_objective *objective, lmo_measure measure, double *extent,
                              lmo_scales *scales)
{
    const lmo_streaming *plan = &((const streamed_mmd *)objective)->plan;
    memcpy(extent, plan->extent, (size_t)(3 * measure.positions.cols) * sizeof *extent);
    *scales = lmo_kernel_scales(plan->kernel, plan->spread, 0);
    scales->reach = HUGE_VAL;
    return LMO_OK;
}

static void dispose(void *self)
{
    lmo_free(((streamed_mmd *)self)->order.resampled);
}

lmo_status lmo_streamed_mmd_create(lmo_context *context, lmo_streaming plan, lmo_objective **out)
{
    static const lmo_objective_class class = {.evaluate = evaluate, .scales = find_scales};
    streamed_mmd *self = lmo_objective_allocate(context, &class, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->plan = plan;
    return lmo_end_constructor(lmo_row_order_create(context, plan.data.measure, &self->order), self,
                               out);
}

lmo_method lmo_streamed_mmd_method(const lmo_objective *objective)
{
    return ((const streamed_mmd *)objective)->method;
}
