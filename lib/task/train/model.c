/* A model's contents and predictions. */
#include "task/train/model.h"

#include "base/integer.h"
#include "base/view.h"
#include "objective/loss.h"
#include "objective/sweep.h"
#include "task/task.h"

#include <limits.h>

static void dispose(void *handle)
{
    lmo_model *self = handle;
    lmo_encoding_free(&self->encoding);
    lmo_free(self->expansion.columns);
    lmo_free(self->particles.data);
    lmo_free(self->network.lookups);
    lmo_free((void *)self->names);
}

static lmo_status damaged(const lmo_model *self, const char *parts)
{
    return LMO_FAIL(lmo_context_of(self), LMO_ERROR_FORMAT,
                    "the model is damaged: its %s do not fit", parts);
}

static lmo_status copy_part(lmo_context *context, lmo_array part, lmo_array *out)
{
    return part.rows > 0 ? lmo_view_clone(context, lmo_array_view(part), "the model", out) : LMO_OK;
}

static lmo_status find_names(lmo_model *self)
{
    const lmo_array letters = self->encoding.names;
    const int64_t count = self->encoding.classes.rows, size = lmo_array_count(letters);
    self->names = (const char **)lmo_allocate(lmo_context_of(self),
                                              (count + 1) * (int64_t)sizeof(char *) + size, 1);
    if (!self->names)
        return LMO_ERROR_MEMORY;
    char *text = (char *)(self->names + count + 1);
    self->names[0] = text;
    int64_t found = 0, k = 0;
    for (; k < size && found < count; k++) {
        text[k] = (char)(unsigned char)fmin(fabs(lmo_array_get(letters, 0, k)), UCHAR_MAX);
        if (text[k] == 0)
            self->names[++found] = text + k + 1;
    }
    return found == count && k == size ? LMO_OK : damaged(self, "classes");
}

static lmo_status copy_parts(lmo_model *self, int64_t width, const lmo_encoding *encoding,
                             lmo_array particles)
{
    lmo_context *context = lmo_context_of(self);
    lmo_encoding *own = &self->encoding;
    own->schema = lmo_retain(encoding->schema);
    LMO_TRY(lmo_expansion_create(encoding->schema, &self->expansion));
    if (self->expansion.width != encoding->input_units.cols)
        return damaged(self, "columns");
    LMO_TRY(copy_part(context, encoding->input_units, &own->input_units));
    LMO_TRY(copy_part(context, encoding->label_units, &own->label_units));
    LMO_TRY(copy_part(context, encoding->classes, &own->classes));
    LMO_TRY(copy_part(context, encoding->names, &own->names));
    LMO_TRY(copy_part(context, encoding->derived, &own->derived));
    LMO_TRY(copy_part(context, encoding->knots, &own->knots));
    LMO_TRY(own->names.data ? find_names(self) : LMO_OK);
    LMO_TRY(width > 0 ? lmo_perceptron_create(own, self->activation, width, &self->network)
                      : LMO_OK);
    if (particles.cols != (width > 0 ? self->network.size
                                     : lmo_neuron_dimension(lmo_neuron_for(self->activation, own))))
        return damaged(self, "parts");
    return copy_part(context, particles, &self->particles);
}

