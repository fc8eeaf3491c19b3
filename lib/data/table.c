/* Building a table, and the little that can be read from it alone. */
#include "data/table.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/view.h"
#include "particles/draw.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_SORTED = 100000
};

#define MOST_ROWS ((int64_t)1 << 48)

static void dispose(void *handle)
{
    lmo_table *self = handle;
    for (int64_t col = 0; col < self->count; col++) {
        lmo_free(self->columns[col].name);
        lmo_free(self->columns[col].counts);
    }
    lmo_free(self->columns);
    lmo_free(self->weights);
    lmo_free(self->name);
    lmo_release(self->particles);
}

void lmo_table_destroy(lmo_table *table)
{
    lmo_release(table);
}

lmo_status lmo_copy_text(lmo_context *context, const char *text, char **out)
{
    const size_t size = strlen(text) + 1;
    *out = size > 1 ? lmo_allocate(context, (int64_t)size, 1) : NULL;
    if (*out)
        memcpy(*out, text, size);
    return *out || size == 1 ? LMO_OK : LMO_ERROR_MEMORY;
}

void lmo_blame_column(const lmo_table *table, int64_t column)
{
    lmo_context *context = lmo_context_of(table);
    const char *name = table->columns[column].name, *fault = lmo_context_message(context);
    if (name)
        lmo_set_message(context, "the column \"%.80s\" of %s %s", name, table->name, fault);
    else
        lmo_set_message(context, "column %" PRId64 " (from 0) of %s %s", column, table->name,
                        fault);
}

/* Only the shape and the precision of the positions are filled. */
static lmo_measure outline_of(const lmo_table *self)
{
    lmo_dtype dtype = self->count > 0 ? LMO_F32 : LMO_F64;
    for (const lmo_column *each = self->columns; each < self->columns + self->count; each++)
        dtype =
            each->declared == LMO_COLUMN_NUMBER && each->cells.dtype == LMO_F64 ? LMO_F64 : dtype;
    return (lmo_measure){{NULL, self->rows, self->count, dtype}, .weights = self->weights};
}

static lmo_status reserve(lmo_table *self, int64_t more)
{
    if (self->count + more <= self->capacity)
        return LMO_OK;
    const int64_t capacity = lmo_max(self->count + more, 2 * self->capacity);
    lmo_column *columns = lmo_allocate(lmo_context_of(self), capacity, sizeof *columns);
    if (!columns)
        return LMO_ERROR_MEMORY;
    if (self->count > 0)
        memcpy(columns, self->columns, (size_t)self->count * sizeof *columns);
    lmo_free(self->columns);
    self->columns = columns;
    self->capacity = capacity;
    return LMO_OK;
}

static void weigh_equally(void *table, lmo_range range)
{
    const lmo_table *self = table;
    for (int64_t row = range.begin; row < range.end; row++)
        self->weights[row] = 1 / (double)self->rows;
}

static lmo_status start(lmo_table *self, const char *name, int64_t rows,
                        const lmo_particles *particles)
{
    lmo_context *context = lmo_context_of(self);
    self->rows = rows;
    self->particles = lmo_retain(particles);
    LMO_TRY(lmo_copy_text(context, *name ? name : "the table", &self->name));
    LMO_TRY(reserve(self, lmo_max(1, lmo_particles_dimension(particles))));
    while (self->count < lmo_particles_dimension(particles))
        self->columns[self->count++] = (lmo_column){.declared = LMO_COLUMN_NUMBER};
    if (particles)
        return LMO_OK;
    self->weights = lmo_allocate(context, rows, sizeof *self->weights);
    if (!self->weights)
        return LMO_ERROR_MEMORY;
    LMO_TRY(rows > lmo_row_grain(1) ? lmo_context_start(context) : LMO_OK);
    lmo_parallel_for(context, rows, lmo_row_grain(1), weigh_equally, self);
    return LMO_OK;
}

