/* A balanced k-d tree (Bentley, 1975) over points of up to three axes. Its nodes are runs of
 * `points`, so a full tree's leaves are the tiles of a direct sum. */
#ifndef LMO_REDUCE_NEARBY_TREE_H
#define LMO_REDUCE_NEARBY_TREE_H

#include "base/integer.h"
#include "simd/spline.h"
#include "simd/tile.h"

typedef struct lmo_tree_point {
    double x[LMO_MAX_AXES]; /* 0 on the axes that it lacks */
    int64_t row;
} lmo_tree_point;

typedef struct lmo_tree {
    int64_t count;
    int height;     /* of the full tree, whose root has room for LMO_TILE·2^height points */
    int depth;      /* to which it is split; -1 until it is built */
    lmo_box *boxes; /* the root is node 1, and node n has the children 2n and 2n + 1 */
    lmo_tree_point points[];
} lmo_tree;

/* A tree for so many points is one block of memory, which lmo_tree_init() makes ready. */
int64_t lmo_tree_bytes(int64_t capacity);
lmo_tree *lmo_tree_init(void *memory, int64_t capacity);

/* Takes the points that are outside `except`, which is optional, and splits them to at most
 * `depth`.
 */
void lmo_tree_build(lmo_context *context, lmo_tree *tree, lmo_array points, const lmo_box *except,
                    int depth);

int lmo_tree_height(int64_t count);

/* The points of a node at this depth. There may be none. */
static inline const lmo_tree_point *lmo_tree_node(const lmo_tree *tree, int depth, int64_t node,
                                                  int64_t *count)
{
    const int64_t size = (int64_t)LMO_TILE << (tree->height - depth);
    const int64_t first = lmo_min((node - ((int64_t)1 << depth)) * size, tree->count);
    *count = lmo_min(size, tree->count - first);
    return tree->points + first;
}

#endif
