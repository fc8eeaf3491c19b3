/* Reading flags into the variables that a table names. */
#ifndef FLOW_FLAG_H
#define FLOW_FLAG_H

#include <stdbool.h>
#include <stdint.h>

/* Exactly one of the four destinations is set. */
typedef struct flag {
    const char *name;
    char letter;

    const char **path;

    int *choice; /* its place among the choices, from 1 */
    const char *const
        *choices; /* ending in NULL; without any, the flag takes no value and sets 1 */

    int64_t *integer;
    double *real;
    double least, most;
    const char *range;  /* a real's, in words */
    const char *prefix; /* that a real may have */
} flag;

/* Leaves the other arguments in argv, from optind on. */
bool parse_flags(int argc, char **argv, const flag *flags, int count);

#endif
