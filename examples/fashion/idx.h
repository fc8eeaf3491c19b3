/* Reading the gzipped IDX files of bytes in which Fashion-MNIST comes. */
#ifndef FASHION_IDX_H
#define FASHION_IDX_H

#include <lmo/array.h>

enum {
    SIDE = 28,
    PIXELS = SIDE * SIDE
};

/* Reads `folder`/`name`, which holds images (3 axes) or labels (1 axis), into a row of floats each,
 * for free(). On failure it prints the reason, and the data is NULL. */
lmo_span read_idx(const char *folder, const char *name, int axes);

#endif
