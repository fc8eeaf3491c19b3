/* Which columns of two tables are partners, and the refusals that name one. */
#include "sheet.h"

enum {
    ROWS = 24
};

static void assert_partners(const lmo_table *table, const lmo_table *other, const int64_t *expected,
                            int64_t count)
{
    int64_t *partners = test_allocate(count, sizeof *partners);
    ASSERT_OK(lmo_table_pair_numbers(table, other, partners, count));
    for (int64_t col = 0; col < count; col++)
        ck_assert_int_eq(partners[col], expected[col]);
}

#define ASSERT_PARTNERS(table, other, ...) \
    assert_partners(table, other, (int64_t[]){__VA_ARGS__}, LENGTH_OF(((int64_t[]){__VA_ARGS__})))
#define NAMED(...) table_named("t", ROWS, TEXTS(__VA_ARGS__))

START_TEST(names_pair_in_any_order_and_letter_case)
{
    ASSERT_PARTNERS(NAMED("age", "Height", "=w"), NAMED("'=w", "AGE", "height"), 1, 2, 0);
    ASSERT_PARTNERS(NAMED("x", "X"), NAMED("X", "x"), 1, 0);
    ASSERT_PARTNERS(NAMED("ab", "AB"), NAMED("ab", "aB"), 0, 1);
    ASSERT_PARTNERS(NAMED("v", "u", "v"), NAMED("v", "v", "u"), 0, 2, 1);
}
END_TEST

START_TEST(pairing_undoes_any_shuffle_of_many_columns)
{
    const int64_t count = 1 + random_below(5) + (int64_t)_i * 400;
    const char *const *names = numbered("c", count);
    const char **shuffled = test_allocate(count + 1, sizeof *shuffled);
    int64_t *places = test_allocate(count, sizeof *places);
    for (int64_t i = 0; i < count; i++) {
        const int64_t j = random_below(i + 1);
        places[i] = places[j];
        places[j] = i;
    }
    for (int64_t i = 0; i < count; i++)
        shuffled[places[i]] = names[i];
    assert_partners(table_named("x", 2, names), table_named("y", 2, shuffled), places, count);
}
END_TEST

START_TEST(columns_without_names_pair_by_position)
{
    const lmo_table *two = table_of(normal_matrix(LMO_F32, ROWS, 2, 0, 1)),
                    *three = table_of(normal_matrix(LMO_F64, ROWS, 3, 0, 1));
    lmo_table *indexed = NAMED("Unnamed: 0", "b", "a");
    ASSERT_PARTNERS(two, two, 0, 1);
    ASSERT_PARTNERS(indexed, two, -1, 0, 1);
    ASSERT_PARTNERS(two, indexed, 1, 2);
    ASSERT_PARTNERS(three, indexed, -1, 1, 2);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the array has 2 columns and t has 3",
                 prepare(make_match(two, NAMED("a", "b", "c"))));
    ck_assert_str_eq(lmo_map_column_name(map_of(make_match(two, indexed)), 1), "a");
}
END_TEST

START_TEST(a_column_that_only_one_table_has_is_named_if_it_counts)
{
    const lmo_table *narrow = table_named("before", ROWS, TEXTS("a"));
    lmo_table *wide = table_named("after", ROWS, TEXTS("a", "extra"));
    const char *words = "after has the column \"extra\" and before does not";
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, lmo_table_pair_numbers(narrow, wide, &(int64_t){0}, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_comparison(narrow, wide)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_match(wide, narrow)));

    wide = table_named("after", ROWS, TEXTS("skipped", "a"));
    ASSERT_OK(lmo_table_set_use(wide, 0, LMO_USE_NEVER));
    add_numbers(wide, "row_id", cycle(ROWS, ROWS));
    add_category(wide, "extra", cycle(ROWS, 2), TEXTS("u", "v"));
    lmo_task *match = make_match(narrow, wide);
    assert_role(match, 1, 0, LMO_COLUMN_IGNORED, -1);
    assert_role(match, 1, 1, LMO_COLUMN_NUMBER, 0);
    assert_role(match, 1, 2, LMO_COLUMN_IDENTIFIER, -1);
    assert_role(match, 1, 3, LMO_COLUMN_CATEGORY, -1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_comparison(narrow, wide)));
}
END_TEST

