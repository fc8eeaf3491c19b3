/* The score estimators, against their definitions in long double. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>

static lmo_objective *make_fit(void)
{
    lmo_objective *score;
    ASSERT_OK(lmo_objective_create_gaussian_score(context, &score));
    return KEEP(score);
}

static lmo_objective *make_kde(double bandwidth)
{
    lmo_objective *score;
    ASSERT_OK(lmo_objective_create_kde_score(context, bandwidth, &score));
    return KEEP(score);
}

static lmo_span score_at(lmo_objective *score, const lmo_particles *particles, lmo_span at)
{
    const lmo_span result = zeros((lmo_dtype)at.dtype, at.rows, at.cols);
    ASSERT_OK(lmo_objective_gradient_at(score, particles, lmo_view_of(at), result));
    return result;
}

static long double wide(lmo_span matrix, int64_t row, int64_t col)
{
    return (long double)get(matrix, row, col);
}

/* Σ aᵢ(xᵢ - x̄)[j]·(xᵢ - x̄)[k] for k ≥ 0, and x̄[j] - x₀[j] for k < 0. */
static long double moment(lmo_span x, lmo_span weights, int64_t j, int64_t k)
{
    const long double mean_j = k < 0 ? 0 : moment(x, weights, j, -1);
    const long double mean_k = k < 0 ? 0 : moment(x, weights, k, -1);
    long double sum = 0;
    long double total = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        const long double other = k < 0 ? 1 : wide(x, i, k) - wide(x, 0, k) - mean_k;
        sum += wide(weights, i, 0) * (wide(x, i, j) - wide(x, 0, j) - mean_j) * other;
        total += wide(weights, i, 0);
    }
    return sum / total;
}

/* How far Σŝ is from x̄ - z, which needs no inverse. */
static double fit_error(lmo_span x, lmo_span weights, lmo_span at, lmo_span score)
{
    const lmo_span actual = zeros(LMO_F64, at.rows, at.cols);
    const lmo_span expected = zeros(LMO_F64, at.rows, at.cols);
    for (int64_t j = 0; j < x.cols; j++) {
        const long double mean = moment(x, weights, j, -1);
        const long double deviation = sqrtl(moment(x, weights, j, j));
        for (int64_t i = 0; i < at.rows; i++)
            set(expected, i, j, (double)((mean - (wide(at, i, j) - wide(x, 0, j))) / deviation));
        for (int64_t k = 0; k < x.cols; k++) {
            const long double entry = moment(x, weights, j, k) / deviation;
            for (int64_t i = 0; i < at.rows; i++)
                set(actual, i, j, (double)(wide(actual, i, j) + entry * wide(score, i, k)));
        }
    }
    return relative_error(actual, expected);
}

static lmo_span expected_kde(lmo_span x, lmo_span weights, lmo_span at, double bandwidth)
{
    const lmo_span score = zeros(LMO_F64, at.rows, at.cols);
    const long double h = (long double)bandwidth;
    long double *shares = test_allocate(x.rows, sizeof *shares);
    for (int64_t i = 0; i < at.rows; i++) {
        long double density = 0;
        for (int64_t j = 0; j < x.rows; j++) {
            long double square = 0;
            for (int64_t k = 0; k < x.cols; k++)
                square += powl((wide(at, i, k) - wide(x, j, k)) / h, 2);
            shares[j] = wide(weights, j, 0) * expl(-square / 2);
            density += shares[j];
        }
        for (int64_t k = 0; k < x.cols; k++) {
            long double slope = 0;
            for (int64_t j = 0; j < x.rows; j++)
                slope += shares[j] * (wide(x, j, k) - wide(at, i, k)) / (h * h);
            set(score, i, k, (double)(slope / density));
        }
    }
    return score;
}

static double tolerance_of(lmo_dtype dtype)
{
    return dtype == LMO_F32 ? 2e-5 : 1e-12;
}

static lmo_span unequal_weights(lmo_dtype dtype, int64_t count)
{
    const lmo_span weights = uniform_matrix(dtype, count, 1, 0.1, 2);
    set(weights, count / 2, 0, 0);
    return weights;
}

START_TEST(the_fit_solves_with_the_covariance)
{
    const lmo_dtype dtype = use_variant(_i);
    const int64_t dimensions[] = {1, 2, 5, 29};
    for (int k = 0; k < 4; k++) {
        const int64_t d = dimensions[k];
        const lmo_span x = normal_matrix(dtype, 60 + random_below(300), d, 3, 1);
        for (int64_t i = 0; i < x.rows; i++)
            for (int64_t j = 1; j < d; j++)
                set(x, i, j, get(x, i, j) + get(x, i, j - 1) / 2);
        const lmo_span weights = unequal_weights(dtype, x.rows);
        const lmo_span at = normal_matrix(dtype, 201, d, 0, 3);
        const lmo_span score = score_at(make_fit(), make_particles(x, weights), at);
        ck_assert_double_le(fit_error(x, weights, at, score), tolerance_of(dtype));
    }
}
END_TEST

