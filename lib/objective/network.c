/* The mean-field network. The data passes through in batches: forward, the losses, and back. */
#include "base/integer.h"
#include "base/parallel.h"
#include "base/view.h"
#include "linalg/arithmetic.h"
#include "objective/layer.h"
#include "objective/loss.h"
#include "objective/minibatch.h"
#include "objective/objective.h"
#include "particles/particles.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct network {
    lmo_objective objective;
    lmo_neuron neuron;
    lmo_loss loss;
    lmo_array inputs, labels;
    double ridge;
    int64_t minibatch; /* 0 for the whole data */
} network;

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
static double take_losses(const network *self, const sweep *walk, lmo_array predictions)
{
    const lmo_array labels =
        walk->picks ? self->labels : lmo_array_rows(self->labels, walk->begin, walk->end);
    return lmo_loss_differentiate(walk->context, self->loss, predictions, labels,
                                  walk->picks ? walk->picks + walk->begin : NULL,
                                  1 / (double)walk->rows);
}

static lmo_status choose_rows(const network *self, const lmo_evaluation *evaluation,
                              lmo_scratch *scratch, sweep *walk)
{
    const int64_t total = self->inputs.rows;
    *walk = (sweep){.neuron = self->neuron, .inputs = self->inputs, .rows = total};
    if (!evaluation->state || self->minibatch == 0)
        return LMO_OK;
    const lmo_stream stream = {evaluation->seed, LMO_PURPOSE_MINIBATCH, evaluation->step};
    walk->rows = self->minibatch;
    return lmo_draw_minibatch(scratch, stream, walk->rows, total, &walk->picks);
}

/* The mean loss and its gradient. Away from the particles, that needs a layer of its own. */
static lmo_status fit(const network *self, const lmo_evaluation *evaluation, double *loss)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_measure measure = evaluation->measure;
    const lmo_array gradient = evaluation->gradient;
    const bool probes = gradient.data && !lmo_is_at_particles(evaluation);
    sweep walk;
    LMO_TRY(choose_rows(self, evaluation, &scratch, &walk));
    /* All ranks must cut the data into the same batches. */
    const int64_t neurons = measure.team ? measure.team->most_rows
                                         : lmo_max(measure.positions.rows, evaluation->at.rows);
    LMO_TRY(start_sweep(&walk, &scratch, measure, neurons, probes ? (lmo_array){0} : gradient));
    lmo_layer probe = {.neuron = self->neuron,
                       .points = evaluation->at,
                       .gradient = gradient,
                       .batch_rows = walk.batch_rows};
    if (probes)
        LMO_TRY(lmo_layer_start(&probe, &scratch));
    lmo_layer *learner = probes ? &probe : &walk.layer;
    lmo_array residuals =
        lmo_scratch_take_array(&scratch, walk.batch_rows, self->neuron.outputs, self->inputs.dtype);
    LMO_TRY(scratch.status);

    while (next_batch(&walk)) {
        const lmo_array predictions = predict_batch(&walk);
        LMO_TRY(lmo_team_sum(measure.team, predictions.data, lmo_array_count(predictions)));
        *loss += take_losses(self, &walk, predictions);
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

static double add_squares(void *job, lmo_range range)
{
    const lmo_measure *measure = job;
    double sum = 0;
    for (int64_t i = range.begin; i < range.end; i++) {
        double square = 0;
        for (int64_t k = 0; k < measure->positions.cols; k++) {
            const double x = lmo_array_get(measure->positions, i, k);
            square += measure->weights[i] * x * x;
        }
        sum += square;
    }
    return sum;
}

/* Σ aᵢ‖xᵢ‖² */
static double second_moment(lmo_context *context, lmo_measure measure)
{
    return lmo_parallel_sum(context, measure.positions.rows, lmo_row_grain(measure.positions.cols),
                            add_squares, &measure);
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    const network *self = (const network *)objective;
    lmo_context *context = lmo_context_of(self);
    const lmo_array gradient = evaluation->gradient;
    double value = 0;
    LMO_TRY(fit(self, evaluation, &value));
    if (self->ridge > 0 && gradient.data)
        lmo_blend(context, gradient, 1, gradient, self->ridge, evaluation->at);
    if (self->ridge > 0 && evaluation->value) {
        double moment = second_moment(context, evaluation->measure);
        LMO_TRY(lmo_team_sum(evaluation->measure.team, &moment, 1));
        value += self->ridge / 2 * moment;
    }
    if (evaluation->value)
        *evaluation->value = value;
    return LMO_OK;
}

static lmo_status check_points(const lmo_objective *objective, lmo_array points)
{
    const network *self = (const network *)objective;
    lmo_context *context = lmo_context_of(self);
    const int64_t dimension = lmo_neuron_dimension(self->neuron);
    if (points.cols != dimension)
        return LMO_REFUSE(context,
                          "the particles have dimension %" PRId64 "; the network needs %" PRId64
                          " (inputs %" PRId64 ", bias %" PRId64 ", outputs %" PRId64 ")",
                          points.cols, dimension, self->inputs.cols,
                          self->neuron.inputs - self->inputs.cols, dimension - self->neuron.inputs);
    return lmo_check_same_space(context, points, "the particles",
                                (lmo_array){NULL, 1, dimension, self->inputs.dtype},
                                "the network's data");
}

static lmo_status set_minibatch(lmo_objective *objective, int64_t rows)
{
    network *self = (network *)objective;
    LMO_TRY(lmo_check_range(lmo_context_of(self), rows, 0, self->inputs.rows, "rows"));
    self->minibatch = rows == self->inputs.rows ? 0 : rows;
    return LMO_OK;
}

static const lmo_objective_class network_class = {.check_points = check_points,
                                                  .evaluate = evaluate,
                                                  .set_minibatch = set_minibatch,
                                                  .takes_shares = true};

static void dispose(void *objective)
{
    const network *self = objective;
    free(self->inputs.data);
    free(self->labels.data);
}

static lmo_status copy_data(network *self, lmo_view inputs, lmo_view labels)
{
    lmo_context *context = lmo_context_of(self);
    LMO_TRY(lmo_view_clone(context, inputs, "inputs", &self->inputs));
    LMO_TRY(lmo_view_clone(context, labels, "labels", &self->labels));
    return lmo_loss_check_labels(context, self->loss, self->neuron.outputs, self->labels);
}

lmo_status lmo_objective_create_network(lmo_context *context, lmo_activation activation,
                                        int32_t bias, int64_t outputs, lmo_loss loss,
                                        lmo_view inputs, lmo_view labels, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_range(context, activation, LMO_ACTIVATION_TANH, LMO_ACTIVATION_RELU,
                            "activation"));
    LMO_TRY(lmo_check_range(context, bias, 0, 1, "bias"));
    LMO_TRY(lmo_check_range(context, outputs, 0, INT32_MAX, "outputs"));
    LMO_TRY(lmo_check_view(context, inputs, "inputs"));
    lmo_array model = lmo_view_as_array(inputs);
    LMO_TRY(lmo_loss_check(context, loss, outputs, &model.cols));
    LMO_TRY(lmo_check_view_like(context, labels, model, "labels"));

    network *self = lmo_objective_allocate(context, &network_class, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->neuron = (lmo_neuron){activation, inputs.cols + bias, lmo_max(outputs, 1), outputs == 0};
    self->loss = loss;
    return lmo_end_constructor(copy_data(self, inputs, labels), self, out);
}

static lmo_status check_network(const lmo_objective *objective, const char *ability)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    if (objective->class != &network_class)
        return LMO_FAIL(lmo_context_of(objective), LMO_ERROR_UNSUPPORTED, "only a network %s",
                        ability);
    return LMO_OK;
}

