/* Between a file's table and the library's. */
#ifndef TOOLS_DESCRIBE_H
#define TOOLS_DESCRIBE_H

#include "table.h"

#include <lmo/task.h>
#include <stdio.h>

/* Makes the table's handle. Without `has_names` its columns pair by position. */
bool describe_table(lmo_context *context, bool has_names, table *data);

/* Takes the kinds and places of a task's table, 0 or 1, which prepares the task. */
bool take_roles(lmo_context *context, lmo_task *task, int32_t index, table *data);

/* Writes a list such as "; left out: id (an identifier)" of the columns for which `why` gives a
 * remark, which may be "", and returns their number. */
int64_t list_columns(FILE *line, const char *title, const table *data,
                     const char *(*why)(const table *, int64_t));
const char *why_left_out(const table *data, int64_t col);

/* Notes which columns count, and how. */
void report_columns(const table *data);

/* Widens a plot's range to a column's values, without those so far that they would squash the rest.
 * It starts empty, and pad_range() ends it. */
void extend_range(const lmo_table *cells, int64_t col, int64_t rows, double range[2]);
void pad_range(double range[2]);

#endif
