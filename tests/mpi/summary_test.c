/* Summaries of data that is split over the ranks, against those of one process. */
#include "ranks.h"
#include "task/tasks.h"

#include <math.h>

enum {
    ROWS = 7000,
    COUNT = 40
};

/* Sorted into two clusters, so that no rank's share is like the whole. */
static start sorted_data(bool is_weighted)
{
    const start all = {normal_matrix(LMO_F64, ROWS, 3, 0, 1),
                       is_weighted ? uniform_matrix(LMO_F64, ROWS, 1, 0, 1) : lmo_span_none()};
    for (int64_t j = 0; j < ROWS / 3; j++)
        set(all.positions, j, 0, get(all.positions, j, 0) + 5);
    return all;
}

static double distance_of(lmo_task *task, start all)
{
    const discrepancy problem = {LMO_KERNEL_ENERGY, 1, .y = all.positions, .b = all.weights};
    const lmo_span points = result_of(task, COUNT, 3);
    return 2 * value_at(objective_of(problem), make_particles(points, weights_of(task, COUNT)));
}

START_TEST(split_data_gives_as_good_a_summary)
{
    const start all = sorted_data(_i >= 2);
    const int real_rows = _i % 2, weighted = _i >= 2;
    lmo_span own;
    lmo_task *split = summary_of(split_particles(all, &own), COUNT, real_rows, weighted);
    const double distance = distance_of(split, all);
    lmo_task *whole =
        summary_of(make_particles(all.positions, all.weights), COUNT, real_rows, weighted);
    ck_assert_double_le(distance, 1.05 * distance_of(whole, all));
    ck_assert_double_eq_tol(figure_of(split, LMO_FIGURE_DISTANCE), distance, 0.15 * distance);
    ck_assert_double_ge(figure_of(split, LMO_FIGURE_JOINT_RANDOM_ROWS), 4 * COUNT);

    const lmo_span points = points_of(split, COUNT, 3), first = copy_as(LMO_F64, points);
    MPI_Bcast(first.data, 3 * COUNT, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    ck_assert(same_bits(points, first));
    int64_t rows[COUNT];
    if (real_rows)
        ASSERT_OK(lmo_task_read_indices(split, rows, COUNT));
    for (int64_t i = 0; real_rows && i < COUNT; i++)
        ck_assert_double_eq(get(points, i, 2), get(all.positions, rows[i], 2));
}
END_TEST

static int stop(void *user, double done)
{
    return done > *(const double *)user;
}

START_TEST(one_rank_stops_all_and_other_settings_fail_on_all)
{
    lmo_span own;
    const lmo_particles *data = split_particles(sorted_data(false), &own);
    lmo_task *task = summary_of(data, COUNT, 0, 0);
    double share = 0.25;
    if (rank == ranks - 1)
        ASSERT_OK(lmo_task_set_progress(task, stop, &share));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_STOPPED);
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "split", lmo_task_save_file(task, "none"));

    task = summary_of(data, COUNT, 1, 0);
    ASSERT_OK(lmo_task_set_seed(task, (uint64_t)rank));
    if (ranks > 1)
        ASSERT_FAILS(LMO_ERROR_ARGUMENT, "ranks differ", lmo_task_run(task));
}
END_TEST

void add_tests(TCase *tests)
{
    start_ranks();
    tcase_add_loop_test(tests, split_data_gives_as_good_a_summary, 0, 4);
    tcase_add_test(tests, one_rank_stops_all_and_other_settings_fail_on_all);
}
