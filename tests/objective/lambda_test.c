/* Changing DrMMD's λ, by hand and by the adaptive rule. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

static discrepancy small_problem(double lambda)
{
    discrepancy problem = {LMO_KERNEL_GAUSSIAN, 1, lambda,
                           .x = normal_matrix(LMO_F64, 11, 2, 0.8, 0.5)};
    problem.y = normal_matrix(LMO_F64, 17, 2, 0, 1);
    problem.b = uniform_matrix(LMO_F64, 17, 1, 0.5, 2);
    return problem;
}

START_TEST(one_objective_serves_every_lambda)
{
    static const double lambdas[] = {0.1, 1e-4, 50, 1e12, 0.02};
    discrepancy problem = small_problem(1);
    lmo_objective *objective = objective_of(problem);
    const lmo_particles *particles = wrap_particles(problem.x);
    const lmo_span gradient = copy_as(LMO_F64, problem.x);
    const lmo_span witness = zeros(LMO_F64, problem.x.rows, 1);
    for (int k = 0; k < LENGTH_OF(lambdas); k++) {
        problem.lambda = lambdas[k];
        const answer expected = reference_answer(problem, problem.x);
        double value;
        ASSERT_OK(lmo_objective_set_lambda(objective, problem.lambda));
        ASSERT_OK(lmo_objective_evaluate(objective, particles, &value, gradient));
        ASSERT_OK(lmo_objective_witness(objective, particles, lmo_view_of(problem.x), witness,
                                        lmo_span_none()));
        ck_assert_double_eq_tol(value, expected.value, 1e-9 * expected.value);
        ck_assert_double_le(relative_error(gradient, expected.gradient), 1e-9);
        ck_assert_double_le(relative_error(witness, expected.witness), 1e-9);
    }
}
END_TEST

static int record_lambda(void *user, const lmo_report *report)
{
    *(double *)user = lmo_report_lambda(report);
    return 0;
}

static void descend_by_hand(lmo_span x, lmo_span gradient, int32_t tau, double step_size)
{
    for (int64_t i = 0; i < x.rows; i++) {
        const double length = tau == 1 ? 1 : hypot(get(gradient, i, 0), get(gradient, i, 1));
        for (int64_t axis = 0; axis < 2; axis++)
            set(x, i, axis, get(x, i, axis) - step_size * get(gradient, i, axis) / length);
    }
}

static const struct {
    int32_t tau, steps;
    double step_size, regularity, least_ratio;
    double last_ratio;       /* the bound at which λ ends, or 0 if it ends between them */
    double least_step_ratio; /* NaN leaves the default */
    bool passes_floor;       /* λ/λ₀ ends under 0.1 */
} adaptations[] = {
    {1, 25, 0.1, 1, 0.01, 0, NAN, false},
    {0, 25, 0.03, 0.5, 0.01, 0, NAN, false},
    {1, 25, 0.1, 0.25, 0.6, 0.6, NAN, false},
    {0, 3, 5, 1, 0.01, 1, NAN, false}, /* steps so long that DrMMD rises */
    {1, 150, 0.5, 0.01, 0.01, 0, NAN, true},
    {1, 150, 0.5, 0.01, 0.01, 0, 0, true},
    {1, 100, 0.3, 0.01, 0.01, 0, 0.4, true},
    {1, 100, 0.1, 0.01, 0.01, 0, 1, true},
    {0, 100, 0.03, 0.01, 0.01, 0, 0.4, true},
};

