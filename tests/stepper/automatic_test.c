/* With no tuning, the automatic stepper brings particles onto targets of many shapes. */
#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/shapes.h"
#include "support/transport.h"

#include <math.h>

enum {
    POINTS = 300
};

/* Two of the clusters hold only a few points. */
static lmo_span tight_clusters(lmo_dtype dtype)
{
    const lmo_span centres = normal_matrix(LMO_F64, 5, 3, 0, 1);
    const lmo_span points = normal_matrix(dtype, POINTS, 3, 0, 0.003);
    for (int64_t i = 0; i < POINTS; i++) {
        const int64_t cluster = (i >= 3) + (i >= 15) + (i >= 60) + (i >= 120);
        for (int64_t axis = 0; axis < 3; axis++)
            set(points, i, axis, get(points, i, axis) + get(centres, cluster, axis));
    }
    return points;
}

static lmo_span cauchy_tails(lmo_dtype dtype)
{
    const lmo_span points = zeros(dtype, POINTS, 2);
    for (int64_t i = 0; i < points.rows * points.cols; i++)
        set(points, 0, i, 0.1 * random_normal() / random_normal());
    return points;
}

static lmo_span spiral(lmo_dtype dtype)
{
    const lmo_span points = zeros(dtype, POINTS, 2);
    for (int64_t i = 0; i < POINTS; i++) {
        const double radius = random_uniform(0, 1);
        set(points, i, 0, radius * cos(12 * radius));
        set(points, i, 1, radius * sin(12 * radius));
    }
    return points;
}

static lmo_span skewed_line(lmo_dtype dtype)
{
    const lmo_span points = zeros(dtype, POINTS, 1);
    for (int64_t i = 0; i < POINTS; i++)
        set(points, i, 0, exp(1.5 * random_normal()));
    return points;
}

static lmo_span ball_in_20_dimensions(lmo_dtype dtype)
{
    return normal_matrix(dtype, POINTS, 20, 0, 0.2);
}

typedef struct flow {
    lmo_span (*target)(lmo_dtype dtype);
    lmo_dtype dtype;
    lmo_kernel_kind kind;
    double mean, deviation; /* of the start's coordinates */
    double scale;           /* of all the data */
    double share;           /* the bandwidth, over the target's median distance */
    double lambda;
    int64_t steps;
} flow;

static const flow flows[] = {
    {three_rings, LMO_F64, LMO_KERNEL_ENERGY, -0.3, 0.01, 1, 1, 0, 1000},
    {three_rings, LMO_F32, LMO_KERNEL_ENERGY, 1e5, 0, 1e-6, 1, 0, 1000},
    {tight_clusters, LMO_F32, LMO_KERNEL_ENERGY, 0, 0.01, 1e6, 1, 0, 1000},
    {cauchy_tails, LMO_F32, LMO_KERNEL_ENERGY, 0, 0, 1, 1, 0, 1000},
    {skewed_line, LMO_F64, LMO_KERNEL_ENERGY, 1, 0, 1, 1, 0, 1000},
    {ball_in_20_dimensions, LMO_F32, LMO_KERNEL_ENERGY, 0, 0.01, 1, 1, 0, 400},
    {spiral, LMO_F64, LMO_KERNEL_ENERGY, 0, 10, 1, 1, 0, 100},
    {three_rings, LMO_F64, LMO_KERNEL_GAUSSIAN, 40, 1, 1e6, 0.2, 1e-3, 1000},
    {spiral, LMO_F32, LMO_KERNEL_GAUSSIAN, 0, 0.5, 1e-6, 1, 1e-3, 1000},
    {cauchy_tails, LMO_F32, LMO_KERNEL_GAUSSIAN, 0, 0.1, 1, 0.2, 1e-3, 1000},
    {tight_clusters, LMO_F32, LMO_KERNEL_GAUSSIAN, 40, 1, 1, 0.2, 0, 400},
    {spiral, LMO_F32, LMO_KERNEL_IMQ, 40, 1, 1, 1, 0, 400},
    {skewed_line, LMO_F32, LMO_KERNEL_LAPLACE, -100, 1, 1, 0.5, 1e-3, 400},
    {three_rings, LMO_F32, LMO_KERNEL_MATERN32, 5, 0, 1, 0.2, 0, 400},
    {spiral, LMO_F32, LMO_KERNEL_MATERN52, 5, 0.1, 1, 1, 1e-3, 400},
};

static lmo_stepper *make_automatic(lmo_particles *particles, const lmo_objective *objective,
                                   int64_t steps)
{
    lmo_stepper *stepper;
    ASSERT_OK(lmo_stepper_create_auto(context, particles, objective, steps, &stepper));
    return KEEP(stepper);
}

static void run_automatically(lmo_span x, lmo_objective *objective, int64_t steps)
{
    ASSERT_OK(
        lmo_stepper_run(make_automatic(wrap_particles(x), objective, steps), objective, steps));
}

/* In f64, since f32 would round a small value to 0. */
static double exact_value(discrepancy problem)
{
    problem = discrepancy_as(LMO_F64, problem);
    return value_at(objective_of(problem), make_particles(problem.x, problem.a));
}

