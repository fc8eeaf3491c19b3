/* The exact W₂ judges other suites, so it is itself checked against a search of all matchings. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/shapes.h"
#include "support/transport.h"

#include <math.h>

/* The least cost of matching rows `row` and up of x to the rows of y that are not `taken`. */
static double least_cost(lmo_span x, lmo_span y, int64_t row, unsigned taken)
{
    double least = row == x.rows ? 0 : HUGE_VAL;
    for (int64_t j = 0; j < y.rows; j++) {
        if (taken & 1U << j)
            continue;
        const double gap = hypot(get(x, row, 0) - get(y, j, 0), get(x, row, 1) - get(y, j, 1));
        least = fmin(least, gap * gap + least_cost(x, y, row + 1, taken | 1U << j));
    }
    return least;
}

START_TEST(the_solver_finds_the_best_of_all_matchings)
{
    for (int trial = 0; trial < 70; trial++) {
        const int64_t n = 1 + trial % 7;
        const lmo_span x = normal_matrix(LMO_F64, n, 2, 0, 1);
        const lmo_span y = normal_matrix(LMO_F64, n, 2, 0.5, 2);
        ck_assert_double_eq_tol(wasserstein2(x, y), sqrt(least_cost(x, y, 0, 0) / (double)n),
                                1e-13);
    }
}
END_TEST

START_TEST(a_shifted_cloud_is_as_far_as_its_shift)
{
    const lmo_span rings = three_rings(LMO_F64);
    const lmo_span shifted = zeros(LMO_F64, rings.rows, 2);
    for (int64_t i = 0; i < rings.rows; i++) {
        set(shifted, rings.rows - 1 - i, 0, get(rings, i, 0) + 0.3);
        set(shifted, rings.rows - 1 - i, 1, get(rings, i, 1) - 0.4);
    }
    ck_assert_double_eq_tol(wasserstein2(shifted, rings), 0.5, 1e-12);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_solver_finds_the_best_of_all_matchings);
    tcase_add_test(tests, a_shifted_cloud_is_as_far_as_its_shift);
}