START_TEST(adaptive_lambda_follows_the_formula)
{
    const double first_lambda = 0.1;
    const int32_t tau = adaptations[_i].tau;
    const double step_size = adaptations[_i].step_size;
    discrepancy problem = small_problem(first_lambda);
    lmo_objective *objective = objective_of(problem);
    ASSERT_OK(lmo_objective_set_adaptive_lambda(objective, adaptations[_i].regularity,
                                                adaptations[_i].least_ratio));
    double least_step_ratio = 0.1;
    if (!isnan(adaptations[_i].least_step_ratio)) {
        least_step_ratio = adaptations[_i].least_step_ratio;
        ASSERT_OK(lmo_objective_set_least_step_ratio(objective, least_step_ratio));
    }
    const lmo_span x = copy_as(LMO_F64, problem.x);
    lmo_particles *particles = wrap_particles(x);
    lmo_stepper *stepper = make_stepper(particles, make_lp_norm(2), tau, step_size);
    double reported;
    ASSERT_OK(lmo_stepper_set_monitor(stepper, record_lambda, &reported, 1));

    const double first_value = reference_answer(problem, x).value;
    double ratio = 1;
    for (int step = 0; step < adaptations[_i].steps; step++) {
        problem.lambda = first_lambda * ratio;
        const answer expected = reference_answer(problem, problem.x);
        const double factor = tau == 1 ? fmax(ratio, least_step_ratio) : 1;
        descend_by_hand(problem.x, expected.gradient, tau, step_size * factor);
        ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
        ck_assert_double_eq_tol(reported, problem.lambda, 1e-9 * problem.lambda);
        ck_assert_double_le(relative_error(x, problem.x), 1e-9);
        problem.x = copy_as(LMO_F64, x); /* or the rounding of the two would grow apart */
        ratio = pow(expected.value / first_value, 1 / (1 + adaptations[_i].regularity));
        ratio = fmin(1, fmax(adaptations[_i].least_ratio, ratio));
    }
    if (adaptations[_i].last_ratio > 0)
        ck_assert_double_eq(ratio, adaptations[_i].last_ratio);
    else
        ck_assert(ratio > adaptations[_i].least_ratio && ratio < 0.9);
    ck_assert_msg(!adaptations[_i].passes_floor || ratio < 0.09, "the ratio is %g", ratio);

    /* Outside the run, λ is the objective's own. */
    problem.lambda = first_lambda;
    const double expected = reference_answer(problem, x).value;
    ck_assert_double_eq_tol(value_at(objective, particles), expected, 1e-8 * expected);
}
END_TEST

START_TEST(lambda_stays_if_the_first_value_is_zero)
{
    const discrepancy problem = {LMO_KERNEL_GAUSSIAN, 1, 0.1, .x = zeros(LMO_F64, 1, 1),
                                 .y = zeros(LMO_F64, 1, 1)};
    lmo_objective *objective = objective_of(problem);
    ASSERT_OK(lmo_objective_set_adaptive_lambda(objective, 1, 0.01));
    lmo_stepper *stepper = make_stepper(wrap_particles(problem.x), make_lp_norm(2), 1, 0.01);
    double reported;
    ASSERT_OK(lmo_stepper_set_monitor(stepper, record_lambda, &reported, 1));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 2));
    set(problem.x, 0, 0, 1);
    ASSERT_OK(lmo_stepper_run(stepper, objective, 5));
    ck_assert_double_eq(reported, 0.1);
}
END_TEST

START_TEST(only_drmmd_has_a_lambda)
{
    lmo_objective *mmd = objective_of(small_problem(0));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "DrMMD", lmo_objective_set_lambda(mmd, 1));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "DrMMD", lmo_objective_set_adaptive_lambda(mmd, 1, 0.5));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "DrMMD", lmo_objective_set_least_step_ratio(mmd, 0.5));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "positive definite",
                 lmo_objective_create_drmmd(context, make_kernel(LMO_KERNEL_ENERGY, 1),
                                            wrap_particles(zeros(LMO_F64, 1, 1)), 1, &mmd));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_objective_serves_every_lambda);
    tcase_add_loop_test(tests, adaptive_lambda_follows_the_formula, 0, LENGTH_OF(adaptations));
    tcase_add_test(tests, lambda_stays_if_the_first_value_is_zero);
    tcase_add_test(tests, only_drmmd_has_a_lambda);
}
