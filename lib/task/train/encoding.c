#include "task/train/encoding.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "particles/statistics.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CLASSES = 10000,
    MOST_SURVEYED_ROWS = 4096
};
/* Past so many scales an input grows as a logarithm, up to a limit. So a long tail keeps its order,
 * and a code for a missing value does not drown the gradient. Saved models depend on both. */
#define KNEE 4
#define LIMIT 18

void lmo_encoding_free(lmo_encoding *self)
{
    free(self->input_units.data);
    free(self->label_units.data);
    free(self->classes.data);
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

/* The squared loss counts every label, so none is left out as wild. */
lmo_status lmo_choose_label_units(lmo_context *context, lmo_measure labels, lmo_array *units)
{
    LMO_TRY(lmo_array_allocate(context, 3, labels.positions.cols, LMO_F64, units));
    lmo_columns columns = {0};
    const lmo_status status = lmo_survey_columns(context, labels, false, &columns);
    if (status == LMO_OK)
        lmo_scaling_choose(lmo_scaling_of(*units), &columns, &columns, true, true);
    free(columns.least);
    return status;
}

/* Of rows at equal intervals of the weight, but with the range of all. */
static lmo_status survey(lmo_context *context, lmo_measure inputs, const lmo_row_table *table,
                         lmo_columns *columns)
{
    LMO_SCRATCH(scratch, context);
    const int64_t count =
        lmo_min(lmo_max(llround(table->effective), LMO_FEWEST_ROWS), MOST_SURVEYED_ROWS);
    int64_t *rows = lmo_scratch_take(&scratch, count, sizeof *rows);
    const lmo_measure sample = {
        .positions =
            lmo_scratch_take_array(&scratch, count, inputs.positions.cols, inputs.positions.dtype),
        .weights = lmo_scratch_take(&scratch, count, sizeof *sample.weights),
    };
    LMO_TRY(scratch.status);
    for (int64_t i = 0; i < count; i++)
        rows[i] = table->rows[lmo_row_table_place(table, ((double)i + 0.5) / (double)count)];
    lmo_dataset_read(context, &(lmo_dataset){.measure = inputs}, rows, 0, sample.positions);
    lmo_weigh_equally(sample);
    LMO_TRY(lmo_survey_columns(context, sample, true, columns));
    lmo_measure_range(inputs, columns->least, columns->most);
    return LMO_OK;
}

/* Over its deviation, a rare category would be huge in its few rows, and over the size of its
 * other values it would be slow to learn. This is the geometric mean of the two. */
static void temper_rare_columns(lmo_scaling scaling, const lmo_columns *columns)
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

lmo_status lmo_choose_input_units(lmo_context *context, lmo_measure inputs,
                                  const lmo_row_table *table, bool share_a_scale, lmo_array *units)
{
    LMO_TRY(lmo_array_allocate(context, 3, inputs.positions.cols, LMO_F64, units));
    const lmo_scaling scaling = lmo_scaling_of(*units);
    lmo_columns columns = {0};
    const lmo_status status = survey(context, inputs, table, &columns);
    if (status == LMO_OK) {
        lmo_scaling_choose(scaling, &columns, &columns, true, true);
        if (share_a_scale)
            share_the_scale(scaling);
        else
            temper_rare_columns(scaling, &columns);
        lmo_scaling_invert(scaling);
    }
    free(columns.least);
    return status;
}

static void compress_tails(void *job, lmo_range range)
{
    const lmo_array numbers = *(const lmo_array *)job;
    for (int64_t i = range.begin; i < range.end; i++) {
        const double z = lmo_array_get(numbers, i, 0);
        if (fabs(z) > KNEE)
            lmo_array_set(numbers, i, 0,
                          copysign(fmin(KNEE * (1 + log(fabs(z) / KNEE)), LIMIT), z));
    }
}

static void read_in_units(lmo_context *context, lmo_array units, lmo_array from,
                          const int64_t *rows, int64_t first, lmo_array out)
{
    const lmo_dataset data =
        lmo_scaled_dataset((lmo_measure){.positions = from}, lmo_scaling_of(units), out.dtype);
    lmo_dataset_read(context, &data, rows, first, out);
}

void lmo_encode_inputs(lmo_context *context, const lmo_encoding *self, lmo_array inputs,
                       const int64_t *rows, int64_t first, lmo_array out)
{
    read_in_units(context, self->input_units, inputs, rows, first, out);
    lmo_array numbers = lmo_array_flat(out);
    lmo_parallel_for(context, numbers.rows, lmo_row_grain(1), compress_tails, &numbers);
}

void lmo_encode_labels(lmo_context *context, const lmo_encoding *self, lmo_array labels,
                       const int64_t *rows, lmo_array out)
{
    if (!self->classes.data) {
        read_in_units(context, self->label_units, labels, rows, 0, out);
        return;
    }
    for (int64_t i = 0; i < out.rows; i++) {
        const double label = lmo_array_get(labels, rows[i], 0);
        lmo_array_set(out, i, 0, (double)count_less(self->classes.data, self->classes.rows, label));
    }
}
