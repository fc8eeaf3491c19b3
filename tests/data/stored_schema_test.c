/* Stored columns that are damaged under a right checksum, or that a file is too old to have.
 * docs/formats.md has the layout. */
#include "sheet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROWS = 20,
    OLD_ROWS = 48,
    MOST_BYTES = 1 << 16
};

/* The words of a field. */
enum {
    KIND,
    PLACE,
    LEVELS,
    HAS_RARE,
    HAS_MISSING,
    USES,
    FIELD
};

typedef struct stored {
    unsigned char *bytes;
    int64_t size;
} stored;

static void put_word(unsigned char *at, uint64_t word)
{
    for (int k = 0; k < 8; k++)
        at[k] = (unsigned char)(word >> 8 * k);
}

/* A copy with one word of a section replaced, and its CRC-64/XZ made to fit. The words before 0 are
 * the element's size, the rows and the columns. */
static stored forge(stored sound, const char tag[8], int64_t index, int64_t word)
{
    unsigned char *bytes = memcpy(test_allocate(sound.size, 1), sound.bytes, (size_t)sound.size);
    unsigned char *section = memmem(bytes, (size_t)sound.size, tag, 8);
    ck_assert_ptr_nonnull(section);
    put_word(section + 8 * (4 + index), (uint64_t)word);
    uint64_t crc = UINT64_MAX;
    for (int64_t bit = 0; bit < 8 * (sound.size - 8); bit++)
        crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1) * UINT64_C(0xc96c5795d7870f42);
    put_word(bytes + sound.size - 8, ~crc);
    return (stored){bytes, sound.size};
}

static lmo_table *make_data(void)
{
    lmo_table *table = table_named("t", ROWS, TEXTS("x", "y"));
    add_category(table, "c", cycle(ROWS, 2), TEXTS("u", "v"));
    return table;
}

static lmo_status load_model(stored file)
{
    lmo_model *model;
    const lmo_status status = lmo_model_load(context, file.bytes, file.size, &model);
    lmo_model_destroy(model);
    return status;
}

START_TEST(a_model_with_columns_that_no_table_has_is_damaged)
{
    lmo_task *task = make_regression(make_data(), cycle(ROWS, 2));
    ASSERT_OK(lmo_task_set_width(task, 2));
    const lmo_model *model = model_of(task);
    const stored sound = {test_allocate(MOST_BYTES, 1), lmo_model_saved_size(model)};
    ASSERT_OK(lmo_model_save(model, sound.bytes, MOST_BYTES));
    ASSERT_OK(load_model(forge(sound, "columns", KIND, LMO_COLUMN_NUMBER)));
    static const int64_t faults[][2] = {
        {KIND, 0},
        {KIND, LMO_COLUMN_IDENTIFIER},
        {KIND, LMO_COLUMN_CATEGORY},
        {PLACE, 1},
        {PLACE, -1},
        {PLACE, INT64_MIN},
        {PLACE, INT64_MAX},
        {LEVELS, 1},
        {HAS_MISSING, 1},
        {2 * FIELD + LEVELS, -1},
        {2 * FIELD + LEVELS, 1},
        {2 * FIELD + LEVELS, 3},
        {2 * FIELD + LEVELS, INT64_MAX},
        {2 * FIELD + HAS_RARE, 1},
        {2 * FIELD + USES, 0},
        {-4, 0},
    };
    for (int k = 0; k < LENGTH_OF(faults); k++)
        ASSERT_FAILS(LMO_ERROR_FORMAT, "the model is damaged",
                     load_model(forge(sound, "columns", faults[k][0], faults[k][1])));
    /* No section; letters of NaN; and two letters of 2 in place of a name and its end. */
    static const int64_t letters[][2] = {{-4, 0}, {0, -1}, {0, INT64_C(0x4000000040000000)}};
    for (int k = 0; k < LENGTH_OF(letters); k++)
        ASSERT_FAILS(LMO_ERROR_FORMAT, "the model is damaged",
                     load_model(forge(sound, "names\0\0", letters[k][0], letters[k][1])));
}
END_TEST

