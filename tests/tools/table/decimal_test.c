/* The quick conversions of numbers, against the C library's. */
#include "decimal.h"
#include "support/harness.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t next_bits(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

static void require_as_strtod(const char *text)
{
    char line[128]; /* where more follows, digits are taken a word at a time */
    const char *end = line + snprintf(line, sizeof line, "%s,12345678", text);
    double value = 0, within = 0;
    const double expected = strtod(text, NULL);
    if (scan_decimal(line, end, '.', &within) != line + strlen(text) || within != expected ||
        !read_decimal(text, '.', &value) || value != expected ||
        signbit(value) != signbit(expected))
        ck_abort_msg("%s is read as %a, not %a", text, value, expected);
}

START_TEST(any_digits_are_rounded_correctly)
{
    uint64_t state = 1;
    char text[64];
    for (int i = 0; i < 200000; i++) {
        const uint64_t digits = next_bits(&state) >> next_bits(&state) % 64;
        snprintf(text, sizeof text, "%s%.*s%" PRIu64 "e%d", i % 2 ? "-" : "", i % 7, "0.0000",
                 digits, (int)(next_bits(&state) % 70) - 40);
        require_as_strtod(text);
    }
}
END_TEST

/* Nineteen digits of a midpoint often round onto it in extended precision. */
START_TEST(numbers_beside_a_midpoint_are_not_rounded_twice)
{
    uint64_t state = 2;
    char text[64];
    for (int i = 0; i < 50000; i++) {
        const double below = ldexp((double)(next_bits(&state) >> 11), i % 60 - 70);
        snprintf(text, sizeof text, "%.18Le",
                 ((long double)below + nextafter(below, INFINITY)) / 2);
        require_as_strtod(text);
    }
    const char *const edges[] = {"9007199254740993",          "-0",
                                 "0e99999999999999999999999", "4.9e-324",
                                 "1.7976931348623157e308",    "18446744073709551616",
                                 "1e-18446744073709551615"};
    for (int i = 0; i < LENGTH_OF(edges); i++)
        require_as_strtod(edges[i]);
}
END_TEST

START_TEST(other_text_is_declined)
{
    const char *const texts[] = {"",      "-",   ".",   "e5",    "1e", "1e+",
                                 "1.2.3", "1,5", "nan", "1e999", "0x1"};
    double value;
    for (int i = 0; i < LENGTH_OF(texts); i++)
        ck_assert(!read_decimal(texts[i], '.', &value));
}
END_TEST

START_TEST(what_is_written_reads_back)
{
    uint64_t state = 3;
    char text[DECIMAL_SIZE];
    for (int i = 0; i < 100000; i++) {
        const int power = (int)(next_bits(&state) % (i % 8 ? 160 : 2000)) - (i % 8 ? 150 : 1120);
        const double value = ldexp((double)(int64_t)next_bits(&state), power);
        const float single = (float)value;
        const size_t length = (size_t)write_decimal(text, value, false);
        if (strtod(text, NULL) != value || length != strlen(text))
            ck_abort_msg("%a is written as %s", value, text);
        write_decimal(text, (double)single, true);
        if (isfinite(single) && strtof(text, NULL) != single)
            ck_abort_msg("the float %a is written as %s", (double)single, text);
    }
    const char *const typed[] = {"0",       "-0",         "0.1",
                                 "-39.15",  "1700000000", "0.0001",
                                 "1e-05",   "1e+15",      "11110021183444386.0",
                                 "1.5e+300"};
    for (int i = 0; i < LENGTH_OF(typed); i++) {
        write_decimal(text, strtod(typed[i], NULL), false);
        ck_assert_str_eq(text, typed[i]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, any_digits_are_rounded_correctly);
    tcase_add_test(tests, numbers_beside_a_midpoint_are_not_rounded_twice);
    tcase_add_test(tests, other_text_is_declined);
    tcase_add_test(tests, what_is_written_reads_back);
}
