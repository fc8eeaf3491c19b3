#include "decimal.h"

#include "system.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXACT_DIGITS = 19, /* fit in 64 bits */
    EXACT_POWER = 27,  /* and so does 5²⁷ */
    DOUBLE_POWER = 22  /* 5²² fits in 53 */
};

#define POWERS_OF_TEN(s)                                                                          \
    1e0##s, 1e1##s, 1e2##s, 1e3##s, 1e4##s, 1e5##s, 1e6##s, 1e7##s, 1e8##s, 1e9##s, 1e10##s,      \
        1e11##s, 1e12##s, 1e13##s, 1e14##s, 1e15##s, 1e16##s, 1e17##s, 1e18##s, 1e19##s, 1e20##s, \
        1e21##s, 1e22##s, 1e23##s, 1e24##s, 1e25##s, 1e26##s, 1e27##s

static const double powers[] = {POWERS_OF_TEN()};
static const long double wide_powers[] = {POWERS_OF_TEN(L)};

static long double scale_widely(long double value, int64_t power)
{
    return power < 0 ? value / wide_powers[-power] : value * wide_powers[power];
}

/* Clinger's fast path (1990), and the same in extended precision, which covers all 17 digits of a
 * double. There the operands are exact and the result is rounded twice, which does harm only where
 * the first rounding lands midway between two doubles. strtod() takes five times as long. */
static inline bool scale_exactly(uint64_t digits, int64_t count, int64_t power, double *value)
{
    if (FLT_EVAL_METHOD == 0 && count <= DBL_DIG && power <= 0 && power >= -DOUBLE_POWER) {
        *value = (double)(int64_t)digits / powers[-power];
        return true;
    }
    if (LDBL_MANT_DIG < 64 || count > EXACT_DIGITS || power < -EXACT_POWER || power > EXACT_POWER)
        return false;
    const long double wide = scale_widely((long double)digits, power);
    *value = (double)wide;
    if (LDBL_MANT_DIG == 64 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        uint64_t significand;
        memcpy(&significand, &wide, sizeof significand);
        return (significand & 0x7ff) != 0x400;
    }
    const long double mirrored = 2 * wide - *value;
    return (double)mirrored != mirrored || wide == *value;
}

/* Appends digits to `total`, which may wrap around. They are taken eight at a time within a word
 * (SWAR; Lemire, 2021), so that no branch depends on how many there are. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *total)
{
    static const uint64_t shifts[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    for (uint64_t word; __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        word ^= 0x3030303030303030;
        const uint64_t others = (word | (word + 0x7676767676767676)) & 0x8080808080808080;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *total = *total * shifts[count] + ((word * 10000 + (word >> 32)) & 0xffffffff);
        if (count < 8)
            return at + count;
    }
    for (; (unsigned)(*at - '0') < 10; at++)
        *total = 10 * *total + (uint64_t)(*at - '0');
    return at;
}

const char *scan_decimal(const char *text, const char *end, char mark, double *value)
{
    const char *first = text + (*text == '-');
    uint64_t digits = 0, exponent = 0;
    const char *at = first + 1;
    if ((unsigned)(*first - '0') < 10 && *at == mark) /* the usual case, which need not wait */
        digits = (uint64_t)(*first - '0');
    else
        at = take_digits(first, end, &digits);
    int64_t count = at - first, power = 0;
    if (*at == mark && mark) {
        const char *fraction = at + 1;
        at = take_digits(fraction, end, &digits);
        power = fraction - at;
        count -= power;
    }
    if (count == 0)
        return NULL;
    for (; count > EXACT_DIGITS && (*first == '0' || *first == mark); first++)
        count -= *first == '0';
    if (*at == 'e' || *at == 'E') {
        const bool is_negative = at[1] == '-';
        const char *start = at + 1 + (is_negative || at[1] == '+');
        at = take_digits(start, end, &exponent);
        if (at == start)
            return NULL;
        power = at - start > 9 ? INT32_MAX : power + (is_negative ? -1 : 1) * (int64_t)exponent;
    }
    if (scale_exactly(digits, count, power, value)) {
        *value *= 1 - 2 * (*text == '-');
        return at;
    }
    char *stop;
    *value = strtod(text, &stop);
    return stop == at && isfinite(*value) ? at : NULL;
}

bool read_decimal(const char *text, char mark, double *value)
{
    const char *end = text + strlen(text);
    return scan_decimal(text, end, mark, value) == end;
}

/* As %g does, for `count` digits of which the first stands for 10^`exponent`. */
static int lay_out(char *text, bool is_negative, uint64_t digits, int count, int exponent)
{
    char figures[EXACT_DIGITS], *at = text;
    const bool is_plain = exponent >= -4 && exponent < count;
    for (int i = count; i-- > 0; digits /= 10)
        figures[i] = (char)('0' + digits % 10);
    const int whole = is_plain ? exponent + 1 : 1;
    while (count > whole && figures[count - 1] == '0')
        count--;
    *at = '-';
    at += is_negative;
    at =
        whole > 0 ? mempcpy(at, figures, (size_t)whole) : mempcpy(at, "0.000", (size_t)(2 - whole));
    if (whole > 0 && count > whole)
        *at++ = '.';
    const int done = whole > 0 ? whole : 0;
    at = mempcpy(at, figures + done, (size_t)(count - done));
    *at = '\0';
    return (int)(at - text) + (is_plain ? 0 : sprintf(at, "e%+03d", exponent));
}

/* Returns 0 unless `count` digits, found in extended precision, are seen to read back exactly. */
static int write_quickly(char *text, double value, int exponent, int count, bool single)
{
    const int power = count - 1 - exponent;
    if (power < -EXACT_POWER || power > EXACT_POWER)
        return 0;
    const int64_t digits = llrintl(scale_widely(fabs(value), power));
    double again;
    if (digits < (int64_t)powers[count - 1] || digits >= (int64_t)powers[count] ||
        !scale_exactly((uint64_t)digits, count, -power, &again) ||
        (single ? (float)again != (float)fabs(value) : again != fabs(value)))
        return 0;
    return lay_out(text, value < 0, (uint64_t)digits, count, exponent);
}

int write_decimal(char text[DECIMAL_SIZE], double value, bool single)
{
    const int fewest = single ? FLT_DIG : DBL_DIG,
              most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    if (value == 0)
        return lay_out(text, signbit(value) != 0, 0, 1, 0);
    if (!single && fabs(value) >= 0x1p53 &&
        fabs(value) < 1e17) /* as digits alone would be a code */
        return snprintf(text, DECIMAL_SIZE, "%.1f", value);
    const int exponent = isfinite(value) ? (int)floor(log10(fabs(value))) : DBL_MAX_10_EXP;
    int length = 0;
    for (int count = fewest; length == 0 && count <= most; count++)
        length = write_quickly(text, value, exponent, count, single);
    if (length > 0)
        return length;
    length = snprintf(text, DECIMAL_SIZE, "%.*g", fewest, value);
    if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
        return length;
    return snprintf(text, DECIMAL_SIZE, "%.*g", most, value);
}
