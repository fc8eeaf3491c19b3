/* The calls of BLAS and LAPACK against their definitions, in every layout that they take. */
#include "linalg/cholesky.h"
#include "support/harness.h"
#include "support/matrix.h"

/* With padding, and dense rows or columns. */
static lmo_span random_matrix(lmo_dtype dtype, int64_t rows, int64_t cols, bool by_columns)
{
    const int64_t side = rows + cols + 1;
    const lmo_span whole = normal_matrix(dtype, side, side, 0, 1);
    return lmo_submatrix(by_columns ? lmo_transposed(whole) : whole, 1, 1, rows, cols);
}

static lmo_span product(double alpha, lmo_span a, lmo_span b, double beta, lmo_span c)
{
    const lmo_span result = zeros(LMO_F64, a.rows, b.cols);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < b.cols; j++) {
            double sum = beta != 0 ? beta * get(c, i, j) : 0;
            for (int64_t k = 0; k < a.cols; k++)
                sum += alpha * get(a, i, k) * get(b, k, j);
            set(result, i, j, sum);
        }
    return result;
}

static lmo_span times(lmo_span a, lmo_span b)
{
    return product(1, a, b, 0, lmo_span_none());
}

static void assert_close(lmo_span actual, lmo_span expected, lmo_dtype dtype)
{
    ck_assert_double_le(relative_error(actual, expected), dtype == LMO_F32 ? 1e-5 : 1e-13);
}

START_TEST(products_match_their_definitions)
{
    const lmo_dtype dtype = _i & 1 ? LMO_F32 : LMO_F64;
    const int64_t sides[] = {0, 1, 2, 9};
    for (int shape = 0; shape < 12; shape++) {
        const int64_t rows = sides[1 + shape % 3];
        const lmo_span a = random_matrix(dtype, rows, sides[shape / 3], _i & 2);
        const lmo_span square = random_matrix(dtype, rows, rows, false);
        const lmo_span updated = product(3, a, lmo_transposed(a), 2, square);
        for (int64_t i = 0; i < rows; i++)
            for (int64_t j = 0; j < i; j++)
                set(updated, i, j, get(square, i, j));
        ASSERT_OK(lmo_syrk(context, 3, a, 2, square));
        assert_close(square, updated, dtype);
    }
}
END_TEST

START_TEST(a_triangular_solve_undoes_the_product)
{
    const lmo_dtype dtype = _i & 1 ? LMO_F32 : LMO_F64;
    const lmo_triangle triangle = _i & 8 ? LMO_UPPER : LMO_LOWER;
    for (int64_t cols = 1; cols <= 3; cols++) {
        const lmo_span t = random_matrix(dtype, 6, 6, _i & 2);
        const lmo_span read = zeros(LMO_F64, 6, 6);
        for (int64_t i = 0; i < 6; i++) {
            set(t, i, i, 5 + (double)i);
            for (int64_t j = 0; j < 6; j++)
                set(read, i, j, (triangle == LMO_UPPER ? j >= i : j <= i) ? get(t, i, j) : 0);
        }
        const lmo_span b = random_matrix(dtype, 6, cols, _i & 4);
        const lmo_span given = copy_as(LMO_F64, b);
        ASSERT_OK(lmo_trsm(context, t, triangle, b));
        assert_close(times(read, b), given, dtype);
    }
}
END_TEST

START_TEST(the_cholesky_factor_solves_and_inverts)
{
    const lmo_span tall = normal_matrix(LMO_F64, 40, 7, 0, 1);
    const lmo_span matrix = times(lmo_transposed(tall), tall);
    const lmo_span factor = copy_as(LMO_F64, matrix);
    const lmo_span x = normal_matrix(LMO_F64, 7, 3, 0, 1);
    const lmo_span b = times(matrix, x);
    ASSERT_OK(lmo_potrf(context, factor));
    ASSERT_OK(lmo_potrs(context, factor, b));
    assert_close(b, x, LMO_F64);
    ASSERT_OK(lmo_potri(context, factor));
    assert_close(times(factor, times(matrix, x)), x, LMO_F64);
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "from row 1",
                 lmo_potrf(context, MATRIX(LMO_F64, 2, 2, 1, 2, 2, 1)));
}
END_TEST

START_TEST(a_side_past_32_bits_is_refused)
{
    const lmo_span one = zeros(LMO_F64, 1, 1);
    lmo_span tall = one;
    tall.rows = (int64_t)1 << 31;
    ASSERT_FAILS(LMO_ERROR_MEMORY, "past BLAS's limit", lmo_syrk(context, 1, tall, 0, one));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, products_match_their_definitions, 0, 4);
    tcase_add_loop_test(tests, a_triangular_solve_undoes_the_product, 0, 16);
    tcase_add_test(tests, the_cholesky_factor_solves_and_inverts);
    tcase_add_test(tests, a_side_past_32_bits_is_refused);
}
