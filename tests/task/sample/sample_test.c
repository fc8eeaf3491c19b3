/* The sampling task, on densities whose moments are known in closed form. */
#include "laws.h"
#include "support/potential.h"

#include <float.h>
#include <string.h>

/* Independent standard normals, plus three times one more that they all share. */
static double correlated(const double *x, int64_t cols, double *slope)
{
    double sum = 0;
    for (int64_t k = 0; k < cols; k++)
        sum += x[k];
    const double pull = sum / (1.0 / 9 + (double)cols), rest = standard(x, cols, slope);
    for (int64_t k = 0; k < cols; k++)
        slope[k] += pull;
    return rest + pull * sum / 2;
}

/* Logistic laws, whose tails are linear: 10⁸ widths from the origin, narrow, and wide. */
static const double places[] = {1000, 0, -3e4}, widths[] = {1e-5, 1, 1e4};
static double far_and_skewed(const double *x, int64_t cols, double *slope)
{
    double sum = 0;
    for (int64_t k = 0; k < cols && k < 3; k++) {
        const double z = (x[k] - places[k]) / widths[k];
        slope[k] = -tanh(z / 2) / widths[k];
        sum -= fabs(z) + 2 * log1p(exp(-fabs(z)));
    }
    return sum;
}

static double gamma_2(const double *x, int64_t cols, double *slope)
{
    (void)cols;
    slope[0] = 1 / x[0] - 1;
    return log(x[0]) - x[0];
}

/* Beta(2, 5) on (1, 3), a reflected exponential under 4, and a standard normal. */
static double mixed_bounds(const double *x, int64_t cols, double *slope)
{
    (void)cols;
    slope[0] = 1 / (x[0] - 1) - 4 / (3 - x[0]);
    slope[1] = 1;
    return log(x[0] - 1) + 4 * log(3 - x[0]) + x[1] + standard(x + 2, 1, slope + 2);
}

static double half_normal(const double *x, int64_t cols, double *slope)
{
    return x[0] > 0 ? standard(x, cols, slope) : -(double)INFINITY;
}

static double funnel(const double *x, int64_t cols, double *slope)
{
    const double precision = exp(-x[0]);
    double sum = 0;
    for (int64_t k = 1; k < cols; k++) {
        slope[k] = -x[k] * precision;
        sum += x[k] * x[k] * precision / 2;
    }
    slope[0] = sum - x[0] / 9 - (double)(cols - 1) / 2;
    return -x[0] * x[0] / 18 - (double)(cols - 1) * x[0] / 2 - sum;
}

static double improper(const double *x, int64_t cols, double *slope)
{
    slope[0] = 0;
    return standard(x + 1, cols - 1, slope + 1);
}

/* Beta(1, 0.01), most of whose mass is nearer to 1 than any double is. */
static double past_rounding(const double *x, int64_t cols, double *slope)
{
    (void)cols;
    slope[0] = 0.99 / (1 - x[0]);
    return -0.99 * log1p(-x[0]);
}

START_TEST(a_gaussian_takes_about_one_gradient_for_each_independent_draw)
{
    begin(correlated, uniform_matrix(use_variant(_i), 64, 6, -2, 2));
    const lmo_span draws = converge(6);
    double bulk[6], tail[6], again[6];
    ASSERT_OK(lmo_task_read_diagnostics(task, lmo_span_none(), lmo_span_f64(bulk, 1, 6),
                                        lmo_span_f64(tail, 1, 6)));
    ASSERT_OK(lmo_diagnose_chains(context, lmo_view_of(draws), 64, lmo_span_none(),
                                  lmo_span_f64(again, 1, 6), lmo_span_none()));
    for (int col = 0; col < 6; col++) {
        check_moments(draws, col, 0, 10);
        ck_assert_double_eq(bulk[col], again[col]);
        ck_assert_double_lt(64 * figure(LMO_FIGURE_GRADIENTS) / fmin(bulk[col], tail[col]), 2);
    }
    ck_assert_double_gt(figure(LMO_FIGURE_ACCEPTANCE), 0.99);
    ck_assert_double_eq(figure(LMO_FIGURE_DIVERGENCES), 0);
    ck_assert_double_eq(figure(LMO_FIGURE_THINNING), 1);
    ck_assert(isnan(figure(LMO_FIGURE_DISTANCE)));
    end();
}
END_TEST

