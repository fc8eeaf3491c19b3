/* A map as a handle of its own: applying, storing and refusing. */
#include "base/checksum.h"
#include "matches.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static lmo_map *fitted_map(lmo_span x)
{
    lmo_task *task = smooth_match(x, banana((lmo_dtype)x.dtype, 20, x.cols));
    lmo_map *map;
    ASSERT_OK(lmo_task_set_steps(task, 3));
    ASSERT_OK(lmo_task_run(task));
    ASSERT_OK(lmo_map_create(context, task, &map));
    return map;
}

static lmo_span applied(const lmo_map *map, lmo_span rows)
{
    const lmo_span moved = zeros(LMO_F64, rows.rows, rows.cols);
    ASSERT_OK(lmo_map_apply(map, lmo_view_of(rows), moved));
    return moved;
}

START_TEST(a_row_moves_the_same_whatever_its_company_layout_or_precision)
{
    lmo_map *map = fitted_map(normal_matrix(LMO_F64, 15, 40, 0, 1));
    const lmo_span rows = normal_matrix(LMO_F32, 4200, 40, 0, 1), all = applied(map, rows);
    lmo_span last = copy_as(LMO_F64, rows), expected = all;
    last.rows = expected.rows = 3;
    last.row_stride = expected.row_stride = -40;
    last.data = (double *)last.data + 4199L * 40;
    expected.data = (double *)expected.data + 4199L * 40;
    ASSERT_OK(lmo_map_apply(map, lmo_view_of(last), last));
    ck_assert_double_le(relative_error(last, expected), 1e-12);

    set(rows, 4150, 7, NAN);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row 4150, column 7",
                 lmo_map_apply(map, lmo_view_of(rows), all));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "3 columns, and the map has 40",
                 lmo_map_apply(map, lmo_view_of(zeros(LMO_F64, 2, 3)), zeros(LMO_F64, 2, 3)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "moved", lmo_map_apply(map, lmo_view_of(last), all));
    lmo_map_destroy(map);
}
END_TEST

START_TEST(a_stored_map_has_the_same_bits_and_names)
{
    const lmo_span x = normal_matrix(_i ? LMO_F32 : LMO_F64, 15, 3, 4, 1);
    lmo_map *map = fitted_map(x), *loaded;
    ASSERT_OK(lmo_map_set_column_name(map, 2, "first"));
    ASSERT_OK(lmo_map_set_column_name(map, 2, "größe"));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "column", lmo_map_set_column_name(map, 3, "none"));
    char path[] = "/tmp/lmo-map-XXXXXX";
    close(mkstemp(path));
    ASSERT_FAILS(LMO_ERROR_FORMAT, "not a liblmo map", lmo_map_load_file(context, path, &loaded));
    ASSERT_OK(lmo_map_save_file(map, path));
    ASSERT_OK(lmo_map_load_file(context, path, &loaded));
    ck_assert_int_eq(remove(path), 0);
    ck_assert(same_bits(applied(loaded, x), applied(map, x)));
    ck_assert_int_eq(lmo_map_dimension(loaded), 3);
    ck_assert_str_eq(lmo_map_column_name(loaded, 0), "");
    ck_assert_str_eq(lmo_map_column_name(loaded, 2), "größe");
    lmo_map_destroy(map);
    lmo_map_destroy(loaded);
}
END_TEST

START_TEST(any_damage_is_refused)
{
    lmo_map *map = fitted_map(normal_matrix(LMO_F64, 5, 2, 4, 1)), *loaded;
    const int64_t size = lmo_map_saved_size(map);
    unsigned char *bytes = test_allocate(size, 1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "capacity", lmo_map_save(map, bytes, size - 1));
    ASSERT_OK(lmo_map_save(map, bytes, size));
    lmo_map_destroy(map);
    for (int64_t k = 0; k < size; k += 3) {
        ASSERT_FAILS(LMO_ERROR_FORMAT, "map", lmo_map_load(context, bytes, k, &loaded));
        bytes[k] ^= 4;
        ASSERT_FAILS(LMO_ERROR_FORMAT, "map", lmo_map_load(context, bytes, size, &loaded));
        bytes[k] ^= 4;
    }
    ASSERT_OK(lmo_map_load(context, bytes, size, &loaded));
    lmo_map_destroy(loaded);
}
END_TEST

