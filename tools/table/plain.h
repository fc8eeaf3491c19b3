/* A shortcut past libcsv for the lines that need no decision, which in a large file are nearly all.
 * It reads numbers where they stand, three times as fast. */
#ifndef TOOLS_PLAIN_H
#define TOOLS_PLAIN_H

#include "record.h"
#include "table.h"

/* Adds the next lines at hand to the table, once it has a row, up to the first that holds more
 * than plain numbers and simple text in the columns' present roles. `numbers` is room for a row.
 */
void take_plain_rows(const cutter *cut, char mark, double *numbers, table *data);

#endif
