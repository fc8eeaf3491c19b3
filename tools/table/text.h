/* Tables as text: read as people save them, and written as plain CSV. */
#ifndef FLOW_TEXT_H
#define FLOW_TEXT_H

#include "layout.h"
#include "table.h"

#include <stdio.h>

/* The user's answers to what a file may leave open. */
typedef struct text_hints {
    char decimal; /* '.', ',' or 0 */
    header_hint header;
    bool one_column; /* so 1,5 is one number */
} text_hints;

/* `text` has a terminator after its `size` bytes. `title_line` is the last line that was skipped
 * as a title, or 0. A failure leaves nothing to free. */
bool text_read(const char *text, size_t size, text_hints hints, table *numbers,
               int64_t *title_line);

/* With enough digits to read back each number exactly, as a float if `single`. */
void text_write(FILE *file, const table *numbers, bool single);

#endif
