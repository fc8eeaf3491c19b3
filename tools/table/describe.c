#include "describe.h"

#include "allocate.h"
#include "message.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_LISTED = 12,
    MOST_QUANTILES = 100000
};

static lmo_status add_column(const table *data, int64_t col, bool has_names)
{
    const table_column *own = &data->columns[col];
    const char *name = has_names ? own->name : "";
    lmo_view cells = table_view(data);
    cells.data = data->singles ? (void *)(data->singles + col) : data->values + col;
    cells.cols = 1;
    const lmo_status status =
        own->role == COLUMN_TEXT
            ? lmo_table_add_text(data->handle, name, cells, (const char *const *)own->text.texts,
                                 own->text.count)
            : lmo_table_add_numbers(data->handle, name, cells);
    const bool is_left_out = own->role == COLUMN_IGNORED || own->role == COLUMN_WEIGHT ||
                             own->is_batch || is_margin(data, col);
    return status ? status
                  : lmo_table_set_use(data->handle, col,
                                      is_left_out      ? LMO_USE_NEVER
                                      : own->is_chosen ? LMO_USE_ALWAYS
                                                       : LMO_USE_AUTOMATIC);
}

bool describe_table(lmo_context *context, bool has_names, table *data)
{
    lmo_status status = lmo_table_create(context, data->path, data->rows, &data->handle);
    for (int64_t col = 0; !status && col < data->width; col++)
        status = add_column(data, col, has_names);
    if (!status && data->weights)
        status = lmo_table_set_weights(data->handle, lmo_view_f64(data->weights, data->rows, 1));
    TRY(succeeded(context, status));
    int64_t place = 0;
    for (table_column *each = data->columns; each < data->columns + data->width; each++) {
        if (lmo_table_column_kind(data->handle, each - data->columns, &each->kind) != LMO_OK)
            return each->stray ? FAIL("%s: %s", data->path, each->stray)
                               : succeeded(context, LMO_ERROR_ARGUMENT);
        each->place = each->kind == LMO_COLUMN_NUMBER ? place++ : -1;
    }
    return true;
}

bool take_roles(lmo_context *context, lmo_task *task, int32_t index, table *data)
{
    for (table_column *each = data->columns; each < data->columns + data->width; each++)
        TRY(succeeded(context, lmo_task_describe_column(task, index, each - data->columns,
                                                        &each->kind, &each->place)));
    return true;
}

int64_t list_columns(FILE *line, const char *title, const table *data,
                     const char *(*why)(const table *, int64_t))
{
    int64_t count = 0;
    for (int64_t col = 0; col < data->width; col++) {
        if (!why(data, col) || count++ >= MOST_LISTED)
            continue;
        fputs(count == 1 ? title : ", ", line);
        if (*data->columns[col].name)
            fprintf(line, "%.40s%s", data->columns[col].name, why(data, col));
        else
            fprintf(line, "column %" PRId64 "%s", col + 1, why(data, col));
    }
    if (count > MOST_LISTED)
        fprintf(line, " and %" PRId64 " more", count - MOST_LISTED);
    return count;
}

const char *why_left_out(const table *data, int64_t col)
{
    static const char *const reasons[] = {"", " (a category)", " (a date)", " (an identifier)",
                                          " (ignored)"};
    const table_column *own = &data->columns[col];
    if (own->place >= 0 || is_margin(data, col))
        return NULL;
    return own->is_group                ? " (the groups)"
           : own->is_batch              ? " (the batches)"
           : own->role == COLUMN_WEIGHT ? " (the weights)"
                                        : reasons[own->kind - LMO_COLUMN_NUMBER];
}

static const char *if_number(const table *data, int64_t col)
{
    return data->columns[col].place >= 0 && data->columns[col].kind != LMO_COLUMN_CATEGORY ? ""
                                                                                           : NULL;
}

static const char *if_category(const table *data, int64_t col)
{
    return data->columns[col].place >= 0 && data->columns[col].kind == LMO_COLUMN_CATEGORY ? ""
                                                                                           : NULL;
}

static const char *if_incomplete(const table *data, int64_t col)
{
    for (int64_t row = 0; data->columns[col].place >= 0 && row < data->rows; row++)
        if (isnan(view_at(table_view(data), row, col)))
            return "";
    return NULL;
}

void report_columns(const table *data)
{
    char *text;
    size_t size;
    FILE *line = or_exit(open_memstream(&text, &size));
    const int64_t numbers = list_columns(line, "using ", data, if_number);
    list_columns(line, numbers > 0 ? "; categories: " : "categories: ", data, if_category);
    const bool has_missing =
        data->has_missing && list_columns(line, "; missing values in ", data, if_incomplete) > 0;
    list_columns(line, "; left out: ", data, why_left_out);
    fclose(line);
    if (data->has_header || has_missing || numbers < data->width)
        note("%s: %s", data->path, (char *)or_exit(text));
    free(text);
}

/* By Tukey's fences, around the middle nine tenths. */
void extend_range(const lmo_table *cells, int64_t col, int64_t rows, double range[2])
{
    const int64_t count = rows < 2                ? 2
                          : rows < MOST_QUANTILES ? rows
                                                  : MOST_QUANTILES,
                  tail = (count + 10) / 20;
    double *sorted = allocate(count, sizeof *sorted);
    const bool ok = lmo_table_read_quantiles(cells, col, sorted, count) == LMO_OK;
    const double low = sorted[tail], high = sorted[count - 1 - tail];
    const double reach = high > low ? 3 * (high - low) : HUGE_VAL;
    for (int64_t i = 0; ok && i < count; i++) {
        if (sorted[i] >= low - reach && sorted[i] <= high + reach) {
            range[0] = fmin(range[0], sorted[i]);
            range[1] = fmax(range[1], sorted[i]);
        }
    }
    free(sorted);
}

void pad_range(double range[2])
{
    if (range[0] > range[1])
        range[0] = range[1] = 0;
    const double margin =
        range[1] > range[0] ? 0.04 * range[1] - 0.04 * range[0] : fmax(1, 0.01 * fabs(range[0]));
    range[0] -= margin;
    range[1] += margin;
}
