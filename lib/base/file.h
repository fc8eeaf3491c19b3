/* Whole files. A failure's message names the path and the system's reason. */
#ifndef LMO_BASE_FILE_H
#define LMO_BASE_FILE_H

#include "base/memory.h"

/* Reads up to `capacity` bytes from the start of a regular file, and gives its whole size. */
lmo_status lmo_read_file(lmo_context *context, const char *path, void *bytes, int64_t capacity,
                         int64_t *size);

/* Reads all of a regular file into working memory, and adds a terminator that `size` leaves out. */
lmo_status lmo_read_whole_file(lmo_scratch *scratch, const char *path, void **bytes, int64_t *size);

/* Creates or replaces a regular file. At every moment it has its old contents or the new ones. Its
 * mode stays, and so does a symbolic link to it. */
lmo_status lmo_replace_file(lmo_context *context, const char *path, const void *bytes,
                            int64_t size);

#endif
