#include "table.h"

#include "allocate.h"

#include <string.h>
#include <sys/mman.h>

table table_create(int64_t rows, int64_t cols, char *const *names)
{
    table made = {.rows = rows, .cols = cols, .width = cols, .has_header = names != NULL};
    made.values = allocate(rows * cols, sizeof *made.values);
    made.columns = allocate(cols, sizeof *made.columns);
    for (int64_t col = 0; col < cols; col++)
        made.columns[col] = (table_column){or_exit(strdup(names ? names[col] : "")),
                                           COLUMN_COORDINATE, .coordinate = col};
    return made;
}

static void free_coordinates(table *data)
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
    free_coordinates(data);
    for (int64_t col = 0; col < data->width; col++)
        free(data->columns[col].name);
    free(data->columns);
    free(data->weights);
    free(data->labels);
    free(data->label_starts);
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

void table_number_coordinates(table *data)
{
    data->cols = 0;
    for (table_column *each = data->columns; each < data->columns + data->width; each++)
        each->coordinate = each->role == COLUMN_COORDINATE ? data->cols++ : -1;
}

static void add_label(table *data, const char *text)
{
    const size_t size = strlen(text) + 1;
    if (data->labels_size + size > data->labels_capacity) {
        data->labels_capacity = 2 * (data->labels_size + size);
        data->labels = or_exit(realloc(data->labels, data->labels_capacity));
    }
    memcpy(data->labels + data->labels_size, text, size);
    data->labels_size += size;
}

static void drop_row(table *data)
{
    data->dropped = grow(data->dropped, data->dropped_count, sizeof *data->dropped);
    data->dropped[data->dropped_count] = data->rows + data->dropped_count;
    data->dropped_count++;
}

void table_add_row(table *data, const double *numbers, char *const *cells)
{
    if (!numbers) {
        drop_row(data);
        return;
    }
    const int64_t row = data->rows++;
    if (row == 0)
        table_number_coordinates(data);
    data->values = grow(data->values, row, (size_t)(data->cols ? data->cols : 1) * sizeof(double));
    if (data->cols < data->width || data->has_cells) {
        data->label_starts = grow(data->label_starts, row, sizeof *data->label_starts);
        data->label_starts[row] = data->labels_size;
    }
    double *value = table_at(data, row, 0);
    for (int64_t col = 0; col < data->width; col++) {
        const column_role role = data->columns[col].role;
        if (role == COLUMN_COORDINATE)
            *value++ = numbers[col];
        if (role == COLUMN_COORDINATE && !data->has_cells)
            continue;
        add_label(data, cells[col]);
        data->columns[col].is_filled |= *cells[col] != '\0';
        if (role == COLUMN_WEIGHT) {
            data->weights = grow(data->weights, row, sizeof *data->weights);
            data->weights[row] = numbers[col];
        }
    }
}

void table_drop_all(table *data)
{
    if (data->rows == 0)
        return;
    const int64_t count = data->rows + data->dropped_count;
    data->rows = data->dropped_count = 0;
    data->labels_size = 0;
    while (data->dropped_count < count)
        drop_row(data);
}

void table_widen(table *data)
{
    if (!data->singles)
        return;
    double *wide = allocate(data->rows * data->cols, sizeof *wide);
    for (int64_t i = 0; i < data->rows * data->cols; i++)
        wide[i] = (double)data->singles[i];
    free_coordinates(data);
    data->values = wide;
}

const char *coordinate_name(const table *data, int64_t coordinate)
{
    for (int64_t col = 0; col < data->width; col++)
        if (data->columns[col].coordinate == coordinate)
            return data->columns[col].name;
    return "";
}
