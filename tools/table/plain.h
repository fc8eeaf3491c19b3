/* A shortcut past libcsv for the lines that need no decision, which in a large file are nearly all.
 * It reads numbers where they stand, three times as fast. */
#ifndef TOOLS_PLAIN_H
#define TOOLS_PLAIN_H

#include "input.h"
#include "table.h"

/* Adds the next lines at hand to a table that has a row already, up to the first that holds more
 * than plain numbers and simple labels in the columns' present roles. `numbers` is room for a row.
 */
void take_plain_rows(input *file, char separator, char mark, double *numbers, table *data);

#endif
