/* The gradient callback, and the checker of gradients. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <limits.h>
#include <math.h>

typedef struct arguments {
    lmo_span positions, weights, at;
    int64_t step, first_row;
    uint64_t seed;
    bool wants_value;
} arguments;

static lmo_span dense_copy(lmo_view view)
{
    ck_assert(view.data && view.row_stride == view.cols && view.col_stride == 1);
    const lmo_span copy = zeros((lmo_dtype)view.dtype, view.rows, view.cols);
    for (int64_t i = 0; i < view.rows * view.cols; i++)
        set(copy, 0, i, peek(view, 0, i));
    return copy;
}

/* It keeps its arguments, and gives no value. */
static int spy(void *user, const lmo_call *call, lmo_view positions, lmo_view weights, lmo_view at,
               lmo_span gradient, double *value)
{
    *(arguments *)user = (arguments){
        dense_copy(positions),    dense_copy(weights), dense_copy(at), lmo_call_step(call),
        lmo_call_first_row(call), lmo_call_seed(call), value != NULL};
    ck_assert(!value || isnan(*value));
    ck_assert(dense_copy(lmo_view_of(gradient)).rows == at.rows && gradient.dtype == at.dtype);
    return quadratic(NULL, call, positions, weights, at, gradient, NULL);
}

START_TEST(the_callback_gets_dense_arrays_of_one_precision)
{
    const lmo_dtype dtype = use_variant(_i);
    lmo_span x = normal_matrix(dtype, 6, 4, 0, 1);
    x.cols = 2;
    x.col_stride = 2;
    lmo_particles *particles = wrap_particles(x);
    ASSERT_OK(
        lmo_particles_set_weights(particles, lmo_view_of(MATRIX(dtype, 6, 1, 1, 0, 2, 4, 0, 1))));
    arguments seen;
    lmo_objective *objective = make_callback(spy, &seen);

    double value = 0;
    ASSERT_OK(lmo_objective_evaluate(objective, particles, &value, lmo_span_none()));
    ck_assert(seen.wants_value && isnan(value));
    ck_assert(same_bits(seen.positions, x) && same_bits(seen.at, x));
    ck_assert(same_bits(seen.weights, MATRIX(dtype, 6, 1, 0.125, 0, 0.25, 0.5, 0, 0.125)));

    const lmo_span at = normal_matrix(dtype, 9, 2, 0, 1);
    const lmo_span gradient = zeros(dtype, 9, 2);
    ASSERT_OK(lmo_objective_gradient_at(objective, particles, lmo_view_of(at), gradient));
    ck_assert(!seen.wants_value && same_bits(seen.positions, x) && same_bits(gradient, at));
}
END_TEST

START_TEST(the_call_tells_the_step_and_the_seed)
{
    lmo_particles *particles = wrap_particles(normal_matrix(LMO_F64, 3, 2, 0, 1));
    arguments seen;
    lmo_objective *objective = make_callback(spy, &seen);
    lmo_stepper *stepper = make_stepper(particles, make_lp_norm(2), 1, 0.1);
    ASSERT_OK(lmo_stepper_set_seed(stepper, UINT64_MAX));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 5));
    ck_assert(seen.step == 4 && seen.seed == UINT64_MAX && seen.first_row == 0);
    ck_assert(!seen.wants_value);
    ASSERT_OK(lmo_objective_evaluate_seeded(objective, particles, 8, NULL, lmo_span_none()));
    ck_assert(seen.step == 0 && seen.seed == 8);
    ck_assert(lmo_call_step(NULL) == -1 && lmo_call_seed(NULL) == 0 &&
              lmo_call_first_row(NULL) == -1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "gradient is NULL",
                 lmo_objective_create_callback(context, NULL, NULL, &objective));
    ck_assert_ptr_null(objective);
}
END_TEST

START_TEST(a_failure_stops_the_run_at_the_last_good_step)
{
    const int codes[] = {1, -1, 805, INT_MIN, 0};
    const lmo_dtype dtype = _i < 5 ? LMO_F64 : LMO_F32;
    const lmo_span x = MATRIX(dtype, 3, 1, 16, 32, -16);
    lmo_stepper *stepper = make_stepper(wrap_particles(x), make_lp_norm(INFINITY), 1, 0.5);
    mishap fault = {.step = 4, .code = codes[_i % 5], .row = 2};
    lmo_objective *objective = make_callback(faulty_quadratic, &fault);
    if (fault.code != 0)
        ASSERT_FAILS(LMO_ERROR_CALLBACK, "step 4: the gradient callback returned",
                     lmo_stepper_run(stepper, objective, 10));
    else
        ASSERT_FAILS(LMO_ERROR_NUMERICAL, "step 4: the particles' gradient has a NaN in row 2",
                     lmo_stepper_run(stepper, objective, 10));
    ck_assert_int_eq(lmo_context_callback_code(context), fault.code);
    ck_assert_int_eq(fault.calls, 5);
    ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 4);
    ck_assert(same_bits(x, MATRIX(dtype, 3, 1, 1, 2, -1)));

    fault.step = -1;
    ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
    ck_assert(same_bits(x, MATRIX(dtype, 3, 1, 0.5, 1, -0.5)));
}
END_TEST

