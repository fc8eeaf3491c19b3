/* Writing tables, in the format that a name asks for.
 *
 * A number that has not changed is written as its cell was, if the table has its cells. Others are
 * written in the precision that they have. `weights` is NULL, or has a number for each
 * row that is written, and becomes a last column. A .npy file has only numbers. */
#ifndef TOOLS_SAVE_H
#define TOOLS_SAVE_H

#include "table.h"

/* Fails now if the name promises a format that cannot be written. Accepts NULL. */
bool check_table_name(const char *path);

/* Every row of `source` with `points` for the columns that have a place. */
bool save_moved_rows(const char *path, const table *source, lmo_view points, const double *weights);

/* Points that are no rows of `data`, under the names of its columns that count. */
bool save_new_points(const char *path, const table *data, lmo_view points, const double *weights);

/* `count` whole rows of `data`, by their numbers from 0. */
bool save_chosen_rows(const char *path, const table *data, const int64_t *rows, int64_t count,
                      const double *weights);

#endif
