/* The ℓp norms, and the row and column norms that are made of ℓ2. */
#include "support/harness.h"
#include "support/steepest.h"

#include <math.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const double orders[] = {1, 1 + 0x1p-52, 1 + 1e-9, 1.001, 1.1,   1.5,
                                2, 3,           50,       1e6,   1e300, (double)INFINITY};

static void assert_direction(lmo_norm *norm, int32_t tau, lmo_span gradient, lmo_span expected)
{
    ck_assert_double_le(relative_error(directions_of(norm, tau, gradient), expected),
                        4 * precision_epsilon((lmo_dtype)gradient.dtype));
}

START_TEST(lp_oracles_meet_their_identities)
{
    const lmo_dtype dtype = use_variant(_i);
    static const int64_t dimensions[] = {1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 33, 100, 700, 2049};
    for (size_t i = 0; i < COUNT(orders); i++)
        for (size_t j = 0; j < COUNT(dimensions); j++)
            check_steepest(make_lp_norm(orders[i]),
                           lp_case(orders[i], normal_matrix(dtype, 1, dimensions[j], 0, 1)), 12);
}
END_TEST

/* Entries of one size make the rounding errors of a plain sum pile up on one side. */
START_TEST(long_rows_keep_their_accuracy)
{
    const lmo_dtype dtype = use_variant(_i);
    static const double some_orders[] = {1, 2, 3, (double)INFINITY};
    const lmo_span gradient = uniform_matrix(dtype, 1, 1000003, 0.7, 0.7);
    set(gradient, 0, gradient.cols - 1, 1);
    const long double rest = (long double)get(gradient, 0, 0);
    const lmo_span dual = zeros(dtype, 1, 1);
    for (size_t i = 0; i < COUNT(some_orders); i++) {
        const long double q = 1 + 1 / ((long double)some_orders[i] - 1);
        const double expected = (double)powl(1 + 1000002 * powl(rest, q), 1 / q);
        ASSERT_OK(lmo_norm_dual(make_lp_norm(some_orders[i]), lmo_view_of(gradient), dual));
        ck_assert_double_eq_tol(get(dual, 0, 0) / expected, 1, 64 * precision_epsilon(dtype));
    }
}
END_TEST

START_TEST(every_row_of_a_batch_gets_its_own_direction)
{
    const lmo_dtype dtype = use_variant(_i);
    for (size_t i = 0; i < COUNT(orders); i++)
        for (int64_t cols = 1; cols < 30; cols += 1 + cols / 4) {
            const lmo_span gradients = normal_matrix(dtype, 531, cols, 0, 1);
            const lmo_span together = directions_of(make_lp_norm(orders[i]), 0, gradients);
            for (int64_t row = 0; row < gradients.rows; row += 53) {
                lmo_span alone = zeros(dtype, 1, cols);
                for (int64_t col = 0; col < cols; col++)
                    set(alone, 0, col, get(gradients, row, col));
                const lmo_span unit = lp_case(orders[i], alone).unit;
                for (int64_t col = 0; col < cols; col++)
                    ck_assert_double_eq_tol(get(together, row, col), -get(unit, 0, col),
                                            8 * precision_epsilon(dtype));
            }
        }
}
END_TEST

START_TEST(an_extreme_row_changes_no_bit_of_its_neighbours)
{
    const lmo_dtype dtype = use_variant(_i);
    const double huge = dtype == LMO_F32 ? 3e38 : 1e307;
    for (size_t i = 0; i < COUNT(orders); i++)
        for (int64_t cols = 3; cols < 12; cols += 4) {
            lmo_norm *norm = make_lp_norm(orders[i]);
            const lmo_span gradients = normal_matrix(dtype, 20, cols, 0, 1);
            const lmo_span usual = directions_of(norm, 0, gradients);
            for (int64_t col = 0; col < cols; col++) {
                set(gradients, 0, col, huge);
                set(gradients, 1, col, 1 / huge);
            }
            const lmo_span directions = zeros(dtype, 20, cols);
            ASSERT_OK(
                lmo_norm_oracle(norm, 0, lmo_view_of(gradients), directions, lmo_span_none()));
            for (int64_t row = 0; row < 2; row++)
                ck_assert_double_eq_tol(get(directions, row, 0),
                                        orders[i] == 1 ? -1 : -pow((double)cols, -1 / orders[i]),
                                        8 * precision_epsilon(dtype));
            for (int64_t row = 2; row < 20; row++)
                for (int64_t col = 0; col < cols; col++)
                    ck_assert_double_eq(get(directions, row, col), get(usual, row, col));
        }
}
END_TEST

/* The exponent 1/(p − 1) magnifies any rounding of the entries' ratios. */
START_TEST(p_near_one_tells_close_entries_apart)
{
    const lmo_dtype dtype = use_variant(_i);
    const double gap = 64 * precision_epsilon(dtype);
    check_steepest(make_lp_norm(1 + gap),
                   lp_case(1 + gap, uniform_matrix(dtype, 1, 37, 1.3, 1.3 + 3 * gap)), 12);
}
END_TEST

START_TEST(large_p_counts_entries_whose_ratio_underflows)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span gradient = MATRIX(dtype, 1, 4, ldexp(1.3, overflow_exponent(dtype) - 2), -1,
                                     ldexp(5, least_exponent(dtype)), 0);
    const lmo_span unit = lp_case(1000, gradient).unit;
    ck_assert_double_gt(get(unit, 0, 2), 0.2);
    assert_direction(make_lp_norm(1000), 0, gradient,
                     case_with_radius(lp_case(1000, gradient), -1).unit);
}
END_TEST