lmo_status lmo_table_create(lmo_context *context, const char *name, int64_t rows, lmo_table **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_pointer(context, name, "name"));
    if (rows < 1 || rows > MOST_ROWS)
        return LMO_REFUSE(context, "%s has %" PRId64 " rows; it must have from 1 to 2^48", name,
                          rows);
    lmo_table *self = lmo_handle_create(context, sizeof *self, dispose);
    return self ? lmo_end_constructor(start(self, name, rows, NULL), self, out) : LMO_ERROR_MEMORY;
}

lmo_status lmo_table_of_particles(const lmo_particles *particles, const char *name, lmo_table **out)
{
    lmo_table *self = lmo_handle_create(lmo_context_of(particles), sizeof *self, dispose);
    const int64_t rows = lmo_particles_count(particles);
    return self ? lmo_end_constructor(start(self, name, rows, particles), self, out)
                : LMO_ERROR_MEMORY;
}

lmo_status lmo_check_table(lmo_context *context, const lmo_table *table, const char *name)
{
    LMO_TRY(lmo_check_handle(context, table, name));
    return table->count > 0 ? LMO_OK : LMO_REFUSE(context, "%s has no columns", table->name);
}

static lmo_status check_open(const lmo_table *table)
{
    LMO_TRY(lmo_check_self(table, "table"));
    if (table->tasks > 0)
        return LMO_REFUSE(lmo_context_of(table), "%s has been given to a task, which fixes it",
                          table->name);
    return LMO_OK;
}

static lmo_status count_levels(lmo_table *self, int64_t col)
{
    lmo_column *column = &self->columns[col];
    int64_t *counts = column->counts =
        lmo_allocate(lmo_context_of(self), column->level_count, sizeof *counts);
    if (!counts)
        return LMO_ERROR_MEMORY;
    for (int64_t level = 0; level < column->level_count; level++) {
        if (!column->levels[level])
            return LMO_REFUSE_COLUMN(self, col, "has NULL for level %" PRId64, level);
        counts[level] = 0;
    }
    const lmo_column own = *column;
    for (int64_t row = 0; row < own.cells.rows; row++) {
        const double cell = lmo_cell(&own, row);
        const int64_t code = lmo_code(&own, row);
        if (code >= 0 && (double)code == cell)
            counts[code]++;
        else if (!isnan(cell))
            return LMO_REFUSE_COLUMN(self, col,
                                     "has the code %g in row %" PRId64 ", and %" PRId64 " levels",
                                     cell, row, own.level_count);
    }
    return LMO_OK;
}

/* A column like `model` for each of its cells' columns. */
static lmo_status add(lmo_table *self, const char *name, lmo_column model)
{
    LMO_TRY(check_open(self));
    lmo_context *context = lmo_context_of(self);
    const lmo_view cells = model.cells;
    const bool has_codes = !model.declared || model.declared == LMO_COLUMN_CATEGORY;
    LMO_TRY(lmo_check_pointer(context, name, "name"));
    LMO_TRY(lmo_check_range(context, model.level_count, 0, INT32_MAX, "count"));
    LMO_TRY(model.level_count > 0 ? lmo_check_pointer(context, model.levels, "levels") : LMO_OK);
    const lmo_array shape = {NULL, self->rows, model.declared == LMO_COLUMN_NUMBER ? cells.cols : 1,
                             (lmo_dtype)cells.dtype};
    LMO_TRY(lmo_check_view_like(context, cells, shape, *name ? name : self->name));
    LMO_TRY(reserve(self, cells.cols));
    lmo_status status = LMO_OK;
    int64_t end = self->count;
    for (model.cells.cols = 1; status == LMO_OK && end < self->count + cells.cols; end++) {
        const int64_t offset = (end - self->count) * cells.col_stride;
        model.cells.data = (const char *)cells.data + offset * (int64_t)lmo_dtype_size(shape.dtype);
        self->columns[end] = model;
        status = lmo_copy_text(context, name, &self->columns[end].name);
        if (status == LMO_OK && has_codes)
            status = count_levels(self, end);
    }
    for (; status != LMO_OK && end > self->count; end--) {
        lmo_free(self->columns[end - 1].name);
        lmo_free(self->columns[end - 1].counts);
    }
    self->is_named |= *name && status == LMO_OK;
    self->index_count += !*name && end == self->count + 1 && self->index_count == self->count;
    self->count = end;
    return status;
}

