/* The task handle: settings, progress, outcomes and checkpoints, on matches and summaries. */
#include "support/transport.h"
#include "tasks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static lmo_task *small_match(void)
{
    seed_random(5);
    const lmo_span source = normal_matrix(LMO_F64, 30, 2, 4, 1);
    return match_of(source, normal_matrix(LMO_F64, 30, 2, 0, 1));
}

START_TEST(a_match_lands_on_its_target_and_stops_when_it_has)
{
    const lmo_dtype dtype = _i % 2 ? LMO_F32 : LMO_F64;
    const double offset = _i < 2 ? 0 : 1e4;
    const lmo_span source = normal_matrix(dtype, 200, 2, offset + 2, 2),
                   target = normal_matrix(dtype, 200, 2, offset, 1);
    lmo_task *task = match_of(source, target);
    const lmo_span moved = result_of(task, 200, 2);
    const double least = wasserstein2(source, target);
    ck_assert_double_le(wasserstein2(moved, target), least / 50);
    double displacement = 0;
    for (int64_t k = 0; k < 400; k++)
        displacement += pow(get(moved, 0, k) - get(source, 0, k), 2) / 200;
    ck_assert_double_le(displacement, 1.15 * least * least);
    ck_assert_double_eq_tol(figure_of(task, LMO_FIGURE_DISPLACEMENT), displacement, 1e-9);
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_CONVERGED);
    ck_assert_double_lt(figure_of(task, LMO_FIGURE_STEPS_TAKEN), 1000);
    ck_assert(isnan(figure_of(task, LMO_FIGURE_RANDOM_ROWS)) &&
              isnan(figure_of(task, LMO_FIGURE_RANK)));
}
END_TEST

START_TEST(a_cloud_on_itself_comes_back_bit_for_bit)
{
    const lmo_span cloud = normal_matrix(_i % 2 ? LMO_F32 : LMO_F64, 50, 3, 100, 1);
    lmo_task *task = match_of(cloud, cloud);
    ASSERT_OK(lmo_task_set_units(task, _i < 2 ? LMO_UNITS_RAW : LMO_UNITS_STANDARD));
    ck_assert(same_bits(result_of(task, 50, 3), copy_as(LMO_F64, cloud)));
}
END_TEST

START_TEST(a_stray_point_does_not_stop_the_rest_early)
{
    const lmo_span source = normal_matrix(_i % 2 ? LMO_F32 : LMO_F64, 60, 2, 2, 1);
    const lmo_span target = normal_matrix((lmo_dtype)source.dtype, 60, 2, 0, 1);
    set(_i < 4 ? target : source, 59, 0, _i % 4 < 2 ? 1e6 : 1e30);
    const lmo_span moved = result_of(match_of(source, target), 60, 2);
    for (int64_t j = 0; j < 59; j++) {
        double least = HUGE_VAL;
        for (int64_t i = 0; i < 60; i++)
            least = fmin(least, hypot(get(moved, i, 0) - get(target, j, 0),
                                      get(moved, i, 1) - get(target, j, 1)));
        ck_assert_double_le(least, 0.1);
    }
}
END_TEST

START_TEST(a_run_that_ends_far_away_has_stalled)
{
    lmo_task *task = small_match();
    ASSERT_OK(lmo_task_set_kernel(task, _i == 0 ? LMO_KERNEL_GAUSSIAN : LMO_KERNEL_ENERGY, 0.3));
    ASSERT_OK(lmo_task_set_step_size(task, 1e-3));
    ASSERT_OK(lmo_task_set_steps(task, 5));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_STALLED);
}
END_TEST

START_TEST(a_given_length_keeps_the_units_that_it_is_in)
{
    const lmo_span source = MATRIX(LMO_F64, 1, 2, 3000, 4),
                   target = MATRIX(LMO_F64, 2, 2, -1000, -1, 1000, 1);
    lmo_task *task = match_of(source, target);
    ASSERT_OK(lmo_task_set_step_size(task, 0.5));
    ASSERT_OK(lmo_task_set_steps(task, 1));
    ASSERT_OK(lmo_task_set_norm(task, make_lp_norm(INFINITY), 0));
    if (_i == 1)
        ASSERT_OK(lmo_task_set_units(task, LMO_UNITS_STANDARD));
    ck_assert(
        same_bits(result_of(task, 1, 2), MATRIX(LMO_F64, 1, 2, _i == 1 ? 2500 : 2999.5, 3.5)));
}
END_TEST

typedef struct watch {
    lmo_task *task;
    int calls, stop_at;
    double last;
    const char *path; /* to save to, if it can be */
} watch;

