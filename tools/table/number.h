/* Numbers as people spell them: 1234.5, 1234,5, "1,234.5", 1.234,5, 1 234,5, −1.2E+03. */
#ifndef TOOLS_NUMBER_H
#define TOOLS_NUMBER_H

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    NUMBER_SIZE = 1100 /* holds every double, written in full. No longer text is a number */
};

typedef struct spelling {
    char decimal; /* '.' or ',', or 0 while that is open */
    bool grouped; /* the other of the two may stand between thousands */
} spelling;

/* False unless all of `text` is one number. One too large for a double is read as infinite. */
bool read_number(const char *text, spelling how, double *value);

/* Writes one number as C spells it, with the same digits. That takes no more room than `text`. */
bool respell(const char *text, spelling how, char *plain);

/* In any spelling. */
bool is_number(const char *text);

/* Digits that a number would not keep: with leading zeros, or too many. `value` is theirs. */
static inline bool is_code(const char *text, size_t length, double value)
{
    const bool is_padded =
        (text[0] == '0') & (length > 1) & ((unsigned)(text[length > 1] - '0') < 10);
    return (is_padded | (fabs(value) >= 0x1p53)) &&
           (*text == '-') + strspn(text + (*text == '-'), DIGITS) == length;
}

/* The #### of a spreadsheet's column that was too narrow. */
bool is_overflow(const char *text);

/* Nothing, NaN, NA, #DIV/0!, #### and their like: what programs write where a number should be. */
bool is_missing(const char *text);

/* The likes of $5, 12%, 39.1 mm and (3.5). */
bool is_amount(const char *text);

/* Adds what `text` shows of the file's spelling, if it can be read in only one way. */
void learn_spelling(const char *text, spelling *known);

#endif
