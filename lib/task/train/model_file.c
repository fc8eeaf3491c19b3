/* Saving a model and loading it. docs/formats.md has the sections. */
#include "base/sections.h"
#include "task/train/model.h"

static const lmo_format format = {{'\x89', 'L', 'M', 'N', '\r', '\n', '\x1a', '\n'}, 2, "model"};

/* `words` lends the memory for two sections. `scratch` is lmo_schema_put_sections()'s. */
static lmo_status gather_sections(lmo_scratch *scratch, const lmo_model *model, lmo_word words[2],
                                  lmo_sections *out)
{
    words[0].integer = model->activation;
    words[1].integer = model->network.width;
    lmo_sections_put(out, "function", lmo_words(words, 1, 1));
    lmo_sections_put(out, "width", lmo_words(model->network.width > 0 ? words + 1 : NULL, 1, 1));
    lmo_sections_put(out, "inputs", model->encoding.input_units);
    lmo_sections_put(out, "labels", model->encoding.label_units);
    lmo_sections_put(out, "classes", model->encoding.classes);
    lmo_sections_put(out, "words", model->encoding.names);
    lmo_sections_put(out, "derived", model->encoding.derived);
    lmo_sections_put(out, "knots", model->encoding.knots);
    lmo_sections_put(out, "neurons", model->particles);
    return lmo_schema_put_sections(scratch, model->encoding.schema, out);
}

int64_t lmo_model_saved_size(const lmo_model *model)
{
    lmo_word words[2];
    lmo_sections sections = {0};
    return model && gather_sections(NULL, model, words, &sections) == LMO_OK
               ? lmo_sections_size(&sections)
               : 0;
}

lmo_status lmo_model_save(const lmo_model *model, void *buffer, int64_t capacity)
{
    LMO_TRY(lmo_check_self(model, "model"));
    LMO_SCRATCH(scratch, lmo_context_of(model));
    lmo_word words[2];
    lmo_sections sections = {0};
    LMO_TRY(gather_sections(&scratch, model, words, &sections));
    return lmo_sections_save(scratch.context, &format, &sections, buffer, capacity);
}

lmo_status lmo_model_save_file(const lmo_model *model, const char *path)
{
    LMO_TRY(lmo_check_self(model, "model"));
    LMO_SCRATCH(scratch, lmo_context_of(model));
    LMO_TRY(lmo_check_pointer(scratch.context, path, "path"));
    lmo_word words[2];
    lmo_sections sections = {0};
    LMO_TRY(gather_sections(&scratch, model, words, &sections));
    return lmo_sections_write_file(scratch.context, &format, &sections, path);
}

static bool are_units(lmo_array units)
{
    return units.data && units.rows == 3 && units.cols > 0 && units.dtype == LMO_F64;
}

/* A right checksum does not show that this library wrote the numbers. */
static bool do_parts_fit(int64_t activation, int64_t width, const lmo_encoding *encoding,
                         lmo_array neurons)
{
    const lmo_array classes = encoding->classes;
    const bool has_labels = classes.data
                                ? classes.rows > 0 && classes.cols == 1 &&
                                      classes.dtype == LMO_F64 && !encoding->label_units.data
                                : are_units(encoding->label_units);
    return width >= 0 && width <= 1 << 20 &&
           activation >= (width > 0 ? LMO_ACTIVATION_SILU : LMO_ACTIVATION_TANH) &&
           activation <= LMO_ACTIVATION_RELU && has_labels && are_units(encoding->input_units) &&
           neurons.rows > 0;
}

static lmo_status decode(lmo_context *context, const lmo_sections *sections, void *out)
{
    lmo_array function, shape = lmo_sections_get(sections, "width");
    LMO_TRY(lmo_sections_require(context, &format, sections, "function", lmo_words(NULL, 1, 1),
                                 &function));
    if (shape.data)
        LMO_TRY(lmo_sections_require(context, &format, sections, "width", function, &shape));
    const int64_t width = shape.data ? ((const lmo_word *)shape.data)->integer : 0;
    const int64_t activation = ((const lmo_word *)function.data)->integer;
    lmo_encoding encoding = {NULL,
                             lmo_sections_get(sections, "inputs"),
                             lmo_sections_get(sections, "labels"),
                             lmo_sections_get(sections, "classes"),
                             lmo_sections_get(sections, "words"),
                             lmo_sections_get(sections, "derived"),
                             lmo_sections_get(sections, "knots")};
    const lmo_array neurons = lmo_sections_get(sections, "neurons");
    if (!do_parts_fit(activation, width, &encoding, neurons))
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "the model is damaged: its parts do not fit");
    lmo_status status = lmo_schema_from_sections(context, &format, sections,
                                                 encoding.input_units.cols, &encoding.schema);
    if (status == LMO_OK)
        status =
            lmo_model_make(context, (lmo_activation)activation, width, &encoding, neurons, out);
    lmo_release(encoding.schema);
    return status == LMO_ERROR_ARGUMENT ? LMO_ERROR_FORMAT : status; /* a number is not finite */
}

lmo_status lmo_model_load(lmo_context *context, const void *buffer, int64_t size, lmo_model **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    return lmo_format_load(context, &format, buffer, size, decode, out);
}

lmo_status lmo_model_load_file(lmo_context *context, const char *path, lmo_model **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    return lmo_format_load_file(context, &format, path, decode, out);
}
