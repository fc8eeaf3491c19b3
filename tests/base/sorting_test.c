/* Sorting and selection, against the C library's sort. */
#include "base/context.h"
#include "base/sort.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Rounding makes ties. */
static lmo_span random_values(int64_t rows, int64_t cols)
{
    const lmo_span values = normal_matrix(LMO_F64, rows, cols, 0, 20);
    for (int64_t k = 0; k < rows * cols; k += 2)
        set(values, 0, k, round(get(values, 0, k)));
    set(values, random_below(rows), 0, HUGE_VAL);
    return values;
}

START_TEST(any_count_is_sorted)
{
    for (int64_t count = 1; count <= 2100; count += 1 + count / 40) {
        const lmo_span values = random_values(count, 1), expected = copy_as(LMO_F64, values);
        qsort(expected.data, (size_t)count, sizeof(double), compare);
        const double largest = lmo_sort_for_quantile(values.data, count, 1);
        ck_assert(largest == HUGE_VAL);
        int64_t wrong = 0;
        for (int64_t i = 0; i < count; i++)
            wrong += get(values, i, 0) != get(expected, i, 0);
        ck_assert_int_eq(wrong, 0);
    }
}
END_TEST

START_TEST(columns_are_sorted_apart)
{
    const int64_t rows = _i == 0 ? LMO_COLUMN_SAMPLE : 77, cols = 37;
    const lmo_span values = random_values(rows, cols), given = copy_as(LMO_F64, values);
    ASSERT_OK(lmo_context_start(context));
    lmo_sort_each_column(context, (lmo_array){values.data, rows, cols, LMO_F64});
    int64_t wrong = 0;
    for (int64_t col = 0; col < cols; col++) {
        double expected[LMO_COLUMN_SAMPLE];
        for (int64_t i = 0; i < rows; i++)
            expected[i] = get(given, i, col);
        qsort(expected, (size_t)rows, sizeof *expected, compare);
        for (int64_t i = 0; i < rows; i++)
            wrong += get(values, i, col) != expected[i];
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(keys_sort_stably_and_give_their_median)
{
    for (int64_t count = 1; count <= 5000; count += 1 + count / 4) {
        const lmo_span values = random_values(count, 1), expected = copy_as(LMO_F64, values);
        qsort(expected.data, (size_t)count, sizeof(double), compare);
        lmo_keyed *items = calloc(2 * (size_t)count, sizeof *items);
        for (int64_t i = 0; i < count; i++)
            items[i] = (lmo_keyed){get(values, i, 0), i};
        lmo_sort_keyed(items, items + count, count);
        int64_t wrong = 0;
        for (int64_t i = 0; i < count; i++) {
            wrong += items[i].key != get(expected, i, 0);
            wrong += items[i].key != get(values, items[i].index, 0);
            wrong +=
                i > 0 && items[i].key == items[i - 1].key && items[i].index < items[i - 1].index;
        }
        free(items);
        ck_assert_int_eq(wrong, 0);
        ck_assert(lmo_select_median(values.data, count) ==
                  (get(expected, (count - 1) / 2, 0) + get(expected, count / 2, 0)) / 2);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keys_sort_stably_and_give_their_median);
    tcase_add_test(tests, any_count_is_sorted);
    tcase_add_loop_test(tests, columns_are_sorted_apart, 0, 2);
}
