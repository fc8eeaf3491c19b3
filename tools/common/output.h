/* A program's outputs: files that are replaced whole, one at a time, and streams. */
#ifndef TOOLS_OUTPUT_H
#define TOOLS_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

typedef bool (*writer)(FILE *file, const void *content);

/* A file keeps its old bytes unless all goes well. A device, a pipe or a descriptor's name such as
 * /dev/stderr is written where it stands, and "-" is standard output. */
bool write_output(const char *path, writer write, const void *content);

/* Fails now if an output lacks a folder or a permission, or is the same file as another output or
 * an input, so that no run is lost to a mistyped name. Paths may be NULL. */
bool check_outputs(const char *const *outputs, int output_count, const char *const *inputs,
                   int input_count);

/* Whether `path` is "-". */
bool is_standard_stream(const char *path);

bool has_extension(const char *path, const char *extension);

#endif