START_TEST(the_dimension_may_pass_the_number_of_chains)
{
    const int64_t cols = _i == 0 ? 60 : MAX_COLS;
    begin(correlated, uniform_matrix(LMO_F64, 32, cols, -2, 2));
    const lmo_span draws = converge(cols);
    for (int64_t col = 0; col < cols; col += 29)
        check_moments(draws, col, 0, 10);
    end();
}
END_TEST

START_TEST(chains_arrive_from_afar_at_any_scale)
{
    begin(far_and_skewed, zeros(LMO_F64, _i % 2 ? 1 : 32, 3));
    ASSERT_OK(lmo_task_set_seed(task, (uint64_t)_i));
    ASSERT_OK(lmo_task_set_chains(task, 32));
    const lmo_span draws = converge(3);
    for (int col = 0; col < 3; col++)
        check_moments(draws, col, places[col], pow(M_PI * widths[col], 2) / 3);
    end();
}
END_TEST

START_TEST(no_draw_passes_a_bound)
{
    /* Half of the starts are past it. */
    begin(gamma_2, uniform_matrix(_i ? LMO_F32 : LMO_F64, 128, 1, -2, 2));
    ASSERT_OK(lmo_task_set_bounds(task, lmo_view_f32((float[]){0}, 1, 1), lmo_view_none()));
    const lmo_span draws = converge(1);
    check_moments(draws, 0, 2, 2);
    ck_assert_double_gt(asked.least, 0);
    for (int64_t row = 0; row < draws.rows; row++)
        ck_assert_double_gt(peek(lmo_view_of(draws), row, 0), 0);
    end();
}
END_TEST

START_TEST(each_coordinate_has_bounds_of_its_own)
{
    begin(mixed_bounds, lmo_span_f64((double[]){2, 0, 0}, 1, 3));
    ASSERT_OK(lmo_task_set_bounds(
        task, lmo_view_f64((double[]){1, -(double)INFINITY, -(double)INFINITY}, 1, 3),
        lmo_view_f64((double[]){3, 4, INFINITY}, 1, 3)));
    const lmo_span draws = converge(3);
    ck_assert_int_eq(draws.rows, (int64_t)128 * DRAWS);
    check_moments(draws, 0, 1 + 4.0 / 7, 4 * 10.0 / (49 * 8));
    check_moments(draws, 1, 3, 1);
    check_moments(draws, 2, 0, 1);
    end();
}
END_TEST

static double about_three(const double *x, int64_t cols, double *slope)
{
    (void)cols;
    return standard((double[]){x[0] - 3}, 1, slope);
}

START_TEST(a_far_bound_costs_no_digits)
{
    static const double bounds[][2] = {{-1e14, INFINITY}, {-(double)INFINITY, 1e14}, {-1e14, 1e15},
                                       {-1e14, 30},       {-DBL_MAX, DBL_MAX},       {-9, 1e30}};
    begin(about_three, uniform_matrix(LMO_F64, 32, 1, -2, 2));
    ASSERT_OK(lmo_task_set_bounds(task, lmo_view_f64(bounds[_i], 1, 1),
                                  lmo_view_f64(bounds[_i] + 1, 1, 1)));
    const lmo_span draws = converge(1);
    check_moments(draws, 0, 3, 1);
    int64_t round_numbers = 0;
    for (int64_t row = 0; row < draws.rows; row++)
        round_numbers += fmod(get(draws, row, 0), 0x1p-30) == 0;
    ck_assert_int_lt(round_numbers, 5);
    end();
}
END_TEST

/* Beta(2, 5) on (-3, 4), and an exponential above -5. */
static double across_zero(const double *x, int64_t cols, double *slope)
{
    (void)cols;
    slope[0] = 1 / (x[0] + 3) - 4 / (4 - x[0]);
    slope[1] = -0.25;
    return log(x[0] + 3) + 4 * log(4 - x[0]) - x[1] / 4;
}

