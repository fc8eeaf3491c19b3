/* A text cut into rows of cells, before any meaning is given to them. */
#ifndef FLOW_SHEET_H
#define FLOW_SHEET_H

#include <stdbool.h>
#include <stdint.h>

typedef struct sheet_row {
    int64_t line;   /* where it starts */
    int64_t first;  /* its first cell's index in the sheet */
    int64_t count;  /* of cells */
    int64_t indent; /* the empty cells at its start */
    int64_t extent; /* the cells up to the last that is not empty */
} sheet_row;

typedef struct sheet {
    char separator;
    sheet_row *rows; /* without blank rows and comments */
    int64_t row_count;
    char **cells; /* without quotes and padding */
    int64_t cell_count;
    char *storage;
} sheet;

/* The sheet needs freeing after a failure too. */
bool sheet_cut(const char *text, char separator, sheet *cells);
void sheet_free(sheet *cells);

static inline char **sheet_cells(const sheet *cells, int64_t row)
{
    return cells->cells + cells->rows[row].first;
}

#endif