START_TEST(subnormal_gradients_have_whole_directions)
{
    const lmo_dtype dtype = use_variant(_i);
    const double tiny = ldexp(1, least_exponent(dtype));
    const lmo_span gradient = MATRIX(dtype, 1, 5, 3 * tiny, -4 * tiny, 0, tiny, 2 * tiny);
    for (size_t i = 0; i < COUNT(orders); i++)
        assert_direction(make_lp_norm(orders[i]), 0, gradient,
                         case_with_radius(lp_case(orders[i], gradient), -1).unit);
    assert_direction(make_matrix_norm(LMO_NORM_COLUMN, 5, 1), 0, gradient,
                     case_with_radius(lp_case(2, gradient), -1).unit);
}
END_TEST

START_TEST(l2_neither_overflows_nor_underflows)
{
    const lmo_dtype dtype = use_variant(_i);
    const double large = dtype == LMO_F32 ? 1e20 : 1e200;
    const double edge = ldexp(0.24, overflow_exponent(dtype)); /* the norm is out of range */
    assert_direction(
        make_lp_norm(2), 0,
        MATRIX(dtype, 3, 2, 3 * large, 4 * large, 3 / large, 4 / large, 3 * edge, 4 * edge),
        MATRIX(LMO_F64, 3, 2, -0.6, -0.8, -0.6, -0.8, -0.6, -0.8));
}
END_TEST

START_TEST(the_sign_of_zero_is_zero)
{
    const lmo_dtype dtype = use_variant(_i);
    lmo_norm *norm = make_lp_norm((double)INFINITY);
    assert_direction(norm, 0, MATRIX(dtype, 1, 3, 2, 0, -3), MATRIX(dtype, 1, 3, -1, 0, 1));
    assert_direction(norm, 1, MATRIX(dtype, 1, 3, 2, -0.0, -3), MATRIX(dtype, 1, 3, -5, 0, 5));
}
END_TEST

START_TEST(l1_takes_the_first_of_equal_coordinates)
{
    const lmo_dtype dtype = use_variant(_i);
    for (int64_t cols = 2; cols < 40; cols++) {
        const lmo_span gradient = uniform_matrix(dtype, 1, cols, -1, 1);
        const lmo_span expected = zeros(dtype, 1, cols);
        const int64_t first = random_below(cols - 1);
        set(gradient, 0, first, -2);
        set(gradient, 0, first + 1 + random_below(cols - first - 1), 2);
        set(expected, 0, first, 2);
        assert_direction(make_lp_norm(1), 1, gradient, expected);
    }
}
END_TEST

START_TEST(row_and_column_oracles_meet_their_identities)
{
    const lmo_dtype dtype = use_variant(_i);
    static const int64_t shapes[][2] = {{1, 1},  {1, 6},   {6, 1},    {2, 2},    {4, 3},
                                        {3, 17}, {33, 20}, {2, 3000}, {3000, 2}, {70, 300}};
    for (lmo_matrix_norm kind = LMO_NORM_ROW; kind <= LMO_NORM_COLUMN; kind++)
        for (size_t i = 0; i < COUNT(shapes); i++) {
            const int64_t rows = shapes[i][0];
            const int64_t cols = shapes[i][1];
            check_steepest(make_matrix_norm(kind, rows, cols),
                           line_case(kind, rows, cols, normal_matrix(dtype, 1, rows * cols, 0, 1)),
                           32);
        }
}
END_TEST

START_TEST(each_line_has_its_own_scale_and_a_zero_one_stays_zero)
{
    const lmo_dtype dtype = use_variant(_i);
    const double huge = ldexp(1, overflow_exponent(dtype) - 4);
    const double tiny = ldexp(1, least_exponent(dtype));
    assert_direction(make_matrix_norm(LMO_NORM_ROW, 3, 2), 0,
                     MATRIX(dtype, 1, 6, 3 * huge, 4 * huge, 0, 0, 4 * tiny, -3 * tiny),
                     MATRIX(LMO_F64, 1, 6, -0.6, -0.8, 0, 0, -0.8, 0.6));
    assert_direction(make_matrix_norm(LMO_NORM_COLUMN, 2, 3), 0,
                     MATRIX(dtype, 1, 6, 3 * huge, 0, 4 * tiny, 4 * huge, 0, -3 * tiny),
                     MATRIX(LMO_F64, 1, 6, -0.6, 0, -0.8, -0.8, 0, 0.6));
}
END_TEST

void add_tests(TCase *tests)
{
    const int variants = variant_count();
    tcase_add_loop_test(tests, lp_oracles_meet_their_identities, 0, variants);
    tcase_add_loop_test(tests, long_rows_keep_their_accuracy, 0, variants);
    tcase_add_loop_test(tests, every_row_of_a_batch_gets_its_own_direction, 0, variants);
    tcase_add_loop_test(tests, an_extreme_row_changes_no_bit_of_its_neighbours, 0, variants);
    tcase_add_loop_test(tests, p_near_one_tells_close_entries_apart, 0, variants);
    tcase_add_loop_test(tests, large_p_counts_entries_whose_ratio_underflows, 0, variants);
    tcase_add_loop_test(tests, subnormal_gradients_have_whole_directions, 0, variants);
    tcase_add_loop_test(tests, l2_neither_overflows_nor_underflows, 0, variants);
    tcase_add_loop_test(tests, the_sign_of_zero_is_zero, 0, variants);
    tcase_add_loop_test(tests, l1_takes_the_first_of_equal_coordinates, 0, variants);
    tcase_add_loop_test(tests, row_and_column_oracles_meet_their_identities, 0, variants);
    tcase_add_loop_test(tests, each_line_has_its_own_scale_and_a_zero_one_stays_zero, 0, variants);
}
