/* Gram matrices against the long double reference. */
#include "reduce/gram.h"

#include "base/context.h"
#include "reference.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

/* Checks every seventh entry, which reaches every row and column of these shapes. */
static void check_gram(lmo_radial kernel, lmo_array x, lmo_array y, lmo_dtype dtype)
{
    const lmo_array out = array_of(zeros(dtype, x.rows, y.rows));
    ASSERT_OK(lmo_context_start(context));
    ASSERT_OK(lmo_gram(context, kernel, x, y, out));
    for (int64_t k = lmo_array_count(out) - 1; k >= 0; k -= 7) {
        const double expected = reference_kernel(kernel, x, k / y.rows, y, k % y.rows);
        const double actual = lmo_array_get(out, 0, k);
        if (!(fabs(actual - expected) <= (dtype == LMO_F32 ? 2e-5 : 1e-13) * fabs(expected)))
            ck_abort_msg("entry %d is %.15g, not %.15g", (int)k, actual, expected);
    }
}

START_TEST(every_kernel_gives_the_reference)
{
    const lmo_dtype dtype = use_variant(_i / 6);
    const lmo_kernel_kind kind = (lmo_kernel_kind)(LMO_KERNEL_ENERGY + _i % 6);
    const lmo_array low = array_of(normal_matrix(dtype, 271, 3, 100, 1));
    const lmo_array high = array_of(normal_matrix(dtype, 131, 19, 100, 1));
    check_gram((lmo_radial){kind, 2}, lmo_array_rows(low, 9, 26), low, dtype);
    check_gram((lmo_radial){kind, 4}, high, lmo_array_rows(high, 0, 69), dtype);
    check_gram((lmo_radial){kind, 4}, lmo_array_rows(high, 0, 9), high, LMO_F64);
}
END_TEST

START_TEST(rows_come_in_any_order)
{
    const lmo_dtype dtype = use_variant(_i / 4), wanted = _i % 2 ? LMO_F64 : dtype;
    const lmo_radial kernel = {LMO_KERNEL_GAUSSIAN, 4};
    const lmo_array points = array_of(normal_matrix(dtype, 531, _i % 4 < 2 ? 3 : 19, 100, 1));
    const lmo_array out = array_of(zeros(wanted, 1, points.rows));
    ASSERT_OK(lmo_context_start(context));
    LMO_SCRATCH(scratch, context);
    lmo_gram_rows rows;
    ASSERT_OK(lmo_gram_rows_take(&scratch, kernel, points, wanted, &rows));
    int64_t wrong = 0;
    for (int turn = 0; turn < 5; turn++) {
        const int64_t row = random_below(points.rows);
        lmo_gram_row(context, &rows, row, out);
        for (int64_t j = 0; j < points.rows; j++)
            wrong +=
                fabs(lmo_array_get(out, 0, j) / reference_kernel(kernel, points, row, points, j) -
                     1) > (wanted == LMO_F32 ? 2e-5 : 1e-13) ||
                isnan(lmo_array_get(out, 0, j));
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_far_point_spoils_no_other_entry)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_array points = array_of(normal_matrix(dtype, 50, 17, 0, 1e-3));
    lmo_array_set(points, 49, 0, 1e30);
    check_gram((lmo_radial){LMO_KERNEL_ENERGY, 1}, points, points, dtype);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_kernel_gives_the_reference, 0, 6 * variant_count());
    tcase_add_loop_test(tests, rows_come_in_any_order, 0, 4 * variant_count());
    tcase_add_loop_test(tests, a_far_point_spoils_no_other_entry, 0, variant_count());
}
