/* Mixtures, whose weights are known. */
#include "laws.h"

enum {
    MOST = 4,
    WIDEST = 10
};

/* Independent normal or logistic coordinates. Their scales rise by the factor `taper` in all. */
typedef struct component {
    double weight, centre, scale, taper;
    bool is_logistic;
} component;

typedef struct mixture {
    int64_t cols, starts; /* the components that have a start, or 0 for one at the origin */
    int count;
    component parts[MOST];
} mixture;

static mixture law;

static double scale_of(component part, int64_t col)
{
    return part.scale * pow(part.taper, (double)col / (double)law.cols);
}

static double log_part(component part, const double *x, double *slope)
{
    double sum = log(part.weight);
    for (int64_t col = 0; col < law.cols; col++) {
        const double scale = scale_of(part, col), z = (x[col] - part.centre) / scale;
        slope[col] = (part.is_logistic ? -tanh(z / 2) : -z) / scale;
        sum -= log(scale) + (part.is_logistic ? fabs(z) + 2 * log1p(exp(-fabs(z)))
                                              : (z * z + log(2 * M_PI)) / 2);
    }
    return sum;
}

static double mixed(const double *x, int64_t cols, double *slope)
{
    double levels[MOST] = {0}, slopes[MOST][WIDEST] = {0}, most = -(double)INFINITY, sum = 0;
    for (int k = 0; k < law.count; k++)
        most = fmax(most, levels[k] = log_part(law.parts[k], x, slopes[k]));
    for (int k = 0; k < law.count; k++)
        sum += levels[k] = exp(levels[k] - most);
    for (int64_t col = 0; col < cols; col++) {
        slope[col] = 0;
        for (int k = 0; k < law.count; k++)
            slope[col] += levels[k] / sum * slopes[k][col];
    }
    return most + log(sum);
}

/* With `each` random rows in each component that has a start, or its centre for 0. */
static void begin_mixture(mixture given, int64_t each)
{
    law = given;
    const lmo_span start =
        zeros(LMO_F64, law.starts ? law.starts * (each ? each : 1) : 1, law.cols);
    for (int64_t row = 0; row < start.rows && law.starts; row++)
        for (int64_t col = 0; col < law.cols; col++) {
            const component part = law.parts[row * law.starts / start.rows];
            set(start, row, col, part.centre + (each ? random_normal() * scale_of(part, col) : 0));
        }
    begin(mixed, start);
}

/* Each component's share of the draws is its mean posterior probability, which is unbiased. */
static void check_weights(double tolerance)
{
    const lmo_span draws = converge(law.cols);
    double shares[MOST] = {0}, slope[WIDEST];
    for (int64_t row = 0; row < draws.rows; row++) {
        const double *x = (double *)draws.data + row * law.cols, level = mixed(x, law.cols, slope);
        for (int k = 0; k < law.count; k++)
            shares[k] += exp(log_part(law.parts[k], x, slope) - level) / (double)draws.rows;
    }
    for (int k = 0; k < law.count; k++)
        ck_assert_double_eq_tol(shares[k], law.parts[k].weight, tolerance);
}

static const mixture cases[] = {
    {2, 0, 2, {{0.9, 15, 1, 1, false}, {0.1, -15, 1, 1, false}}},
    {2, 1, 2, {{0.5, 0, 1, 1, false}, {0.5, 8, 1, 1, false}}},
    {10, 3, 3, {{0.5, 0, 1, 1, false}, {0.3, 30, 0.05, 50, true}, {0.2, -30, 3, 0.01, false}}},
    /* Scales so unlike that the wide mode's chains seem hopelessly far behind. */
    {10, 2, 2, {{0.5, 0, 1e-6, 1, false}, {0.5, 1e8, 1e6, 1, false}}},
    /* A start in a narrow mode, among wide ones. */
    {3, 1, 3, {{0.3, 1, 1e-4, 1, false}, {0.4, 6, 1, 1, false}, {0.3, -6, 1, 1, false}}},
    /* A spike and a slab. */
    {5, 1, 2, {{0.6, 0, 0.01, 1, false}, {0.4, 0, 1, 1, false}}},
};

