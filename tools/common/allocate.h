/* Memory for a program that cannot go on without it: these exit when there is none. */
#ifndef TOOLS_ALLOCATE_H
#define TOOLS_ALLOCATE_H

#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Returns the result of an allocating call, unless it is NULL. */
void *or_exit(void *memory);

/* Zeroed. */
void *allocate(int64_t count, size_t size);

/* Makes room for one more element in an array that has only ever been grown by this function. */
void *grow(void *array, int64_t count, size_t size);

#endif
