/* Making matches and their maps, for tests. Include it in one file of a suite. */
#ifndef LMO_TESTS_MATCH_MATCHES_H
#define LMO_TESTS_MATCH_MATCHES_H

#include "task/tasks.h"

static inline lmo_task *weighted_match(lmo_span x, lmo_span a, lmo_span y, lmo_span b)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_match(context, make_particles(x, a), make_particles(y, b), &task));
    return KEEP(task);
}

static inline lmo_task *smooth_match(lmo_span x, lmo_span y)
{
    return weighted_match(x, lmo_span_none(), y, lmo_span_none());
}

/* The rows under the map of a task that has run, in f64. */
static inline lmo_span moved_by(lmo_task *task, lmo_span rows)
{
    lmo_map *map;
    const lmo_span moved = zeros(LMO_F64, rows.rows, rows.cols);
    ASSERT_OK(lmo_map_create(context, task, &map));
    const lmo_status status = lmo_map_apply(map, lmo_view_of(rows), moved);
    lmo_map_destroy(map);
    ASSERT_OK(status);
    return moved;
}

/* Normal rows, with the second column bent by the first. */
static inline lmo_span banana(lmo_dtype dtype, int64_t rows, int64_t cols)
{
    const lmo_span points = normal_matrix(dtype, rows, cols, 0, 1);
    for (int64_t i = 0; i < rows; i++)
        set(points, i, 1, get(points, i, 1) / 2 + get(points, i, 0) * get(points, i, 0));
    return points;
}

#endif
