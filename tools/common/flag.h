/* A table of flags, which both reads the command line and makes the help. */
#ifndef TOOLS_FLAG_H
#define TOOLS_FLAG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An entry without a name is a heading in the help. Any other has one of the four destinations. */
typedef struct flag {
    const char *name;
    const char *value; /* what the help calls it; without one, the flag sets `choice` to 1 */
    const char *help;  /* NULL hides the flag */
    char letter;
    bool is_list; /* so a second `text` would silently replace the first, and is refused */

    const char **text;

    int *choice;                /* its place among the choices, from 1 */
    const char *const *choices; /* ending in NULL */

    int64_t *integer;
    double *real;
    double least, most;
    const char *range;  /* a real's, in words */
    const char *prefix; /* that a real may have */
} flag;

/* Leaves the other arguments in argv, from optind on. */
bool parse_flags(int argc, char **argv, const flag *flags, int count);

/* On standard output. */
void print_flags(const flag *flags, int count);

#endif
