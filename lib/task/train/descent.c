/* How the two-layer network descends: its start, its steps and their end. */
#include "task/train/train.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"
#include "norm/norm.h"
#include "particles/particles.h"
#include "stepper/stepper.h"

#include <math.h>
#include <string.h>

enum {
    MINIBATCH = 128,
    MANUAL_STEPS = 1000,
    EARLIEST_REVIEW = 64,
    RECENT_STEPS = 32,
};
/* The root mean square norms of the three parts of a random neuron. */
#define INPUT_SIZE 1.5
#define BIAS_SIZE 1.2
#define OUTPUT_SIZE 2
#define MOMENTUM 0.9
#define FIRST_LENGTH 0.2
/* The decay, in standard errors of the gradient; and its limit, well short of the 1 at which no
 * gradient could hold a neuron. */
#define DECAY 1.2
#define MOST_DECAY 0.6
/* Doubling the steps has paid if the relative loss fell by this share of itself, and this much. */
#define LEAST_GAIN 0.04
#define LEAST_ABSOLUTE_GAIN 0.002
#define STALLED_LOSS 2

/* Each score has a variance that the number of columns does not change. */
static void draw_neurons(const lmo_training *self, lmo_array neurons)
{
    lmo_context *context = lmo_context_of(self);
    const int64_t inputs = self->examples.inputs.cols;
    const double outputs = (double)lmo_encoding_outputs(&self->encoding);
    const double sizes[] = {INPUT_SIZE / sqrt((double)inputs), BIAS_SIZE,
                            OUTPUT_SIZE / sqrt(outputs)};
    lmo_fill_normal(context, neurons, (lmo_stream){self->task.settings.seed, LMO_PURPOSE_START, 0},
                    0);
    for (int64_t i = 0; i < neurons.rows; i++)
        for (int64_t k = 0; k < neurons.cols; k++)
            lmo_array_set(neurons, i, k,
                          lmo_array_get(neurons, i, k) * sizes[(k >= inputs) + (k > inputs)]);
}

static lmo_status start_neurons(lmo_training *self)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const int64_t given = self->start.data ? self->start.rows : self->task.settings.width;
    const int64_t width = given > 0 ? given : lmo_training_rows(self) < 1000 ? 64 : 128;
    const int64_t dimension =
        lmo_neuron_dimension(lmo_neuron_for(lmo_activation_of(self), &self->encoding));
    const lmo_dtype dtype = self->examples.inputs.dtype;
    /* A step holds about a dozen arrays like the neurons. */
    LMO_TRY(lmo_check_memory(scratch.context, 12 * (double)width * (double)dimension *
                                                  (double)lmo_dtype_size(dtype)));
    const lmo_array neurons = lmo_scratch_take_array(&scratch, width, dimension, dtype);
    LMO_TRY(scratch.status);
    if (self->start.data)
        lmo_array_copy(scratch.context, neurons, self->start);
    else
        draw_neurons(self, neurons);
    return lmo_particles_create(scratch.context, lmo_array_view(neurons), &self->particles);
}

static lmo_status start_stepper(lmo_training *self)
{
    lmo_context *context = lmo_context_of(self);
    const lmo_task_settings *settings = &self->task.settings;
    lmo_norm *norm = lmo_retain(settings->norm);
    if (!norm)
        LMO_TRY(lmo_norm_create_lp(context, 2, &norm));
    const lmo_status status =
        lmo_stepper_create(context, self->particles, norm, settings->tau, 0, &self->stepper);
    lmo_release(norm);
    LMO_TRY(status);
    const bool is_manual = lmo_task_has(&self->task, LMO_TASK_STEP_SIZE);
    const double momentum =
        is_manual || lmo_task_has(&self->task, LMO_TASK_MOMENTUM) ? settings->momentum : MOMENTUM;
    LMO_TRY(lmo_stepper_set_momentum(self->stepper, momentum));
    LMO_TRY(lmo_stepper_set_nesterov(self->stepper, !is_manual && momentum > 0));
    return settings->norm && !is_manual ? lmo_stepper_use_rule(self->stepper, LMO_RULE_LENGTH, 0)
                                        : LMO_OK;
}

