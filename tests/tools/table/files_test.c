/* The ways to save a table, and the library's own replacement of a file. */
#include "input.h"
#include "load.h"
#include "message.h"
#include "save.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char program_name[] = "files_test";

static char folder[32];

static void enter_folder(void)
{
    snprintf(folder, sizeof folder, "/tmp/lmo-files-XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    set_quiet(true);
}

/* It fails if a test leaves any other file. */
static void leave_folder(void)
{
    const char *const names[] = {"in", "out", "out.npy", "link"};
    for (int i = 0; i < LENGTH_OF(names); i++)
        unlink(names[i]);
    ck_assert(chdir("/") == 0 && rmdir(folder) == 0);
}

static table load(const char *path, const char *text)
{
    FILE *file = text ? fopen(path, "w") : NULL;
    ck_assert(!text || (file && fputs(text, file) >= 0 && fclose(file) == 0));
    table data = {0};
    ck_assert(load_tables(context, &(reading){.keeps_cells = true}, (table_file){path, NULL, &data},
                          (table_file){0}));
    return data;
}

static void assert_saved(bool ok, const char *expected)
{
    char *bytes;
    size_t size;
    ck_assert(ok && read_file("out", &bytes, &size));
    ck_assert_str_eq(bytes, expected);
    free(bytes);
}

START_TEST(each_kind_of_rows_takes_a_column_of_weights)
{
    table data = load("in", "x,kind,weight\n1,a,2\n3,b,4\n5,c,6\n");
    const double weights[] = {0.25, 0.75, 0};
    const float points[] = {0.1F, 8, 7, 6, 5, 4};
    assert_saved(save_chosen_rows("out", &data, (int64_t[]){2, 0}, 2, NULL),
                 "x,kind,weight\n5,c,6\n1,a,2\n");
    assert_saved(save_chosen_rows("out", &data, (int64_t[]){2, 0}, 2, weights),
                 "x,kind,weight,weight_\n5,c,6,0.25\n1,a,2,0.75\n");
    assert_saved(save_new_points("out", &data, lmo_view_f32(points, 1, 2), weights),
                 "x,weight,weight_\n0.1,8,0.25\n");
    assert_saved(save_moved_rows("out", &data, lmo_view_f32(points, 3, 2), weights),
                 "x,kind,weight,weight_\n0.1,a,8,0.25\n7,b,6,0.75\n5,c,4,0\n");

    ck_assert(save_chosen_rows("out.npy", &data, (int64_t[]){1}, 1, weights));
    table array = load("out.npy", NULL);
    ck_assert(array.rows == 1 && array.width == 3);
    ck_assert(array.values[0] == 3 && array.values[1] == 4 && array.values[2] == 0.25);
    table_free(&array);
    table_free(&data);
}
END_TEST

START_TEST(floats_stay_floats_unless_doubles_are_wanted)
{
    table text = load("in", "0.5,2\n"), first = {0}, second = {0};
    ck_assert(save_new_points("out.npy", &text, lmo_view_f32((float[]){0.1F, 3}, 1, 2), NULL));
    ck_assert(load_tables(context, &(reading){.wants_doubles = _i},
                          (table_file){"out.npy", NULL, &first},
                          (table_file){"in", NULL, &second}));
    ck_assert_int_eq(table_view(&first).dtype, _i ? LMO_F64 : LMO_F32);
    ck_assert_int_eq(table_view(&second).dtype, LMO_F64);
    ck_assert_double_eq(view_at(table_view(&first), 0, 0), (double)0.1F);
    table_free(&text);
    table_free(&first);
    table_free(&second);
}
END_TEST

START_TEST(a_checkpoint_keeps_its_mode_and_its_link)
{
    lmo_particles *particles;
    lmo_norm *norm;
    lmo_stepper *stepper;
    ASSERT_OK(lmo_particles_create(context, lmo_view_f64((double[]){1}, 1, 1), &particles));
    ASSERT_OK(lmo_norm_create_lp(context, 2, &norm));
    ASSERT_OK(lmo_stepper_create(context, KEEP(particles), KEEP(norm), 0, 0.1, &stepper));
    KEEP(stepper);
    umask(022);
    ck_assert(symlink("out", "link") == 0);
    struct stat facts;
    for (mode_t mode = 0644; mode <= 0664; mode += 020) {
        ASSERT_OK(lmo_stepper_save_file(stepper, "link"));
        ck_assert(lstat("link", &facts) == 0 && S_ISLNK(facts.st_mode));
        ck_assert(lstat("out", &facts) == 0 && (facts.st_mode & 0777) == mode);
        ck_assert(chmod("out", 0664) == 0);
    }
    ASSERT_OK(lmo_stepper_load_file(stepper, "out"));

    FILE *log = fopen("in", "w");
    char name[32];
    snprintf(name, sizeof name, "/dev/fd/%d", fileno(log));
    ASSERT_FAILS(LMO_ERROR_IO, "not a regular file", lmo_stepper_save_file(stepper, name));
    fclose(log);
    ck_assert(unlink("out") == 0 && symlink("link", "out") == 0);
    ASSERT_FAILS(LMO_ERROR_IO, "symbolic links", lmo_stepper_save_file(stepper, "link"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    tcase_add_test(tests, each_kind_of_rows_takes_a_column_of_weights);
    tcase_add_loop_test(tests, floats_stay_floats_unless_doubles_are_wanted, 0, 2);
    tcase_add_test(tests, a_checkpoint_keeps_its_mode_and_its_link);
}
