/* A text's records, one at a time, cut into cells by libcsv. */
#ifndef TOOLS_RECORD_H
#define TOOLS_RECORD_H

#include "input.h"

#include <csv.h>

typedef struct record {
    int64_t line;          /* where it starts */
    const char *text;      /* as it stands; only its last line, if the input forgets */
    size_t length;         /* of that */
    char **cells;          /* without quotes and padding */
    int64_t count, extent; /* of cells, and up to the last that is not empty */
    bool is_comment;       /* cut after its # */
    const char *fault;     /* of quoting, which leaves no cells; or NULL */
} record;

typedef struct cutter {
    input *file;
    char separator;               /* ' ' stands for any run of spaces and tabs */
    bool has_comments, is_inside; /* a record */
    bool is_one_column;           /* so a blank line is a row */
    int64_t empty_count;          /* of the rows that were passed over for having nothing in them */
    record row;
    struct csv_parser parser;
    char *room;
    size_t used, capacity;
} cutter;

/* Starts after the first `skipped` lines. */
void cutter_restart(cutter *cut, int64_t skipped);
void cutter_free(cutter *cut);

/* Moves `row` to the next record that is not blank or a rule. False at the end. */
bool next_record(cutter *cut);

#endif