/* A column or two leave little room to overfit, and their steps are cheap. So they get less decay
 * and more steps. With more columns than rows, a few steps fit the rows. */
static void plan_steps(lmo_training *self)
{
    const lmo_task *task = &self->task;
    lmo_descent *descent = &self->descent;
    const double root_rows = sqrt(lmo_training_rows(self));
    const double root_cols = sqrt((double)self->examples.inputs.cols);
    const bool is_manual = lmo_task_has(task, LMO_TASK_STEP_SIZE);
    self->minibatch = task->settings.minibatch > 0 ? task->settings.minibatch : MINIBATCH;
    const double factor =
        lmo_task_has(task, LMO_TASK_REGULARISATION) ? task->settings.regularisation : !is_manual;
    descent->decay = factor * fmin(root_cols / 3, 1) *
                     fmin(DECAY * sqrt((double)self->minibatch) / root_rows, MOST_DECAY);
    if (is_manual || lmo_task_has(task, LMO_TASK_STEPS)) {
        self->end = lmo_task_has(task, LMO_TASK_STEPS) ? task->settings.steps : MANUAL_STEPS;
        descent->hold_end = self->end / 2;
        return;
    }
    const double tallness = fmin(pow(root_rows / root_cols, 2), 1);
    descent->hold_end = (int64_t)fmax(tallness * fmax(14 * root_rows, 1000 / root_cols), 16);
    self->end = 2 * descent->hold_end;
    descent->next_review = (int64_t)fmax(EARLIEST_REVIEW, 0.75 * root_rows);
    descent->reviewed = HUGE_VAL;
}

lmo_status lmo_descent_start(lmo_training *self)
{
    const lmo_data *data = self->task.data;
    lmo_examples *examples = &self->examples;
    LMO_TRY(lmo_array_allocate(lmo_context_of(self), self->labels.rows, lmo_data_width(data),
                               examples->labels.dtype, &examples->inputs));
    lmo_encode_inputs(&self->encoding, data->cells, data->expansion, 0, examples->inputs);
    LMO_TRY(start_neurons(self));
    LMO_TRY(start_stepper(self));
    plan_steps(self);
    return LMO_OK;
}

static double step_size_at(const lmo_training *self, int64_t step)
{
    const lmo_descent *descent = &self->descent;
    if (lmo_task_has(&self->task, LMO_TASK_STEP_SIZE))
        return self->task.settings.step_size;
    const double left = (double)(self->end - step) / (double)(self->end - descent->hold_end);
    return FIRST_LENGTH / sqrt(1 + (double)step / 100) * fmin(left, 1);
}

static double constant_loss(lmo_examples batch, const double *surprisals)
{
    double sum = 0;
    for (int64_t i = 0; i < batch.count; i++) {
        for (int64_t col = 0; col < batch.labels.cols; col++) {
            const double label = lmo_array_get(batch.labels, batch.picks[i], col);
            sum += surprisals ? surprisals[(int64_t)label] : label * label;
        }
    }
    return sum / (double)batch.count;
}

