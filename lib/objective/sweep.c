#include "objective/sweep.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "objective/layer.h"
#include "objective/loss.h"

#include <string.h>

/* One walk through rows of data. */
typedef struct sweep {
    lmo_context *context;
    lmo_neuron neuron;
    lmo_array inputs;
    const int64_t *picks; /* the rows to visit; NULL for all, in order */
    int64_t rows, batch_rows;
    int64_t begin, end;    /* the present batch, among those */
    lmo_array staged;      /* room for its inputs, unless they are read in place */
    lmo_array predictions; /* the same for its predictions, in f64 */
    lmo_layer layer;       /* the particles */
} sweep;

/* Long rows that start an odd number of cache lines apart do not evict each other. */
static int64_t staged_cols(lmo_neuron neuron, lmo_dtype dtype)
{
    const int64_t per_line = LMO_ALIGNMENT / (int64_t)lmo_dtype_size(dtype);
    const int64_t lines = lmo_divide_up(neuron.inputs, per_line);
    return lines < 16 ? neuron.inputs : (lines | 1) * per_line;
}

/* `neurons` is the most that any layer on these batches has. */
static lmo_status start_sweep(sweep *self, lmo_scratch *scratch, lmo_measure measure,
                              int64_t neurons, lmo_array gradient)
{
    const lmo_dtype dtype = self->inputs.dtype;
    const int64_t cols = staged_cols(self->neuron, dtype);
    self->context = scratch->context;
    self->batch_rows = lmo_layer_batch_rows(self->neuron, dtype, neurons, self->rows);
    if (self->picks || cols != self->inputs.cols)
        self->staged = lmo_scratch_take_array(scratch, self->batch_rows, cols, dtype);
    self->predictions =
        lmo_scratch_take_array(scratch, self->batch_rows, self->neuron.outputs, LMO_F64);
    self->layer = (lmo_layer){.neuron = self->neuron,
                              .points = measure.positions,
                              .weights = measure.weights,
                              .gradient = gradient,
                              .batch_rows = self->batch_rows};
    return lmo_layer_start(&self->layer, scratch);
}

static bool next_batch(sweep *self)
{
    self->begin = self->end;
    self->end = lmo_min(self->begin + self->batch_rows, self->rows);
    return self->begin < self->end;
}

static void stage_rows(void *job, lmo_range range)
{
    const sweep *self = job;
    const lmo_array from = self->inputs;
    const lmo_array to = self->staged;
    const int64_t size = (int64_t)lmo_dtype_size(from.dtype);
    for (int64_t j = range.begin; j < range.end; j++) {
        const int64_t row = self->picks ? self->picks[self->begin + j] : self->begin + j;
        memcpy((char *)to.data + j * to.cols * size,
               (const char *)from.data + row * from.cols * size, (size_t)(from.cols * size));
        if (self->neuron.inputs > from.cols) /* the bias's input */
            lmo_array_set(to, j, from.cols, 1);
    }
}

static lmo_array batch_inputs(sweep *self)
{
    if (!self->staged.data)
        return lmo_array_rows(self->inputs, self->begin, self->end);
    const int64_t rows = self->end - self->begin;
    lmo_parallel_for(self->context, rows, lmo_row_grain(self->staged.cols), stage_rows, self);
    return lmo_array_rows(self->staged, 0, rows);
}

/* The batch's predictions in f64, summed over the layer's particles. */
static lmo_array predict_batch(sweep *self)
{
    const lmo_array predictions = lmo_array_rows(self->predictions, 0, self->end - self->begin);
    lmo_layer_forward(&self->layer, batch_inputs(self), predictions.data);
    return predictions;
}

/* Returns the batch's part of the mean loss, and replaces its predictions by ∂ℓ/∂f. */
static double take_losses(lmo_examples examples, const sweep *walk, lmo_array predictions)
{
    const lmo_array labels =
        walk->picks ? examples.labels : lmo_array_rows(examples.labels, walk->begin, walk->end);
    return lmo_loss_differentiate(walk->context, examples.loss, predictions, labels,
                                  walk->picks ? walk->picks + walk->begin : NULL,
                                  1 / (double)walk->rows);
}

/* A gradient away from the particles needs a layer of its own. */
lmo_status lmo_sweep_losses(lmo_context *context, lmo_neuron neuron, lmo_examples examples,
                            const lmo_evaluation *evaluation, double *loss)
{
    LMO_SCRATCH(scratch, context);
    const lmo_measure measure = evaluation->measure;
    const lmo_array gradient = evaluation->gradient;
    const bool probes = gradient.data && !lmo_is_at_particles(evaluation);
    sweep walk = {.neuron = neuron,
                  .inputs = examples.inputs,
                  .picks = examples.picks,
                  .rows = examples.count};
    /* All ranks must cut the data into the same batches. */
    const int64_t neurons = measure.team ? measure.team->most_rows
                                         : lmo_max(measure.positions.rows, evaluation->at.rows);
    LMO_TRY(start_sweep(&walk, &scratch, measure, neurons, probes ? (lmo_array){0} : gradient));
    lmo_layer probe = {.neuron = neuron,
                       .points = evaluation->at,
                       .gradient = gradient,
                       .batch_rows = walk.batch_rows};
    if (probes)
        LMO_TRY(lmo_layer_start(&probe, &scratch));
    lmo_layer *learner = probes ? &probe : &walk.layer;
    lmo_array residuals =
        lmo_scratch_take_array(&scratch, walk.batch_rows, neuron.outputs, walk.inputs.dtype);
    LMO_TRY(scratch.status);

    *loss = 0;
    while (next_batch(&walk)) {
        const lmo_array predictions = predict_batch(&walk);
        LMO_TRY(lmo_team_sum(measure.team, predictions.data, lmo_array_count(predictions)));
        *loss += take_losses(examples, &walk, predictions);
        if (!gradient.data)
            continue;
        residuals.rows = predictions.rows;
        lmo_array_copy(walk.context, residuals, predictions);
        if (probes)
            lmo_layer_forward(&probe, walk.layer.inputs, NULL);
        lmo_layer_backward(learner, residuals);
    }
    if (gradient.data)
        lmo_layer_finish(learner, 1 / (double)walk.rows);
    return LMO_OK;
}

lmo_status lmo_sweep_predictions(lmo_context *context, lmo_neuron neuron, lmo_measure neurons,
                                 lmo_array inputs, lmo_array predictions)
{
    LMO_SCRATCH(scratch, context);
    sweep walk = {.neuron = neuron, .inputs = inputs, .rows = inputs.rows};
    LMO_TRY(start_sweep(&walk, &scratch, neurons, neurons.positions.rows, (lmo_array){0}));
    while (next_batch(&walk)) {
        const lmo_array batch = predict_batch(&walk);
        lmo_array_copy(context, lmo_array_rows(predictions, walk.begin, walk.end), batch);
    }
    return LMO_OK;
}