START_TEST(bounds_on_both_sides_of_zero_keep_the_law)
{
    begin(across_zero, zeros(LMO_F64, 1, 2));
    ASSERT_OK(lmo_task_set_bounds(task, lmo_view_f64((double[]){-3, -5}, 1, 2),
                                  lmo_view_f64((double[]){4, INFINITY}, 1, 2)));
    const lmo_span draws = converge(2), levels = zeros(LMO_F64, draws.rows, 1);
    check_moments(draws, 0, -1, 49 * 10.0 / (49 * 8));
    check_moments(draws, 1, -1, 16);
    ASSERT_OK(lmo_task_read_draw_statistics(task, levels, lmo_span_none(), lmo_span_none()));
    for (int64_t row = 0; row < draws.rows; row += 7)
        ck_assert_double_eq_tol(get(levels, row, 0),
                                across_zero((double *)draws.data + 2 * row, 2, (double[2]){0}),
                                1e-12);
    end();
}
END_TEST

static const double sizes[] = {2e30, 1e-3, 0, 0}, deviations[] = {1e28, 1e-15, 1e25, 1e-25};
static double of_all_sizes(const double *x, int64_t cols, double *slope)
{
    double z[4];
    for (int k = 0; k < 4; k++)
        z[k] = (x[k] - sizes[k]) / deviations[k];
    const double value = standard(z, cols, slope);
    for (int k = 0; k < 4; k++)
        slope[k] /= deviations[k];
    return value;
}

START_TEST(the_scatter_of_a_start_follows_each_scale)
{
    begin(of_all_sizes, matrix_of(LMO_F64, 1, 4, sizes));
    const lmo_span draws = converge(4);
    for (int col = 0; col < 4; col++)
        check_moments(draws, col, sizes[col], pow(deviations[col], 2));
    ck_assert_int_lt(asked.calls, 500);
    end();
}
END_TEST

START_TEST(no_chain_stays_in_a_heavy_tail)
{
    begin(student, zeros(LMO_F64, 1, 30));
    check_student(converge(30));
    end();
}
END_TEST

static double least_size(int64_t cols)
{
    double sizes_of[2][MAX_COLS], least = INFINITY;
    ASSERT_OK(lmo_task_read_diagnostics(task, lmo_span_none(), lmo_span_f64(sizes_of[0], 1, cols),
                                        lmo_span_f64(sizes_of[1], 1, cols)));
    for (int64_t col = 0; col < cols; col++)
        least = fmin(least, fmin(sizes_of[0][col], sizes_of[1][col]));
    return least;
}

START_TEST(a_run_costs_what_was_asked_for_and_can_go_on)
{
    begin(correlated, uniform_matrix(LMO_F64, 1, 6, -2, 2));
    ASSERT_OK(lmo_task_set_seed(task, (uint64_t)_i));
    ASSERT_OK(lmo_task_set_effective(task, 400));
    const lmo_span first = converge(6);
    const double chains = figure(LMO_FIGURE_CHAINS), warm_up = figure(LMO_FIGURE_WARM_UP_GRADIENTS);
    ck_assert_double_ge(least_size(6), 400);
    ck_assert_double_lt(chains * (double)asked.calls, 3000);

    ASSERT_OK(lmo_task_set_effective(task, 5000));
    const lmo_span more = converge(6);
    ck_assert_double_ge(least_size(6), 5000);
    ck_assert_double_lt(chains * (double)asked.calls, 12000);
    ck_assert_double_eq(figure(LMO_FIGURE_WARM_UP_GRADIENTS), warm_up);
    const size_t length = (size_t)(first.rows / (int64_t)chains * 6);
    ck_assert_mem_eq((double *)more.data + more.rows / (int64_t)chains * 6,
                     (double *)first.data + length, length * sizeof(double));
    end();
}
END_TEST

