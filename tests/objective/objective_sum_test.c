/* Weighted sums of objectives, against their terms taken one at a time. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>

static lmo_objective *make_pair(double a, lmo_objective *first, double b, lmo_objective *second)
{
    lmo_objective *sum;
    ASSERT_OK(lmo_objective_create_sum(context, (lmo_objective *const[]){first, second},
                                       (const double[]){a, b}, 2, &sum));
    return KEEP(sum);
}

static lmo_objective *random_discrepancy(lmo_dtype dtype, double lambda)
{
    return make_discrepancy(make_kernel(LMO_KERNEL_GAUSSIAN, 1),
                            wrap_particles(normal_matrix(dtype, 9, 2, 0.5, 1)), lambda);
}

static lmo_particles *random_cloud(lmo_dtype dtype)
{
    return make_particles(normal_matrix(dtype, 7, 2, 0, 1), uniform_matrix(dtype, 7, 1, 0.1, 2));
}

START_TEST(a_sum_adds_values_and_gradients)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_particles *cloud = random_cloud(dtype);
    lmo_objective *terms[] = {random_discrepancy(dtype, 0), make_callback(quadratic, NULL),
                              random_discrepancy(dtype, 0.1)};
    lmo_objective *sum = make_pair(2, make_pair(3, terms[0], 0.25, terms[1]), -1,
                                   make_pair(1, terms[0], -0.5, terms[2]));
    const double coefficients[] = {5, 0.5, 0.5};
    const lmo_view at = lmo_view_of(normal_matrix(dtype, 11, 2, 0, 1));
    const lmo_span gradient = zeros(dtype, 11, 2);
    const lmo_span expected = zeros(LMO_F64, 11, 2);
    double value;
    double expected_value = 0;
    for (int k = 0; k < 3; k++) {
        ASSERT_OK(lmo_objective_evaluate(terms[k], cloud, &value, lmo_span_none()));
        ASSERT_OK(lmo_objective_gradient_at(terms[k], cloud, at, gradient));
        expected_value += coefficients[k] * value;
        for (int64_t i = 0; i < 22; i++)
            set(expected, 0, i, get(expected, 0, i) + coefficients[k] * get(gradient, 0, i));
    }
    ASSERT_OK(lmo_objective_evaluate(sum, cloud, &value, lmo_span_none()));
    ASSERT_OK(lmo_objective_gradient_at(sum, cloud, at, gradient));
    ck_assert_double_eq_tol(value, expected_value, 1e-13);
    ck_assert_double_le(relative_error(gradient, expected), dtype == LMO_F32 ? 1e-6 : 1e-14);
    ASSERT_OK(lmo_objective_check_gradient(sum, cloud, 0, &value, NULL, NULL));
    ck_assert_double_le(value, dtype == LMO_F32 ? 1e-3 : 1e-8);
}
END_TEST

START_TEST(one_unknown_value_makes_the_sum_unknown)
{
    lmo_objective *valueless;
    ASSERT_OK(lmo_objective_create_kde_score(context, 1, &valueless));
    lmo_objective *sum = make_pair(1, KEEP(valueless), 1, make_callback(quadratic, NULL));
    double value = 0;
    ASSERT_OK(lmo_objective_evaluate(sum, random_cloud(LMO_F64), &value, zeros(LMO_F64, 7, 2)));
    ck_assert(isnan(value));
}
END_TEST

static int keep_report(void *user, const lmo_report *report)
{
    double *kept = user;
    kept[0] = lmo_report_lambda(report);
    kept[1] = lmo_report_step_size(report);
    return 0;
}

START_TEST(each_term_adapts_its_own_lambda)
{
    const double first_lambdas[] = {0.2, 0.1};
    const lmo_particles *target = wrap_particles(normal_matrix(LMO_F64, 9, 2, 0.5, 1));
    lmo_objective *adaptive[2];
    lmo_objective *fixed[2];
    for (int k = 0; k < 2; k++) {
        const lmo_kernel *kernel = make_kernel(LMO_KERNEL_GAUSSIAN, 2 - k);
        fixed[k] = make_discrepancy(kernel, target, first_lambdas[k]);
        adaptive[k] = make_discrepancy(kernel, target, first_lambdas[k]);
    }
    lmo_objective *confined = make_pair(1, adaptive[0], 0.01, make_callback(quadratic, NULL));
    lmo_objective *sum = make_pair(1, confined, 1, adaptive[1]);
    for (int k = 0; k < 2; k++)
        ASSERT_OK(lmo_objective_set_adaptive_lambda(adaptive[k], 1, 1e-6));
    lmo_particles *cloud = random_cloud(LMO_F64);
    lmo_stepper *stepper = make_stepper(cloud, make_lp_norm(2), 1, 0.1);
    double reported[2];
    ASSERT_OK(lmo_stepper_set_monitor(stepper, keep_report, reported, 1));

    double ratios[] = {1, 1};
    double first_values[2];
    for (int step = 0; step < 20; step++) {
        const double least_lambda =
            fmin(first_lambdas[0] * ratios[0], first_lambdas[1] * ratios[1]);
        const double least_ratio = fmin(ratios[0], ratios[1]);
        for (int k = 0; k < 2; k++) {
            double value;
            ASSERT_OK(lmo_objective_set_lambda(fixed[k], first_lambdas[k] * ratios[k]));
            ASSERT_OK(lmo_objective_evaluate(fixed[k], cloud, &value, lmo_span_none()));
            first_values[k] = step == 0 ? value : first_values[k];
            ratios[k] = fmin(1, sqrt(value / first_values[k]));
        }
        ASSERT_OK(lmo_stepper_run(stepper, sum, 1));
        ck_assert_double_eq_tol(reported[0], least_lambda, 1e-12);
        ck_assert_double_eq_tol(reported[1], 0.1 * least_ratio, 1e-12);
    }
    ck_assert(ratios[0] < 0.9 && ratios[1] < 0.9 && fabs(ratios[0] - ratios[1]) > 0.01);
}
END_TEST

/* `user` holds two objectives that must refuse. It fails the call, as well. */
static int meddle(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                  lmo_view at, lmo_span gradient, double *value)
{
    lmo_objective **busy = user;
    for (int k = 0; k < 2; k++)
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "in use", lmo_objective_set_tolerance(busy[k], 0.1));
    return quadratic(NULL, call, positions, weights, at, gradient, value) + 3;
}

