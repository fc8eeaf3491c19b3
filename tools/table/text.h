/* Reading a table from text, a row at a time. */
#ifndef TOOLS_TEXT_H
#define TOOLS_TEXT_H

#include "columns.h"
#include "input.h"

/* `title_line` is the last line that was skipped as a title, or 0. */
bool text_read(input *file, column_choice *choice, table *data, int64_t *title_line);

#endif
