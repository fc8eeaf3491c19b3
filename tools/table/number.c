#include "number.h"

#include "system.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool skip(const char **at, const char *prefix)
{
    const bool found = strncmp(*at, prefix, strlen(prefix)) == 0;
    *at += found ? strlen(prefix) : 0;
    return found;
}

static size_t copy_digits(const char **at, char **plain, bool is_signed)
{
    if (is_signed && !skip(at, "+") && (skip(at, "-") || skip(at, "\u2212")))
        *(*plain)++ = '-';
    const size_t count = strspn(*at, DIGITS);
    *plain = mempcpy(*plain, *at, count);
    *at += count;
    return count;
}

static bool skip_thousands_mark(const char **at, spelling how)
{
    return (how.grouped && skip(at, how.decimal == '.' ? "," : ".")) || skip(at, " ") ||
           skip(at, "'") || skip(at, "\u00a0") || skip(at, "\u202f") || skip(at, "\u2019");
}

bool respell(const char *text, spelling how, char *plain)
{
    size_t digits = copy_digits(&text, &plain, true);
    if (digits >= 1 && digits <= 3 && *(text - digits) != '0')
        while (*text && skip_thousands_mark(&text, how))
            if (copy_digits(&text, &plain, false) != 3)
                return false;
    if (*text && *text == how.decimal) {
        text++;
        *plain++ = '.';
        digits += copy_digits(&text, &plain, false);
    }
    if (digits > 0 && *text && strchr("eEdD", *text)) { /* D is Fortran's */
        text++;
        *plain++ = 'e';
        digits = copy_digits(&text, &plain, true);
    }
    *plain = '\0';
    return digits > 0 && *text == '\0';
}

bool read_number(const char *text, spelling how, double *value)
{
    char plain[NUMBER_SIZE];
    if (strlen(text) >= sizeof plain || !respell(text, how, plain))
        return false;
    if (value)
        *value = strtod(plain, NULL);
    return true;
}

bool is_number(const char *text)
{
    return read_number(text, (spelling){'.', true}, NULL) ||
           read_number(text, (spelling){',', true}, NULL);
}

bool is_overflow(const char *text)
{
    return strspn(text, "#") > 1 && !text[strspn(text, "#")];
}

bool is_missing(const char *text)
{
    static const char *const words[] = {"",    "?",    ".",    "nan",  "inf",  "infinity",
                                        "n/a", "null", "none", "<NA>", "#N/A", "missing"};
    /* A spreadsheet's errors are in its own language. */
    if (*text == '#' &&
        (is_overflow(text) || strcmp(text, "#NV") == 0 || fnmatch("#N/[BD]", text, 0) == 0 ||
         fnmatch("#*[[:upper:]0][?!]", text, 0) == 0))
        return true;
    text += strspn(text, "+-");
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return strcmp(text, "NA") == 0; /* Na is sodium */
}

bool is_amount(const char *text)
{
    static const char signs[] = "-$%() \u00a0€£¥";
    const char *start = text + strspn(text, signs), *unit = start + strspn(start, DIGITS ".,");
    /* 3rd and 12B are labels, and so are 2 May 2024 and 1.2.3. */
    const bool may_have_unit = *unit == ' ' || strpbrk(start, ".,");
    return strpbrk(start, DIGITS) == start && !strpbrk(unit, DIGITS) &&
           (unit[strspn(unit, signs)] ? may_have_unit && strlen(unit) < 7 : start > text || *unit);
}

void learn_spelling(const char *text, spelling *known)
{
    const bool by_point = read_number(text, (spelling){'.', true}, NULL);
    if (by_point == read_number(text, (spelling){',', true}, NULL))
        return;
    if (!known->decimal)
        known->decimal = by_point ? '.' : ',';
    known->grouped |= strchr(text, by_point ? ',' : '.') != NULL;
}
