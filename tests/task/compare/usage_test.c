/* What a comparison refuses, and how it stops. */
#include "comparing.h"

#include <math.h>

#define ASSERT_REFUSED(words, call) ASSERT_FAILS(LMO_ERROR_ARGUMENT, words, call)

static lmo_particles *cloud(int64_t rows, int64_t cols)
{
    return wrap_particles(normal_matrix(LMO_F64, rows, cols, 0, 1));
}

static lmo_task *small_comparison(method how)
{
    return create_comparison(normal_matrix(LMO_F64, 6, 2, 0, 1), normal_matrix(LMO_F64, 5, 2, 0, 1),
                             how);
}

static void assert_run_refused(lmo_task *task, const char *words)
{
    ASSERT_REFUSED(words, lmo_task_run(task));
    lmo_task_destroy(task);
}

START_TEST(unfit_samples_are_refused)
{
    lmo_task *task;
    ASSERT_REFUSED("y has 1 row; a comparison needs at least 2",
                   lmo_task_create_comparison(context, cloud(5, 2), cloud(1, 2), &task));
    ck_assert_ptr_null(task);
    ASSERT_REFUSED("3", lmo_task_create_comparison(context, cloud(5, 2), cloud(5, 3), &task));
    ASSERT_REFUSED("x is NULL", lmo_task_create_comparison(context, NULL, cloud(5, 3), &task));
    lmo_particles *weighted = make_particles(zeros(LMO_F64, 2, 2), MATRIX(LMO_F64, 2, 1, 1, 2));
    ASSERT_OK(lmo_task_create_comparison(context, cloud(5, 2), weighted, &task));
    assert_run_refused(task, "y has unequal weights");
}
END_TEST

START_TEST(contradictions_are_refused)
{
    assert_run_refused(small_comparison((method){LMO_KERNEL_ENERGY, .lambda = 1}), "DrMMD");
    lmo_task *task = small_comparison((method){.lambda = 1});
    ASSERT_OK(lmo_task_set_objective(task, LMO_TASK_MMD));
    assert_run_refused(task, "lambda belongs to DrMMD");
    task = small_comparison((method){.rank = 3});
    ASSERT_OK(lmo_task_set_exact(task, 1));
    assert_run_refused(task, "contradicts");
    const lmo_span wide = normal_matrix(LMO_F64, 5, 1, 0, 1e300);
    assert_run_refused(
        create_comparison(wide, wide, (method){LMO_KERNEL_GAUSSIAN, .bandwidth = 1e-300}),
        "out of range");
}
END_TEST

START_TEST(arguments_are_checked)
{
    lmo_task *task = small_comparison((method){0});
    int64_t index[3];
    double value[3];
    const lmo_span at_x = zeros(LMO_F64, 6, 1), at_y = zeros(LMO_F64, 5, 1);
    ASSERT_REFUSED("permutations", lmo_task_set_permutations(task, 0));
    ASSERT_REFUSED("rank", lmo_task_set_rank(task, 0));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "a comparison", lmo_task_set_steps(task, 1));
    ASSERT_REFUSED("not been run", lmo_task_read_witness(task, at_x, at_y));
    ASSERT_REFUSED("not been run", lmo_task_measure(task, LMO_FIGURE_P_VALUE, value));
    ASSERT_REFUSED("has begun", lmo_task_set_permutations(task, 9));
    ASSERT_OK(lmo_task_run(task));
    ASSERT_OK(lmo_task_run(task));
    ASSERT_REFUSED("at_y", lmo_task_read_witness(task, at_x, at_x));
    ck_assert_double_eq(get(at_x, 0, 0), 0);
    ASSERT_REFUSED("sample", lmo_task_read_excess_rows(task, 2, index, 1));
    ASSERT_REFUSED("count", lmo_task_read_excess_rows(task, 1, index, 6));
    ASSERT_REFUSED("count", lmo_task_read_differing_columns(task, index, value, value, 3));
    ASSERT_REFUSED("gaps", lmo_task_read_differing_columns(task, index, value, NULL, 1));
    ck_assert(isnan(figure(task, LMO_FIGURE_DISPLACEMENT)));
    lmo_task_destroy(task);

    ASSERT_OK(lmo_task_create_summary(context, cloud(5, 2), 2, &task));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "permutations", lmo_task_set_permutations(task, 9));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "witness", lmo_task_read_witness(task, at_x, at_y));
    lmo_task_destroy(task);
}
END_TEST

START_TEST(the_scales_are_those_of_the_pooled_rows)
{
    const lmo_span x = MATRIX(LMO_F64, 2, 2, 0, 100, 0, 100),
                   y = MATRIX(LMO_F64, 2, 2, 2, 500, 2, 500);
    const lmo_span scales = zeros(LMO_F64, 1, 2);
    lmo_task *task = compared(x, y, (method){.kind = LMO_KERNEL_ENERGY});
    ASSERT_OK(lmo_task_read_scales(task, scales));
    ck_assert_double_lt(relative_error(scales, MATRIX(LMO_F64, 1, 2, 1, 200)), 1e-14);
    ck_assert_double_eq(figure(task, LMO_FIGURE_STANDARDISED), 1);
    ck_assert_double_eq_tol(figure(task, LMO_FIGURE_STATISTIC), 4 * sqrt(2), 1e-13);
    lmo_task_destroy(task);
    const method with_length = {LMO_KERNEL_GAUSSIAN, .bandwidth = 3};
    ck_assert_double_eq(compared_figure(x, y, with_length, LMO_FIGURE_STANDARDISED), 0);
}
END_TEST

static int stop_at_first(void *user, double done)
{
    double *last = user;
    const bool is_first = *last == 0;
    *last = done;
    return is_first;
}

START_TEST(a_stopped_comparison_has_no_result_until_it_is_run_again)
{
    const lmo_span x = normal_matrix(LMO_F32, 900, 1, 0, 1),
                   y = normal_matrix(LMO_F32, 900, 1, 0, 1);
    const method how = {.permutations = 99};
    lmo_task *task = create_comparison(x, y, how);
    double last = 0, value;
    ASSERT_OK(lmo_task_set_progress(task, stop_at_first, &last));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_STOPPED);
    ck_assert(last > 0 && last < 1);
    ASSERT_REFUSED("not been run", lmo_task_measure(task, LMO_FIGURE_P_VALUE, &value));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_double_eq(last, 1);
    ck_assert_double_eq(figure(task, LMO_FIGURE_STATISTIC),
                        compared_figure(x, y, how, LMO_FIGURE_STATISTIC));
    lmo_task_destroy(task);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, unfit_samples_are_refused);
    tcase_add_test(tests, contradictions_are_refused);
    tcase_add_test(tests, arguments_are_checked);
    tcase_add_test(tests, the_scales_are_those_of_the_pooled_rows);
    tcase_add_test(tests, a_stopped_comparison_has_no_result_until_it_is_run_again);
}
