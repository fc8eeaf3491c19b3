/* Reading a table from text, a row at a time. */
#ifndef TOOLS_TEXT_H
#define TOOLS_TEXT_H

#include "columns.h"
#include "input.h"

typedef struct skipped {
    int64_t title_line; /* the last line of a title, or 0 */
    bool has_totals;    /* in its last row */
} skipped;

bool text_read(input *file, column_choice *choice, table *data, skipped *left);

#endif
