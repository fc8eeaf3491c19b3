/* NumPy's .npy files, versions 1 to 3. */
#ifndef FLOW_NPY_H
#define FLOW_NPY_H

#include "table.h"

#include <stdbool.h>
#include <stdio.h>

bool is_npy(const char *bytes, size_t size);

/* Reads a matrix, or a vector as one column. A failure leaves nothing to free. */
bool npy_read(const char *bytes, size_t size, table *numbers);

/* As float32 if `single`, else as float64. */
void npy_write(FILE *file, const table *numbers, bool single);

#endif
