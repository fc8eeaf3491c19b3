/* Telling a sheet's titles, header and numbers apart. */
#ifndef FLOW_LAYOUT_H
#define FLOW_LAYOUT_H

#include "sheet.h"

typedef enum header_hint {
    HEADER_UNKNOWN,
    HEADER_PRESENT, /* a first row that holds numbers names the columns */
    HEADER_ABSENT   /* it is a point */
} header_hint;

typedef struct layout {
    int64_t first_row; /* of the numbers, which go on to the sheet's end */
    bool has_header;   /* in the row above */
    int64_t first_col, end_col;
} layout;

/* On success every cell of the layout exists and is not empty. */
bool find_layout(const sheet *cells, header_hint hint, layout *found);

#endif
