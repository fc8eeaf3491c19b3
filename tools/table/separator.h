/* Finding what separates the cells of a text table. */
#ifndef FLOW_SEPARATOR_H
#define FLOW_SEPARATOR_H

#include <stdbool.h>

/* ';', '\t', '|', ',' or ' ', whichever most rows of numbers use; '\t' for a single column. With
 * `lone_decimals`, a line such as 1,5 is one number. */
char find_separator(const char *text, bool lone_decimals);

#endif
