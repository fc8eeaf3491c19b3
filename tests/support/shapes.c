#include "shapes.h"

#include "matrix.h"

#include <math.h>

enum {
    RING_POINTS = 100,
    THREE_RINGS_POINTS = 3 * RING_POINTS
};

lmo_span three_rings(lmo_dtype dtype)
{
    const lmo_span points = zeros(dtype, THREE_RINGS_POINTS, 2);
    for (int64_t i = 0; i < points.rows; i++) {
        const int64_t ring = i / RING_POINTS;
        const double angle = 2 * M_PI * (double)(i % RING_POINTS) / RING_POINTS;
        set(points, i, 0, 0.3 * cos(angle));
        set(points, i, 1, 0.3 * sin(angle) - 0.75 * (double)ring);
    }
    return points;
}

lmo_span three_rings_start(lmo_dtype dtype)
{
    const lmo_span points = normal_matrix(dtype, THREE_RINGS_POINTS, 2, 0, 0.01);
    for (int64_t i = 0; i < points.rows; i++)
        set(points, i, 1, get(points, i, 1) - 0.3);
    return points;
}