static int on_progress(void *user, double done)
{
    watch *self = user;
    ck_assert(done >= self->last && done <= 1);
    self->last = done;
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "own callback", lmo_task_run(self->task));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "own callback", lmo_task_load_file(self->task, "none"));
    double distance;
    if (++self->calls != self->stop_at)
        return 0;
    if (lmo_task_measure(self->task, LMO_FIGURE_DISTANCE, &distance) == LMO_OK && self->path)
        ASSERT_OK(lmo_task_save_file(self->task, self->path));
    return 7;
}

/* Each has 30 points in the plane. */
static lmo_task *task_of_kind(int kind)
{
    if (kind < 2) {
        lmo_task *task = small_match();
        if (kind == 1) {
            ASSERT_OK(lmo_task_set_kernel(task, LMO_KERNEL_IMQ, 0));
            ASSERT_OK(lmo_task_set_objective(task, LMO_TASK_DRMMD));
            ASSERT_OK(lmo_task_set_momentum(task, 0));
        }
        return task;
    }
    seed_random(6);
    lmo_task *task = summary_of(
        wrap_particles(normal_matrix(LMO_F64, kind == 2 ? 9000 : 200, 2, 50, 1)), 30, kind == 4, 1);
    if (kind == 2)
        ASSERT_OK(lmo_task_set_steps(task, 70));
    return task;
}

START_TEST(a_stopped_run_goes_on_or_resumes_with_the_same_bits)
{
    char path[] = P_tmpdir "/lmo-task-XXXXXX";
    close(mkstemp(path));
    lmo_task *unbroken = task_of_kind(_i / 2), *broken = task_of_kind(_i / 2),
             *resumed = task_of_kind(_i / 2);
    const lmo_span expected = result_of(unbroken, 30, 2);
    watch seen = {broken, .stop_at = _i % 2 == 0 || _i / 2 == 4 ? 1 : 60, .path = path};
    ASSERT_OK(lmo_task_set_progress(broken, on_progress, &seen));
    ASSERT_OK(lmo_task_run(broken));
    ck_assert_int_eq(lmo_task_outcome(broken), LMO_OUTCOME_STOPPED);
    ck_assert_int_eq(lmo_context_callback_code(context), 7);
    seen.last = 0;
    if (_i % 2 == 0 || _i / 2 == 4) /* a summary was stopped before it had anything to save */
        ASSERT_OK(lmo_task_save_file(broken, path));
    ck_assert(same_bits(result_of(broken, 30, 2), expected));
    ck_assert_int_eq(lmo_task_outcome(broken), lmo_task_outcome(unbroken));

    ASSERT_OK(lmo_task_load_file(resumed, path));
    unlink(path);
    ck_assert(same_bits(result_of(resumed, 30, 2), expected));
    ck_assert(relative_error(weights_of(resumed, 30), weights_of(unbroken, 30)) < 1e-9);
}
END_TEST

static int stop_at_once(void *user, double done)
{
    (void)done;
    ++*(int *)user;
    return 1;
}

START_TEST(a_summary_that_is_stopped_before_its_steps_reads_as_a_random_sample)
{
    const lmo_span data = normal_matrix(LMO_F64, 200, 2, 0, 1);
    const lmo_particles *cloud = wrap_particles(data);
    lmo_task *task = summary_of(cloud, 30, _i % 2, _i / 2);
    int calls = 0;
    ASSERT_OK(lmo_task_set_progress(task, stop_at_once, &calls));
    const lmo_span draft = result_of(task, 30, 2);
    ck_assert_int_eq(calls, 1);
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_STOPPED);
    int found = 0;
    for (int64_t row = 0; row < 200 && found < 30; row++)
        found += fabs(get(data, row, 0) - get(draft, found, 0)) < 1e-6;
    ck_assert_int_eq(found, 30);
    ASSERT_OK(lmo_task_set_progress(task, NULL, NULL));
    ck_assert(
        same_bits(result_of(task, 30, 2), result_of(summary_of(cloud, 30, _i % 2, _i / 2), 30, 2)));
}
END_TEST

