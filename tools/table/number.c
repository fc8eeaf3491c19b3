#include "number.h"

#include "allocate.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 1100 /* every double, written in full */
};

#define DIGITS "0123456789"
#define UNICODE_MINUS "\u2212"

static bool skip(const char **at, const char *prefix)
{
    const size_t length = strlen(prefix);
    const bool found = strncmp(*at, prefix, length) == 0;
    *at += found ? length : 0;
    return found;
}

static void copy_sign(const char **at, char **plain)
{
    if (skip(at, "-") || skip(at, UNICODE_MINUS))
        *(*plain)++ = '-';
    else
        skip(at, "+");
}

static size_t copy_digits(const char **at, char **plain)
{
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

static bool copy_whole_part(const char **at, spelling how, char **plain)
{
    const bool starts_with_zero = **at == '0';
    const size_t leading = copy_digits(at, plain);
    if (leading < 1 || leading > 3 || starts_with_zero)
        return true;
    while (**at && **at != how.decimal && skip_thousands_mark(at, how))
        if (copy_digits(at, plain) != 3)
            return false;
    return true;
}

/* Writes `text` as C spells it, which takes no more room. */
static bool respell(const char *text, spelling how, char *plain)
{
    copy_sign(&text, &plain);
    if (!isdigit((unsigned char)text[*text == how.decimal]) || !copy_whole_part(&text, how, &plain))
        return false;
    if (*text == how.decimal) {
        text++;
        *plain++ = '.';
        copy_digits(&text, &plain);
    }
    if (*text && strchr("eEdD", *text)) { /* D is Fortran's */
        text++;
        *plain++ = 'e';
        copy_sign(&text, &plain);
        if (copy_digits(&text, &plain) == 0)
            return false;
    }
    *plain = '\0';
    return *text == '\0';
}

bool read_number(const char *text, spelling how, double *value)
{
    char plain[LONGEST_NUMBER + 1];
    if (strlen(text) > LONGEST_NUMBER || !respell(text, how, plain))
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

bool is_missing_number(const char *text)
{
    static const char *const words[] = {"",       "?",     "nan",     "inf",     "infinity",
                                        "n/a",    "null",  "none",    "#N/A",    "#NAME?",
                                        "#NULL!", "#NUM!", "#DIV/0!", "#VALUE!", "#REF!"};
    if (*text == '\0')
        return false;
    const char *word = text + strspn(text, "+-");
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return strcmp(word, "NA") == 0; /* Na is sodium */
}

bool starts_like_number(const char *text)
{
    skip(&text, UNICODE_MINUS);
    return isdigit((unsigned char)text[strspn(text, "+-.,($")]);
}