START_TEST(the_monte_carlo_error_is_that_of_the_mean)
{
    double squares = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        begin(gamma_2, MATRIX(LMO_F64, 1, 1, 1));
        ASSERT_OK(lmo_task_set_bounds(task, lmo_view_f64((double[]){0}, 1, 1), lmo_view_none()));
        ASSERT_OK(lmo_task_set_seed(task, seed));
        ASSERT_OK(lmo_task_set_effective(task, 400));
        const lmo_span draws = converge(1);
        double mean = 0, error;
        for (int64_t row = 0; row < draws.rows; row++)
            mean += get(draws, row, 0) / (double)draws.rows;
        ASSERT_OK(lmo_task_read_mcse(task, lmo_span_f64(&error, 1, 1)));
        squares += pow((mean - 2) / error, 2);
    }
    ck_assert_double_eq_tol(squares, 100, 3.5 * sqrt(200)); /* χ² */
    end();
}
END_TEST

START_TEST(a_density_of_zero_is_a_rejection)
{
    begin(half_normal, uniform_matrix(LMO_F64, 64, 2, -2, 2));
    check_moments(converge(2), 0, sqrt(2 / M_PI), 1 - 2 / M_PI);
    ck_assert_double_eq(figure(LMO_FIGURE_DIVERGENCES), 0);
    end();
}
END_TEST

START_TEST(what_cannot_be_sampled_gets_a_negative_verdict)
{
    static const struct {
        law_fn *law;
        int64_t cols;
        const char *words;
    } cases[] = {{funnel, 6, "along coordinate 0, as in a funnel"},
                 {improper, 2, "disagree on coordinate 0,"},
                 {past_rounding, 1, "bends too sharply"}};
    begin(cases[_i].law, uniform_matrix(LMO_F64, 24, cases[_i].cols, -2, 2));
    ASSERT_OK(lmo_task_set_draws(task, 50));
    if (cases[_i].law == past_rounding)
        ASSERT_OK(lmo_task_set_bounds(task, lmo_view_f64((double[]){0}, 1, 1),
                                      lmo_view_f64((double[]){1}, 1, 1)));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_NOT_CONVERGED);
    assert_says(cases[_i].words);
    ck_assert_int_eq(read_draws(cases[_i].cols).rows, (int64_t)24 * 50);
    const lmo_span divergences = zeros(LMO_F32, (int64_t)24 * 50, 1);
    ASSERT_OK(lmo_task_read_draw_statistics(task, lmo_span_none(), divergences, lmo_span_none()));
    double sum = 0;
    for (int64_t row = 0; row < divergences.rows; row++)
        sum += get(divergences, row, 0);
    ck_assert_double_eq(sum, figure(LMO_FIGURE_DIVERGENCES));
    end();
}
END_TEST

static double lofty(const double *x, int64_t cols, double *slope)
{
    return 1e8 + standard(x, cols, slope);
}

START_TEST(a_density_that_rounding_hides_gets_a_negative_verdict)
{
    begin(lofty, uniform_matrix(LMO_F32, 32, 1, -2, 2));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_NOT_CONVERGED);
    ck_assert_ptr_nonnull(strstr(lmo_task_verdict(task), "f32 rounds it"));
    begin(lofty, uniform_matrix(LMO_F64, 32, 1, -2, 2));
    check_moments(converge(1), 0, 0, 1);
    end();
}
END_TEST

static double remote(const double *x, int64_t cols, double *slope)
{
    return standard((double[]){x[0], x[1] - 1e7}, cols, slope);
}

START_TEST(a_coordinate_that_rounding_hides_gets_a_negative_verdict)
{
    begin(remote, MATRIX(LMO_F32, 1, 2, 0, 1e7));
    ASSERT_OK(lmo_task_set_chains(task, 16));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_NOT_CONVERGED);
    assert_says("coordinate 1 varies so little");
    end();
}
END_TEST

START_TEST(too_few_draws_are_not_enough)
{
    begin(standard, uniform_matrix(LMO_F64, 2, 1, -2, 2));
    ASSERT_OK(lmo_task_set_draws(task, 41));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_NOT_CONVERGED);
    ck_assert_ptr_nonnull(strstr(lmo_task_verdict(task), "more draws"));
    ck_assert_double_eq(figure(LMO_FIGURE_THINNING), 1);
    end();
}
END_TEST

static double spoiling;
static double spoiled(const double *x, int64_t cols, double *slope)
{
    const double value = standard(x, cols, slope);
    slope[cols - 1] *= spoiling;
    return value;
}

