#include "load.h"

#include "allocate.h"
#include "describe.h"
#include "format.h"
#include "message.h"
#include "npy.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>

bool check_reading(const reading *how)
{
    return !(how->header && how->no_header) || FAIL("--header contradicts --no-header");
}

static bool read_table(const char *path, column_choice *choice, table *data)
{
    input file;
    skipped left = {0};
    bool ok = input_open(path, &file) &&
              (is_npy(file.bytes, file.size)
                   ? npy_read(&file, choice, data)
                   : check_not_foreign(file.bytes) && text_read(&file, choice, data, &left));
    input_close(&file);
    data->path = path;
    if (ok && choice->how->drop_incomplete)
        table_drop_incomplete(data);
    ok = ok && (data->rows > 0 || FAIL("%s", data->dropped ? "every row is incomplete"
                                                           : "there is no row of numbers"));
    if (ok && left.has_totals)
        note("%s: skipped the last row, which holds totals", path);
    if (ok && left.title_line > 0)
        note("%s: skipped the title, which ends on line %" PRId64, path, left.title_line);
    if (ok && data->dropped_count > 0)
        note("%s: dropped %" PRId64 " incomplete row%s of %" PRId64, path, data->dropped_count,
             data->dropped_count == 1 ? "" : "s", data->rows + data->dropped_count);
    if (ok && data->empty_count > 0)
        note("%s: skipped %" PRId64 " empty row%s", path, data->empty_count,
             data->empty_count == 1 ? "" : "s");
    return ok || FAIL("%s: %s", path, failure());
}

static bool check_weights(const double *weights, int64_t count)
{
    bool has_positive = false;
    for (int64_t row = 0; row < count; row++) {
        if (isnan(weights[row]))
            return FAIL("weight %" PRId64 " is missing; fill it in", row + 1);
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
    int64_t cols = 0, last = 0;
    for (int64_t col = 0; col < given->width; col++) {
        cols += is_coordinate(&given->columns[col]);
        last = is_coordinate(&given->columns[col]) ? col : last;
    }
    if (given->rows * cols != count || (cols != 1 && !(is_row && cols == given->width)))
        return FAIL("there are %" PRId64 " rows of %" PRId64 " numbers; give one weight for each "
                    "of the %" PRId64 " points, in one column",
                    given->rows, cols, count);
    if (data->weights)
        return FAIL("--weight-column gives these rows weights too; give one or the other");
    data->weights = allocate(data->rows, sizeof *data->weights);
    for (int64_t i = 0, dropped = 0; i < count; i++) {
        if (dropped < data->dropped_count && data->dropped[dropped] == i)
            dropped++;
        else
            data->weights[i - dropped] =
                view_at(table_view(given), cols > 1 ? 0 : i, cols > 1 ? i : last);
    }
    return true;
}

static bool load_weights(lmo_context *context, const char *path, const reading *how, table *data)
{
    /* A first weight of 0 is no puzzle, since a header of 0 would make one weight too many. */
    const reading one_column = {.decimal = how->decimal, .no_header = true, .one_column = true};
    table given = {0};
    bool ok = read_table(path, &(column_choice){.how = &one_column}, &given) &&
              describe_table(context, true, &given);
    ok = ok && (take_weights(&given, data) || FAIL("%s: %s", path, failure()));
    table_free(&given);
    return ok;
}

static bool load_table(lmo_context *context, table_file file, column_choice *choice)
{
    table *data = file.data;
    if (!file.path)
        return true;
    TRY(read_table(file.path, choice, data));
    choice->keeps_cells = false;
    for (int64_t col = 0; col < data->width; col++) {
        data->weights = data->columns[col].role == COLUMN_WEIGHT
                            ? allocate(data->rows, sizeof(double))
                            : data->weights;
        for (int64_t row = 0; data->columns[col].role == COLUMN_WEIGHT && row < data->rows; row++)
            data->weights[row] = view_at(table_view(data), row, col);
    }
    if (file.weights_path)
        TRY(load_weights(context, file.weights_path, choice->how, data));
    if (data->weights && !check_weights(data->weights, data->rows))
        return FAIL("%s: %s", file.weights_path ? file.weights_path : file.path, failure());
    if (choice->how->wants_doubles || data->weights)
        table_widen(data);
    return describe_table(context, !choice->how->by_position, data);
}

bool load_tables(lmo_context *context, const reading *how, table_file first, table_file second)
{
    column_choice choice = {.how = how, .keeps_cells = how->keeps_cells};
    return finish_choice(&choice, load_table(context, first, &choice) &&
                                      load_table(context, second, &choice));
}
