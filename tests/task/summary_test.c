/* Summaries: closed forms, messy data, and their margin over random rows. */
#include "tasks.h"

#include <math.h>

enum {
    FORMS = 4 /* bit 0 asks for real rows, and bit 1 for weights */
};

static lmo_dtype precision(int index)
{
    return index % 2 == 0 ? LMO_F32 : LMO_F64;
}

static lmo_task *summary_in_form(lmo_span data, int64_t count, int form)
{
    return summary_of(wrap_particles(data), count, form & 1, form >> 1 & 1);
}

static double nearest(lmo_span points, double value)
{
    double least = HUGE_VAL;
    for (int64_t i = 0; i < points.rows; i++)
        least = fmin(least, fabs(get(points, i, 0) - value));
    return least;
}

/* E‖x - y‖ with these weights, which may be left out for equal ones. */
static double mean_distance(lmo_span x, lmo_span a, lmo_span y, lmo_span b)
{
    x = copy_as(LMO_F64, x);
    y = copy_as(LMO_F64, y);
    double sum = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < y.rows; j++) {
            double square = 0;
            for (int64_t k = 0; k < x.cols; k++) {
                const double gap =
                    ((double *)x.data)[i * x.cols + k] - ((double *)y.data)[j * x.cols + k];
                square += gap * gap;
            }
            sum += sqrt(square) * (a.data ? get(a, i, 0) : 1 / (double)x.rows) *
                   (b.data ? get(b, j, 0) : 1 / (double)y.rows);
        }
    }
    return sum;
}

static void assert_within_range(lmo_span points, lmo_span data)
{
    for (int64_t col = 0; col < data.cols; col++) {
        double least = HUGE_VAL, most = -HUGE_VAL;
        for (int64_t j = 0; j < data.rows; j++) {
            least = fmin(least, get(data, j, col));
            most = fmax(most, get(data, j, col));
        }
        for (int64_t i = 0; i < points.rows; i++)
            ck_assert(get(points, i, col) >= least && get(points, i, col) <= most);
    }
}

START_TEST(swaps_find_the_best_two_rows)
{
    lmo_task *task = summary_in_form(MATRIX(precision(_i), 6, 1, 0, 1, 2, 10, 11, 12), 2, 1);
    ck_assert(same_bits(result_of(task, 2, 1), MATRIX(LMO_F64, 2, 1, 1, 11)));
    int64_t rows[2];
    ASSERT_OK(lmo_task_read_indices(task, rows, 2));
    ck_assert(rows[0] == 1 && rows[1] == 4);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISTANCE), 2.0 / 9, 1e-12);
}
END_TEST

/* The best places on a line are the quantiles of the middles. The longer line is streamed. */
START_TEST(a_missing_value_code_changes_nothing)
{
    const int64_t repeats = _i / 2 % 2 == 0 ? 1 : 300;
    const lmo_span data = zeros(precision(_i), 101 * repeats, 1);
    for (int64_t j = 0; j < data.rows; j++)
        set(data, j, 0, j % 101 < 100 ? (double)(j % 101) : _i < 8 ? 999999 : 1e30);
    const lmo_span points = result_of(summary_in_form(data, 10, _i / 4 % 2), 10, 1);
    for (int k = 0; k < 10; k++)
        ck_assert_double_le(nearest(points, 5 + 10 * k), 1);
}
END_TEST

START_TEST(mixed_units_are_standardised_unasked)
{
    const lmo_span data = zeros(precision(_i), 365, 2);
    for (int64_t i = 0; i < 365; i++) {
        set(data, i, 0, 1700000000 + 86400 * (double)i);
        set(data, i, 1, (double)(10 + 7 * i % 11));
    }
    lmo_task *task = summary_in_form(data, 20, 0);
    const lmo_span points = result_of(task, 20, 2), scales = zeros(LMO_F64, 1, 2);
    assert_within_range(points, data);
    double square = 0;
    for (int64_t i = 0; i < 20; i++)
        square += pow(get(points, i, 1) - 15, 2) / 20;
    ck_assert_double_eq_tol(square, 10, 1.5); /* the variance of 11 integers */
    ASSERT_OK(lmo_task_read_scales(task, scales));
    ck_assert_double_eq_tol(get(scales, 0, 0), 86400 * sqrt((365 * 365 - 1) / 12.0), 10);
    ck_assert_double_eq(figure_of(task, LMO_FIGURE_STANDARDISED), 1);

    task = summary_in_form(data, 20, 0);
    ASSERT_OK(lmo_task_set_units(task, LMO_UNITS_RAW));
    assert_within_range(result_of(task, 20, 2), data);
    ck_assert_double_eq(figure_of(task, LMO_FIGURE_STANDARDISED), 0);
}
END_TEST