START_TEST(the_fit_minds_neither_place_nor_units)
{
    const lmo_dtype dtype = use_variant(_i);
    const double unit = dtype == LMO_F32 ? 1e30 : 1e250;
    const lmo_span x = normal_matrix(dtype, 50, 3, 0, 1);
    for (int64_t i = 0; i < x.rows; i++) {
        set(x, i, 0, get(x, i, 0) * unit);
        set(x, i, 1, get(x, i, 1) / unit);
        set(x, i, 2, get(x, i, 2) + (dtype == LMO_F32 ? 1e4 : 1e13));
    }
    const lmo_span weights = unequal_weights(dtype, x.rows);
    const lmo_span at = copy_as(dtype, x);
    set(x, x.rows / 2, 1, unit); /* the particle of weight zero */
    const lmo_span score = score_at(make_fit(), make_particles(x, weights), at);
    ck_assert_double_le(fit_error(x, weights, at, score), tolerance_of(dtype));
}
END_TEST

START_TEST(the_fit_has_the_entropy_of_its_gaussian)
{
    /* The covariance is diag(2, 1/2), times 9. */
    const lmo_span x = MATRIX(LMO_F64, 4, 2, 6, 0, -6, 0, 0, 3, 0, -3);
    double value;
    ASSERT_OK(lmo_objective_evaluate(make_fit(), wrap_particles(x), &value, lmo_span_none()));
    ck_assert_double_eq_tol(value, -log(2 * M_PI * M_E * 9), 1e-14);

    const lmo_particles *cloud =
        make_particles(normal_matrix(LMO_F64, 12, 3, 1, 2), unequal_weights(LMO_F64, 12));
    double error;
    ASSERT_OK(lmo_objective_check_gradient(make_fit(), cloud, 0, &error, NULL, NULL));
    ck_assert_double_le(error, 1e-8);
}
END_TEST

static void assert_singular(const lmo_particles *particles)
{
    double value = 7;
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "singular",
                 lmo_objective_evaluate(make_fit(), particles, &value, lmo_span_none()));
    ck_assert_double_eq(value, 7);
}

START_TEST(a_singular_covariance_is_an_error)
{
    const lmo_dtype dtype = use_variant(_i);
    assert_singular(wrap_particles(normal_matrix(dtype, 5, 5, 0, 1)));
    assert_singular(wrap_particles(normal_matrix(dtype, 9, 2, 0.3, 0)));
    assert_singular(wrap_particles(zeros(dtype, 9, 1)));
    assert_singular(
        make_particles(normal_matrix(dtype, 4, 2, 0, 1), MATRIX(dtype, 4, 1, 1, 0, 2, 0)));
    for (int trial = 0; trial < 100; trial++) {
        const int64_t d = 2 + random_below(6);
        const lmo_span x = normal_matrix(dtype, d + 1 + random_below(300), d, trial % 2 * 1000, 1);
        const lmo_span normal = normal_matrix(LMO_F64, 1, d, 0, 1);
        for (int64_t i = 0; i < x.rows; i++) {
            double height = 0;
            for (int64_t j = 1; j < d; j++)
                height += get(normal, 0, j) * get(x, i, j);
            set(x, i, 0, height);
        }
        assert_singular(wrap_particles(x));
    }
}
END_TEST

START_TEST(a_thin_cloud_is_not_singular)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = normal_matrix(dtype, 100, 2, 0, 1);
    for (int64_t i = 0; i < x.rows; i++)
        set(x, i, 1, get(x, i, 0) + 1e-5 * get(x, i, 1));
    double value;
    ASSERT_OK(lmo_objective_evaluate(make_fit(), wrap_particles(x), &value, lmo_span_none()));
    ck_assert_double_eq_tol(value, -log(2 * M_PI * M_E * 1e-5), 0.3);
}
END_TEST

START_TEST(the_density_score_matches_its_definition)
{
    const lmo_dtype dtype = use_variant(_i);
    const double units[] = {1, 1e-30, 1e30, 1};
    const int64_t dimensions[] = {1, 2, 3, 40};
    for (int k = 0; k < 4; k++) {
        const int64_t d = dimensions[k];
        const double h = units[k] * sqrt((double)d) / 3;
        const lmo_span x = normal_matrix(dtype, 30 + random_below(60), d, 0, units[k]);
        const lmo_span weights = unequal_weights(dtype, x.rows);
        const lmo_particles *particles = make_particles(x, weights);
        const lmo_span score = zeros(dtype, x.rows, d);
        double value = 0;
        ASSERT_OK(lmo_objective_evaluate(make_kde(h), particles, &value, score));
        ck_assert(isnan(value));
        ck_assert_double_le(relative_error(score, expected_kde(x, weights, x, h)),
                            tolerance_of(dtype));
    }
}
END_TEST

