/* Tables in files of either format. */
#ifndef FLOW_FILE_H
#define FLOW_FILE_H

#include "text.h"

/* The caller frees `bytes`, which end in a terminator that `size` does not count. "-" is standard
 * input. */
bool read_file(const char *path, char **bytes, size_t *size);

/* The content decides the format. */
bool load_table(const char *path, text_hints hints, table *numbers);

/* A name that ends in .npy gives that format, and any other CSV. */
bool save_table(const char *path, const table *numbers, bool single);

#endif
