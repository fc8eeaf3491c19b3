/* The training task: making it, and preparing its data. */
#include "task/train/train.h"

#include "base/view.h"

#include <inttypes.h>
#include <math.h>

static void undo_preparation(lmo_training *self)
{
    const lmo_array classes = self->encoding.classes;
    self->encoding.classes.data = NULL;
    lmo_encoding_free(&self->encoding);
    self->encoding.classes = classes;
    lmo_row_table_free(&self->table);
    lmo_free(self->examples.inputs.data);
    lmo_free(self->examples.labels.data);
    lmo_free(self->descent.surprisals);
    lmo_release(self->descent.stepper);
    lmo_release(self->descent.neurons);
    self->examples = (lmo_examples){0};
    self->descent = (lmo_descent){0};
}

static void dispose(void *handle)
{
    lmo_training *self = handle;
    undo_preparation(self);
    lmo_encoding_free(&self->encoding);
    lmo_free(self->labels.data);
    lmo_free(self->start.data);
    lmo_task_dispose(self);
}

static lmo_status check_start(const lmo_training *self)
{
    const int64_t inputs = lmo_data_width(self->task.data), width = self->task.settings.width;
    const int64_t outputs =
        self->encoding.classes.data ? self->encoding.classes.rows : self->labels.cols;
    if (self->start.data && self->start.cols != inputs + 1 + outputs)
        return LMO_REFUSE(lmo_context_of(self),
                          "neurons has %" PRId64 " columns; it needs %" PRId64
                          " weights, a bias and %" PRId64 " output weights",
                          self->start.cols, inputs, outputs);
    if (self->start.data && width > 0 && width != self->start.rows)
        return LMO_REFUSE(lmo_context_of(self),
                          "neurons has %" PRId64 " rows, and the width is %" PRId64,
                          self->start.rows, width);
    return LMO_OK;
}

static lmo_status encode_examples(lmo_training *self, const lmo_data *data)
{
    lmo_context *context = lmo_context_of(self);
    lmo_examples *examples = &self->examples;
    const lmo_dtype dtype = lmo_choose_precision(self->task.settings.precision, true, 1);
    const lmo_row_table table = self->table;
    examples->loss = self->encoding.classes.data ? LMO_LOSS_SOFTMAX : LMO_LOSS_SQUARED;
    LMO_TRY(
        lmo_array_allocate(context, table.count, lmo_data_width(data), dtype, &examples->inputs));
    LMO_TRY(lmo_array_allocate(context, table.count, self->labels.cols, dtype, &examples->labels));
    lmo_encode_inputs(&self->encoding, data->cells, data->expansion, table.rows, 0,
                      examples->inputs);
    lmo_encode_labels(context, &self->encoding, self->labels, table.rows, examples->labels);
    return LMO_OK;
}

static lmo_status prepare(lmo_task *task)
{
    lmo_training *self = (lmo_training *)task;
    lmo_context *context = lmo_context_of(self);
    undo_preparation(self);
    LMO_TRY(check_start(self));
    const lmo_measure inputs = task->data->clouds[0];
    self->encoding.schema = lmo_retain(task->data->schema);
    LMO_TRY(lmo_row_table_create(context, inputs, self->labels, &self->table));
    LMO_TRY(lmo_choose_input_units(task->data, &self->table, task->settings.units == LMO_UNITS_RAW,
                                   &self->encoding.input_units));
    const lmo_measure labels = {.positions = self->labels, .weights = inputs.weights};
    if (!self->encoding.classes.data)
        LMO_TRY(lmo_choose_label_units(context, labels, &self->encoding.label_units));
    LMO_TRY(encode_examples(self, task->data));
    return lmo_descent_start(self);
}

static lmo_status run(lmo_task *task, lmo_outcome *outcome)
{
    return lmo_descent_run((lmo_training *)task, outcome);
}

static lmo_status measure(lmo_task *task, lmo_figure figure, double *value)
{
    const lmo_descent *descent = &((const lmo_training *)task)->descent;
    const int64_t steps = lmo_stepper_steps_taken(descent->stepper);
    if (figure == LMO_FIGURE_STEPS_TAKEN)
        *value = (double)steps;
    else if (figure == LMO_FIGURE_STEPS_PLANNED)
        *value = (double)descent->end;
    else if (figure == LMO_FIGURE_MINIBATCH)
        *value = (double)descent->minibatch;
    else if (figure == LMO_FIGURE_WIDTH)
        *value = (double)lmo_particles_count(descent->neurons);
    else if (figure == LMO_FIGURE_RELATIVE_LOSS)
        *value = lmo_relative_loss(descent->recent);
    return LMO_OK;
}