typedef enum content {
    NUMBERS,
    WORDS,
    NAMES,
    DATES,
    BOOLEANS,
    CODES,
    NO_NUMBER,
    NO_TEXT
} content;

static lmo_table *holding(const char *name, content what)
{
    const lmo_span nothing = cycle(ROWS, 1);
    scale_by(nothing, MISSING);
    lmo_table *table = table_named(name, ROWS, TEXTS("x"));
    const char *const *levels[] = {[WORDS] = TEXTS("u", "v"),
                                   [NAMES] = numbered("$1,20", ROWS),
                                   [BOOLEANS] = TEXTS("FALSE", "true"),
                                   [CODES] = TEXTS("00", "01"),
                                   [NO_TEXT] = TEXTS("unused")};
    const lmo_span cells = what >= NO_NUMBER ? nothing : cycle(ROWS, what == NAMES ? ROWS : 2);
    if (what == DATES)
        ASSERT_OK(lmo_table_add_dates(table, "c", lmo_view_of(cells)));
    else if (levels[what])
        add_text(table, "c", cells, levels[what]);
    else
        add_numbers(table, "c", cells);
    return table;
}

START_TEST(partners_agree_on_one_kind_in_either_order)
{
    static const struct {
        content a, b;
        lmo_column_kind kind;
        int64_t place;
    } cases[] = {
        {NUMBERS, BOOLEANS, LMO_COLUMN_NUMBER, 1},     {NUMBERS, CODES, LMO_COLUMN_NUMBER, 1},
        {NUMBERS, NO_TEXT, LMO_COLUMN_NUMBER, 1},      {WORDS, NO_NUMBER, LMO_COLUMN_CATEGORY, 1},
        {WORDS, NAMES, LMO_COLUMN_CATEGORY, 1},        {NAMES, NAMES, LMO_COLUMN_IDENTIFIER, -1},
        {NAMES, NO_NUMBER, LMO_COLUMN_IDENTIFIER, -1}, {DATES, NO_NUMBER, LMO_COLUMN_DATE, -1},
    };
    for (int k = 0; k < 2 * LENGTH_OF(cases); k++) {
        const lmo_table *tables[] = {holding("x", cases[k / 2].a), holding("y", cases[k / 2].b)};
        lmo_task *task = make_comparison(tables[k % 2], tables[1 - k % 2]);
        assert_role(task, 0, 1, cases[k / 2].kind, cases[k / 2].place);
        assert_role(task, 1, 1, cases[k / 2].kind, cases[k / 2].place);
    }
}
END_TEST

START_TEST(partners_that_cannot_agree_are_named)
{
    static const struct {
        content a, b;
        const char *words;
    } cases[] = {
        {NUMBERS, WORDS, "\"c\" of y holds text, and that of x holds numbers"},
        {DATES, NUMBERS, "\"c\" of y holds numbers, and that of x holds dates"},
        {WORDS, DATES, "\"c\" of y holds dates, and that of x holds text"},
        {NUMBERS, NAMES, "\"c\" of y holds identifiers, and that of x holds numbers"},
    };
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, cases[_i].words,
                 prepare(make_comparison(holding("x", cases[_i].a), holding("y", cases[_i].b))));
}
END_TEST

START_TEST(booleans_and_codes_beside_numbers_have_their_values)
{
    const lmo_span points = points_of(
        run(make_match(holding("x", _i ? CODES : BOOLEANS), holding("y", NUMBERS))), ROWS);
    for (int64_t row = 0; row < ROWS; row++)
        ck_assert_double_eq_tol(get(points, row, 1), (double)(row % 2), 0.25);
}
END_TEST

