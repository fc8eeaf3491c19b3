/* Telling a text's titles, header and rows apart. docs/tables.md states the rules. */
#ifndef TOOLS_LAYOUT_H
#define TOOLS_LAYOUT_H

#include "sample.h"

typedef struct layout {
    int64_t width, title_line, header_line; /* the title's last line; 0 for none */
    bool is_short;                          /* the header has no cell for the first column */
    spelling marks;                         /* as far as the first rows show them */
} layout;

/* Sets the cutter's separator too. */
bool find_layout(cutter *cut, const reading *how, layout *found);

#endif
