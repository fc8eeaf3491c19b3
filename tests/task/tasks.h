/* Making tasks and reading them, for tests. Include it in one file of a suite. */
#ifndef LMO_TESTS_TASKS_H
#define LMO_TESTS_TASKS_H

#include "support/discrepancy_reference.h"
#include "support/harness.h"
#include "support/matrix.h"

static inline lmo_task *summary_of(const lmo_particles *data, int64_t count, int real_rows,
                                   int weighted)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_summary(context, data, count, &task));
    ASSERT_OK(lmo_task_set_real_rows(KEEP(task), real_rows));
    ASSERT_OK(lmo_task_set_weighted(task, weighted));
    return task;
}

/* By the flow of MMD, which lands on the target's own points. */
static inline lmo_task *match_of(lmo_span source, lmo_span target)
{
    lmo_task *task;
    ASSERT_OK(
        lmo_task_create_match(context, wrap_particles(source), wrap_particles(target), &task));
    ASSERT_OK(lmo_task_set_objective(KEEP(task), LMO_TASK_MMD));
    return task;
}

/* These two are in f64. */
static inline lmo_span points_of(lmo_task *task, int64_t count, int64_t dimension)
{
    const lmo_span points = zeros(LMO_F64, count, dimension);
    ASSERT_OK(lmo_task_read_points(task, points));
    return points;
}

static inline lmo_span weights_of(lmo_task *task, int64_t count)
{
    const lmo_span weights = zeros(LMO_F64, count, 1);
    ASSERT_OK(lmo_task_read_weights(task, weights));
    return weights;
}

static inline lmo_span result_of(lmo_task *task, int64_t count, int64_t dimension)
{
    ASSERT_OK(lmo_task_run(task));
    return points_of(task, count, dimension);
}

static inline double figure_of(lmo_task *task, lmo_figure figure)
{
    double value;
    ASSERT_OK(lmo_task_measure(task, figure, &value));
    return value;
}

#endif