START_TEST(a_wrong_gradient_is_caught_at_the_start)
{
    spoiling = (double[]){-1, 0, 2, 1.05}[_i / 2];
    begin(spoiled, uniform_matrix(_i % 2 ? LMO_F32 : LMO_F64, 16, 40, -2, 2));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "its coordinate 39 is", lmo_task_run(task));
    ck_assert_int_lt(asked.calls, 150);
    end();
}
END_TEST

/* Right gradients that finite differences find hard: at a kink, under heavy rounding, and fine. */
static double awkward(const double *x, int64_t cols, double *slope)
{
    (void)cols;
    slope[0] = x[0] < 0 ? 1 : -1;
    slope[1] = -x[1];
    slope[2] = cos(1e5 * x[2]);
    return (double)(float)(3000 - fabs(x[0]) - x[1] * x[1] / 2) + 1e-5 * sin(1e5 * x[2]);
}

static double offset;
static double rounded(const double *x, int64_t cols, double *slope)
{
    return (double)(float)(offset + standard(x, cols, slope)) + 0.1;
}

START_TEST(a_right_gradient_is_never_refused)
{
    for (int k = 0; k < 24; k++) {
        offset = ldexp(1.3, k);
        begin(rounded, uniform_matrix(LMO_F64, 300, 1, -20, 20));
        ck_assert_double_eq(figure(LMO_FIGURE_DRAWS), 0);
    }
    const lmo_span start = uniform_matrix(LMO_F64, 3000, 3, -2, 2);
    set(start, 0, 0, 0);
    begin(awkward, start);
    ck_assert_double_eq(figure(LMO_FIGURE_DRAWS), 0);
    end();
}
END_TEST

START_TEST(a_start_with_no_density_is_refused)
{
    begin(gamma_2, uniform_matrix(LMO_F64, 8, 1, -2, -1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "no row of start has a finite log density",
                 lmo_task_run(task));
    ASSERT_OK(lmo_task_set_bounds(task, lmo_view_f64((double[]){0}, 1, 1), lmo_view_none()));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "strictly within the bounds", lmo_task_run(task));
    spoiling = NAN;
    begin(spoiled, zeros(LMO_F64, 1, 2));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "no row of start has a finite gradient", lmo_task_run(task));
    end();
}
END_TEST

START_TEST(one_usable_row_is_enough_for_few_chains)
{
    const lmo_span start = uniform_matrix(LMO_F64, 11, 1, -2, -1);
    set(start, 10, 0, 1);
    begin(gamma_2, start);
    ASSERT_OK(lmo_task_set_effective(task, 400));
    converge(1);
    end();
}
END_TEST

START_TEST(a_funnel_is_given_up_early)
{
    begin(funnel, zeros(LMO_F64, 1, 10));
    ASSERT_OK(lmo_task_set_seed(task, (uint64_t)_i));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_NOT_CONVERGED);
    assert_says("along coordinate 0,");
    ck_assert_int_lt(128 * asked.calls, 2000000);
    end();
}
END_TEST

static int stop_often(void *user, double done)
{
    double *last = user;
    ck_assert(*last <= done && done <= 1);
    *last = done;
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "own callback", lmo_task_set_effective(task, 1));
    return asked.calls % 7 == 0;
}