START_TEST(another_tasks_checkpoint_is_refused_and_changes_nothing)
{
    char path[] = P_tmpdir "/lmo-task-XXXXXX";
    close(mkstemp(path));
    ASSERT_OK(lmo_task_save_file(small_match(), path));
    lmo_task *task = small_match();
    ASSERT_OK(lmo_task_set_seed(task, 3));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "seed is 0 in the checkpoint and 3 here",
                 lmo_task_load_file(task, path));
    ASSERT_OK(lmo_task_set_seed(task, 0));
    ASSERT_OK(lmo_task_load_file(task, path));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "task is a match", lmo_task_load_file(task_of_kind(3), path));
    const lmo_span other = normal_matrix(LMO_F64, 30, 2, 0, 1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "differs in the target",
                 lmo_task_load_file(match_of(other, other), path));
    ASSERT_OK(
        lmo_stepper_save_file(make_stepper(wrap_particles(other), make_lp_norm(2), 0, 1), path));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "a stepper's", lmo_task_load_file(task, path));
    unlink(path);
    ck_assert(same_bits(result_of(task, 30, 2), result_of(small_match(), 30, 2)));
}
END_TEST

START_TEST(bad_calls_are_refused)
{
    const lmo_status refused = LMO_ERROR_ARGUMENT, unsupported = LMO_ERROR_UNSUPPORTED;
    lmo_task *task = small_match();
    double value;
    int64_t rows[30];
    ASSERT_FAILS(unsupported, "a match has no real_rows", lmo_task_set_real_rows(task, 1));
    ASSERT_FAILS(unsupported, "no indices", lmo_task_read_indices(task, rows, 30));
    ASSERT_FAILS(unsupported, "real rows", lmo_task_read_indices(task_of_kind(3), rows, 30));
    ASSERT_FAILS(refused, "count", lmo_task_read_indices(task_of_kind(4), rows, 29));
    ASSERT_FAILS(refused, "LMO_UNITS_RAW", lmo_task_set_units(task, (lmo_units)3));
    ASSERT_FAILS(refused, "bandwidth", lmo_task_set_kernel(task, LMO_KERNEL_IMQ, -1));
    ASSERT_FAILS(refused, "momentum", lmo_task_set_momentum(task, 1));
    ASSERT_FAILS(refused, "tolerance", lmo_task_set_tolerance(task, 1));
    ASSERT_FAILS(refused, "figure", lmo_task_measure(task, (lmo_figure)0, &value));
    ASSERT_FAILS(refused, "points", lmo_task_read_points(task, zeros(LMO_F32, 30, 3)));
    ASSERT_FAILS(refused, "has begun", lmo_task_set_seed(task, 1));
    ASSERT_FAILS(refused, "dimension",
                 lmo_task_create_match(context, wrap_particles(zeros(LMO_F64, 1, 1)),
                                       wrap_particles(zeros(LMO_F64, 1, 2)), &task));
    ck_assert(lmo_task_run(NULL) == refused && lmo_task_outcome(NULL) == LMO_OUTCOME_NONE);

    task = small_match();
    ASSERT_OK(lmo_task_set_lambda(task, 1));
    ASSERT_FAILS(refused, "lambda belongs", lmo_task_run(task));
    task = small_match();
    ASSERT_OK(lmo_task_set_slices(task, 4));
    ASSERT_OK(lmo_task_set_exact(task, 1));
    ASSERT_FAILS(refused, "no slices", lmo_task_run(task));
    ASSERT_OK(lmo_task_set_exact(task, 0));
    ASSERT_OK(lmo_task_set_tolerance(task, 0.1));
    ASSERT_FAILS(refused, "slices belong", lmo_task_run(task));
    task = task_of_kind(4);
    ASSERT_OK(lmo_task_set_lambda(task, 1));
    ASSERT_FAILS(refused, "need MMD", lmo_task_run(task));
    ASSERT_OK(lmo_task_set_steps(task, 1));
    ASSERT_FAILS(refused, "do not move", lmo_task_run(task));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_match_lands_on_its_target_and_stops_when_it_has, 0, 4);
    tcase_add_loop_test(tests, a_cloud_on_itself_comes_back_bit_for_bit, 0, 4);
    tcase_add_loop_test(tests, a_stray_point_does_not_stop_the_rest_early, 0, 8);
    tcase_add_loop_test(tests, a_run_that_ends_far_away_has_stalled, 0, 2);
    tcase_add_loop_test(tests, a_given_length_keeps_the_units_that_it_is_in, 0, 2);
    tcase_add_loop_test(tests, a_stopped_run_goes_on_or_resumes_with_the_same_bits, 0, 10);
    tcase_add_loop_test(tests, a_summary_that_is_stopped_before_its_steps_reads_as_a_random_sample,
                        0, 4);
    tcase_add_test(tests, another_tasks_checkpoint_is_refused_and_changes_nothing);
    tcase_add_test(tests, bad_calls_are_refused);
}