lmo_status lmo_objective_set_ridge(lmo_objective *objective, double ridge)
{
    LMO_TRY(check_network(objective, "has a ridge"));
    LMO_TRY(lmo_check_not_negative(lmo_context_of(objective), ridge, "ridge"));
    ((network *)objective)->ridge = ridge;
    return LMO_OK;
}

/* Leaves the predictions in working memory. */
static lmo_status predict(const network *self, lmo_scratch *scratch, const lmo_particles *particles,
                          lmo_view inputs, lmo_array *all)
{
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(particles, &measure));
    LMO_TRY(lmo_measure_collect(scratch, measure, &measure)); /* each rank has its own inputs */
    sweep walk = {.neuron = self->neuron, .rows = inputs.rows};
    LMO_TRY(lmo_view_borrow(scratch, inputs, "inputs", &walk.inputs));
    *all = lmo_scratch_take_array(scratch, walk.rows, self->neuron.outputs, self->inputs.dtype);
    LMO_TRY(start_sweep(&walk, scratch, measure, measure.positions.rows, (lmo_array){0}));
    while (next_batch(&walk))
        lmo_array_copy(walk.context, lmo_array_rows(*all, walk.begin, walk.end),
                       predict_batch(&walk));
    return lmo_check_finite(walk.context, *all, LMO_ERROR_NUMERICAL, "predictions");
}

static lmo_status check_prediction(const lmo_objective *objective, const lmo_particles *particles,
                                   lmo_view inputs, lmo_span predictions)
{
    LMO_TRY(check_network(objective, "predicts"));
    const network *self = (const network *)objective;
    lmo_context *context = lmo_context_of(self);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    LMO_TRY(check_points(objective, particles->measure.positions));
    LMO_TRY(lmo_check_view(context, inputs, "inputs"));
    LMO_TRY(lmo_check_same_space(context, lmo_view_as_array(inputs), "inputs", self->inputs,
                                 "the network's data"));
    const lmo_array model = {NULL, inputs.rows, self->neuron.outputs, self->inputs.dtype};
    LMO_TRY(lmo_check_span_like(context, predictions, model, "predictions"));
    return lmo_context_start(context);
}

lmo_status lmo_objective_predict(const lmo_objective *objective, const lmo_particles *particles,
                                 lmo_view inputs, lmo_span predictions)
{
    lmo_team *team = lmo_particles_team(particles);
    const lmo_status checked = check_prediction(objective, particles, inputs, predictions);
    if (checked != LMO_OK)
        return lmo_team_agree(team, checked);
    LMO_SCRATCH(scratch, lmo_context_of(objective));
    lmo_array all = {0};
    LMO_TRY(lmo_team_agree(team,
                           predict((const network *)objective, &scratch, particles, inputs, &all)));
    lmo_scatter(scratch.context, predictions, all);
    return LMO_OK;
}
