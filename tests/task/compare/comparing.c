#include "comparing.h"

lmo_task *create_comparison(lmo_span x, lmo_span y, method how)
{
    lmo_particles *first, *second;
    lmo_task *task;
    ASSERT_OK(lmo_particles_wrap(context, x, &first));
    ASSERT_OK(lmo_particles_wrap(context, y, &second));
    ASSERT_OK(lmo_task_create_comparison(context, first, second, &task));
    lmo_particles_destroy(first);
    lmo_particles_destroy(second);
    ASSERT_OK(lmo_task_set_seed(task, how.seed));
    ASSERT_OK(lmo_task_set_units(task, how.units));
    if (how.kind)
        ASSERT_OK(lmo_task_set_kernel(task, how.kind, how.bandwidth));
    if (how.lambda > 0)
        ASSERT_OK(lmo_task_set_lambda(task, how.lambda));
    if (how.rank > 0)
        ASSERT_OK(lmo_task_set_rank(task, how.rank));
    if (how.permutations > 0)
        ASSERT_OK(lmo_task_set_permutations(task, how.permutations));
    if (how.precision)
        ASSERT_OK(lmo_task_set_precision(task, how.precision));
    return task;
}

lmo_task *compared(lmo_span x, lmo_span y, method how)
{
    lmo_task *task = create_comparison(x, y, how);
    ASSERT_OK(lmo_task_run(task));
    return task;
}

double figure(lmo_task *task, lmo_figure which)
{
    double value;
    ASSERT_OK(lmo_task_measure(task, which, &value));
    return value;
}

double compared_figure(lmo_span x, lmo_span y, method how, lmo_figure which)
{
    lmo_task *task = compared(x, y, how);
    const double value = figure(task, which);
    lmo_task_destroy(task);
    return value;
}