START_TEST(the_particles_reach_the_target)
{
    const flow row = flows[_i];
    discrepancy problem = {.kind = row.kind, .lambda = row.lambda, .y = row.target(row.dtype)};
    problem.x = normal_matrix(row.dtype, POINTS, problem.y.cols, row.mean, row.deviation);
    scale_by(problem.x, row.scale);
    scale_by(problem.y, row.scale);
    ASSERT_OK(lmo_median_bandwidth(wrap_particles(problem.y), NULL, 0, &problem.bandwidth));
    problem.bandwidth *= row.share;

    /* A start far away earns no credit for its distance. */
    const double first_distance =
        fmin(wasserstein2(problem.x, problem.y),
             wasserstein2(zeros(row.dtype, POINTS, problem.y.cols), problem.y));
    const double first_value = exact_value(problem);
    run_automatically(problem.x, objective_of(problem), row.steps);
    ck_assert_double_ge(first_distance / wasserstein2(problem.x, problem.y), 50);
    ck_assert_double_ge(first_value / exact_value(problem), 1000);
}
END_TEST

/* Under the energy kernel the best places on a line are the quantiles of the middles. */
START_TEST(fewer_particles_find_the_quantiles)
{
    const lmo_dtype dtype = use_variant(_i);
    /* They start at the point of symmetry, where the gradient is exactly 0. */
    const discrepancy problem = {LMO_KERNEL_ENERGY, 1, .x = zeros(dtype, 2, 1),
                                 .y = MATRIX(dtype, 4, 1, -5, -2, 2, 5),
                                 .b = MATRIX(dtype, 4, 1, 1, 3, 3, 1)};
    run_automatically(problem.x, objective_of(problem), 300);
    ck_assert_double_eq_tol(fmin(get(problem.x, 0, 0), get(problem.x, 1, 0)), -2, 0.01);
    ck_assert_double_eq_tol(fmax(get(problem.x, 0, 0), get(problem.x, 1, 0)), 2, 0.01);
}
END_TEST

START_TEST(a_target_at_one_point_is_reached_and_kept)
{
    const discrepancy problem = {(lmo_kernel_kind)_i, 0.1, .y = MATRIX(LMO_F64, 1, 2, 3, 4)};
    const lmo_span there = MATRIX(LMO_F64, 2, 2, 3, 4, 3, 4);
    const lmo_span x = normal_matrix(LMO_F64, 2, 2, 0, 1);
    run_automatically(x, objective_of(problem), 300);
    ck_assert_double_le(relative_error(x, there), 1e-3);
    const lmo_span resting = copy_as(LMO_F64, there);
    run_automatically(resting, objective_of(problem), 10);
    ck_assert(same_bits(resting, there));
}
END_TEST

static int record_step_size(void *user, const lmo_report *report)
{
    ((double *)user)[lmo_report_step(report)] = lmo_report_step_size(report);
    return 0;
}

START_TEST(past_any_budget_the_last_step_size_holds)
{
    const int64_t budget = (const int64_t[]){1, 2, 3, 20}[_i / 2];
    discrepancy problem = {_i % 2 == 0 ? LMO_KERNEL_ENERGY : LMO_KERNEL_GAUSSIAN, 1,
                           .x = normal_matrix(LMO_F64, 9, 2, 30, 1)};
    problem.y = normal_matrix(LMO_F64, 7, 2, 0, 1);
    lmo_objective *objective = objective_of(problem);
    lmo_stepper *stepper = make_automatic(wrap_particles(problem.x), objective, budget);
    double sizes[30];
    ASSERT_OK(lmo_stepper_set_monitor(stepper, record_step_size, sizes, 1));
    ASSERT_OK(lmo_stepper_run(stepper, objective, LENGTH_OF(sizes)));
    ck_assert(sizes[29] > 0 && sizes[29] < 1e-3 * sizes[0]);
    for (int64_t step = budget + 1; step < LENGTH_OF(sizes); step++)
        ck_assert_double_eq(sizes[step], sizes[29]);
}
END_TEST

START_TEST(it_refuses_what_would_undo_its_plan)
{
    discrepancy problem = {LMO_KERNEL_GAUSSIAN, 1, .x = normal_matrix(LMO_F64, 5, 2, 0, 1)};
    problem.y = normal_matrix(LMO_F64, 7, 2, 0, 1);
    lmo_stepper *stepper = make_automatic(wrap_particles(problem.x), objective_of(problem), 10);
    const lmo_status refused = LMO_ERROR_ARGUMENT;
    ASSERT_FAILS(refused, "its own", lmo_stepper_set_step_size(stepper, 1));
    ASSERT_FAILS(refused, "its own", lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_OFF, 0));
    ASSERT_FAILS(
        refused, "its own",
        lmo_stepper_set_schedule(stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_LINEAR, 0, 5));
    ASSERT_FAILS(refused, "given gradients", lmo_stepper_step(stepper, lmo_view_of(problem.x)));
    ASSERT_OK(lmo_stepper_run(stepper, objective_of(problem), 1));
    problem.bandwidth = 2;
    ASSERT_FAILS(refused, "another target", lmo_stepper_run(stepper, objective_of(problem), 1));
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0));
    ASSERT_FAILS(refused, "momentum above 0", lmo_stepper_run(stepper, objective_of(problem), 1));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_particles_reach_the_target, 0, LENGTH_OF(flows));
    tcase_add_loop_test(tests, fewer_particles_find_the_quantiles, 0, variant_count());
    tcase_add_loop_test(tests, a_target_at_one_point_is_reached_and_kept, 1, KERNEL_COUNT + 1);
    tcase_add_loop_test(tests, past_any_budget_the_last_step_size_holds, 0, 8);
    tcase_add_test(tests, it_refuses_what_would_undo_its_plan);
}