static lmo_status load_checkpoint(lmo_task *task, stored file, const char *path)
{
    FILE *out = fopen(path, "wb");
    ck_assert(out && fwrite(file.bytes, (size_t)file.size, 1, out) == 1 && fclose(out) == 0);
    return lmo_task_load_file(task, path);
}

/* Whatever a word becomes, the checkpoint is refused or else it runs. */
START_TEST(no_word_of_a_checkpoints_columns_can_do_harm)
{
    const lmo_table *x = make_data(), *y = make_data();
    lmo_task *task = _i == 0 ? make_summary(x, 3) : make_match(x, y);
    ASSERT_OK(lmo_task_set_steps(task, 1));
    ASSERT_OK(_i == 2 ? lmo_task_set_form(task, LMO_FORM_FLOW) : LMO_OK);
    char path[] = "checkpoint-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    ASSERT_OK(lmo_task_save_file(task, path));
    stored sound = {test_allocate(MOST_BYTES, 1), 0};
    FILE *in = fopen(path, "rb");
    ck_assert(in && (sound.size = (int64_t)fread(sound.bytes, 1, MOST_BYTES, in)) && !fclose(in));

    ASSERT_FAILS(LMO_ERROR_FORMAT, _i == 0 ? "units" : "no table has such columns",
                 load_checkpoint(task, forge(sound, "columns", HAS_MISSING, 1), path));
    int loaded = 0;
    for (int64_t k = 0; k < (int64_t)5 * 3 * FIELD; k++) {
        const lmo_status status =
            load_checkpoint(task, forge(sound, "columns", k / 5, k % 5 - 1), path);
        ck_assert(status == LMO_OK || status == LMO_ERROR_FORMAT || status == LMO_ERROR_ARGUMENT);
        loaded += status == LMO_OK;
        points_of(run(task), _i == 0 ? 3 : ROWS);
    }
    ck_assert_int_ge(loaded, (int64_t)3 * FIELD);
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

/* Its columns are id, narrow, colour, wide, flag and user_id. */
static lmo_table *read_old_table(void)
{
    const lmo_span cells = zeros(LMO_F64, OLD_ROWS, 6);
    char line[128];
    FILE *in = fopen(STORED "/b.csv", "r");
    ck_assert(in && fgets(line, sizeof line, in));
    for (int64_t row = 0; row < OLD_ROWS && fgets(line, sizeof line, in); row++) {
        const char *cell = line;
        for (int64_t col = 0; col < cells.cols; col++, cell += strcspn(cell, ",") + 1)
            set(cells, row, col, *cell >= 'A' ? *cell == 'T' : strtod(cell, NULL));
    }
    ck_assert_int_eq(fclose(in), 0);
    lmo_table *table = make_table("b", OLD_ROWS);
    add_numbers(table, "id", column_of(cells, 0));
    add_numbers(table, "narrow", column_of(cells, 1));
    add_text(table, "colour", column_of(cells, 2), TEXTS("blue"));
    add_numbers(table, "wide", column_of(cells, 3));
    add_text(table, "flag", column_of(cells, 4), TEXTS("False", "True"));
    add_numbers(table, "user_id", column_of(cells, 5));
    return table;
}

/* Python took every number and boolean, and the programs the numbers without an index. */
START_TEST(a_checkpoint_of_release_1_1_keeps_the_columns_that_it_had)
{
    static const int64_t places[2][6] = {{0, 1, -1, 2, 3, 4}, {-1, 0, -1, 1, -1, 2}};
    lmo_task *task = make_summary(read_old_table(), 6);
    ASSERT_OK(_i ? lmo_task_set_steps(task, 40) : LMO_OK);
    ASSERT_OK(lmo_task_load_file(task, _i ? STORED "/shell-summary.lmo" : STORED "/summary.lmo"));
    for (int64_t col = 0; col < 6; col++)
        assert_role(task, 0, col, places[_i][col] < 0 ? LMO_COLUMN_IGNORED : LMO_COLUMN_NUMBER,
                    places[_i][col]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_model_with_columns_that_no_table_has_is_damaged);
    tcase_add_loop_test(tests, no_word_of_a_checkpoints_columns_can_do_harm, 0, 3);
    tcase_add_loop_test(tests, a_checkpoint_of_release_1_1_keeps_the_columns_that_it_had, 0, 2);
}
