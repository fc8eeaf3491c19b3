/* Making a schema, and choosing the levels of its categories. */
#include "data/schema.h"

#include "base/integer.h"
#include "base/sort.h"
#include "data/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LEVELS = 100000,
    MOST_COMMON = 64, /* with a coordinate of their own */
    MANY_COMMON = 4096,
    LEAST_ROWS = 3 /* of one of those many, unless it is common anyway */
};

/* A level with less of the weight than this is rare. */
#define COMMON 0.002

static void dispose(void *handle)
{
    lmo_schema *self = handle;
    for (int64_t k = 0; k < self->count; k++) {
        const lmo_field *field = &self->fields[k];
        for (int64_t level = 0; level < field->level_count; level++)
            lmo_free(field->levels[level]);
        lmo_free((void *)field->levels);
        lmo_free(field->name);
    }
    lmo_free(self->fields);
    lmo_free(self->placed);
}

lmo_status lmo_schema_create(lmo_context *context, int64_t count, lmo_schema **out)
{
    lmo_schema *self = *out = lmo_handle_create(context, sizeof *self, dispose);
    if (!self || !(self->fields = lmo_allocate(context, count, sizeof *self->fields)) ||
        !(self->placed = lmo_allocate(context, count, sizeof *self->placed)))
        return LMO_ERROR_MEMORY;
    self->count = self->used = self->numbers = count;
    for (int64_t k = 0; k < count; k++)
        self->fields[k] = (lmo_field){.kind = LMO_COLUMN_NUMBER, .place = self->placed[k] = k};
    return LMO_OK;
}

typedef struct tally {
    const char *text;
    double rows;
    bool is_common;
} tally;

static int by_text(const void *left, const void *right)
{
    return strcmp(((const tally *)left)->text, ((const tally *)right)->text);
}

/* Equal weights give whole counts, so that a comparison's levels do not depend on its split. */
static void count_column(const lmo_table *table, const lmo_column *column, tally *levels)
{
    for (int64_t k = 0; k < column->level_count; k++)
        levels[k] = (tally){lmo_level_of(column->levels[k]),
                            table->has_weights ? 0 : (double)column->counts[k], false};
    for (int64_t row = 0; table->has_weights && row < table->rows; row++)
        if (lmo_code(column, row) >= 0)
            levels[lmo_code(column, row)].rows += table->weights[row] * (double)table->rows;
}

/* Sorts by text, adds up equal ones, and drops those that no row has. Returns how many are left. */
static int64_t merge(tally *levels, int64_t count)
{
    qsort(levels, (size_t)count, sizeof *levels, by_text);
    int64_t kept = 0;
    for (int64_t k = 0; k < count; k++) {
        if (kept > 0 && by_text(&levels[kept - 1], &levels[k]) == 0)
            levels[kept - 1].rows += levels[k].rows;
        else if (levels[k].rows > 0)
            levels[kept++] = levels[k];
    }
    return kept;
}

lmo_status lmo_choose_levels(lmo_field *field, const lmo_table *const *tables,
                             const int64_t *columns, int count, int uses)
{
    LMO_SCRATCH(scratch, lmo_context_of(tables[0]));
    int64_t listed = 0, rows = 0;
    for (int t = 0; t < count; t++) {
        listed += tables[t]->columns[columns[t]].level_count;
        rows += tables[t]->rows;
    }
    tally *levels = lmo_scratch_take(&scratch, listed, sizeof *levels);
    lmo_keyed *order = lmo_scratch_take(&scratch, 2 * listed, sizeof *order);
    LMO_TRY(scratch.status);
    for (int64_t t = 0, first = 0; t < count; t++) {
        count_column(tables[t], &tables[t]->columns[columns[t]], levels + first);
        first += tables[t]->columns[columns[t]].level_count;
    }
    const int64_t distinct = merge(levels, listed);
    if (distinct > MOST_LEVELS)
        return LMO_REFUSE_COLUMN(tables[0], columns[0],
                                 "has %" PRId64
                                 " levels, and a category may have %d; group them, or ignore it",
                                 distinct, MOST_LEVELS);

    for (int64_t k = 0; k < distinct; k++)
        order[k] = (lmo_keyed){-levels[k].rows, k};
    lmo_sort_keyed(order, order + distinct, distinct);
    const bool has_many = uses & LMO_USES_MANY_LEVELS;
    const int64_t most = has_many ? MANY_COMMON : MOST_COMMON;
    const double least = fmin(COMMON * (double)rows, has_many ? LEAST_ROWS : HUGE_VAL);
    for (int64_t k = 0; k < distinct && k < most; k++)
        levels[order[k].index].is_common = -order[k].key >= least;
    field->levels =
        (char **)lmo_allocate(scratch.context, lmo_min(most, distinct), sizeof *field->levels);
    if (!field->levels)
        return LMO_ERROR_MEMORY;
    for (const tally *each = levels; each < levels + distinct; each++)
        if (each->is_common)
            LMO_TRY(
                lmo_copy_text(scratch.context, each->text, &field->levels[field->level_count++]));
    field->has_rare = field->level_count < distinct;
    return LMO_OK;
}
