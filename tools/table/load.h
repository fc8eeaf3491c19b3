/* Reading the tables of a job. The content of a file decides its format. */
#ifndef TOOLS_LOAD_H
#define TOOLS_LOAD_H

#include "reading.h"
#include "table.h"

typedef struct table_file {
    const char *path;         /* "-" is standard input; NULL leaves the table empty */
    const char *weights_path; /* or NULL */
    table *data;              /* starts zeroed, and needs freeing after a failure too */
} table_file;

/* Refuses flags that contradict each other. */
bool check_reading(const reading *how);

/* Reads one table or two, gives each its handle, and notes the rows that it left out. */
bool load_tables(lmo_context *context, const reading *how, table_file first, table_file second);

#endif
