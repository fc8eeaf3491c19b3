/* What a training task's labels are: numbers to predict, or classes, with or without names. */
#include "task/train/train.h"

#include "base/view.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Whole numbers with more values than this are amounts, and not the codes of classes. */
    MOST_CODES = 32,
    LEAST_ROWS_OF_A_CODE = 5 /* on average */
};

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Turns codes into places among the levels that occur, in the order of their bytes. */
static lmo_status name_classes(lmo_training *self, const lmo_column *column)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const char **names =
        (const char **)lmo_scratch_take(&scratch, column->level_count, sizeof *names);
    double *places = lmo_scratch_take(&scratch, column->level_count, sizeof *places);
    LMO_TRY(scratch.status);
    size_t listed = 0, count = 0;
    int64_t letters = 0;
    for (int64_t k = 0; k < column->level_count; k++)
        if (column->counts[k] > 0)
            names[listed++] = column->levels[k];
    qsort((void *)names, listed, sizeof *names, by_text);
    for (size_t k = 0; k < listed; k++)
        if (count == 0 || strcmp(names[count - 1], names[k]) != 0)
            letters = lmo_put_text(NULL, letters, names[count++] = names[k]);
    LMO_TRY(lmo_array_allocate(scratch.context, 1, letters, LMO_F32, &self->encoding.names));
    letters = 0;
    for (size_t k = 0; k < count; k++)
        letters = lmo_put_text(self->encoding.names.data, letters, names[k]);
    for (int64_t k = 0; k < column->level_count; k++)
        if (column->counts[k] > 0)
            places[k] =
                (double)((const char **)bsearch((const void *)&column->levels[k], (void *)names,
                                                count, sizeof *names, by_text) -
                         names);
    for (int64_t row = 0; row < self->labels.rows; row++)
        lmo_array_set(self->labels, row, 0, places[lmo_code(column, row)]);
    return LMO_OK;
}

/* Two whole numbers are, and so are a few that lie close together and recur. */
static bool are_codes(lmo_array labels)
{
    double found[MOST_CODES], least = HUGE_VAL, most = -HUGE_VAL;
    int64_t count = 0;
    for (int64_t row = 0; row < labels.rows; row++) {
        const double label = lmo_array_get(labels, row, 0);
        int64_t k = 0;
        while (k < count && found[k] != label)
            k++;
        if (k == MOST_CODES || label != floor(label))
            return false;
        found[k] = label;
        count += k == count;
        least = label < least ? label : least;
        most = label > most ? label : most;
    }
    return count == 2 ||
           (most - least < 1.5 * (double)count && labels.rows >= LEAST_ROWS_OF_A_CODE * count);
}

lmo_status lmo_read_labels(lmo_training *self, const lmo_table *labels, bool *are_classes)
{
    lmo_context *context = lmo_context_of(self);
    LMO_TRY(lmo_check_table(context, labels, "labels"));
    LMO_TRY(lmo_array_allocate(context, labels->rows, labels->count, LMO_F64, &self->labels));
    for (int64_t col = 0; col < labels->count; col++) {
        const lmo_column *column = &labels->columns[col];
        if (column->counts && labels->count > 1)
            return LMO_REFUSE_COLUMN(labels, col, "is text, and classes come in one column");
        for (int64_t row = 0; row < labels->rows; row++) {
            if (!isfinite(lmo_cell(column, row)))
                return LMO_REFUSE_COLUMN(labels, col,
                                         "has no finite value in row %" PRId64
                                         " (from 0); leave out the rows that have no label",
                                         row);
            lmo_array_set(self->labels, row, col, lmo_cell(column, row));
        }
    }
    const lmo_column *first = labels->columns;
    *are_classes = first->counts || (labels->count == 1 && are_codes(self->labels));
    if (!first->counts)
        return LMO_OK;
    LMO_TRY(first->level_count > MOST_CODES ? lmo_check_category(labels, 0) : LMO_OK);
    return name_classes(self, first);
}