START_TEST(neither_a_wild_value_nor_constants_pass_for_mixed_units)
{
    const lmo_span data = uniform_matrix(LMO_F64, 3000, 4, 0, 1);
    set(data, 17, 0, 1e9);
    for (int64_t j = 0; j < data.rows; j++) {
        set(data, j, 2, 0);
        set(data, j, 3, 5);
    }
    ck_assert_double_eq(figure_of(summary_in_form(data, 2, 0), LMO_FIGURE_STANDARDISED), 0);

    lmo_task *task = summary_in_form(data, 2, 0);
    const lmo_span scales = zeros(LMO_F64, 1, 4);
    ASSERT_OK(lmo_task_set_units(task, LMO_UNITS_STANDARD));
    ASSERT_OK(lmo_task_read_scales(task, scales));
    ck_assert_double_eq_tol(get(scales, 0, 0), sqrt(1.0 / 12), 0.01);
}
END_TEST

START_TEST(a_code_in_any_share_of_the_rows_leaves_the_rest_their_values)
{
    const double share = (const double[]){0.1, 0.3, 0.8}[_i / 4];
    const lmo_span data = normal_matrix(LMO_F64, _i % 2 ? 6000 : 600, 2, 0, 1);
    for (int64_t j = 0; j < data.rows; j++)
        if ((double)(j % 10) < 10 * share - 0.5)
            set(data, j, 0, -999999);
    lmo_task *task = summary_in_form(data, 50, _i / 2 % 2);
    ck_assert_double_le(figure_of(task, LMO_FIGURE_DISTANCE), 0.1); /* of the start */
    const lmo_span points = result_of(task, 50, 2);
    double coded = 0, square = 0;
    for (int64_t i = 0; i < 50; i++) {
        const double x = get(points, i, 0);
        coded += x < -999998;
        square += x < -999998 ? 0 : x * x;
    }
    ck_assert_double_eq_tol(coded, 50 * share, 1e-9);
    ck_assert_double_eq_tol(square / (50 - coded), 1, 0.3);
}
END_TEST

START_TEST(a_long_tail_stays_within_its_range)
{
    const lmo_span data = uniform_matrix(precision(_i), _i < 2 ? 400 : 9000, 2, -3, 3);
    for (int64_t k = 0; k < 2 * data.rows; k++)
        set(data, 0, k, pow(10, get(data, 0, k)));
    lmo_task *task = summary_in_form(data, 30, 0);
    assert_within_range(result_of(task, 30, 2), data);
    ck_assert_double_ge(figure_of(task, LMO_FIGURE_JOINT_RANDOM_ROWS), 90);
}
END_TEST

/* Clusters, far from the origin, with a constant column and duplicates, and perhaps weights. */
START_TEST(every_form_beats_random_rows_threefold)
{
    seed_random(300 + (uint64_t)_i);
    const int form = _i % FORMS;
    const int64_t rows = _i / FORMS % 2 ? 2600 : 300, count = _i / FORMS % 2 ? 100 : 25,
                  cols = 2 + random_below(3);
    const lmo_dtype dtype = precision((int)random_below(2));
    const double scale = pow(10, random_uniform(-6, 6)),
                 offset = scale * (dtype == LMO_F32 ? 1e3 : 1e9);
    const lmo_span centres = normal_matrix(LMO_F64, 4, cols, 0, 3), data = zeros(dtype, rows, cols);
    const lmo_span b =
        _i >= 2 * FORMS ? uniform_matrix(dtype, rows, 1, 0, 2 / (double)rows) : lmo_span_none();
    double total = 0;
    for (int64_t j = 0; j < rows; j++) {
        for (int64_t k = 0; k < cols; k++)
            set(data, j, k,
                k == 0       ? offset
                : j % 5 == 4 ? get(data, j - 1, k)
                             : offset + scale * (get(centres, j % 4, k) + random_normal()));
        total += b.data ? get(b, j, 0) : 0;
    }
    const lmo_span shares = b.data ? copy_as(LMO_F64, b) : b;
    if (b.data)
        scale_by(shares, 1 / total);

    lmo_task *task = summary_of(make_particles(data, b), count, form & 1, form >> 1);
    ASSERT_OK(lmo_task_set_seed(task, (uint64_t)_i));
    ASSERT_OK(lmo_task_set_units(task, LMO_UNITS_RAW)); /* those of the distances below */
    const lmo_span x = result_of(task, count, cols), a = weights_of(task, count);
    assert_within_range(x, data);
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        ck_assert_double_ge(get(a, i, 0), 0);
        sum += get(a, i, 0);
    }
    ck_assert_double_eq_tol(sum, 1, 1e-12);
    const double within = mean_distance(data, shares, data, shares);
    const double distance =
        2 * mean_distance(x, a, data, shares) - mean_distance(x, a, x, a) - within;
    ck_assert_double_le(distance, within / (double)count / 3);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISTANCE), distance, 0.02 * distance);
    const double random_rows = 1 / (distance / within + 1 / (double)rows);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_JOINT_RANDOM_ROWS), random_rows,
                            0.1 * random_rows);

    int64_t indices[100];
    if (!(form & 1))
        return;
    ASSERT_OK(lmo_task_read_indices(task, indices, count));
    for (int64_t i = 0; i < count; i++)
        ck_assert((i == 0 || indices[i] > indices[i - 1]) &&
                  get(x, i, 1) == get(data, indices[i], 1));
}
END_TEST

