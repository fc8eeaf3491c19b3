/* SVGD, against closed forms and its definition. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>

/* V = ‖x‖²/2 */
static int bowl(void *user, const lmo_call *call, lmo_view positions, lmo_view weights, lmo_view at,
                lmo_span gradient, double *value)
{
    (void)user, (void)call, (void)positions, (void)weights;
    if (value)
        *value = NAN;
    for (int64_t k = 0; k < at.rows * at.cols; k++)
        set(gradient, 0, k, peek(at, 0, k));
    return 0;
}

static lmo_objective *make_svgd(lmo_kernel_kind kind, double bandwidth)
{
    lmo_objective *potential, *svgd;
    ASSERT_OK(lmo_objective_create_callback(context, bowl, NULL, &potential));
    ASSERT_OK(lmo_objective_create_svgd(context, potential, kind, bandwidth, &svgd));
    lmo_objective_destroy(potential);
    return KEEP(svgd);
}

static lmo_particles *wrap(lmo_span x)
{
    lmo_particles *particles;
    ASSERT_OK(lmo_particles_wrap(context, x, &particles));
    return KEEP(particles);
}

static void descend(lmo_particles *particles, lmo_objective *objective, int64_t steps)
{
    lmo_norm *norm;
    lmo_stepper *stepper;
    ASSERT_OK(lmo_norm_create_lp(context, 2, &norm));
    ASSERT_OK(lmo_stepper_create(context, particles, KEEP(norm), 1, 0.5, &stepper));
    ASSERT_OK(lmo_stepper_run(KEEP(stepper), objective, steps));
}

START_TEST(two_particles_repel_and_come_to_rest)
{
    double x[] = {-1, 1}, g[2], value;
    lmo_particles *particles = wrap(lmo_span_f64(x, 2, 1));
    lmo_objective *svgd = make_svgd(LMO_KERNEL_GAUSSIAN, 1);
    ASSERT_OK(lmo_objective_evaluate(svgd, particles, &value, lmo_span_f64(g, 2, 1)));
    ck_assert_double_eq_tol(g[1], 0.296997075145, 1e-12);
    ck_assert_double_eq_tol(g[0], -0.296997075145, 1e-12);
    ck_assert(isnan(value));
    descend(particles, svgd, 200);
    ck_assert_double_eq_tol(x[1], 0.741151903684, 1e-11);
    ck_assert_double_eq_tol(x[0], -0.741151903684, 1e-11);
}
END_TEST

static void check_field(lmo_view x, lmo_view weights, lmo_view at, bool is_gaussian, double width,
                        lmo_span found)
{
    for (int64_t i = 0; i < at.rows; i++) {
        double field[20] = {0}, total = 0;
        for (int64_t j = 0; j < x.rows; j++) {
            double square = 0;
            for (int64_t k = 0; k < x.cols; k++)
                square += pow((peek(x, j, k) - peek(at, i, k)) / width, 2);
            const double kernel = is_gaussian ? exp(-square / 2) : 1 / sqrt(1 + square);
            const double rate = pow(kernel, is_gaussian ? 1 : 3) / (width * width);
            for (int64_t k = 0; k < x.cols; k++)
                field[k] += peek(weights, j, 0) *
                            (kernel * peek(x, j, k) + rate * (peek(x, j, k) - peek(at, i, k)));
            total += peek(weights, j, 0);
        }
        for (int64_t k = 0; k < x.cols; k++)
            ck_assert_double_eq_tol(peek(lmo_view_of(found), i, k), field[k] / total,
                                    (x.dtype == LMO_F32 ? 1e-5 : 1e-13) *
                                        (1 + fabs(field[k] / total)));
    }
}

START_TEST(the_field_follows_its_definition)
{
    const lmo_dtype dtype = use_variant(_i / 4);
    const bool is_gaussian = _i % 2;
    const int64_t cols = _i % 4 < 2 ? 2 : 20;
    const lmo_span x = normal_matrix(dtype, 70, cols, 1, 1),
                   at = normal_matrix(dtype, 9, cols, 0, 1);
    if (_i / 4 % 3 == 2) /* an outlier, which must cost the others no digits */
        set(x, 0, 1, 1e6);
    const lmo_view weights = lmo_view_of(uniform_matrix(dtype, 70, 1, 0, 1));
    lmo_particles *particles = wrap(x);
    ASSERT_OK(lmo_particles_set_weights(particles, weights));
    lmo_objective *svgd = make_svgd(is_gaussian ? LMO_KERNEL_GAUSSIAN : LMO_KERNEL_IMQ, 3);
    const lmo_span own = zeros(dtype, 70, cols), elsewhere = zeros(dtype, 9, cols);
    ASSERT_OK(lmo_objective_evaluate(svgd, particles, NULL, own));
    ASSERT_OK(lmo_objective_gradient_at(svgd, particles, lmo_view_of(at), elsewhere));
    check_field(lmo_view_of(x), weights, lmo_view_of(x), is_gaussian, 3, own);
    check_field(lmo_view_of(x), weights, lmo_view_of(at), is_gaussian, 3, elsewhere);
}
END_TEST

START_TEST(the_default_bandwidth_brings_a_cloud_to_the_law)
{
    const lmo_span x = uniform_matrix(LMO_F64, 100, 1, 3, 4);
    descend(wrap(x), make_svgd(LMO_KERNEL_GAUSSIAN, 0), 400);
    double mean = 0, square = 0;
    for (int64_t i = 0; i < 100; i++) {
        mean += peek(lmo_view_of(x), i, 0) / 100;
        square += pow(peek(lmo_view_of(x), i, 0), 2) / 100;
    }
    ck_assert_double_eq_tol(mean, 0, 0.03);
    ck_assert_double_eq_tol(square, 1, 0.1);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    lmo_objective *svgd = make_svgd(LMO_KERNEL_GAUSSIAN, 0), *out;
    const lmo_span x = zeros(LMO_F64, 5, 2);
    double value;
    ASSERT_OK(lmo_objective_evaluate(svgd, wrap(x), &value, lmo_span_none()));
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "spread the particles",
                 lmo_objective_evaluate(svgd, wrap(x), NULL, zeros(LMO_F64, 5, 2)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "potential",
                 lmo_objective_create_svgd(context, NULL, LMO_KERNEL_IMQ, 1, &out));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "energy",
                 lmo_objective_create_svgd(context, svgd, LMO_KERNEL_ENERGY, 1, &out));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "bandwidth",
                 lmo_objective_create_svgd(context, svgd, LMO_KERNEL_IMQ, -1, &out));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, two_particles_repel_and_come_to_rest);
    tcase_add_loop_test(tests, the_field_follows_its_definition, 0, 4 * variant_count());
    tcase_add_test(tests, the_default_bandwidth_brings_a_cloud_to_the_law);
    tcase_add_test(tests, bad_arguments_are_refused);
}