lmo_status lmo_table_add_numbers(lmo_table *table, const char *name, lmo_view numbers)
{
    return add(table, name, (lmo_column){.cells = numbers, .declared = LMO_COLUMN_NUMBER});
}

lmo_status lmo_table_add_dates(lmo_table *table, const char *name, lmo_view seconds)
{
    return add(table, name, (lmo_column){.cells = seconds, .declared = LMO_COLUMN_DATE});
}

lmo_status lmo_table_add_text(lmo_table *table, const char *name, lmo_view codes,
                              const char *const *levels, int64_t count)
{
    return add(table, name, (lmo_column){.cells = codes, .levels = levels, .level_count = count});
}

lmo_status lmo_table_add_category(lmo_table *table, const char *name, lmo_view codes,
                                  const char *const *levels, int64_t count)
{
    return add(
        table, name,
        (lmo_column){NULL, codes, LMO_COLUMN_CATEGORY, .levels = levels, .level_count = count});
}

lmo_status lmo_table_set_use(lmo_table *table, int64_t column, lmo_use use)
{
    LMO_TRY(check_open(table));
    lmo_context *context = lmo_context_of(table);
    LMO_TRY(lmo_check_range(context, column, 0, table->count - 1, "column"));
    LMO_TRY(
        LMO_CHECK_CHOICE(context, use, "use", LMO_USE_AUTOMATIC, LMO_USE_ALWAYS, LMO_USE_NEVER));
    table->columns[column].use = use;
    return LMO_OK;
}

lmo_status lmo_table_set_weights(lmo_table *table, lmo_view weights)
{
    LMO_TRY(check_open(table));
    LMO_TRY(lmo_measure_set_weights(lmo_context_of(table), outline_of(table), weights));
    table->has_weights = weights.data != NULL;
    return LMO_OK;
}

static const lmo_stream fixed_stream = {.purpose = LMO_PURPOSE_STATISTICS};

lmo_status lmo_table_draw_rows(const lmo_table *table, int64_t *rows, int64_t count)
{
    LMO_TRY(lmo_check_self(table, "table"));
    LMO_SCRATCH(scratch, lmo_context_of(table));
    LMO_TRY(lmo_check_pointer(scratch.context, rows, "rows"));
    LMO_TRY(lmo_check_range(scratch.context, count, 1, MOST_ROWS, "count"));
    lmo_sample sample;
    LMO_TRY(lmo_measure_sample(&scratch, outline_of(table), fixed_stream, count, &sample));
    memcpy(rows, sample.rows, (size_t)count * sizeof *rows);
    return LMO_OK;
}

lmo_status lmo_table_read_quantiles(const lmo_table *table, int64_t column, double *quantiles,
                                    int64_t count)
{
    LMO_TRY(lmo_check_self(table, "table"));
    LMO_SCRATCH(scratch, lmo_context_of(table));
    LMO_TRY(lmo_check_range(scratch.context, column, 0, table->count - 1, "column"));
    LMO_TRY(lmo_check_pointer(scratch.context, quantiles, "quantiles"));
    LMO_TRY(lmo_check_range(scratch.context, count, 2, MOST_ROWS, "count"));
    const int64_t drawn = lmo_min(table->rows, MOST_SORTED), *rows = NULL;
    lmo_keyed *cells = lmo_scratch_take(&scratch, 2 * drawn, sizeof *cells);
    LMO_TRY(scratch.status);
    if (drawn < table->rows)
        LMO_TRY(lmo_draw_minibatch(&scratch, fixed_stream, drawn, table->rows, &rows));
    int64_t found = 0;
    for (int64_t i = 0; i < drawn; i++) {
        cells[found].key = lmo_cell(&table->columns[column], rows ? rows[i] : i);
        found += !isnan(cells[found].key);
    }
    lmo_sort_keyed(cells, cells + drawn, found);
    for (int64_t k = 0; k < count; k++)
        quantiles[k] = found > 0 ? cells[(2 * k * (found - 1) + count - 1) / (2 * count - 2)].key
                                 : (double)NAN;
    return LMO_OK;
}
