/* Numbers as people spell them: 1234.5, 1234,5, "1,234.5", 1.234,5, 1 234,5, −1.2E+03. */
#ifndef FLOW_NUMBER_H
#define FLOW_NUMBER_H

#include <stdbool.h>

typedef struct spelling {
    char decimal; /* '.' or ',' */
    bool grouped; /* the other of the two may stand between thousands */
} spelling;

/* False unless all of `text` is one number. One too large for a double is read as infinite.
 * `value` may be NULL. */
bool read_number(const char *text, spelling how, double *value);

/* In any spelling. */
bool is_number(const char *text);

/* NaN, NA, #DIV/0! and their like: what programs write where a number should be. */
bool is_missing_number(const char *text);

bool starts_like_number(const char *text);

#endif
