#include "table.h"

#include "allocate.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

table table_create(int64_t rows, int64_t width, char *const *names)
{
    table made = {.rows = rows, .width = width, .has_header = names != NULL};
    made.values = allocate(rows * width, sizeof *made.values);
    made.columns = allocate(width, sizeof *made.columns);
    for (int64_t col = 0; col < width; col++)
        made.columns[col] = (table_column){or_exit(strdup(names ? names[col] : "")), COLUMN_NUMBERS,
                                           .kind = LMO_COLUMN_NUMBER, .place = col};
    return made;
}

static void free_values(table *data)
{
    if (data->mapped_size > 0)
        munmap(data->storage, data->mapped_size);
    else
        free(data->storage ? data->storage : data->values);
    data->storage = data->values = NULL;
    data->singles = NULL;
    data->mapped_size = 0;
}

void table_free(table *data)
{
    lmo_table_destroy(data->handle);
    free_values(data);
    for (table_column *each = data->columns; each && each < data->columns + data->width; each++) {
        for (int64_t k = 0; k < each->text.count; k++)
            free(each->text.texts[k]);
        free((void *)each->text.texts);
        free(each->text.slots);
        free(each->name);
        free(each->stray);
    }
    free(data->columns);
    free(data->weights);
    free(data->cells);
    free(data->cell_starts);
    free(data->dropped);
    *data = (table){0};
}

void table_name_columns(table *data, int64_t first, char *const *names, int64_t count)
{
    for (int64_t col = first; col < data->width && col < first + count; col++) {
        free(data->columns[col].name);
        data->columns[col].name = or_exit(strdup(names[col - first]));
    }
}

/* There are from 2 to 4 slots for each text. */
static uint64_t slot_mask(int64_t count)
{
    return (UINT64_C(4) << (63 - __builtin_clzll((uint64_t)count))) - 1;
}

/* By the hash FNV-1a. */
static int64_t *find_slot(const levels *known, const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *at = text; *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    for (hash ^= hash >> 32;; hash++) {
        int64_t *slot = &known->slots[hash & slot_mask(known->count)];
        if (*slot == 0 || strcmp(known->texts[*slot - 1], text) == 0)
            return slot;
    }
}

int64_t find_level(const levels *known, const char *text)
{
    return known->count > 0 ? *find_slot(known, text) - 1 : -1;
}

int64_t level_of(levels *known, const char *text)
{
    const int64_t found = find_level(known, text);
    if (found >= 0)
        return found;
    known->texts = (char **)grow((void *)known->texts, known->count, sizeof *known->texts);
    known->texts[known->count++] = or_exit(strdup(text));
    const bool is_full = (known->count & (known->count - 1)) == 0;
    if (is_full) {
        free(known->slots);
        known->slots = allocate(4 * known->count, sizeof *known->slots);
    }
    for (int64_t k = is_full ? 0 : known->count - 1; k < known->count; k++)
        *find_slot(known, known->texts[k]) = k + 1;
    return known->count - 1;
}

static void keep_cell(table *data, const char *text)
{
    const size_t size = strlen(text) + 1;
    if (data->cells_size + size > data->cells_capacity) {
        data->cells_capacity = 2 * (data->cells_size + size);
        data->cells = or_exit(realloc(data->cells, data->cells_capacity));
    }
    memcpy(data->cells + data->cells_size, text, size);
    data->cells_size += size;
}

void table_add_row(table *data, const double *values, char *const *cells)
{
    const int64_t row = data->rows++;
    data->values = grow(data->values, row, (size_t)data->width * sizeof *values);
    memcpy(table_at(data, row, 0), values, (size_t)data->width * sizeof *values);
    if (!data->has_cells)
        return;
    data->cell_starts = grow(data->cell_starts, row, sizeof *data->cell_starts);
    data->cell_starts[row] = data->cells_size;
    for (int64_t col = 0; col < data->width; col++)
        keep_cell(data, cells[col]);
}

void table_drop_incomplete(table *data)
{
    const lmo_view all = table_view(data);
    const size_t size = (size_t)data->width * (data->singles ? sizeof(float) : sizeof(double));
    data->rows = 0;
    for (int64_t row = 0; row < all.rows; row++) {
        bool is_complete = true;
        for (int64_t col = 0; col < data->width; col++)
            is_complete &= data->columns[col].role < COLUMN_NUMBERS ||
                           !data->columns[col].is_filled || isfinite(view_at(all, row, col));
        if (!is_complete) {
            data->dropped = grow(data->dropped, data->dropped_count, sizeof *data->dropped);
            data->dropped[data->dropped_count++] = row;
        } else if (data->rows++ < row) {
            memcpy((char *)all.data + (size_t)(data->rows - 1) * size,
                   (const char *)all.data + (size_t)row * size, size);
            if (data->has_cells)
                data->cell_starts[data->rows - 1] = data->cell_starts[row];
        }
    }
}

void table_widen(table *data)
{
    if (!data->singles)
        return;
    double *wide = allocate(data->rows * data->width, sizeof *wide);
    for (int64_t i = 0; i < data->rows * data->width; i++)
        wide[i] = (double)data->singles[i];
    free_values(data);
    data->values = wide;
}
