/* The mean-field network as an objective. */
#include "base/integer.h"
#include "base/parallel.h"
#include "base/view.h"
#include "linalg/arithmetic.h"
#include "objective/loss.h"
#include "objective/sweep.h"
#include "particles/draw.h"
#include "particles/particles.h"

#include <inttypes.h>

typedef struct network {
    lmo_objective objective;
    lmo_neuron neuron;
    lmo_loss loss;
    lmo_array inputs, labels;
    double ridge;
    int64_t minibatch; /* 0 for the whole data */
} network;

/* The mean loss and its gradient, over all rows or a step's minibatch. */
static lmo_status fit(const network *self, const lmo_evaluation *evaluation, double *loss)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_examples examples = {self->loss, self->inputs, self->labels, NULL, self->inputs.rows};
    if (evaluation->state && self->minibatch > 0) {
        const lmo_stream stream = {evaluation->seed, LMO_PURPOSE_MINIBATCH, evaluation->step};
        examples.count = self->minibatch;
        LMO_TRY(lmo_draw_minibatch(&scratch, stream, examples.count, self->inputs.rows,
                                   &examples.picks));
    }
    return lmo_sweep_losses(scratch.context, self->neuron, examples, evaluation, loss);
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
    lmo_free(self->inputs.data);
    lmo_free(self->labels.data);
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
    lmo_array dense;
    LMO_TRY(lmo_view_borrow(scratch, inputs, "inputs", &dense));
    *all = lmo_scratch_take_array(scratch, dense.rows, self->neuron.outputs, dense.dtype);
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_sweep_predictions(scratch->context, self->neuron, measure, dense, *all));
    return lmo_check_finite(scratch->context, *all, LMO_ERROR_NUMERICAL, "predictions");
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