lmo_status lmo_model_make(lmo_context *context, lmo_activation activation, int64_t width,
                          const lmo_encoding *encoding, lmo_array particles, lmo_model **out)
{
    lmo_model *self = lmo_handle_create(context, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->activation = activation;
    return lmo_end_constructor(copy_parts(self, width, encoding, particles), self, out);
}

void lmo_model_destroy(lmo_model *model)
{
    lmo_release(model);
}

int64_t lmo_model_input_count(const lmo_model *model)
{
    return model ? model->encoding.schema->used : 0;
}

int64_t lmo_model_feature_count(const lmo_model *model)
{
    return model ? model->expansion.width : 0;
}

int64_t lmo_model_label_count(const lmo_model *model)
{
    return model ? lmo_max(model->encoding.label_units.cols, 1) : 0;
}

int64_t lmo_model_class_count(const lmo_model *model)
{
    return model ? model->encoding.classes.rows : 0;
}

int64_t lmo_model_width(const lmo_model *model)
{
    return !model ? 0 : model->network.width > 0 ? model->network.width : model->particles.rows;
}

int64_t lmo_model_member_count(const lmo_model *model)
{
    return model && model->network.width > 0 ? model->particles.rows : 0;
}

int64_t lmo_model_dimension(const lmo_model *model)
{
    return model ? model->particles.cols : 0;
}

const char *lmo_model_class_name(const lmo_model *model, int64_t place)
{
    const bool has_name =
        model && model->names && place >= 0 && place < lmo_model_class_count(model);
    return has_name ? model->names[place] : "";
}

static lmo_status check_classifier(const lmo_model *model)
{
    LMO_TRY(lmo_check_self(model, "model"));
    if (!model->encoding.classes.data)
        return LMO_FAIL(lmo_context_of(model), LMO_ERROR_UNSUPPORTED,
                        "the model of a regression has no classes");
    return LMO_OK;
}

lmo_status lmo_model_read_classes(const lmo_model *model, lmo_span classes)
{
    LMO_TRY(check_classifier(model));
    return lmo_task_deliver(lmo_context_of(model), classes, model->encoding.classes, "classes");
}

lmo_status lmo_model_read_neurons(const lmo_model *model, lmo_span neurons)
{
    LMO_TRY(lmo_check_self(model, "model"));
    return lmo_task_deliver(lmo_context_of(model), neurons, model->particles, "neurons");
}

/* lmo_members_predict() for the two-layer network. */
static lmo_status sweep_neurons(lmo_scratch *scratch, const lmo_model *self,
                                const lmo_cells *inputs, lmo_array outputs)
{
    lmo_context *context = scratch->context;
    const lmo_neuron neuron = lmo_neuron_for(self->activation, &self->encoding);
    const lmo_array raw = inputs->measure.positions;
    const lmo_measure neurons = {
        .positions =
            lmo_scratch_take_array(scratch, self->particles.rows, self->particles.cols, raw.dtype),
        .weights = lmo_scratch_take(scratch, self->particles.rows, sizeof *neurons.weights),
    };
    lmo_array block = lmo_dataset_take_block(
        scratch, &(lmo_dataset){
                     .measure.positions = raw, .dtype = raw.dtype, .expansion = &self->expansion});
    LMO_TRY(scratch->status);
    lmo_array_copy(context, neurons.positions, self->particles);
    lmo_weigh_equally(neurons);
    for (int64_t first = 0; first < raw.rows; first += block.rows) {
        LMO_TRY(lmo_check_interrupt(context));
        block.rows = lmo_min(block.rows, raw.rows - first);
        lmo_encode_inputs(&self->encoding, inputs, self->expansion, first, block);
        LMO_TRY(lmo_sweep_predictions(context, neuron, neurons, block,
                                      lmo_array_rows(outputs, first, first + block.rows)));
    }
    for (int64_t row = 0; self->encoding.classes.data && row < outputs.rows; row++)
        lmo_softmax((double *)outputs.data + row * outputs.cols, outputs.cols);
    return LMO_OK;
}

/* Leaves them in working memory. */
static lmo_status find_outputs(lmo_scratch *scratch, const lmo_model *self, const lmo_cells *inputs,
                               lmo_array *outputs)
{
    const lmo_array cells = inputs->measure.positions;
    *outputs =
        lmo_scratch_take_array(scratch, cells.rows, lmo_encoding_outputs(&self->encoding), LMO_F64);
    LMO_TRY(scratch->status);
    LMO_TRY(self->network.width > 0 ? lmo_members_predict(&self->encoding, &self->network,
                                                          self->particles, cells, *outputs)
                                    : sweep_neurons(scratch, self, inputs, *outputs));
    return lmo_check_finite(scratch->context, *outputs, LMO_ERROR_NUMERICAL,
                            "the network's output");
}

/* In place. */
static lmo_array decode(const lmo_encoding *encoding, lmo_array outputs)
{
    const double *classes = encoding->classes.data;
    for (int64_t row = 0; row < outputs.rows; row++) {
        double *f = (double *)outputs.data + row * outputs.cols;
        if (classes)
            ((double *)outputs.data)[row] = classes[lmo_likeliest_class(f, outputs.cols)];
        for (int64_t col = 0; col < encoding->label_units.cols; col++)
            f[col] = lmo_to_data_units(lmo_scaling_of(encoding->label_units), col, f[col]);
    }
    return classes ? lmo_vector_f64(outputs.data, outputs.rows) : outputs;
}

static lmo_status predict_table(const lmo_model *self, const lmo_table *inputs,
                                bool gives_probabilities, lmo_span out)
{
    LMO_TRY(gives_probabilities ? check_classifier(self) : lmo_check_self(self, "model"));
    LMO_TRY(lmo_check_table(lmo_context_of(self), inputs, "inputs"));
    LMO_KEEP(kept, self);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    LMO_TRY(lmo_context_start(scratch.context));
    lmo_cells cells;
    lmo_array outputs;
    lmo_status status = lmo_cells_find(self->encoding.schema, "the model", inputs, &cells);
    if (status == LMO_OK)
        status = find_outputs(&scratch, self, &cells, &outputs);
    lmo_cells_free(&cells);
    LMO_TRY(status);
    if (!gives_probabilities)
        return lmo_task_deliver(scratch.context, out, decode(&self->encoding, outputs),
                                "predictions");
    return lmo_task_deliver(scratch.context, out, outputs, "probabilities");
}

static lmo_status predict(const lmo_model *self, lmo_view inputs, bool gives_probabilities,
                          lmo_span out)
{
    LMO_TRY(lmo_check_self(self, "model"));
    LMO_KEEP(kept, self);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_array numbers;
    LMO_TRY(lmo_view_borrow(&scratch, inputs, "inputs", &numbers));
    lmo_table *table;
    LMO_TRY(lmo_table_create(scratch.context, "inputs", numbers.rows, &table));
    lmo_status status = lmo_table_add_numbers(table, "", lmo_array_view(numbers));
    if (status == LMO_OK)
        status = predict_table(self, table, gives_probabilities, out);
    lmo_table_destroy(table);
    return status;
}

lmo_status lmo_model_predict(const lmo_model *model, lmo_view inputs, lmo_span predictions)
{
    return predict(model, inputs, false, predictions);
}

lmo_status lmo_model_predict_probabilities(const lmo_model *model, lmo_view inputs,
                                           lmo_span probabilities)
{
    return predict(model, inputs, true, probabilities);
}

lmo_status lmo_model_predict_table(const lmo_model *model, const lmo_table *inputs,
                                   lmo_span predictions)
{
    return predict_table(model, inputs, false, predictions);
}

lmo_status lmo_model_predict_table_probabilities(const lmo_model *model, const lmo_table *inputs,
                                                 lmo_span probabilities)
{
    return predict_table(model, inputs, true, probabilities);
}
