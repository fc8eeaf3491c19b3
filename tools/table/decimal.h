/* Between doubles and plain decimal text, exactly and quickly. */
#ifndef TOOLS_DECIMAL_H
#define TOOLS_DECIMAL_H

#include <stdbool.h>

enum {
    DECIMAL_SIZE = 32
};

/* Reads the likes of -12.5e-3 from the start of a string whose terminator is at `end`, with `mark`
 * for the point, or 0 for none. Returns where the number stops. It declines, by NULL, other text,
 * numbers too large for a double and, unless the mark is '.', some numbers with many digits. */
const char *scan_decimal(const char *text, const char *end, char mark, double *value);

/* The same, where the number must be all of the string. */
bool read_decimal(const char *text, char mark, double *value);

/* With enough digits to read back exactly, as a float if `single`. Returns the length. */
int write_decimal(char text[DECIMAL_SIZE], double value, bool single);

#endif