/* Leaves the gradient on the step's minibatch in working memory. */
static lmo_status find_gradient(lmo_scratch *scratch, const lmo_training *self, int64_t step,
                                lmo_array *gradient, lmo_losses *losses)
{
    lmo_evaluation evaluation = lmo_evaluation_of(self->particles->measure);
    *gradient = evaluation.gradient = lmo_scratch_take_like(scratch, evaluation.at);
    lmo_examples batch = self->examples;
    batch.count = self->minibatch;
    int64_t *picks = lmo_scratch_take(scratch, batch.count, sizeof *picks);
    LMO_TRY(scratch->status);
    const lmo_stream stream = {self->task.settings.seed, LMO_PURPOSE_MINIBATCH, step};
    for (int64_t i = 0; i < batch.count; i++)
        picks[i] =
            self->table
                .rows[lmo_row_table_place(&self->table, lmo_random_uniform(stream, (uint64_t)i))];
    batch.picks = picks;
    LMO_TRY(lmo_sweep_losses(scratch->context,
                             lmo_neuron_for(lmo_activation_of(self), &self->encoding), batch,
                             &evaluation, &losses->network));
    losses->constant = constant_loss(batch, self->surprisals);
    if (!isfinite(losses->network))
        return LMO_FAIL(scratch->context, LMO_ERROR_NUMERICAL,
                        "the loss overflows; lower the step size");
    return LMO_OK;
}

/* The decay is over the neurons' size, so it sets no bound on them. It shrinks a neuron unless the
 * direction of its steps agrees with it by more than sampling error would give. */
static void decay(const lmo_training *self, double step_size, lmo_array spare, double *sizes)
{
    lmo_context *context = lmo_context_of(self);
    const lmo_array neurons = self->particles->measure.positions;
    lmo_lp_steepest(context, 2, neurons, spare, sizes);
    const double square = lmo_dot(context, sizes, sizes, neurons.rows) / (double)neurons.rows;
    const double size = fmax(sqrt(square), hypot(INPUT_SIZE, OUTPUT_SIZE));
    lmo_blend(context, neurons, exp(-step_size * self->descent.decay / size), neurons, 0, neurons);
}

static void add_losses(lmo_losses *sums, double kept, lmo_losses losses)
{
    sums->network = kept * sums->network + losses.network;
    sums->constant = kept * sums->constant + losses.constant;
}

/* Each review comes after twice the steps of the last. */
static void review(lmo_training *training, int64_t taken, lmo_losses losses)
{
    lmo_descent *self = &training->descent;
    add_losses(&training->losses, 1 - 1.0 / RECENT_STEPS, losses);
    add_losses(&self->unreviewed, 1, losses);
    if (taken != self->next_review || taken >= self->hold_end)
        return;
    const double loss = lmo_relative_loss(self->unreviewed);
    const bool has_paid = self->reviewed - loss > LEAST_GAIN * loss + LEAST_ABSOLUTE_GAIN;
    if (!has_paid) {
        self->has_converged = true;
        self->hold_end = taken;
        training->end = 2 * taken;
    }
    self->reviewed = loss;
    self->unreviewed = (lmo_losses){0};
    self->next_review *= 2;
}

static lmo_status take_step(lmo_training *self, int64_t step)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_descent *descent = &self->descent;
    const double step_size = step_size_at(self, step);
    double *sizes = lmo_scratch_take(&scratch, lmo_particles_count(self->particles), sizeof *sizes);
    lmo_array gradient;
    lmo_losses losses;
    LMO_TRY(find_gradient(&scratch, self, step, &gradient, &losses));
    LMO_TRY(lmo_stepper_set_step_size(self->stepper, step_size));
    LMO_TRY(lmo_stepper_step(self->stepper, lmo_array_view(gradient)));
    if (descent->decay > 0)
        decay(self, step_size, gradient, sizes);
    review(self, step + 1, losses);
    return LMO_OK;
}

lmo_status lmo_descent_run(lmo_training *self, lmo_outcome *outcome)
{
    const lmo_descent *descent = &self->descent;
    for (int64_t step = lmo_stepper_steps_taken(self->stepper); step < self->end; step++) {
        LMO_TRY(take_step(self, step));
        LMO_TRY(lmo_task_report(&self->task, (double)(step + 1) / (double)self->end));
    }
    if (lmo_relative_loss(self->losses) > STALLED_LOSS)
        *outcome = LMO_OUTCOME_STALLED;
    else if (descent->has_converged)
        *outcome = LMO_OUTCOME_CONVERGED;
    return LMO_OK;
}
