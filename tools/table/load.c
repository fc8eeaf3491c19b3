#include "load.h"

#include "allocate.h"
#include "format.h"
#include "message.h"
#include "npy.h"
#include "pair.h"
#include "text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_LISTED = 12
};

bool check_reading(const reading *how)
{
    return !(how->header && how->no_header) || FAIL("--header contradicts --no-header");
}

/* A spreadsheet's last row, which says Total and holds the sums of the rows above it. */
static void drop_total(const char *path, table *data)
{
    const int64_t last = data->rows - 1;
    if (last < 2 || data->cols == data->width)
        return;
    const char *label = data->labels + data->label_starts[last];
    for (int64_t col = 0; data->has_cells && data->columns[col].role == COLUMN_COORDINATE; col++)
        label += strlen(label) + 1;
    if (fnmatch("?(grand )@(total?(s)|sum|all)?(:)", label, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return;
    for (int64_t col = 0; col < data->cols; col++) {
        double sum = 0, size = 0;
        for (int64_t row = 0; row < last; row++) {
            sum += *table_at(data, row, col);
            size += fabs(*table_at(data, row, col));
        }
        if (size > 0 && fabs(sum - *table_at(data, last, col)) <= 0.01 * size) {
            note("%s: skipped the last row, which holds totals", path);
            data->rows--;
            return;
        }
    }
}

static bool read_table(const char *path, column_choice *choice, table *data)
{
    input file;
    int64_t title_line = 0;
    const bool ok =
        input_open(path, &file) &&
        (is_npy(file.bytes, file.size)
             ? npy_read(&file, choice, data)
             : check_not_foreign(file.bytes) && text_read(&file, choice, data, &title_line)) &&

        (data->rows > 0 ||
         FAIL("%s", data->dropped ? "every row is incomplete" : "there is no row of numbers")) &&
        (data->cols > 0 || FAIL("no column of numbers is left for the coordinates"));
    input_close(&file);
    if (ok)
        drop_total(path, data);
    if (ok && title_line > 0)
        note("%s: skipped the title, which ends on line %" PRId64, path, title_line);
    if (ok && data->empty_count > 0)
        note("%s: skipped %" PRId64 " empty row%s", path, data->empty_count,
             data->empty_count == 1 ? "" : "s");
    return ok || FAIL("%s: %s", path, failure());
}

static bool check_weights(const double *weights, int64_t count)
{
    bool has_positive = false;
    for (int64_t row = 0; row < count; row++) {
        if (weights[row] < 0)
            return FAIL("weight %" PRId64 " is %g; none may be negative", row + 1, weights[row]);
        has_positive |= weights[row] > 0;
    }
    return has_positive || FAIL("every weight is 0; one must be positive");
}

/* The weights of dropped rows go with them. */
static bool take_weights(const table *given, table *data)
{
    const int64_t count = data->rows + data->dropped_count;
    const bool is_row = given->rows == 1 && !given->has_header;
    if (given->rows * given->cols != count || (given->cols != 1 && !is_row))
        return FAIL("there are %" PRId64 " rows of %" PRId64 " numbers; give one weight for each "
                    "of the %" PRId64 " points, in one column",
                    given->rows, given->cols, count);
    if (data->weights)
        return FAIL("--weight-column gives these rows weights too; give one or the other");
    data->weights = allocate(data->rows, sizeof *data->weights);
    for (int64_t i = 0, dropped = 0; i < count; i++) {
        if (dropped < data->dropped_count && data->dropped[dropped] == i)
            dropped++;
        else
            data->weights[i - dropped] = given->values[i];
    }
    return true;
}

static bool load_weights(const char *path, const reading *how, table *data)
{
    /* A first weight of 0 is no puzzle, since a header of 0 would make one weight too many. */
    const reading one_column = {.decimal = how->decimal, .no_header = true, .one_column = true};
    table given = {0};
    bool ok = read_table(path, &(column_choice){.how = &one_column}, &given);
    table_widen(&given);
    ok = ok && (take_weights(&given, data) || FAIL("%s: %s", path, failure()));
    table_free(&given);
    return ok;
}

static bool is_label(const table *data, int64_t col)
{
    const table_column *each = &data->columns[col];
    return each->role < COLUMN_WEIGHT && !is_margin(data, col);
}

static bool is_weight(const table *data, int64_t col)
{
    return data->columns[col].role == COLUMN_WEIGHT;
}

static bool is_coordinate(const table *data, int64_t col)
{
    return data->columns[col].role == COLUMN_COORDINATE;
}

static void list_columns(FILE *line, const char *title, const table *data,
                         bool (*is_listed)(const table *, int64_t))
{
    int64_t count = 0;
    for (int64_t col = 0; col < data->width; col++) {
        if (!is_listed(data, col) || count++ >= MOST_LISTED)
            continue;
        fputs(count == 1 ? title : ", ", line);
        if (*data->columns[col].name)
            fprintf(line, "%.40s", data->columns[col].name);
        else
            fprintf(line, "column %" PRId64, col + 1);
    }
    if (count > MOST_LISTED)
        fprintf(line, " and %" PRId64 " more", count - MOST_LISTED);
}

static void report(const char *path, const table *data)
{
    if (data->dropped_count > 0)
        note("%s: dropped %" PRId64 " incomplete row%s of %" PRId64, path, data->dropped_count,
             data->dropped_count == 1 ? "" : "s", data->rows + data->dropped_count);
    if (!data->has_header && data->cols == data->width)
        return;
    char *text;
    size_t size;
    FILE *line = or_exit(open_memstream(&text, &size));
    list_columns(line, "using ", data, is_coordinate);
    list_columns(line, "; weights: ", data, is_weight);
    list_columns(line, "; labels: ", data, is_label);
    fclose(line);
    note("%s: %s", path, (char *)or_exit(text));
    free(text);
}

static bool load_table(table_file file, column_choice *choice)
{
    if (!file.path)
        return true;
    TRY(read_table(file.path, choice, file.data));
    choice->keeps_cells = false;
    report(file.path, file.data);
    if (file.weights_path)
        TRY(load_weights(file.weights_path, choice->how, file.data));
    return !file.data->weights || check_weights(file.data->weights, file.data->rows) ||
           FAIL("%s: %s", file.weights_path ? file.weights_path : file.path, failure());
}

bool load_tables(const reading *how, table_file first, table_file second)
{
    column_choice choice = {.how = how, .keeps_cells = how->keeps_cells};
    TRY(finish_choice(&choice, load_table(first, &choice) && load_table(second, &choice)));
    return !first.path || !second.path || pair_tables(how, first, second);
}