/* It leaves out the last row, and gives an infinite value. */
static int careless(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                    lmo_view at, lmo_span gradient, double *value)
{
    at.rows--;
    if (value)
        *value = INFINITY;
    return quadratic(user, call, positions, weights, at, gradient, NULL);
}

START_TEST(a_forgotten_row_or_an_infinite_value_is_an_error)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_particles *particles = wrap_particles(normal_matrix(dtype, 4, 2, 0, 1));
    lmo_objective *objective = make_callback(careless, NULL);
    const lmo_span gradient = zeros(dtype, 4, 2);
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "row 3",
                 lmo_objective_evaluate(objective, particles, NULL, gradient));
    ck_assert(same_bits(gradient, zeros(dtype, 4, 2)));
    double value = 7;
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "value is inf",
                 lmo_objective_evaluate(objective, particles, &value, lmo_span_none()));
    ck_assert_double_eq(value, 7);
}
END_TEST

typedef struct handles {
    lmo_particles *particles;
    lmo_objective *objective;
    lmo_stepper *stepper;
} handles;

static int reenter(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                   lmo_view at, lmo_span gradient, double *value)
{
    const handles *own = user;
    lmo_objective *other = make_callback(quadratic, NULL);
    const lmo_particles *cloud = make_particles(dense_copy(positions), dense_copy(weights));
    const lmo_status refused = LMO_ERROR_ARGUMENT;
    ASSERT_FAILS(refused, "in use", lmo_stepper_run(own->stepper, other, 1));
    ASSERT_FAILS(refused, "in use", lmo_stepper_set_momentum(own->stepper, 0.5));
    ASSERT_FAILS(refused, "in use", lmo_particles_write(own->particles, positions));
    ASSERT_FAILS(refused, "in use", lmo_objective_evaluate(other, own->particles, value, gradient));
    ASSERT_FAILS(refused, "in use", lmo_objective_evaluate(own->objective, cloud, value, gradient));
    ASSERT_FAILS(refused, "callback", lmo_context_set_threads(context, 3));
    (void)call;
    return (int)lmo_objective_gradient_at(other, cloud, at, gradient);
}

START_TEST(a_callback_may_use_every_handle_but_those_of_its_call)
{
    const lmo_span x = MATRIX(LMO_F64, 2, 1, 4, -8);
    handles own = {.particles = wrap_particles(x)};
    own.objective = make_callback(reenter, &own);
    own.stepper = make_stepper(own.particles, make_lp_norm(2), 1, 0.5);
    ASSERT_OK(lmo_stepper_run(own.stepper, own.objective, 2));
    ck_assert(same_bits(x, MATRIX(LMO_F64, 2, 1, 1, -2)));
    ASSERT_OK(lmo_stepper_set_momentum(own.stepper, 0.5));
}
END_TEST

static int destroy_all(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                       lmo_view at, lmo_span gradient, double *value)
{
    handles *own = user;
    lmo_stepper_destroy(own->stepper);
    lmo_objective_destroy(own->objective);
    lmo_particles_destroy(own->particles);
    *own = (handles){0};
    return quadratic(NULL, call, positions, weights, at, gradient, value);
}

START_TEST(a_call_outlives_the_handles_that_its_callback_destroys)
{
    const lmo_span x = MATRIX(LMO_F64, 2, 1, 4, -8);
    handles own = {0};
    ASSERT_OK(lmo_particles_wrap(context, x, &own.particles));
    ASSERT_OK(lmo_objective_create_callback(context, destroy_all, &own, &own.objective));
    double result = NAN;
    if (_i == 0) {
        ASSERT_OK(
            lmo_stepper_create(context, own.particles, make_lp_norm(2), 1, 0.5, &own.stepper));
        ASSERT_OK(lmo_stepper_run(own.stepper, own.objective, 2));
        ck_assert(same_bits(x, MATRIX(LMO_F64, 2, 1, 1, -2)));
    } else if (_i == 1) {
        ASSERT_OK(lmo_objective_evaluate(own.objective, own.particles, &result, lmo_span_none()));
        ck_assert_double_eq(result, 20);
    } else {
        ASSERT_OK(
            lmo_objective_check_gradient(own.objective, own.particles, 0, &result, NULL, NULL));
        ck_assert_double_le(result, 1e-8);
    }
}
END_TEST