START_TEST(modes_get_their_weights)
{
    begin_mixture(cases[_i], cases[_i].starts > 1 ? 16 : 0);
    check_weights(0.03);
    ck_assert_double_eq(figure(LMO_FIGURE_MODES), law.count);
    assert_says(law.count == 2 ? "2 modes" : "3 modes");
    end();
}
END_TEST

START_TEST(random_mixtures_get_their_weights)
{
    seed_random((uint64_t)_i + 1);
    mixture given = {.cols = 1 + random_below(4), .count = 2 + (int)random_below(3)};
    given.starts = given.count;
    double left = 1;
    for (int k = 0; k < given.count; k++) {
        const double weight = k + 1 < given.count ? left * random_uniform(0.2, 0.6) : left;
        given.parts[k] = (component){weight, k * random_uniform(5, 20), exp(random_uniform(-3, 0)),
                                     exp(random_uniform(-2, 0)), random_below(2)};
        left -= weight;
    }
    begin_mixture(given, 8);
    check_weights(0.03);
    end();
}
END_TEST

START_TEST(starts_past_the_chains_are_searched)
{
    begin_mixture(cases[2], 8);
    ASSERT_OK(lmo_task_set_effective(task, 800));
    ASSERT_OK(lmo_task_set_scouts(task, 0));
    check_weights(0.07);
    ck_assert_double_eq(figure(LMO_FIGURE_CHAINS), 4);
    end();
}
END_TEST

START_TEST(a_short_run_never_hides_a_mode_past_a_shallow_valley)
{
    begin_mixture((mixture){2, 1, 2, {{0.7, 0, 1, 1, false}, {0.3, 4, 1, 1, false}}}, 0);
    ASSERT_OK(lmo_task_set_seed(task, (uint64_t)_i));
    ASSERT_OK(lmo_task_set_effective(task, 400));
    ASSERT_OK(lmo_task_run(task));
    if (lmo_task_outcome(task) == LMO_OUTCOME_CONVERGED)
        check_weights(0.09);
    else
        assert_says("several modes");
    end();
}
END_TEST

START_TEST(a_mode_with_no_mass_is_left_behind)
{
    begin_mixture((mixture){2, 1, 2, {{1e-30, 0, 1, 1, false}, {1, 20, 1, 1, false}}}, 0);
    check_moments(converge(2), 0, 20, 1);
    assert_says("1 mode");
    end();
}
END_TEST

static double periodic(const double *x, int64_t cols, double *slope)
{
    (void)cols;
    slope[0] = -50 * sin(x[0]);
    return 50 * cos(x[0]);
}

START_TEST(too_many_modes_get_a_negative_verdict)
{
    begin(periodic, uniform_matrix(LMO_F64, 8, 1, -1, 1));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_NOT_CONVERGED);
    assert_says("more than 16 modes");
    end();
}
END_TEST

START_TEST(a_failure_at_any_call_changes_no_bit)
{
    lmo_span draws[2];
    for (int fails = 0; fails < 2; fails++) {
        begin_mixture(cases[1], 0);
        ASSERT_OK(lmo_task_set_chains(task, 16));
        /* Every fourth gap between failures grows, so that each step passes in the end. */
        for (int64_t gap = 0; fails && lmo_task_outcome(task) == LMO_OUTCOME_NONE; gap++) {
            asked.failing_call = asked.calls + 1 + (gap % 4 ? gap % 5 : gap);
            (void)lmo_task_run(task);
        }
        asked.failing_call = 0;
        ASSERT_OK(lmo_task_run(task));
        draws[fails] = read_draws(2);
    }
    ck_assert(same_bits(draws[0], draws[1]));
    end();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, modes_get_their_weights, 0, LENGTH_OF(cases));
    tcase_add_loop_test(tests, random_mixtures_get_their_weights, 0, 8);
    tcase_add_test(tests, starts_past_the_chains_are_searched);
    tcase_add_loop_test(tests, a_short_run_never_hides_a_mode_past_a_shallow_valley, 0, 8);
    tcase_add_test(tests, a_mode_with_no_mass_is_left_behind);
    tcase_add_test(tests, too_many_modes_get_a_negative_verdict);
    tcase_add_test(tests, a_failure_at_any_call_changes_no_bit);
}
