/* Giving columns their roles by the user's lists, before any row is read. */
#ifndef TOOLS_COLUMNS_H
#define TOOLS_COLUMNS_H

#include "reading.h"
#include "table.h"

/* The choice for all the files of a job. What --ignore and --weight-column name need be in only
 * one of them. */
typedef struct column_choice {
    const reading *how;
    bool *was_ignored; /* for each item of that list; NULL at first */
    bool has_weights;
    bool keeps_cells; /* of the file that is read next */
} column_choice;

bool choose_columns(column_choice *choice, table *data);

/* Frees the choice. If `ok`, it fails for what no file had. */
bool finish_choice(column_choice *choice, bool ok);

#endif
