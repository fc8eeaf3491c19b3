/* Writing a file under a temporary name and renaming it into place, one file at a time. */
#ifndef FLOW_OUTPUT_H
#define FLOW_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

typedef bool (*writer)(FILE *file, const void *content);

/* `path` keeps its old bytes unless all goes well. A device or a pipe is written directly, and "-"
 * is standard output. */
bool write_output(const char *path, writer write, const void *content);

/* Fails now if write_output() would for want of a folder or a permission. */
bool check_output(const char *path);

/* Whether the paths lead to one regular file, existing or not, or are both "-". */
bool is_same_file(const char *path, const char *other);

/* Whether `path` is "-". */
bool is_standard_stream(const char *path);

bool has_extension(const char *path, const char *extension);

/* Removes the temporary file, if there is one. Safe in a signal handler. */
void discard_output(void);

#endif
