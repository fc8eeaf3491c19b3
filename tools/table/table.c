#include "table.h"

#include "allocate.h"

#include <string.h>

table table_create(int64_t rows, int64_t cols, char *const *names)
{
    table made = {rows, cols, allocate(rows, (size_t)cols * sizeof(double)), NULL};
    if (names) {
        made.names = allocate(cols, sizeof *made.names);
        for (int64_t col = 0; col < cols; col++)
            made.names[col] = or_exit(strdup(names[col]));
    }
    return made;
}

table table_copy(const table *original)
{
    const table copy = table_create(original->rows, original->cols, original->names);
    memcpy(copy.values, original->values, (size_t)(copy.rows * copy.cols) * sizeof(double));
    return copy;
}

void table_free(table *numbers)
{
    for (int64_t col = 0; numbers->names && col < numbers->cols; col++)
        free(numbers->names[col]);
    free(numbers->names);
    free(numbers->values);
    *numbers = (table){0};
}
