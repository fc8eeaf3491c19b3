/* The formats of tables: those that an output's name asks for, and those that are refused. */
#ifndef TOOLS_FORMAT_H
#define TOOLS_FORMAT_H

#include <stdbool.h>

typedef struct table_format {
    char separator; /* 0 for .npy */
    bool is_compressed;
} table_format;

/* Fails for a name that promises another format. */
bool format_of_name(const char *path, table_format *format);

/* Fails if a file that begins with `start` is of another format, and names that. */
bool check_not_foreign(const char *start);

#endif