/* The reference is the exact sum, which other suites hold to its definition. */
START_TEST(a_large_summary_estimates_its_distance)
{
    const lmo_span data = normal_matrix(LMO_F32, 11000, (const int64_t[]){1, 2, 6, 2}[_i], 0, 1);
    for (int64_t j = 0; _i == 3 && j < data.rows; j++)
        set(data, j, 0, exp(get(data, j, 0)));
    lmo_task *task = summary_in_form(data, 30, 1);
    const discrepancy problem = {LMO_KERNEL_ENERGY, 1, .x = result_of(task, 30, data.cols),
                                 .y = copy_as(LMO_F64, data)};
    const double exact = 2 * value_at(objective_of(problem), wrap_particles(problem.x));
    ck_assert_double_gt(figure_of(task, LMO_FIGURE_DISTANCE_SLICES), 0);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISTANCE), exact, 0.15 * exact);
}
END_TEST

START_TEST(a_rare_far_cluster_gets_its_share)
{
    const lmo_span data = normal_matrix(LMO_F64, 6000, 2, 0, 1);
    for (int64_t j = 0; j < data.rows; j += 50)
        for (int64_t k = 0; k < 2; k++)
            set(data, j, k, get(data, j, k) + 1e4);
    lmo_task *task = summary_in_form(data, 50, _i);
    const lmo_span x = result_of(task, 50, 2), a = weights_of(task, 50);
    double share = 0;
    for (int64_t i = 0; i < 50; i++) {
        const bool is_far = fabs(get(x, i, 0) - 1e4) < 5;
        ck_assert(is_far || fabs(get(x, i, 0)) < 5);
        share += is_far ? get(a, i, 0) : 0;
    }
    ck_assert_double_eq_tol(share, 0.02, 1e-4);
}
END_TEST

/* At the least over the simplex, the witness is level on the points with weight and no lower
 * elsewhere. */
START_TEST(the_weights_meet_the_conditions_of_optimality)
{
    const lmo_kernel_kind kind = (lmo_kernel_kind)(1 + _i % KERNEL_COUNT);
    const lmo_span data = normal_matrix(LMO_F64, 150, 2, 0, 1);
    lmo_task *task = summary_in_form(data, 30, _i < KERNEL_COUNT ? 3 : 2);
    ASSERT_OK(lmo_task_set_kernel(task, kind, 1.5));
    const lmo_span x = result_of(task, 30, 2);
    const discrepancy problem = {kind, 1.5, .x = x, .y = data, .a = weights_of(task, 30)};
    const answer found = reference_answer(problem, x);
    double level = 0;
    for (int64_t i = 0; i < 30; i++)
        level += get(problem.a, i, 0) * get(found.witness, i, 0);
    for (int64_t i = 0; i < 30; i++)
        ck_assert_double_ge(get(found.witness, i, 0), level - 1e-10);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_OBJECTIVE), 2 * found.value, 1e-12);
}
END_TEST

