/* Fuzzes the programs' reader of tables, in every format. A table that was read is sound, and its
 * numbers survive being written. */
#include "load.h"
#include "message.h"
#include "save.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

const char program_name[] = "fuzzer";

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Returns the name of a file in memory that holds these bytes alone. Outputs, which have none, take
 * a second file, as the input may be mapped. */
static const char *as_file(const uint8_t *bytes, size_t size)
{
    static int files[2];
    static char name[32];
    if (files[!bytes] == 0)
        files[!bytes] = memfd_create("table", 0);
    const int file = files[!bytes];
    snprintf(name, sizeof name, "/dev/fd/%d", file);
    require(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0);
    require(size == 0 || write(file, bytes, size) == (ssize_t)size);
    return name;
}

static bool load(const reading *how, const char *path, table *data)
{
    return load_tables(how, (table_file){path, NULL, data}, (table_file){0});
}

/* The first byte chooses the flags. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    const int code = bytes[0], extra = code / 18 % 7;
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
    table first = {0}, again = {0};
    set_quiet(true);
    if (load(&how, as_file(bytes + 1, size - 1), &first)) {
        require(first.rows > 0 && first.cols > 0);
        table_widen(&first);
        const int64_t last = first.rows - 1;
        require(save_moved_rows(as_file(NULL, 0), &first, table_view(&first), first.weights));
        require(save_chosen_rows(as_file(NULL, 0), &first, &last, 1, NULL));

        table bare = table_create(0, first.cols, NULL);
        const char *path = as_file(NULL, 0);
        require(save_new_points(path, &bare, table_view(&first), NULL));
        require(load(&(reading){.no_header = true, .decimal = DECIMAL_POINT}, path, &again));
        require(again.rows == first.rows && again.cols == first.cols);
        for (int64_t i = 0; i < again.rows * again.cols; i++)
            require(isfinite(again.values[i]) && again.values[i] == first.values[i]);
        table_free(&bare);
    }
    table_free(&first);
    table_free(&again);
    return 0;
}
