/* Fuzzes the programs' reader of tables, in every format. A table that was read is sound, and its
 * numbers survive being written. */
#include "allocate.h"
#include "fuzz.h"
#include "load.h"
#include "message.h"
#include "save.h"

#include <math.h>
#include <stdlib.h>

const char program_name[] = "fuzzer";

static bool load(const reading *how, const char *path, table *data)
{
    return load_tables(fuzz_context(), how, (table_file){path, NULL, data}, (table_file){0});
}

/* The numbers that count, at their places. */
static lmo_span gather_numbers(const table *data)
{
    int64_t count = 0;
    for (int64_t col = 0; col < data->width; col++)
        count += is_coordinate(&data->columns[col]);
    double *numbers = allocate(data->rows * count, sizeof *numbers), *next = numbers;
    for (int64_t k = 0; k < data->rows * data->width; k++)
        if (is_coordinate(&data->columns[k % data->width]))
            *next++ = view_at(table_view(data), k / data->width, k % data->width);
    return lmo_span_f64(numbers, data->rows, count);
}

/* Only of whole tables, as an empty row or column is not read back. */
static void check_round_trip(lmo_view numbers)
{
    for (int64_t k = 0; k < numbers.rows * numbers.cols; k++)
        if (!isfinite(view_at(numbers, 0, k)))
            return;
    table bare = table_create(0, numbers.cols, NULL), again = {0};
    const char *path = as_file(NULL, 0);
    require(save_new_points(path, &bare, numbers, NULL));
    require(load(&(reading){.no_header = true, .decimal = DECIMAL_POINT}, path, &again));
    require(again.rows == numbers.rows && again.width == numbers.cols);
    for (int64_t k = 0; k < again.rows * again.width; k++)
        require(again.values[k] == view_at(numbers, 0, k));
    table_free(&bare);
    table_free(&again);
}

/* The first byte chooses the flags. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const int code = data[0], extra = code / 18 % 7;
    const reading how = {.columns = extra == 1 ? "1,3-" : NULL,
                         .ignore = extra == 2 ? "2" : NULL,
                         .weight_column = extra == 3 ? "2" : NULL,
                         .drop_incomplete = code / 9 % 2,
                         .header = code / 3 % 3 == 1,
                         .no_header = code / 3 % 3 == 2,
                         .decimal = code % 3,
                         .hash = extra == 4 ? HASH_TEXT : 0,
                         .skip = extra == 5,
                         .one_column = extra == 6,
                         .keeps_cells = code >= 18 * 7};
    table first = {0};
    set_quiet(true);
    if (load(&how, as_file(data + 1, size - 1), &first)) {
        require(first.rows > 0 && first.width > 0);
        const int64_t last = first.rows - 1;
        require(save_chosen_rows(as_file(NULL, 0), &first, &last, 1, NULL));
        const lmo_span numbers = gather_numbers(&first);
        if (numbers.cols > 0) {
            require(save_moved_rows(as_file(NULL, 0), &first, lmo_view_of(numbers), first.weights));
            check_round_trip(lmo_view_of(numbers));
        }
        free(numbers.data);
    }
    table_free(&first);
    return 0;
}
