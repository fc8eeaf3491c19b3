/* Telling a text's titles, header and rows apart. docs/tables.md states the rules. */
#ifndef TOOLS_LAYOUT_H
#define TOOLS_LAYOUT_H

#include "sample.h"

typedef struct layout {
    int64_t width;
    int64_t title_line, header_line; /* the title's last; 0 for none */
    int64_t after_line;              /* the last above the rows, if there is no header */
    bool is_short;                   /* the header has no cell for the first table_column */
    bool is_ruled;                   /* it is underlined */
    bool starts_whole;               /* the first column holds whole numbers */
} layout;

/* Sets the cutter's separator too. */
bool find_layout(cutter *cut, const reading *how, layout *found);

#endif
