/* NumPy's .npy files, versions 1 to 3. */
#ifndef TOOLS_NPY_H
#define TOOLS_NPY_H

#include "columns.h"
#include "input.h"

#include <stdio.h>

bool is_npy(const char *bytes, size_t size);

/* Reads a matrix, or a vector as one column. Where the file's own bytes can be the values, it
 * is mapped and not copied. */
bool npy_read(input *file, column_choice *choice, table *data);

/* For a `type` such as "f8", in this machine's byte order. */
void npy_write_header(FILE *file, int64_t rows, int64_t cols, const char *type);

/* The lowest `size` bytes, in that order. */
void npy_write_integer(FILE *file, uint64_t bits, int size);

#endif
