/* Running gnuplot, without a shell. */
#ifndef TOOLS_GNUPLOT_H
#define TOOLS_GNUPLOT_H

#include "output.h"

/* Fails now if gnuplot is missing, or cannot draw the format that `path` names. */
bool check_gnuplot(const char *path);

/* Draws to `path` what `write_script` says, on a page that suits three panels in a row. */
bool run_gnuplot(const char *path, writer write_script, const void *content);

/* Writes `text` as a string that gnuplot can only show. A byte that is not UTF-8 becomes "?". */
void gnuplot_quote(FILE *script, const char *text);

#endif
