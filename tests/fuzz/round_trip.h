/* What both readers' fuzzers hold: a table that was read is sound, and survives being written. */
#ifndef LMO_TESTS_ROUND_TRIP_H
#define LMO_TESTS_ROUND_TRIP_H

#include "table.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

static inline void require_round_trip(const table *numbers,
                                      void (*write)(FILE *, const table *, bool),
                                      bool (*read)(const char *, size_t, table *))
{
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    write(file, numbers, false);
    fclose(file);

    table again;
    require(numbers->rows > 0 && numbers->cols > 0 && read(bytes, size, &again));
    require(again.rows == numbers->rows && again.cols == numbers->cols);
    for (int64_t i = 0; i < again.rows * again.cols; i++)
        require(isfinite(again.values[i]) && again.values[i] == numbers->values[i]);
    table_free(&again);
    free(bytes);
}

#endif
