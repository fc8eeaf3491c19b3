/* The cells of a table that count, as one matrix in the order of a schema. */
#ifndef LMO_DATA_CELLS_H
#define LMO_DATA_CELLS_H

#include "data/schema.h"
#include "particles/dataset.h"

/* A date is its seconds, a category's cell is its place among the field's levels or their number if
 * it is rare, and NaN is a missing cell. Numbers that are a dense array already are not copied. */
typedef struct lmo_cells {
    lmo_table *table;
    lmo_role *roles; /* of the table's columns */
    lmo_measure measure;
    bool is_copy, has_missing;
    struct lmo_origin {
        int64_t column;
        int64_t missing; /* the number of its cells that are */
        double *values;  /* the cell of each of the column's levels; NULL unless it has codes */
        double *codes;   /* the way back: a code for each of the field's levels, after the values */
    } * origins;         /* at each place */
    int64_t count;       /* of those */
} lmo_cells;

/* The first keeps the table and makes room for its roles, and the second reads by them. Free the
 * cells even after a failure. */
lmo_status lmo_cells_begin(const lmo_table *table, lmo_cells *out);
lmo_status lmo_cells_read(const lmo_schema *schema, lmo_cells *self);
void lmo_cells_free(lmo_cells *self);

/* Both of those, for a later table of a stored schema. */
lmo_status lmo_cells_find(const lmo_schema *schema, const char *owner, const lmo_table *table,
                          lmo_cells *out);

/* The coordinates of a schema's cells, without the centres. Free `columns`. */
lmo_status lmo_expansion_create(const lmo_schema *schema, lmo_expansion *out);

#endif