static void judge(lmo_task *task)
{
    const double loss = lmo_relative_loss(((const lmo_training *)task)->descent.recent);
    if (task->outcome == LMO_OUTCOME_STALLED)
        lmo_task_say(task,
                     "The network fits far worse than a constant would; lower the step size.");
    else if (isnan(loss))
        lmo_task_say(
            task,
            "The network had nothing to learn: it took no step, or the labels are all the same.");
    else
        lmo_task_say(
            task, "On its training rows, the network has %.3g times the loss of a constant.", loss);
}

static const lmo_task_class training_class = {
    .name = "a training task",
    .settings = LMO_TASK_SEED | LMO_TASK_UNITS | LMO_TASK_STEPS | LMO_TASK_NORM |
                LMO_TASK_STEP_SIZE | LMO_TASK_MOMENTUM | LMO_TASK_PRECISION | LMO_TASK_WIDTH |
                LMO_TASK_ACTIVATION | LMO_TASK_MINIBATCH | LMO_TASK_REGULARISATION,
    .uses = LMO_USES_CATEGORIES | LMO_USES_DATES,
    .prepare = prepare,
    .run = run,
    .measure = measure,
    .judge = judge,
};

static lmo_status take_data(lmo_training *self, lmo_task_data inputs, lmo_view labels,
                            bool are_classes)
{
    lmo_context *context = lmo_context_of(self);
    LMO_TRY(lmo_task_take_data(&self->task, inputs, "inputs", NULL));
    LMO_TRY(inputs.clouds[0] ? lmo_check_undivided(inputs.clouds[0], "inputs") : LMO_OK);
    LMO_TRY(lmo_view_clone(context, labels, "labels", &self->labels));
    if (labels.rows != self->task.tables[0]->rows)
        return LMO_REFUSE(context, "labels has %" PRId64 " rows, and inputs %" PRId64, labels.rows,
                          self->task.tables[0]->rows);
    if (!are_classes)
        return LMO_OK;
    if (labels.cols != 1)
        return LMO_REFUSE(context, "labels has %" PRId64 " columns; classes come in one",
                          labels.cols);
    return lmo_find_classes(context, self->labels, &self->encoding.classes);
}

static lmo_status create(lmo_context *context, lmo_task_data inputs, lmo_view labels,
                         bool are_classes, lmo_task **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    lmo_training *self = lmo_task_allocate(context, &training_class, sizeof *self, dispose);
    return self ? lmo_end_constructor(take_data(self, inputs, labels, are_classes), self, out)
                : LMO_ERROR_MEMORY;
}

lmo_status lmo_task_create_regression(lmo_context *context, const lmo_particles *inputs,
                                      lmo_view labels, lmo_task **out)
{
    return create(context, (lmo_task_data){.clouds = {inputs}}, labels, false, out);
}

lmo_status lmo_task_create_classification(lmo_context *context, const lmo_particles *inputs,
                                          lmo_view labels, lmo_task **out)
{
    return create(context, (lmo_task_data){.clouds = {inputs}}, labels, true, out);
}

lmo_status lmo_task_create_table_regression(lmo_context *context, const lmo_table *inputs,
                                            lmo_view labels, lmo_task **out)
{
    return create(context, (lmo_task_data){.tables = {inputs}}, labels, false, out);
}

lmo_status lmo_task_create_table_classification(lmo_context *context, const lmo_table *inputs,
                                                lmo_view labels, lmo_task **out)
{
    return create(context, (lmo_task_data){.tables = {inputs}}, labels, true, out);
}

lmo_status lmo_task_set_neurons(lmo_task *task, lmo_view neurons)
{
    LMO_TRY(lmo_task_check_class(task, &training_class, "neurons"));
    LMO_TRY(lmo_task_check_unprepared(task, "neurons"));
    lmo_training *self = (lmo_training *)task;
    lmo_array copy = {0};
    LMO_TRY(lmo_view_clone(lmo_context_of(task), neurons, "neurons", &copy));
    lmo_free(self->start.data);
    self->start = copy;
    return LMO_OK;
}

lmo_status lmo_model_create(lmo_context *context, lmo_task *task, lmo_model **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, task, "task"));
    LMO_TRY(lmo_task_check_class(task, &training_class, "model"));
    LMO_KEEP(kept, task);
    LMO_TRY(lmo_task_prepare(task));
    const lmo_training *self = (const lmo_training *)task;
    return lmo_model_make(context, lmo_activation_of(self), &self->encoding,
                          self->descent.neurons->measure.positions, out);
}