START_TEST(stops_failures_and_threads_change_no_bit)
{
    const lmo_span start = uniform_matrix(LMO_F64, 16, 3, -2, 2);
    begin(far_and_skewed, start);
    const lmo_span expected = converge(3);

    ASSERT_OK(lmo_context_set_threads(context, 3));
    begin(far_and_skewed, start);
    asked.failing_call = 150;
    ASSERT_FAILS(LMO_ERROR_CALLBACK, "log density", lmo_task_run(task));
    ck_assert_int_eq(lmo_context_callback_code(context), 7);
    double done = 0, rhat[3];
    ASSERT_OK(lmo_task_set_progress(task, stop_often, &done));
    int runs = 0;
    do {
        ASSERT_OK(lmo_task_run(task));
        if (++runs % 8 != 1)
            continue;
        ASSERT_OK(lmo_task_read_diagnostics(task, lmo_span_f64(rhat, 1, 3), lmo_span_none(),
                                            lmo_span_none()));
        ck_assert_int_eq(isnan(rhat[0]) != 0, figure(LMO_FIGURE_DRAWS) < 4);
    } while (lmo_task_outcome(task) == LMO_OUTCOME_STOPPED);
    ck_assert_int_gt(runs, 10);
    ck_assert_double_eq(done, 1);
    ck_assert(same_bits(read_draws(3), expected));

    begin(far_and_skewed, start);
    ASSERT_OK(lmo_task_set_seed(task, 1));
    ck_assert(!same_bits(converge(3), expected));
    end();
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    const lmo_view one = lmo_view_f64((double[]){1}, 1, 1);
    const lmo_view nan = lmo_view_f64((double[]){NAN}, 1, 1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "NULL", lmo_task_create_sample(context, NULL, 0, one, &task));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "start", lmo_task_create_sample(context, ask, 0, nan, &task));
    ck_assert_str_eq(lmo_task_verdict(NULL), "");
    begin(standard, zeros(LMO_F64, 1, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "chains", lmo_task_set_chains(task, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "draws", lmo_task_set_draws(task, 3));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "effective", lmo_task_set_effective(task, 0));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "scouts", lmo_task_set_scouts(task, -1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "under upper", lmo_task_set_bounds(task, one, one));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "under upper", lmo_task_set_bounds(task, nan, one));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "upper",
                 lmo_task_set_bounds(task, one, lmo_view_f64((double[]){2, 3}, 1, 2)));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "a sample has no", lmo_task_set_step_size(task, 1));
    ASSERT_OK(lmo_task_set_chains(task, INT32_MAX));
    ASSERT_OK(lmo_task_set_draws(task, INT32_MAX));
    ASSERT_FAILS(LMO_ERROR_MEMORY, "", lmo_task_run(task));
    ASSERT_OK(lmo_task_set_chains(task, 4));
    ASSERT_OK(lmo_task_set_draws(task, 4));
    const lmo_span room = zeros(LMO_F64, 15, 1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "no draws yet", lmo_task_read_draws(task, room));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "has begun", lmo_task_set_draws(task, 5));
    ASSERT_OK(lmo_task_run(task));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "draws", lmo_task_read_draws(task, room));
    end();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_gaussian_takes_about_one_gradient_for_each_independent_draw, 0,
                        variant_count());
    tcase_add_loop_test(tests, the_dimension_may_pass_the_number_of_chains, 0, 2);
    tcase_add_loop_test(tests, chains_arrive_from_afar_at_any_scale, 0, 4);
    tcase_add_loop_test(tests, no_draw_passes_a_bound, 0, 2);
    tcase_add_test(tests, each_coordinate_has_bounds_of_its_own);
    tcase_add_loop_test(tests, a_far_bound_costs_no_digits, 0, 6);
    tcase_add_test(tests, bounds_on_both_sides_of_zero_keep_the_law);
    tcase_add_test(tests, the_scatter_of_a_start_follows_each_scale);
    tcase_add_test(tests, no_chain_stays_in_a_heavy_tail);
    tcase_add_loop_test(tests, a_run_costs_what_was_asked_for_and_can_go_on, 0, 3);
    tcase_add_test(tests, the_monte_carlo_error_is_that_of_the_mean);
    tcase_add_test(tests, a_coordinate_that_rounding_hides_gets_a_negative_verdict);
    tcase_add_test(tests, a_density_of_zero_is_a_rejection);
    tcase_add_loop_test(tests, what_cannot_be_sampled_gets_a_negative_verdict, 0, 3);
    tcase_add_test(tests, a_density_that_rounding_hides_gets_a_negative_verdict);
    tcase_add_test(tests, too_few_draws_are_not_enough);
    tcase_add_loop_test(tests, a_wrong_gradient_is_caught_at_the_start, 0, 8);
    tcase_add_test(tests, a_right_gradient_is_never_refused);
    tcase_add_test(tests, a_start_with_no_density_is_refused);
    tcase_add_test(tests, one_usable_row_is_enough_for_few_chains);
    tcase_add_loop_test(tests, a_funnel_is_given_up_early, 0, 2);
    tcase_add_test(tests, stops_failures_and_threads_change_no_bit);
    tcase_add_test(tests, bad_arguments_are_refused);
}
