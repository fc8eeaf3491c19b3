/* The convergence theorems of Wu et al., on F = ∫‖x‖₂²/2 dμ, whose least value is 0. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>

enum {
    DIMENSION = 3,
    STEPS = 4000
};

/* In each norm, α‖x‖² ≤ ‖x‖₂² ≤ curvature·‖x‖². */
typedef struct geometry {
    double p, alpha, curvature;
} geometry;

static const geometry geometries[] = {{2, 1, 1}, {INFINITY, 1, DIMENSION}, {1, 1.0 / DIMENSION, 1}};

typedef struct history {
    double value[STEPS], stationarity[STEPS], kappa[STEPS];
} history;

static int record(void *user, const lmo_report *report)
{
    history *self = user;
    const int64_t k = lmo_report_step(report);
    self->value[k] = lmo_report_value(report);
    self->stationarity[k] = lmo_report_stationarity(report);
    self->kappa[k] = lmo_report_kappa(report);
    return 0;
}

static const history *run(lmo_stepper *stepper)
{
    history *self = test_allocate(1, sizeof *self);
    ASSERT_OK(lmo_stepper_set_monitor(stepper, record, self, 1));
    ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), STEPS));
    return self;
}

static lmo_particles *random_cloud(int64_t count, double deviation)
{
    return make_particles(normal_matrix(LMO_F64, count, DIMENSION, 0, deviation),
                          uniform_matrix(LMO_F64, count, 1, 0.1, 2));
}

START_TEST(theorem_7_is_an_equality_in_the_euclidean_norm)
{
    const double eta = 0x1p-9;
    const lmo_span start = MATRIX(LMO_F64, 1, DIMENSION, 1, -2, 2); /* 3 from the origin */
    const history *normalized =
        run(make_stepper(make_particles(start, lmo_span_none()), make_lp_norm(2), 0, eta));
    const history *plain =
        run(make_stepper(make_particles(start, lmo_span_none()), make_lp_norm(2), 1, eta));
    for (int k = 0; k < STEPS; k++) {
        /* After it arrives, a step of fixed length chatters about the origin. */
        const double left = 3 - k * eta;
        ck_assert_double_le(fabs(sqrt(2 * normalized->value[k]) - fmax(left, 0)),
                            (left < 0 ? eta : 0) + 1e-11);
        ck_assert_double_eq_tol(sqrt(2 * plain->value[k]), 3 * pow(1 - eta, k), 1e-11);
    }
}
END_TEST

/* Theorem 7 for one particle, where κ = 1, and Theorem 11 for many. Each step may lose
 * curvature·η²/2 to the flow. Returns the least of the bounds, over F at the start. */
static double check_arrival(geometry norm, int64_t count)
{
    const double eta = 1e-3;
    const history *seen = run(make_stepper(random_cloud(count, 0.5), make_lp_norm(norm.p), 0, eta));
    double kappa = 1;
    double least_bound = INFINITY;
    for (int k = 0; k < STEPS; k++) {
        kappa = fmin(kappa, seen->kappa[k]);
        const double root = fmax(0, sqrt(seen->value[0]) - kappa * k * eta * sqrt(norm.alpha / 2));
        const double bound = root * root + k * norm.curvature * eta * eta / 2;
        ck_assert_double_le(seen->value[k], bound * (1 + 1e-12));
        least_bound = fmin(least_bound, bound);
    }
    return least_bound / seen->value[0];
}

START_TEST(theorem_7_gives_arrival_in_finite_time)
{
    ck_assert_double_le(check_arrival(geometries[_i], 1), 0.05);
}
END_TEST

START_TEST(theorem_11_gives_arrival_for_measures)
{
    /* κ falls as the first particles arrive, so the bound promises less than for one. */
    ck_assert_double_le(check_arrival(geometries[_i], 20), 0.5);
}
END_TEST

typedef struct constants {
    double gap, smoothness, eta, s_init, count;
} constants;

typedef struct theorem {
    lmo_adaptivity rule;
    int32_t tau;
    double (*bound)(constants c, double steps);
} theorem;

static double theorem_5(constants c, double steps)
{
    const double loss = c.smoothness / 2 * c.eta * c.eta * log1p(steps / c.s_init);
    return c.gap * sqrt(c.s_init) / (steps * c.eta) + c.smoothness * c.eta / sqrt(steps) +
           2 * (c.gap + loss) / (c.eta * sqrt(steps));
}

static double theorem_12(constants c, double steps)
{
    const double l = c.smoothness;
    const double growth =
        4 * steps * l * c.gap + pow(l * (sqrt(c.count) + 1), 2) * pow(steps, 3) / 2;
    return sqrt(2 / steps) *
           (sqrt(c.gap) * pow(c.s_init, 0.25) + l + 2 * c.gap + l * log1p(growth / c.s_init));
}

static double theorem_13(constants c, double steps)
{
    const double loss = c.smoothness / 2 * c.eta * c.eta * log1p(steps / c.s_init);
    return sqrt(c.s_init + steps) * (c.gap + loss) / (steps * c.eta);
}

/* The bound holds after every number of steps, and in the end it says something. */
static void check_stationarity(theorem claim, geometry norm)
{
    for (int trial = 0; trial < 3; trial++) {
        constants c = {.smoothness = 2 * norm.curvature, .s_init = pow(10, trial - 1), .count = 10};
        c.eta = claim.tau == 1 ? 1 : random_uniform(0.3, 2);
        lmo_stepper *stepper =
            make_stepper(random_cloud((int64_t)c.count, 3), make_lp_norm(norm.p), claim.tau, c.eta);
        ASSERT_OK(lmo_stepper_set_adaptive(stepper, claim.rule, c.s_init));
        const history *seen = run(stepper);
        c.gap = seen->value[0];
        double least = INFINITY;
        double worst_ratio = 0;
        for (int k = 0; k < STEPS; k++) {
            least = fmin(least, seen->stationarity[k]);
            worst_ratio = fmax(worst_ratio, least / claim.bound(c, k + 1));
        }
        ck_assert_double_le(worst_ratio, 1);
        ck_assert_double_lt(claim.bound(c, STEPS), seen->stationarity[0]);
    }
}

START_TEST(theorem_5_bounds_global_normalized_steps)
{
    check_stationarity((theorem){LMO_ADAPTIVE_GLOBAL, 0, theorem_5}, geometries[_i]);
}
END_TEST

START_TEST(theorem_12_bounds_global_unnormalized_steps)
{
    check_stationarity((theorem){LMO_ADAPTIVE_GLOBAL, 1, theorem_12}, geometries[_i]);
}
END_TEST

START_TEST(theorem_13_bounds_normalized_steps_per_particle)
{
    check_stationarity((theorem){LMO_ADAPTIVE_PER_PARTICLE, 0, theorem_13}, geometries[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, theorem_7_is_an_equality_in_the_euclidean_norm);
    tcase_add_loop_test(tests, theorem_7_gives_arrival_in_finite_time, 0, 3);
    tcase_add_loop_test(tests, theorem_11_gives_arrival_for_measures, 0, 3);
    tcase_add_loop_test(tests, theorem_5_bounds_global_normalized_steps, 0, 3);
    tcase_add_loop_test(tests, theorem_12_bounds_global_unnormalized_steps, 0, 3);
    tcase_add_loop_test(tests, theorem_13_bounds_normalized_steps_per_particle, 0, 3);
}
