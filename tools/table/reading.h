/* What the user says about the tables to be read. */
#ifndef TOOLS_READING_H
#define TOOLS_READING_H

#include "flag.h"

enum {
    DECIMAL_POINT = 1,
    DECIMAL_COMMA
};

enum {
    HASH_COMMENT = 1,
    HASH_TEXT
};

/* All zeros leaves everything to the file. */
typedef struct reading {
    const char *columns, *ignore, *weight_column, *batch_column, *group_column;
    int drop_incomplete, header, no_header, decimal, hash, by_position;
    int64_t skip;
    bool one_column;    /* so 1,5 is one number */
    bool wants_doubles; /* even of a file of floats */
    bool keeps_cells;   /* of the first table, whose rows will be written back */
} reading;

/* Entries for a program's table of flags, which fill the reading that `how` points to. */
/* clang-format off */
#define READING_FLAGS(how)                                                                         \
    {"columns", "LIST", "those that count, by names, numbers, ranges such as 2-5 and patterns "    \
     "such as 'x*' (default: all but dates and identifiers)", .text = &(how)->columns,             \
     .is_list = true},                                                                             \
    {"ignore", "LIST", "columns that do not count", .text = &(how)->ignore, .is_list = true},      \
    {"by-position", NULL, "pair two tables' columns by position, whatever their names",            \
     .choice = &(how)->by_position},                                                               \
    {"weight-column", "COLUMN", "the column that holds each row's weight",                         \
     .text = &(how)->weight_column},                                                               \
    {"drop-incomplete", NULL, "leave out rows with an empty or NA number",                         \
     .choice = &(how)->drop_incomplete},                                                           \
    {"skip", "N", "pass over the first N lines", .integer = &(how)->skip, .most = 1e15},           \
    {"header", NULL, "a first row with numbers names the columns", .choice = &(how)->header},      \
    {"no-header", NULL, "it is a point", .choice = &(how)->no_header},                             \
    {"decimal", "point|comma", "the decimal mark, where a file leaves it open",                    \
     .choice = &(how)->decimal, .choices = CHOICES("point", "comma")},                             \
    {"hash", "comment|text", "what a line that starts with # is, likewise",                        \
     .choice = &(how)->hash, .choices = CHOICES("comment", "text")}
/* clang-format on */

#endif