START_TEST(the_density_score_survives_underflow)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = normal_matrix(dtype, 20, 2, 0, 0.1);
    const lmo_span weights = unequal_weights(dtype, x.rows);
    set(x, x.rows / 2, 0, 90); /* the particle of weight zero */
    const lmo_particles *particles = make_particles(x, weights);
    for (int distance = 1; distance <= 100; distance++) {
        const lmo_span at = MATRIX(dtype, 1, 2, distance, 0.5);
        ck_assert_double_le(
            relative_error(score_at(make_kde(1), particles, at), expected_kde(x, weights, at, 1)),
            tolerance_of(dtype));
    }
    const lmo_span score = zeros(dtype, x.rows, 2);
    ASSERT_OK(lmo_objective_evaluate(make_kde(1), particles, NULL, score));
    ck_assert_double_le(relative_error(score, expected_kde(x, weights, x, 1)), tolerance_of(dtype));
}
END_TEST

START_TEST(the_default_bandwidth_is_silvermans)
{
    const lmo_span x = normal_matrix(LMO_F64, 40, 3, 5, 2);
    const lmo_span weights = unequal_weights(LMO_F64, x.rows);
    long double variance = 0;
    long double total = 0;
    long double squares = 0;
    for (int64_t j = 0; j < 3; j++)
        variance += moment(x, weights, j, j) / 3;
    for (int64_t i = 0; i < x.rows; i++) {
        total += wide(weights, i, 0);
        squares += wide(weights, i, 0) * wide(weights, i, 0);
    }
    const double h = (double)(sqrtl(variance) * powl(4 / (5 * total * total / squares), 1.0L / 7));
    ck_assert_double_le(relative_error(score_at(make_kde(0), make_particles(x, weights), x),
                                       expected_kde(x, weights, x, h)),
                        1e-12);

    const lmo_span same = normal_matrix(LMO_F64, 5, 2, 0.1, 0);
    ASSERT_FAILS(
        LMO_ERROR_NUMERICAL, "give a bandwidth",
        lmo_objective_evaluate(make_kde(0), wrap_particles(same), NULL, zeros(LMO_F64, 5, 2)));
    ck_assert_double_eq(
        relative_error(score_at(make_kde(1), wrap_particles(same), same), zeros(LMO_F64, 5, 2)), 0);
}
END_TEST

START_TEST(scores_have_the_same_bits_on_any_threads)
{
    const lmo_dtype dtype = use_variant(_i);
    const lmo_span x = normal_matrix(dtype, 700, 50, 0, 1);
    const lmo_particles *particles = make_particles(x, unequal_weights(dtype, x.rows));
    lmo_objective *scores[] = {make_fit(), make_kde(4)};
    for (int k = 0; k < 2; k++) {
        ASSERT_OK(lmo_context_set_threads(context, 1));
        const lmo_span first = score_at(scores[k], particles, x);
        for (int32_t threads = 2; threads <= 7; threads += threads == 2 ? 1 : 4) {
            ASSERT_OK(lmo_context_set_threads(context, threads));
            ck_assert(same_bits(score_at(scores[k], particles, x), first));
        }
    }
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    lmo_objective *score;
    const double bandwidths[] = {-1, NAN, INFINITY, 1e-320};
    for (int k = 0; k < 4; k++) {
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "bandwidth",
                     lmo_objective_create_kde_score(context, bandwidths[k], &score));
        ck_assert_ptr_null(score);
    }
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "out", lmo_objective_create_gaussian_score(context, NULL));
    ck_assert_int_eq(lmo_objective_create_gaussian_score(NULL, &score), LMO_ERROR_ARGUMENT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_fit_solves_with_the_covariance, 0, variant_count());
    tcase_add_loop_test(tests, the_fit_minds_neither_place_nor_units, 0, variant_count());
    tcase_add_test(tests, the_fit_has_the_entropy_of_its_gaussian);
    tcase_add_loop_test(tests, a_singular_covariance_is_an_error, 0, variant_count());
    tcase_add_loop_test(tests, a_thin_cloud_is_not_singular, 0, variant_count());
    tcase_add_loop_test(tests, the_density_score_matches_its_definition, 0, variant_count());
    tcase_add_loop_test(tests, the_density_score_survives_underflow, 0, variant_count());
    tcase_add_test(tests, the_default_bandwidth_is_silvermans);
    tcase_add_loop_test(tests, scores_have_the_same_bits_on_any_threads, 0, variant_count());
    tcase_add_test(tests, bad_arguments_are_refused);
}