START_TEST(the_terms_are_busy_during_a_call_and_free_after_it)
{
    lmo_objective *others[] = {random_discrepancy(LMO_F64, 0), random_discrepancy(LMO_F64, 1)};
    lmo_objective *meddler = make_callback(meddle, others);
    lmo_objective *sum = make_pair(1, make_pair(1, others[0], 1, meddler), 1, others[1]);
    ASSERT_FAILS(LMO_ERROR_CALLBACK, "returned 3",
                 lmo_objective_evaluate(sum, random_cloud(LMO_F64), NULL, zeros(LMO_F64, 7, 2)));
    ASSERT_OK(lmo_objective_set_tolerance(others[0], 0));
    ASSERT_OK(lmo_objective_set_tolerance(others[1], 0));
    ASSERT_OK(lmo_objective_set_tolerance(meddler, 0));
}
END_TEST

static int evaluate_sum(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                        lmo_view at, lmo_span gradient, double *value)
{
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "a term of the sum is in use",
                 lmo_objective_evaluate(*(lmo_objective **)user, random_cloud(LMO_F64), NULL,
                                        lmo_span_none()));
    return quadratic(NULL, call, positions, weights, at, gradient, value);
}

START_TEST(a_term_cannot_evaluate_its_own_sum)
{
    lmo_objective *sum;
    lmo_objective *term = make_callback(evaluate_sum, &sum);
    sum = make_pair(1, term, 1, term);
    ASSERT_OK(lmo_objective_evaluate(term, random_cloud(LMO_F64), NULL, zeros(LMO_F64, 7, 2)));
}
END_TEST

START_TEST(a_sum_keeps_its_terms_alive)
{
    lmo_objective *term;
    ASSERT_OK(lmo_objective_create_callback(context, quadratic, NULL, &term));
    lmo_objective *sum = make_pair(1, term, 2, term);
    lmo_objective_destroy(term);
    double value;
    ASSERT_OK(lmo_objective_evaluate(sum, wrap_particles(MATRIX(LMO_F64, 1, 1, 2)), &value,
                                     lmo_span_none()));
    ck_assert_double_eq(value, 6);
}
END_TEST

START_TEST(bad_sums_are_refused)
{
    const lmo_status refused = LMO_ERROR_ARGUMENT;
    lmo_objective *drmmd = random_discrepancy(LMO_F64, 1);
    lmo_objective *terms[] = {drmmd, drmmd, drmmd, drmmd, drmmd, drmmd, drmmd, drmmd, drmmd};
    double coefficients[] = {1e200, 1, 1, 1, 1, 1, 1, 1, 1};
    lmo_objective *sum;
    ASSERT_FAILS(refused, "count", lmo_objective_create_sum(context, terms, coefficients, 0, &sum));
    ASSERT_FAILS(refused, "coefficients", lmo_objective_create_sum(context, terms, NULL, 1, &sum));
    ASSERT_FAILS(refused, "terms", lmo_objective_create_sum(context, NULL, coefficients, 1, &sum));
    ASSERT_OK(lmo_objective_create_sum(context, terms, coefficients, 9, &sum));
    terms[0] = KEEP(sum);
    ASSERT_FAILS(refused, "precision",
                 lmo_objective_evaluate(sum, random_cloud(LMO_F32), NULL, lmo_span_none()));
    ASSERT_FAILS(refused, "coefficients[0] is 1e+200",
                 lmo_objective_create_sum(context, terms, coefficients, 1, &sum));
    coefficients[2] = NAN;
    ASSERT_FAILS(refused, "coefficients[1] is nan",
                 lmo_objective_create_sum(context, terms + 1, coefficients + 1, 2, &sum));
    terms[1] = NULL;
    ASSERT_FAILS(refused, "terms[1] is NULL",
                 lmo_objective_create_sum(context, terms, coefficients, 2, &sum));
    ck_assert_ptr_null(sum);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sum_adds_values_and_gradients, 0, variant_count());
    tcase_add_test(tests, one_unknown_value_makes_the_sum_unknown);
    tcase_add_test(tests, each_term_adapts_its_own_lambda);
    tcase_add_test(tests, the_terms_are_busy_during_a_call_and_free_after_it);
    tcase_add_test(tests, a_term_cannot_evaluate_its_own_sum);
    tcase_add_test(tests, a_sum_keeps_its_terms_alive);
    tcase_add_test(tests, bad_sums_are_refused);
}
