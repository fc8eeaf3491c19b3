#include "support/harness.h"

#include <stdio.h>

START_TEST(the_library_has_the_version_of_its_headers)
{
    char expected[32];
    (void)snprintf(expected, sizeof expected, "%d.%d.%d", LMO_VERSION_MAJOR, LMO_VERSION_MINOR,
                   LMO_VERSION_PATCH);
    ck_assert_str_eq(lmo_version_string(), expected);
    ck_assert_int_eq(lmo_version(), LMO_VERSION);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_library_has_the_version_of_its_headers);
}
