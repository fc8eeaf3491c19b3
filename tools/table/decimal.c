#include "decimal.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXACT_DIGITS = 19, /* fit in 64 bits */
    EXACT_POWER = 27   /* and so does 5²⁷ */
};

/* Clinger's fast path (1990), in extended precision so that it covers all 17 digits of a double.
 * Both operands are exact, so the result is rounded twice at most, which does harm only where the
 * first rounding lands midway between two doubles. strtod() takes five times as long. */
static bool scale_exactly(uint64_t digits, int64_t power, double *value)
{
    static const long double powers[EXACT_POWER + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
        1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (LDBL_MANT_DIG < 64 || power < -EXACT_POWER || power > EXACT_POWER)
        return false;
    const long double wide =
        power < 0 ? (long double)digits / powers[-power] : (long double)digits * powers[power];
    *value = (double)wide;
    const long double mirrored = 2 * wide - *value;
    return wide == *value || (double)mirrored != mirrored;
}

/* Returns their count. `digits` may wrap around. */
static int64_t take_digits(const char **at, uint64_t *digits)
{
    const char *start = *at, *next = start;
    uint64_t total = *digits;
    for (; (unsigned)(*next - '0') < 10; next++)
        total = 10 * total + (uint64_t)(*next - '0');
    *digits = total;
    *at = next;
    return next - start;
}

bool read_decimal(const char *text, char mark, double *value)
{
    const char *at = text + (*text == '-'), *first = at;
    uint64_t digits = 0, exponent = 0;
    int64_t count = take_digits(&at, &digits), power = 0;
    if (*at == mark && mark) {
        at++;
        power = -take_digits(&at, &digits);
        count -= power;
    }
    if (count == 0)
        return false;
    for (; count > EXACT_DIGITS && (*first == '0' || *first == mark); first++)
        count -= *first == '0';
    if (*at == 'e' || *at == 'E') {
        const bool is_negative = *++at == '-';
        at += is_negative || *at == '+';
        const int64_t length = take_digits(&at, &exponent);
        if (length == 0)
            return false;
        power = length > 9 ? INT32_MAX : power + (is_negative ? -1 : 1) * (int64_t)exponent;
    }
    if (*at != '\0')
        return false;
    if (count <= EXACT_DIGITS && scale_exactly(digits, power, value)) {
        *value = copysign(*value, *text == '-' ? -1 : 1);
        return true;
    }
    *value = strtod(text, NULL);
    return mark == '.' && isfinite(*value);
}

int write_decimal(char text[DECIMAL_SIZE], double value, bool single)
{
    double again;
    const int length = snprintf(text, DECIMAL_SIZE, "%.*g", single ? FLT_DIG : DBL_DIG, value);
    if (read_decimal(text, '.', &again) && (single ? (float)again == (float)value : again == value))
        return length;
    return snprintf(text, DECIMAL_SIZE, "%.*g", single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, value);
}