START_TEST(an_identifier_that_was_resampled_is_still_one)
{
    lmo_table *all = NAMED("x"), *resampled = NAMED("x"), *named = NAMED("x");
    add_numbers(all, "user_id", cycle(ROWS, ROWS));
    add_numbers(resampled, "user_id", cycle(ROWS, 9));
    add_numbers(named, "user_id", cycle(ROWS, 9));
    ASSERT_OK(lmo_table_set_use(named, 1, LMO_USE_ALWAYS));
    ASSERT_PARTNERS(resampled, all, 0, -1);
    ASSERT_PARTNERS(all, named, 0, 1);
}
END_TEST

START_TEST(a_table_in_which_nothing_counts_is_refused)
{
    lmo_table *words = make_table("the words", ROWS), *names = make_table("the names", ROWS);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the words has no columns",
                 lmo_task_create_table_summary(context, words, 2, &(lmo_task *){NULL}));
    add_text(words, "c", cycle(ROWS, 2), TEXTS("u", "v"));
    add_text(names, "c", cycle(ROWS, ROWS), numbered("n", ROWS));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the words has no column of numbers",
                 prepare(make_match(words, words)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the names has no column of numbers or categories",
                 prepare(make_summary(names, 2)));
}
END_TEST

START_TEST(a_column_without_any_value_is_named)
{
    const lmo_table *empty = holding("the sheet", _i ? NO_TEXT : NO_NUMBER);
    const char *words = "\"c\" of the sheet has no value";
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_summary(empty, 2)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_comparison(empty, empty)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_regression(empty, cycle(ROWS, 2))));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_match(empty, holding("y", NUMBERS))));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, prepare(make_match(holding("x", NUMBERS), empty)));
}
END_TEST

START_TEST(a_model_names_the_column_that_a_later_table_has_wrong)
{
    const lmo_model *model = model_of(make_regression(holding("x", WORDS), cycle(ROWS, 2)));
    const lmo_span out = zeros(LMO_F64, ROWS, 1);
    lmo_table *wider = holding("y", WORDS), *ignoring = holding("y", WORDS);
    add_numbers(wider, "more", cycle(ROWS, 3));
    ASSERT_OK(lmo_table_set_use(ignoring, 1, LMO_USE_NEVER));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the model has the column \"c\" and t does not",
                 lmo_model_predict_table(model, NAMED("x"), out));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "y has the column \"more\" and the model does not",
                 lmo_model_predict_table(model, wider, out));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "\"c\" of y holds numbers, and that of the model holds text",
                 lmo_model_predict_table(model, holding("y", NUMBERS), out));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "\"c\" of y is ignored, and the model needs it",
                 lmo_model_predict_table(model, ignoring, out));
    ASSERT_OK(lmo_model_predict_table(model, holding("y", NAMES), out));
    ASSERT_OK(lmo_model_predict_table(model, holding("y", NO_NUMBER), out));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, names_pair_in_any_order_and_letter_case);
    tcase_add_loop_test(tests, pairing_undoes_any_shuffle_of_many_columns, 0, 3);
    tcase_add_test(tests, columns_without_names_pair_by_position);
    tcase_add_test(tests, a_column_that_only_one_table_has_is_named_if_it_counts);
    tcase_add_test(tests, partners_agree_on_one_kind_in_either_order);
    tcase_add_loop_test(tests, partners_that_cannot_agree_are_named, 0, 4);
    tcase_add_loop_test(tests, booleans_and_codes_beside_numbers_have_their_values, 0, 2);
    tcase_add_test(tests, an_identifier_that_was_resampled_is_still_one);
    tcase_add_test(tests, a_table_in_which_nothing_counts_is_refused);
    tcase_add_loop_test(tests, a_column_without_any_value_is_named, 0, 2);
    tcase_add_test(tests, a_model_names_the_column_that_a_later_table_has_wrong);
}
