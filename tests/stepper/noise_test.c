/* The law of the stepper's noise, and the laws that noisy runs settle at. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <Random123/philox.h>
#include <math.h>
#include <stdlib.h>

enum {
    ROWS = 30000,
    COLS = 3,
    DRAWS = ROWS * COLS
};

/* A statistic may be this many of its standard deviations from its mean. */
static const double deviations = 4.5;

static int keep_points(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                       lmo_view at, lmo_span gradient, double *value)
{
    double *points = user;
    for (int64_t i = 0; i < DRAWS; i++) {
        points[i] = peek(at, 0, i);
        set(gradient, 0, i, 0);
    }
    (void)call, (void)positions, (void)weights, (void)value;
    return 0;
}

typedef struct draw {
    double *noise, *injection;
} draw;

/* Step `step` from the origin, with no gradient and 2Tη = 1. */
static draw draw_at(lmo_dtype dtype, uint64_t seed, int64_t step)
{
    const lmo_span origin = zeros(dtype, ROWS, COLS);
    double *injection = test_allocate(DRAWS, sizeof *injection);
    lmo_objective *objective = make_callback(keep_points, injection);
    lmo_stepper *stepper = make_stepper(wrap_particles(origin), make_lp_norm(2), 1, 0.25);
    ASSERT_OK(lmo_stepper_set_seed(stepper, seed));
    ASSERT_OK(lmo_stepper_run(stepper, objective, step));
    ASSERT_OK(lmo_stepper_set_temperature(stepper, 2));
    ASSERT_OK(lmo_stepper_set_injection(stepper, 1));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
    return (draw){copy_as(LMO_F64, origin).data, injection};
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* By moments, and by the Kolmogorov-Smirnov test at the level 10⁻⁵. It sorts the sample. */
static void assert_normal(double *sample)
{
    const double moments[] = {1, 0, 1, 0, 3, 0, 15, 0, 105};
    for (int order = 1; order <= 4; order++) {
        double mean = 0;
        for (int i = 0; i < DRAWS; i++)
            mean += pow(sample[i], order) / DRAWS;
        const double variance = moments[order + order] - moments[order] * moments[order];
        ck_assert_double_eq_tol(mean, moments[order], deviations * sqrt(variance / DRAWS));
    }
    qsort(sample, DRAWS, sizeof *sample, compare_numbers);
    double gap = 0;
    for (int i = 0; i < DRAWS; i++)
        gap = fmax(gap, fabs(erfc(-sample[i] / sqrt(2)) / 2 - (i + 0.5) / DRAWS));
    ck_assert_double_le(gap * sqrt(DRAWS), 2.47);
    ck_assert(sample[0] < -3.5 && sample[DRAWS - 1] > 3.5);
}

/* Neither the numbers nor their squares are correlated. */
static void assert_independent(const double *a, const double *b, int count)
{
    double plain = 0;
    double squared = 0;
    for (int i = 0; i < count; i++) {
        plain += a[i] * b[i];
        squared += (a[i] * a[i] - 1) * (b[i] * b[i] - 1) / 2;
    }
    ck_assert_double_le(fabs(plain), deviations * sqrt(count));
    ck_assert_double_le(fabs(squared), deviations * sqrt(count));
}

START_TEST(the_noise_is_standard_normal)
{
    const draw sample = draw_at(use_variant(_i), (uint64_t)_i, 0);
    assert_normal(sample.noise);
    assert_normal(sample.injection);
}
END_TEST

START_TEST(the_noise_is_independent_in_every_index)
{
    const lmo_dtype dtype = use_variant(_i);
    const draw first = draw_at(dtype, 5, 0);
    const int lags[] = {1, 2, 3, 4, 6, 128, 512 * COLS, 16384, 5462 * COLS};
    for (int k = 0; k < 9; k++)
        assert_independent(first.noise, first.noise + lags[k], DRAWS - lags[k]);
    assert_independent(first.noise, first.injection, DRAWS);
    const draw others[] = {draw_at(dtype, 5, 1), draw_at(dtype, 6, 0), draw_at(dtype, 4, 1),
                           draw_at(dtype, 5 + ((uint64_t)1 << 32), 0)};
    for (int k = 0; k < 4; k++) {
        assert_independent(first.noise, others[k].noise, DRAWS);
        assert_independent(first.injection, others[k].injection, DRAWS);
        assert_independent(first.injection, others[k].noise, DRAWS);
    }
}
END_TEST

START_TEST(a_seed_gives_one_noise_in_every_variant)
{
    const lmo_span expected = lmo_span_f64(draw_at(LMO_F64, 9, 2).noise, DRAWS, 1);
    const lmo_dtype dtype = use_variant(_i);
    ck_assert_double_le(
        relative_error(lmo_span_f64(draw_at(dtype, 9, 2).noise, DRAWS, 1), expected),
        dtype == LMO_F32 ? 1e-4 : 1e-13);
}
END_TEST

/* A run on V = x²/2 at T = 1, from N(0, 1/4). */
typedef struct chain {
    lmo_span x;
    lmo_stepper *stepper;
} chain;

static chain begin_chain(lmo_dtype dtype, int64_t count, int32_t tau, double step_size)
{
    const lmo_span x = normal_matrix(dtype, count, 1, 0, 0.5);
    lmo_stepper *stepper = make_stepper(wrap_particles(x), make_lp_norm(2), tau, step_size);
    ASSERT_OK(lmo_stepper_set_temperature(stepper, 1));
    return (chain){x, stepper};
}

/* After `burn_in` steps, the median over `looks` clouds that are 20 steps apart. */
static double settled_variance(chain run, int64_t burn_in, int looks)
{
    lmo_objective *potential = make_callback(quadratic, NULL);
    double *variances = test_allocate(looks, sizeof *variances);
    for (int look = 0; look < looks; look++) {
        ASSERT_OK(lmo_stepper_run(run.stepper, potential, look == 0 ? burn_in : 20));
        double mean = 0;
        double square = 0;
        for (int64_t i = 0; i < run.x.rows; i++) {
            mean += get(run.x, i, 0) / (double)run.x.rows;
            square += pow(get(run.x, i, 0), 2) / (double)run.x.rows;
        }
        variances[look] = square - mean * mean;
    }
    qsort(variances, (size_t)looks, sizeof *variances, compare_numbers);
    return variances[looks / 2];
}

static lmo_dtype precision(int index)
{
    return index == 0 ? LMO_F64 : LMO_F32;
}

START_TEST(langevin_settles_at_the_variance_of_its_discretisation)
{
    const double variance = settled_variance(begin_chain(precision(_i), 100000, 1, 0.1), 200, 1);
    ck_assert_double_eq_tol(variance, 1 / (1 - 0.1 / 2), 0.02);
}
END_TEST

START_TEST(the_plain_normalized_drift_settles_at_a_laplace_law)
{
    const double variance = settled_variance(begin_chain(precision(_i), 2000, 0, 0.01), 2000, 300);
    ck_assert_double_eq_tol(variance, 2, 0.1);
}
END_TEST

START_TEST(the_fitted_score_restores_the_gibbs_law)
{
    const chain run = begin_chain(precision(_i), 500, 0, 0.01);
    lmo_objective *score;
    ASSERT_OK(lmo_objective_create_gaussian_score(context, &score));
    ASSERT_OK(lmo_stepper_set_drift(run.stepper, LMO_DRIFT_SCORE_CORRECTED, KEEP(score)));
    ck_assert_double_eq_tol(settled_variance(run, 400, 50), 1, 0.02);
}
END_TEST

START_TEST(the_density_score_comes_near_the_gibbs_law)
{
    const chain run = begin_chain(precision(_i), 500, 0, 0.01);
    lmo_objective *score;
    ASSERT_OK(lmo_objective_create_kde_score(context, 0, &score));
    ASSERT_OK(lmo_stepper_set_drift(run.stepper, LMO_DRIFT_SCORE_CORRECTED, KEEP(score)));
    /* A simulation in NumPy gave 0.98, about which single clouds scatter by 0.05. */
    ck_assert_double_eq_tol(settled_variance(run, 400, 100), 0.98, 0.04);
}
END_TEST

START_TEST(the_deterministic_flow_rests_at_the_temperature)
{
    const chain run = begin_chain(LMO_F64, 50, _i, _i == 0 ? 1e-3 : 0.1);
    lmo_objective *score;
    ASSERT_OK(lmo_objective_create_gaussian_score(context, &score));
    ASSERT_OK(lmo_stepper_set_drift(run.stepper, LMO_DRIFT_DETERMINISTIC, KEEP(score)));
    ASSERT_OK(lmo_stepper_set_temperature(run.stepper, 0.7));
    ck_assert_double_eq_tol(settled_variance(run, 1500, 1), 0.7, _i == 0 ? 5e-3 : 1e-12);
}
END_TEST

START_TEST(annealing_cools_the_cloud)
{
    const chain run = begin_chain(LMO_F64, 20000, 1, 0.1);
    ASSERT_OK(lmo_stepper_set_annealing(run.stepper, 1));
    double expected = 0.25;
    for (int k = 0; k < 300; k++)
        expected = 0.81 * expected + 0.2 / log(M_E + 0.1 * k);
    ck_assert_double_eq_tol(settled_variance(run, 300, 1), expected,
                            deviations * expected * sqrt(2.0 / 20000));
}
END_TEST

/* What a seed gives is a part of every checkpoint's meaning. */
START_TEST(the_noise_is_box_muller_on_philox)
{
    const lmo_dtype dtype = use_variant(_i);
    const draw drawn = draw_at(dtype, 0x123456789abcdef0, 3);
    const philox4x32_key_t key = {{0x9abcdef0, 0x12345678}};
    double worst = 0;
    for (uint32_t i = 0; i < 1000; i++) {
        const philox4x32_ctr_t counter = {{i / 4, 0, 3 << 8 | 1, 0}};
        const philox4x32_ctr_t bits = philox4x32(counter, key);
        const uint32_t *pair = bits.v + (i & 2);
        const double radius = sqrt(-2 * log((pair[0] + 0.5) * 0x1p-32));
        const double angle = (int32_t)(pair[1] | 1) * 0x1p-32 * M_PI;
        const double side = pair[1] & 1 ? 1 : -1;
        worst =
            fmax(worst, fabs(drawn.noise[i] - radius * (i & 1 ? sin(angle) : side * cos(angle))));
    }
    ck_assert_double_lt(worst, dtype == LMO_F32 ? 1e-5 : 1e-13);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_noise_is_box_muller_on_philox, 0, variant_count());
    tcase_add_loop_test(tests, the_noise_is_standard_normal, 0, variant_count());
    tcase_add_loop_test(tests, the_noise_is_independent_in_every_index, 0, variant_count());
    tcase_add_loop_test(tests, a_seed_gives_one_noise_in_every_variant, 0, variant_count());
    tcase_add_loop_test(tests, langevin_settles_at_the_variance_of_its_discretisation, 0, 2);
    tcase_add_loop_test(tests, the_plain_normalized_drift_settles_at_a_laplace_law, 0, 2);
    tcase_add_loop_test(tests, the_fitted_score_restores_the_gibbs_law, 0, 2);
    tcase_add_loop_test(tests, the_density_score_comes_near_the_gibbs_law, 0, 2);
    tcase_add_loop_test(tests, the_deterministic_flow_rests_at_the_temperature, 0, 2);
    tcase_add_test(tests, annealing_cools_the_cloud);
}
