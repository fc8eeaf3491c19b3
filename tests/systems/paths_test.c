/* What a save promises on every system: UTF-8 names, unchanged bytes, and a whole file or none. */
#include "support/harness.h"
#include "support/matrix.h"

#include <errno.h>
#include <string.h>

/* In the system's own form, so that the library's conversion is not checked against itself. */
#if HAS_POSIX
#define OPEN(name, mode) fopen(name, mode)
#define REMOVE(name) remove(name)
#else
#define OPEN(name, mode) _wfopen(L"" name, L"" mode)
#define REMOVE(name) _wremove(L"" name)
#endif

#define NAME "größe 数据 🙂.lmo"

/* The seed holds what a file in text mode would change, or end at: LF, CR and Ctrl-Z. */
static lmo_stepper *stepper_at(double position)
{
    lmo_stepper *stepper =
        make_stepper(wrap_particles(MATRIX(LMO_F64, 1, 1, position)), make_lp_norm(2), 0, 1);
    ASSERT_OK(lmo_stepper_set_seed(stepper, 0x1a0a0d0a));
    return stepper;
}

static void assert_file_holds(const lmo_stepper *stepper)
{
    char expected[4096], found[4096];
    const size_t size = (size_t)lmo_stepper_checkpoint_size(stepper);
    ASSERT_OK(lmo_stepper_save(stepper, expected, sizeof expected));
    FILE *file = OPEN(NAME, "rb");
    ck_assert(file && fread(found, 1, sizeof found, file) == size && fclose(file) == 0);
    ck_assert(memcmp(found, expected, size) == 0);
}

START_TEST(a_file_is_replaced_under_its_own_name)
{
    FILE *left = OPEN(NAME ".0.partial", "wb"); /* as by a run that was killed */
    ck_assert(left && fclose(left) == 0);
    for (int turn = 0; turn < 2; turn++) {
        lmo_stepper *stepper = stepper_at(turn), *reader = stepper_at(7);
        ASSERT_OK(lmo_stepper_save_file(stepper, NAME));
        ASSERT_OK(lmo_stepper_load_file(reader, "./" NAME));
        assert_file_holds(stepper);
        assert_file_holds(reader);
    }
    ck_assert(REMOVE(NAME) == 0 && REMOVE(NAME ".0.partial") == 0);
    ck_assert(REMOVE(NAME ".1.partial") != 0 && errno == ENOENT);
}
END_TEST

/* POSIX lets it be replaced, and Windows does not. */
START_TEST(a_file_that_is_open_elsewhere_stays_whole)
{
    lmo_stepper *earlier = stepper_at(1), *later = stepper_at(2);
    ASSERT_OK(lmo_stepper_save_file(earlier, NAME));
    FILE *held = OPEN(NAME, "rb");
    ASSERT_FAILS(HAS_POSIX ? LMO_OK : LMO_ERROR_IO, HAS_POSIX ? "" : NAME,
                 lmo_stepper_save_file(later, NAME));
    ck_assert(held && fclose(held) == 0);
    assert_file_holds(HAS_POSIX ? later : earlier);
    ck_assert(REMOVE(NAME) == 0 && REMOVE(NAME ".0.partial") != 0);
}
END_TEST

START_TEST(a_path_that_is_no_file_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {{".", "not a regular file"},
                                           {HAS_POSIX ? "/dev/null" : "NUL", "not a regular file"},
                                           {"", "No such file"},
                                           {"missing/run", "No such file"}};
    lmo_stepper *stepper = stepper_at(0);
    ASSERT_FAILS(LMO_ERROR_IO, cases[_i][1], lmo_stepper_save_file(stepper, cases[_i][0]));
    ASSERT_FAILS(LMO_ERROR_IO, cases[_i][1], lmo_stepper_load_file(stepper, cases[_i][0]));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_file_is_replaced_under_its_own_name);
    tcase_add_test(tests, a_file_that_is_open_elsewhere_stays_whole);
    tcase_add_loop_test(tests, a_path_that_is_no_file_is_refused_with_the_reason, 0, 4);
}