/* Puts an odd number in one word, and makes the checksum fit. */
static void forge(uint64_t *words, int64_t count, int64_t place, int kind)
{
    static const uint64_t odd[] = {0, 1, 3, UINT64_MAX, 0x7ff0000000000000, 0xbff0000000000000};
    words[place] = odd[kind];
    words[count - 1] = lmo_checksum(0, words, (size_t)(count - 1) * sizeof *words);
}

START_TEST(a_forged_map_or_checkpoint_is_refused_or_harmless)
{
    const lmo_span x = normal_matrix(LMO_F64, 3, 2, 4, 1), moved = zeros(LMO_F64, 3, 2);
    lmo_task *task = smooth_match(x, banana(LMO_F64, 2, 2));
    lmo_map *map;
    char path[] = "/tmp/lmo-map-XXXXXX";
    close(mkstemp(path));
    ASSERT_OK(lmo_task_set_steps(task, 3));
    ASSERT_OK(lmo_task_run(task));
    ASSERT_OK(lmo_map_create(context, task, &map));
    ASSERT_OK(_i < 6 ? lmo_map_save_file(map, path) : lmo_task_save_file(task, path));
    lmo_map_destroy(map);
    uint64_t sound[400], words[400];
    FILE *stream = fopen(path, "r+b");
    ck_assert_ptr_nonnull(stream);
    const size_t count = fread(sound, sizeof *sound, 400, stream);
    int refusals = 0;
    for (int64_t place = 3; place < (int64_t)count - 1; place++) {
        forge(memcpy(words, sound, sizeof words), (int64_t)count, place, _i % 6);
        rewind(stream);
        ck_assert(fwrite(words, sizeof *words, count, stream) == count && fflush(stream) == 0);
        map = NULL;
        lmo_status status =
            _i < 6 ? lmo_map_load_file(context, path, &map) : lmo_task_load_file(task, path);
        refusals += status != LMO_OK;
        if (status == LMO_OK)
            status = map ? lmo_map_apply(map, lmo_view_of(x), moved) : lmo_task_run(task);
        lmo_map_destroy(map);
        ck_assert(status != LMO_OK || isfinite(get(moved, 2, 1)));
    }
    ck_assert_int_ge(refusals, 10);
    ck_assert_int_eq(fclose(stream), 0);
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

/* The file never changes. The expected rows are from the formulas of docs/formats.md, in NumPy. */
START_TEST(a_map_of_format_1_opens)
{
    lmo_map *map;
    ASSERT_OK(lmo_map_load_file(context, getenv("LMO_STORED_MAP"), &map));
    ck_assert_str_eq(lmo_map_column_name(map, 1), "height");
    const lmo_span expected =
        MATRIX(LMO_F64, 3, 2, 14.143552022669422, 10.710028253530966, 10.765066913621911,
               10.895130815250083, 64.43940615804992, 10.001461902258042);
    const lmo_span rows = MATRIX(LMO_F64, 3, 2, 0.1, 0.2, -0.7, 0.5, 30, -0.4);
    ck_assert_double_le(relative_error(applied(map, rows), expected), 1e-12);
    lmo_map_destroy(map);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_row_moves_the_same_whatever_its_company_layout_or_precision);
    tcase_add_loop_test(tests, a_stored_map_has_the_same_bits_and_names, 0, 2);
    tcase_add_test(tests, any_damage_is_refused);
    tcase_add_loop_test(tests, a_forged_map_or_checkpoint_is_refused_or_harmless, 0, 12);
    tcase_add_test(tests, a_map_of_format_1_opens);
}
