/* R̂ and the effective sizes, against theory. The Python suite compares them with ArviZ's. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>

enum {
    CHAINS = 16,
    LENGTH = 2001
};

typedef struct found {
    double rhat, bulk, tail;
} found;

static found diagnose(lmo_span draws)
{
    found out;
    ASSERT_OK(lmo_diagnose_chains(context, lmo_view_of(draws), CHAINS,
                                  lmo_span_f64(&out.rhat, 1, 1), lmo_span_f64(&out.bulk, 1, 1),
                                  lmo_span_f64(&out.tail, 1, 1)));
    return out;
}

/* Stationary autoregressions of variance 1. */
static lmo_span autoregressions(lmo_dtype dtype, double correlation)
{
    const lmo_span draws = normal_matrix(dtype, (int64_t)CHAINS * LENGTH, 1, 0, 1);
    const lmo_view x = lmo_view_of(draws);
    for (int64_t k = 0; k < draws.rows; k++)
        if (k % LENGTH > 0)
            set(draws, k, 0,
                correlation * peek(x, k - 1, 0) + sqrt(1 - pow(correlation, 2)) * peek(x, k, 0));
    return draws;
}

START_TEST(an_autoregression_has_its_known_size)
{
    const double correlation = (double[]){0, 0.7, -0.3}[_i / 2];
    const found out = diagnose(autoregressions(_i % 2 ? LMO_F32 : LMO_F64, correlation));
    ck_assert_double_eq_tol(out.bulk / (CHAINS * LENGTH) * (1 + correlation) / (1 - correlation), 1,
                            0.12);
    ck_assert_double_eq_tol(out.rhat, 1, 0.005);
    if (correlation == 0)
        ck_assert_double_eq_tol(out.tail / (CHAINS * LENGTH), 1, 0.12);
}
END_TEST

START_TEST(the_sizes_depend_only_on_the_ranks)
{
    const lmo_span draws = autoregressions(LMO_F64, 0.5);
    const found before = diagnose(draws);
    for (int64_t k = 0; k < draws.rows; k++)
        set(draws, k, 0, exp(30 * peek(lmo_view_of(draws), k, 0)));
    const found after = diagnose(draws);
    ck_assert_double_eq(after.bulk, before.bulk);
    ck_assert_double_eq(after.tail, before.tail);
}
END_TEST

START_TEST(a_shift_a_stretch_and_a_trend_all_show)
{
    const lmo_span draws = autoregressions(LMO_F64, 0);
    for (int64_t k = 0; k < draws.rows; k++) {
        const double x = peek(lmo_view_of(draws), k, 0), is_odd = (double)(k / LENGTH % 2 == 1);
        const double changed[] = {x + is_odd, x * (1 + 2 * is_odd),
                                  x + 2.0 * (double)(k % LENGTH) / LENGTH};
        set(draws, k, 0, changed[_i]);
    }
    /* For the shift, R̂² is near 1 plus the variance of the means. */
    ck_assert_double_eq_tol(diagnose(draws).rhat, sqrt(1.25), _i == 0 ? 0.015 : 0.08);
}
END_TEST

START_TEST(a_constant_has_no_rhat_and_bad_shapes_are_refused)
{
    const lmo_span draws = zeros(LMO_F64, (int64_t)CHAINS * 4, 1), none = lmo_span_none();
    const found out = diagnose(draws);
    ck_assert(isnan(out.rhat));
    ck_assert_double_eq(out.bulk, CHAINS * 4);
    const lmo_view x = lmo_view_of(draws);
    ck_assert_int_eq(lmo_diagnose_chains(NULL, x, 2, none, none, none), LMO_ERROR_ARGUMENT);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "chains",
                 lmo_diagnose_chains(context, x, 1, none, none, none));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "64 rows",
                 lmo_diagnose_chains(context, x, 3, none, none, none));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "at least 4",
                 lmo_diagnose_chains(context, x, 32, none, none, none));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "tail_size",
                 lmo_diagnose_chains(context, x, 2, none, none, draws));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_autoregression_has_its_known_size, 0, 6);
    tcase_add_test(tests, the_sizes_depend_only_on_the_ranks);
    tcase_add_loop_test(tests, a_shift_a_stretch_and_a_trend_all_show, 0, 3);
    tcase_add_test(tests, a_constant_has_no_rhat_and_bad_shapes_are_refused);
}
