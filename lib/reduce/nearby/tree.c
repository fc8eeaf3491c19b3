#include "reduce/nearby/tree.h"

#include "base/parallel.h"

#include <math.h>

typedef struct level_job {
    lmo_tree *tree;
    int depth;
} level_job;

int lmo_tree_height(int64_t count)
{
    int height = 0;
    while ((int64_t)LMO_TILE << height < count)
        height++;
    return height;
}

int64_t lmo_tree_bytes(int64_t capacity)
{
    return (int64_t)sizeof(lmo_tree) + capacity * (int64_t)sizeof(lmo_tree_point) +
           ((int64_t)sizeof(lmo_box) << (lmo_tree_height(capacity) + 1));
}

lmo_tree *lmo_tree_init(void *memory, int64_t capacity)
{
    lmo_tree *tree = memory;
    if (tree)
        *tree = (lmo_tree){.depth = -1, .boxes = (lmo_box *)(tree->points + capacity)};
    return tree;
}

/* Lomuto's partition, without a branch. Returns the number of points under the limit. */
static int64_t partition(lmo_tree_point *points, int64_t count, int axis, double limit)
{
    int64_t under = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool is_under = points[i].x[axis] < limit;
        const lmo_tree_point point = points[i];
        points[i] = points[under];
        points[under] = point;
        under += is_under;
    }
    return under;
}

/* Quickselect: brings the `rank` least to the front. */
static void select_least(lmo_tree_point *points, int64_t count, int axis, int64_t rank)
{
    for (uint64_t draw = 1; rank > 0 && rank < count;) {
        double three[3];
        for (int k = 0; k < 3; k++) {
            draw = draw * 6364136223846793005U + 1442695040888963407U;
            three[k] = points[(draw >> 16) % (uint64_t)count].x[axis];
        }
        const double low = three[0] < three[1] ? three[0] : three[1];
        const double high = three[0] < three[1] ? three[1] : three[0];
        const double pivot = three[2] < low ? low : three[2] > high ? high : three[2];
        int64_t under = partition(points, count, axis, pivot);
        if (under == 0) { /* the pivot is the least, and its ties need no order */
            under = partition(points, count, axis, nextafter(pivot, INFINITY));
            if (under >= rank)
                return;
        }
        if (under >= rank) {
            count = under;
        } else {
            points += under;
            count -= under;
            rank -= under;
        }
    }
}

static lmo_box bound(const lmo_tree_point *points, int64_t count)
{
    lmo_box box = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    for (int64_t i = 0; i < count; i++) {
#pragma GCC unroll 3
        for (int axis = 0; axis < LMO_MAX_AXES; axis++) {
            const double x = points[i].x[axis];
            box.low[axis] = box.low[axis] < x ? box.low[axis] : x;
            box.high[axis] = box.high[axis] > x ? box.high[axis] : x;
        }
    }
    return box;
}

static void split_nodes(void *job, lmo_range range)
{
    const level_job *self = job;
    lmo_tree *tree = self->tree;
    for (int64_t index = range.begin; index < range.end; index++) {
        const int64_t node = ((int64_t)1 << self->depth) + index;
        int64_t count;
        lmo_tree_point *points = (lmo_tree_point *)lmo_tree_node(tree, self->depth, node, &count);
        const lmo_box box = tree->boxes[node] = bound(points, count);
        int widest = 0;
        for (int axis = 1; axis < LMO_MAX_AXES; axis++)
            if (box.high[axis] - box.low[axis] > box.high[widest] - box.low[widest])
                widest = axis;
        if (self->depth < tree->depth)
            select_least(points, count, widest,
                         (int64_t)LMO_TILE << (tree->height - self->depth - 1));
    }
}

void lmo_tree_build(lmo_context *context, lmo_tree *tree, lmo_array points, const lmo_box *except,
                    int depth)
{
    int64_t count = 0;
    for (int64_t row = 0; row < points.rows; row++) {
        if (except && lmo_box_holds(except, (int)points.cols, points, row))
            continue;
        lmo_tree_point *point = &tree->points[count++];
        *point = (lmo_tree_point){.row = row};
        for (int axis = 0; axis < points.cols; axis++)
            point->x[axis] = lmo_array_get(points, row, axis);
    }
    tree->count = count;
    tree->height = lmo_tree_height(count);
    tree->depth = (int)lmo_min(depth, tree->height);
    for (level_job job = {tree, 0}; job.depth <= tree->depth; job.depth++)
        lmo_parallel_for(context, (int64_t)1 << job.depth,
                         1 + (32 >> lmo_min(tree->height - job.depth, 6)), split_nodes, &job);
}
