/* Points pass through a tile that has one point in each lane, so all meet the same arithmetic. */
#include "simd/projection.h"

#include "base/integer.h"
#include "simd/rowwise.h"

enum {
    ROWS = LMO_PROJECTION_ROWS,
    AXES = 32,
    VECTORS = 4 /* of sums in flight */
};

INLINE void approach_zero(int64_t cols, int64_t rows, const real *restrict points,
                          real *restrict origin)
{
    memcpy(origin, points, (size_t)cols * sizeof(real));
    for (int64_t row = 1; row < rows; row++) {
        if (row % ROWS == 0 && row_largest(origin, cols) == 0)
            return;
        for (int64_t axis = 0; axis < cols; axis++) {
            const real x = points[row * cols + axis];
            const real low = x < 0 ? x : 0;
            const real high = x > 0 ? x : 0;
            const real capped = origin[axis] < high ? origin[axis] : high;
            origin[axis] = capped > low ? capped : low;
        }
    }
}

static void find_origin(lmo_array points, void *origin)
{
    WITH_ROW_LENGTH(approach_zero, points.cols, points.rows, points.data, origin);
}

/* out (+)= Σ factorsₖ·linesₖ, over lines of ROWS numbers. */
INLINE void combine(real *out, bool adds, int64_t count, const real *factors, int64_t factor_stride,
                    const real *lines, int64_t line_stride)
{
    for (int64_t row = 0; row < ROWS; row += (int64_t)VECTORS * LANES) {
        vec sums[VECTORS];
        UNROLL
        for (int64_t v = 0; v < VECTORS; v++)
            sums[v] = adds ? vec_load(out + row + v * LANES) : vec_splat(0);
        for (int64_t k = 0; k < count; k++) {
            UNROLL
            for (int64_t v = 0; v < VECTORS; v++)
                sums[v] += factors[k * factor_stride] *
                           vec_load(lines + k * line_stride + row + v * LANES);
        }
        UNROLL
        for (int64_t v = 0; v < VECTORS; v++)
            vec_store(out + row + v * LANES, sums[v]);
    }
}

INLINE void project_rows(int64_t cols, lmo_projection projection, lmo_array points,
                         lmo_array coordinates)
{
    const real scale = (real)projection.scale;
    for (int64_t first = 0; first < points.rows; first += ROWS) {
        const int64_t rows = lmo_min(ROWS, points.rows - first);
        for (int64_t axis = 0; axis < cols; axis += AXES) {
            const int64_t axes = lmo_min(AXES, cols - axis);
            const real *from = (const real *)points.data + first * cols + axis;
            const real *origin = (const real *)projection.origin + axis;
            real tile[AXES][ROWS];
            if (rows < ROWS)
                memset(tile, 0, (size_t)axes * sizeof *tile);
            for (int64_t row = 0; row < rows; row++)
                for (int64_t k = 0; k < axes; k++)
                    tile[k][row] = scale * from[row * cols + k] - scale * origin[k];
            for (int64_t s = 0; s < projection.directions.rows; s++)
                combine((real *)coordinates.data + s * coordinates.cols + first, axis > 0, axes,
                        (const real *)projection.directions.data + s * cols + axis, 1,
                        (const real *)tile, ROWS);
        }
    }
}

static void project(lmo_projection projection, lmo_array points, lmo_array coordinates)
{
    WITH_ROW_LENGTH(project_rows, points.cols, projection, points, coordinates);
}

INLINE void add_back_rows(int64_t cols, lmo_array directions, real gain, lmo_array coordinates,
                          lmo_array vectors)
{
    for (int64_t first = 0; first < vectors.rows; first += ROWS) {
        const int64_t rows = lmo_min(ROWS, vectors.rows - first);
        for (int64_t axis = 0; axis < cols; axis += AXES) {
            const int64_t axes = lmo_min(AXES, cols - axis);
            real tile[AXES][ROWS];
            for (int64_t k = 0; k < axes; k++)
                combine(tile[k], false, directions.rows, (const real *)directions.data + axis + k,
                        cols, (const real *)coordinates.data + first, coordinates.cols);
            real *to = (real *)vectors.data + first * cols + axis;
            for (int64_t row = 0; row < rows; row++)
                for (int64_t k = 0; k < axes; k++)
                    to[row * cols + k] += gain * tile[k][row];
        }
    }
}

static void add_back(lmo_array directions, double gain, lmo_array coordinates, lmo_array vectors)
{
    WITH_ROW_LENGTH(add_back_rows, vectors.cols, directions, (real)gain, coordinates, vectors);
}

const lmo_projection_loops LMO_VARIANT(lmo_projection_loops) = {
    .find_origin = find_origin,
    .project = project,
    .add_back = add_back,
};