START_TEST(any_kernel_streams_and_beats_random_rows)
{
    const lmo_span data = normal_matrix(LMO_F32, 5000, 3, 0, 1);
    lmo_task *task = summary_in_form(data, 60, 0);
    ASSERT_OK(lmo_task_set_kernel(task, (lmo_kernel_kind)_i, 0));
    ASSERT_OK(lmo_task_set_steps(task, 30));
    const double first = figure_of(task, LMO_FIGURE_OBJECTIVE);
    ASSERT_OK(lmo_task_run(task));
    /* One particle out of the kernel's reach has MMD² = 1 + E k(y, y'), and 60 random rows have
     * (1 - E k(y, y'))/60. */
    discrepancy far = {(lmo_kernel_kind)_i, figure_of(task, LMO_FIGURE_BANDWIDTH),
                       .x = MATRIX(LMO_F32, 1, 3, 1e6, 0, 0), .y = data};
    far.y.rows = 300;
    const double of_random_rows = (2 - 2 * reference_answer(far, far.x).value) / 60;
    ck_assert_double_le(figure_of(task, LMO_FIGURE_OBJECTIVE), fmin(first, of_random_rows / 3));
}
END_TEST

START_TEST(few_distinct_rows_are_summarised_exactly)
{
    const lmo_span data = zeros(LMO_F64, _i < FORMS ? 8 : 40000, 2);
    for (int64_t j = 0; j < data.rows; j += 4)
        set(data, j, 0, 3);
    lmo_task *task = summary_in_form(data, 8, _i % FORMS);
    ASSERT_OK(lmo_task_run(task));
    ck_assert_double_le(figure_of(task, LMO_FIGURE_DISTANCE), 1e-6);
    task = summary_in_form(zeros(LMO_F64, data.rows, 2), 8, _i % FORMS);
    ASSERT_OK(lmo_task_set_kernel(task, LMO_KERNEL_GAUSSIAN, 0));
    ck_assert(same_bits(result_of(task, 8, 2), zeros(LMO_F64, 8, 2)));
}
END_TEST

START_TEST(threads_change_no_bit)
{
    const lmo_span data = normal_matrix(LMO_F64, 9000, 3, 0, 1);
    lmo_span results[2];
    for (int k = 0; k < 2; k++) {
        ASSERT_OK(lmo_context_set_threads(context, 1 + 2 * k));
        lmo_task *task = summary_in_form(data, 30, _i);
        if (_i == 0)
            ASSERT_OK(lmo_task_set_steps(task, 10));
        results[k] = result_of(task, 30, 3);
    }
    ck_assert(same_bits(results[0], results[1]));
}
END_TEST

START_TEST(impossible_counts_are_refused)
{
    const lmo_span data = MATRIX(LMO_F64, 3, 1, 1, 2, 3);
    lmo_task *task;
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "count is 0",
                 lmo_task_create_summary(context, wrap_particles(data), 0, &task));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "only 3 rows to", lmo_task_run(summary_in_form(data, 4, 1)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "only 2 rows of positive weight",
                 lmo_task_run(summary_of(make_particles(data, MATRIX(LMO_F64, 3, 1, 1, 0, 1e-300)),
                                         3, 1, 0)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "weighted summary",
                 lmo_task_run(summary_in_form(data, 8193, 2)));
    ck_assert(same_bits(result_of(summary_in_form(data, 3, 1), 3, 1), data));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, swaps_find_the_best_two_rows, 0, 2);
    tcase_add_loop_test(tests, a_missing_value_code_changes_nothing, 0, 16);
    tcase_add_loop_test(tests, mixed_units_are_standardised_unasked, 0, 2);
    tcase_add_test(tests, neither_a_wild_value_nor_constants_pass_for_mixed_units);
    tcase_add_loop_test(tests, a_code_in_any_share_of_the_rows_leaves_the_rest_their_values, 0, 12);
    tcase_add_loop_test(tests, a_long_tail_stays_within_its_range, 0, 4);
    tcase_add_loop_test(tests, every_form_beats_random_rows_threefold, 0, 4 * FORMS);
    tcase_add_loop_test(tests, a_large_summary_estimates_its_distance, 0, 4);
    tcase_add_loop_test(tests, a_rare_far_cluster_gets_its_share, 0, FORMS);
    tcase_add_loop_test(tests, the_weights_meet_the_conditions_of_optimality, 0, 2 * KERNEL_COUNT);
    tcase_add_loop_test(tests, any_kernel_streams_and_beats_random_rows, 2, KERNEL_COUNT + 1);
    tcase_add_loop_test(tests, few_distinct_rows_are_summarised_exactly, 0, 2 * FORMS);
    tcase_add_loop_test(tests, threads_change_no_bit, 0, 2);
    tcase_add_test(tests, impossible_counts_are_refused);
}
