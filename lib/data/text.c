#include "data/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

int lmo_compare_names(const char *a, const char *b)
{
    for (a += *a == '\'', b += *b == '\''; *a && lower(*a) == lower(*b); b++)
        a++;
    return lower(*a) - lower(*b);
}

const char *lmo_level_of(const char *text)
{
    return lmo_compare_names(text, "true") == 0    ? "True"
           : lmo_compare_names(text, "false") == 0 ? "False"
                                                   : text;
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

bool lmo_is_numeral(const char *text)
{
    const char *start = skip_sign(text + strspn(text, " ")), *at = start + strspn(start, DIGITS);
    const bool has_point = *at == '.';
    at += has_point ? 1 + strspn(at + 1, DIGITS) : 0;
    if (at == start + has_point)
        return false;
    if (lower(*at) == 'e' && strspn(skip_sign(at + 1), DIGITS) > 0)
        at = skip_sign(at + 1) + strspn(skip_sign(at + 1), DIGITS);
    return at[strspn(at, " ")] == '\0';
}

/* Digits alone read the same in every locale. */
double lmo_text_as_number(const char *text)
{
    const char *level = lmo_level_of(text), *digits = skip_sign(text);
    if (strcmp(level, "True") == 0 || strcmp(level, "False") == 0)
        return *level == 'T';
    return *digits && !digits[strspn(digits, DIGITS)] ? strtod(text, NULL) : (double)NAN;
}

bool lmo_is_code(const char *text)
{
    const double value = lmo_text_as_number(text);
    return fabs(value) >= 0x1p53 || (!isnan(value) && text[0] == '0' && text[1]);
}

/* Moves past an optional `mark` and two digits that are under `end`, if they come next. */
static bool take_pair(const char **text, char mark, int end, int *value)
{
    const char *at = *text + (**text == mark);
    if (strspn(at, DIGITS) < 2 || 10 * (at[0] - '0') + (at[1] - '0') >= end)
        return false;
    *value = 10 * (at[0] - '0') + (at[1] - '0');
    *text = at + 2;
    return true;
}

/* Reads the likes of 9:05, 09:05:30.25 PM and 09:05Z or 09:05+01:00, or nothing, as seconds. An
 * offset needs a date or seconds before it, as 09:00-10:00 is a span of time. */
static bool read_time(const char *text, bool has_date, double *seconds)
{
    *seconds = 0;
    if (!*text)
        return true;
    const size_t digits = strspn(text, DIGITS);
    const long hour = digits == 1 || digits == 2 ? strtol(text, NULL, 10) : 99;
    int minute = 0, second = 0, zone[2] = {0};
    text += digits;
    if (hour > 24 || *text != ':' || !take_pair(&text, ':', 60, &minute))
        return false;
    const bool has_second = *text == ':' && take_pair(&text, ':', 61, &second);
    *seconds = 3600.0 * (double)hour + 60.0 * minute + second;
    double unit = 1;
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++)
            *seconds += (*text - '0') * (unit /= 10);
    text += *text == ' ';
    if (lmo_compare_names(text, "am") == 0 || lmo_compare_names(text, "pm") == 0) {
        *seconds += 43200.0 * ((lower(*text) == 'p') * (hour <= 12) - (hour == 12));
        return true;
    }
    const char sign = *text;
    if ((sign == '+' || sign == '-') && (has_date || has_second) &&
        take_pair(&text, sign, 24, zone))
        (void)take_pair(&text, ':', 60, zone + 1);
    *seconds += (sign == '-' ? 60.0 : -60.0) * (60 * zone[0] + zone[1]);
    return !*text || strcmp(text, "Z") == 0 || strcmp(text, "UTC") == 0;
}

/* The likes of 5 May 2024, Sept. 5, 2024 and 05-May-24, but not Market 1. */
static bool names_a_month(const char *text)
{
    static const char months[] = " january february march april may june july august september "
                                 "october november december";
    const char *word = text + strspn(text, DIGITS " -./");
    const size_t length = strcspn(word, DIGITS " -.,/");
    char start[12] = " ";
    for (size_t i = 0; i < length && i + 2 < sizeof start; i++)
        start[i + 1] = (char)lower(word[i]);
    const char *rest = word + length + strspn(word + length, " -.,/");
    return length >= 3 && strstr(months, start) && strspn(rest, DIGITS) > 0 &&
           !rest[strspn(rest, DIGITS " -.,/:APM")];
}

bool lmo_text_as_date(const char *text, double *seconds)
{
    long parts[3] = {0, 0, 1};
    size_t digits[3] = {0};
    const char mark = text[strspn(text, DIGITS)], *at = text;
    for (int k = 0; k < 3 && mark && strchr("-/.", mark) && (k == 0 || *at == mark); k++) {
        digits[k] = strspn(at += k > 0, DIGITS);
        parts[k] = digits[k] > 0 && digits[k] < 5 ? strtol(at, NULL, 10) : 0;
        at += digits[k];
    }
    const bool year_leads = digits[0] == 4 && parts[1] >= 1 && parts[1] <= 12 && parts[2] >= 1 &&
                            parts[2] <= 31 && (digits[2] > 0 || mark == '-');
    const bool year_trails = parts[0] >= 1 && parts[0] <= 31 && parts[1] >= 1 && parts[1] <= 31 &&
                             (digits[2] == 4 || (digits[2] == 2 && mark != '.'));
    if (mark == ':')
        return read_time(text, false, seconds);
    const bool is_date =
        (year_leads || year_trails) && read_time(at + (*at == 'T' || *at == ' '), true, seconds);
    /* Years that start in March have their leap day last. */
    const long year = parts[0] - (parts[1] < 3), month = (parts[1] + 9) % 12;
    const long days =
        365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + parts[2] - 719469;
    *seconds = is_date && year_leads ? *seconds + 86400.0 * (double)days : (double)NAN;
    return is_date || names_a_month(text);
}
