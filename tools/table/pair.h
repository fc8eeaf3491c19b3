/* Matching the coordinates of two tables. */
#ifndef TOOLS_PAIR_H
#define TOOLS_PAIR_H

#include "load.h"

/* By name where both name the same columns, in any case, and else by position. */
bool pair_tables(const reading *how, table_file first, table_file second);

#endif
