/* The bytes and lines of a file or a pipe, which may be compressed by gzip. */
#ifndef TOOLS_INPUT_H
#define TOOLS_INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

typedef struct input {
    FILE *stream;
    z_stream unpacker;
    unsigned char *packed; /* its input, or NULL if the file is not compressed */
    bool is_mappable;
    char *bytes; /* those at hand, and then a terminator */
    size_t size, capacity;
    size_t next;       /* where the next line starts */
    int64_t line;      /* the last that was given, from 1 */
    bool forgets;      /* earlier lines, so that there is no way back */
    bool is_finished;  /* all is at hand */
    const char *fault; /* that ended the input early, or NULL */
} input;

/* "-" is standard input. The file's start is then at hand. It needs closing after a failure too. */
bool input_open(const char *path, input *file);
void input_close(input *file);

/* Brings the rest to hand. */
bool input_read_all(input *file);

/* Gives the next line without its ending, whichever that is. False at the end. */
bool next_line(input *file, char **text, size_t *length);

/* Goes back to the start, and passes over a byte-order mark and `skipped` lines. */
void input_rewind(input *file, int64_t skipped);

/* The caller frees `bytes`, which end in a terminator that `size` does not count. */
bool read_file(const char *path, char **bytes, size_t *size);

#endif
