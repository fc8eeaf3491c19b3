#include "task/train/encoding.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_CLASSES = 10000,
    MOST_SURVEYED_ROWS = 4096
};

void lmo_encoding_free(lmo_encoding *self)
{
    lmo_release(self->schema);
    lmo_free(self->input_units.data);
    lmo_free(self->label_units.data);
    lmo_free(self->classes.data);
    lmo_free(self->names.data);
    lmo_free(self->derived.data);
    lmo_free(self->knots.data);
    *self = (lmo_encoding){0};
}

/* How many of the rising values are less than this one. */
static int64_t count_less(const double *values, int64_t count, double value)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = (low + count) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

lmo_status lmo_find_classes(lmo_context *context, lmo_array labels, lmo_array *classes)
{
    LMO_TRY(lmo_array_allocate(context, lmo_min(labels.rows, MOST_CLASSES), 1, LMO_F64, classes));
    double *found = classes->data;
    int64_t count = 0;
    for (int64_t row = 0; row < labels.rows; row++) {
        const double label = lmo_array_get(labels, row, 0);
        const int64_t place = count_less(found, count, label);
        if (place < count && found[place] == label)
            continue;
        if (label != floor(label))
            return LMO_REFUSE(context,
                              "labels has %.17g in row %" PRId64
                              "; a class is a whole number, and a regression predicts others",
                              label, row);
        if (count == MOST_CLASSES)
            return LMO_REFUSE(context, "labels has over %d classes; a regression predicts numbers",
                              MOST_CLASSES);
        memmove(found + place + 1, found + place, (size_t)(count++ - place) * sizeof *found);
        found[place] = label;
    }
    classes->rows = count;
    return LMO_OK;
}

/* The squared loss counts every label, so none is left out as an outlier. */
lmo_status lmo_choose_label_units(lmo_context *context, lmo_measure labels, lmo_array *units)
{
    LMO_TRY(lmo_array_allocate(context, 3, labels.positions.cols, LMO_F64, units));
    lmo_survey columns = {0};
    const lmo_status status =
        lmo_survey_columns(context, labels, units->cols, units->cols, false, &columns);
    if (status == LMO_OK)
        lmo_scaling_choose(lmo_scaling_of(*units), &columns, &columns, true, true);
    lmo_free(columns.least);
    return status;
}

lmo_status lmo_sample_evenly(lmo_scratch *scratch, const lmo_data *data, const lmo_row_table *table,
                             int64_t most, lmo_measure *out)
{
    const lmo_measure inputs = data->clouds[0];
    const int64_t count = lmo_min(lmo_max(llround(table->effective), LMO_FEWEST_ROWS), most);
    int64_t *rows = lmo_scratch_take(scratch, count, sizeof *rows);
    *out = (lmo_measure){
        .positions =
            lmo_scratch_take_array(scratch, count, inputs.positions.cols, inputs.positions.dtype),
        .weights = lmo_scratch_take(scratch, count, sizeof *out->weights),
    };
    LMO_TRY(scratch->status);
    for (int64_t i = 0; i < count; i++)
        rows[i] = table->rows[lmo_row_table_place(table, ((double)i + 0.5) / (double)count)];
    lmo_dataset_read(scratch->context, &(lmo_dataset){.measure = inputs}, rows, 0, out->positions);
    lmo_weigh_equally(*out);
    return LMO_OK;
}

static lmo_status survey(lmo_data *data, const lmo_row_table *table)
{
    LMO_SCRATCH(scratch, lmo_context_of(data));
    lmo_measure sample;
    LMO_TRY(lmo_sample_evenly(&scratch, data, table, MOST_SURVEYED_ROWS, &sample));
    LMO_TRY(lmo_data_survey(data, &sample, true));
    return lmo_data_choose_units(data, sample, LMO_UNITS_STANDARD, true);
}

/* Over its deviation, a rare category would be huge in its few rows, and over the size of its
 * other values it would be slow to learn. This is the geometric mean of the two. */
static void temper_rare_columns(lmo_scaling scaling, const lmo_survey *columns)
{
    for (int64_t col = 0; col < scaling.count; col++)
        if (columns->deviation[col] > 0)
            scaling.scale[col] /= sqrt(sqrt(columns->varying[col]));
}

static void share_the_scale(lmo_scaling scaling)
{
    double shared = 0;
    for (int64_t col = 0; col < scaling.count; col++)
        shared = hypot(shared, scaling.scale[col] / sqrt((double)scaling.count));
    for (int64_t col = 0; col < scaling.count; col++)
        scaling.scale[col] = scaling.scale[col] > 0 ? shared : 0;
}

lmo_status lmo_choose_input_units(lmo_data *data, const lmo_row_table *table, bool share_a_scale,
                                  lmo_array *units)
{
    LMO_TRY(survey(data, table));
    lmo_scaling numbers = data->scaling;
    numbers.count = data->schema->numbers;
    if (share_a_scale)
        share_the_scale(numbers);
    else
        temper_rare_columns(numbers, data->surveys);
    lmo_scaling_invert(numbers);
    data->is_standard = !share_a_scale;
    LMO_TRY(lmo_array_allocate(lmo_context_of(data), 3, data->scaling.count, LMO_F64, units));
    memcpy(units->data, data->scaling.origin, lmo_array_bytes(*units));
    return LMO_OK;
}

static void compress_tails(void *job, lmo_range range)
{
    const lmo_array numbers = *(const lmo_array *)job;
    for (int64_t i = range.begin; i < range.end; i++)
        lmo_array_set(numbers, i, 0, lmo_compress_tail(lmo_array_get(numbers, i, 0)));
}

static void read_in_units(lmo_context *context, lmo_array units, lmo_array from,
                          const lmo_expansion *expansion, int64_t first, lmo_array out)
{
    lmo_dataset data =
        lmo_scaled_dataset((lmo_measure){.positions = from}, lmo_scaling_of(units), out.dtype);
    data.expansion = expansion;
    lmo_dataset_read(context, &data, NULL, first, out);
}

void lmo_encode_inputs(const lmo_encoding *self, const lmo_cells *inputs, lmo_expansion expansion,
                       int64_t first, lmo_array out)
{
    lmo_context *context = lmo_context_of(inputs->table);
    const bool is_plain = inputs->count == expansion.numbers &&
                          expansion.width == expansion.numbers && !inputs->has_missing;
    expansion.centres = lmo_scaling_of(self->input_units).origin;
    read_in_units(context, self->input_units, inputs->measure.positions,
                  is_plain ? NULL : &expansion, first, out);
    lmo_array numbers = lmo_array_flat(out);
    lmo_parallel_for(context, numbers.rows, lmo_row_grain(1), compress_tails, &numbers);
}

void lmo_encode_labels(lmo_context *context, const lmo_encoding *self, lmo_array labels,
                       lmo_array out)
{
    if (!self->classes.data) {
        read_in_units(context, self->label_units, labels, NULL, 0, out);
        return;
    }
    for (int64_t i = 0; i < out.rows; i++) {
        const double label = lmo_array_get(labels, i, 0);
        lmo_array_set(out, i, 0, (double)count_less(self->classes.data, self->classes.rows, label));
    }
}