START_TEST(the_checker_passes_right_gradients_at_any_scale)
{
    const lmo_dtype dtype = use_variant(_i);
    const double units[] = {1e-12, 1, 1e12};
    for (int k = 0; k < 3; k++) {
        const lmo_span x = normal_matrix(dtype, 6, 3, 5 * units[k], units[k]);
        const lmo_span start = copy_as(dtype, x);
        lmo_particles *particles = wrap_particles(x);
        ASSERT_OK(lmo_particles_set_weights(
            particles, lmo_view_of(MATRIX(dtype, 6, 1, 1, 0, 2, 1e-12, 3, 1))));
        lmo_objective *mmd =
            make_discrepancy(make_kernel(LMO_KERNEL_GAUSSIAN, units[k]),
                             wrap_particles(normal_matrix(dtype, 4, 3, 5 * units[k], units[k])), 0);
        double error;
        ASSERT_OK(lmo_objective_check_gradient(mmd, particles, 0, &error, NULL, NULL));
        ck_assert_double_le(error, dtype == LMO_F32 ? 1e-3 : 1e-8);
        ck_assert(same_bits(x, start));
    }
}
END_TEST

/* Its gradient is too large by `*user` in row 2, column 1. */
static int mistaken(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                    lmo_view at, lmo_span gradient, double *value)
{
    quadratic(NULL, call, positions, weights, at, gradient, value);
    set(gradient, 2, 1, get(gradient, 2, 1) + *(const double *)user);
    return 0;
}

START_TEST(the_checker_names_the_worst_particle_and_coordinate)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_particles *particles = make_particles(MATRIX(dtype, 4, 2, 1, 2, -10, 3, 0, 1, 4, -2),
                                                    MATRIX(dtype, 4, 1, 1, 2, 4, 1));
    double mistake = 0.05;
    lmo_objective *objective = make_callback(mistaken, &mistake);
    for (int k = 0; k < 2; k++) {
        double error;
        int64_t particle;
        int64_t coordinate;
        ASSERT_OK(
            lmo_objective_check_gradient(objective, particles, k, &error, &particle, &coordinate));
        ck_assert(particle == 2 && coordinate == 1);
        ck_assert_double_eq_tol(error, 4 * 0.05 / (2 * 10), 1e-6);
    }
}
END_TEST

START_TEST(the_checker_takes_one_particle_anywhere)
{
    const double places[] = {0, 1e-100, 3, 1e100};
    for (int k = 0; k < 4; k++) {
        double error;
        ASSERT_OK(lmo_objective_check_gradient(make_callback(quadratic, NULL),
                                               wrap_particles(MATRIX(LMO_F64, 1, 1, places[k])), 0,
                                               &error, NULL, NULL));
        ck_assert_double_le(error, 1e-8);
    }
}
END_TEST

START_TEST(the_checker_refuses_what_it_cannot_check)
{
    const lmo_particles *particles = wrap_particles(MATRIX(LMO_F64, 1, 2, 0, 1));
    lmo_objective *objective = make_callback(quadratic, NULL);
    double error = 7;
    const double spacings[] = {-1, NAN, INFINITY, 1e-30};
    for (int k = 0; k < 4; k++)
        ASSERT_FAILS(
            LMO_ERROR_ARGUMENT, "spacing",
            lmo_objective_check_gradient(objective, particles, spacings[k], &error, NULL, NULL));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "particles",
                 lmo_objective_check_gradient(objective, NULL, 0, &error, NULL, NULL));
    arguments seen;
    ASSERT_FAILS(
        LMO_ERROR_UNSUPPORTED, "value",
        lmo_objective_check_gradient(make_callback(spy, &seen), particles, 0, &error, NULL, NULL));
    ck_assert_double_eq(error, 7);
}
END_TEST

void add_tests(TCase *tests)
{
    const int variants = variant_count();
    tcase_add_loop_test(tests, the_callback_gets_dense_arrays_of_one_precision, 0, variants);
    tcase_add_test(tests, the_call_tells_the_step_and_the_seed);
    tcase_add_loop_test(tests, a_failure_stops_the_run_at_the_last_good_step, 0, 10);
    tcase_add_loop_test(tests, a_forgotten_row_or_an_infinite_value_is_an_error, 0, variants);
    tcase_add_test(tests, a_callback_may_use_every_handle_but_those_of_its_call);
    tcase_add_loop_test(tests, a_call_outlives_the_handles_that_its_callback_destroys, 0, 3);
    tcase_add_loop_test(tests, the_checker_passes_right_gradients_at_any_scale, 0, variants);
    tcase_add_loop_test(tests, the_checker_names_the_worst_particle_and_coordinate, 0, variants);
    tcase_add_test(tests, the_checker_takes_one_particle_anywhere);
    tcase_add_test(tests, the_checker_refuses_what_it_cannot_check);
}
