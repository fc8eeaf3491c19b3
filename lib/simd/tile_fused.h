/* tile.c's three passes in one loop, for the commonest kernels in up to three dimensions. There the
 * differences fit in registers, and the passes would spend much of their time on the buffer. */
#ifndef LMO_SIMD_TILE_FUSED_H
#define LMO_SIMD_TILE_FUSED_H

#include "simd/profile.h"
#include "simd/tile_layout.h"

enum {
    FUSED_AXES = 3
};

/* Of one vector of points. */
typedef struct lane_sums {
    vec potential, gradient[FUSED_AXES];
} lane_sums;

/* Constants where the loop is inlined. */
typedef struct fused_form {
    int kind, axes;
    bool gradient, potential, mirrored;
    bool weighted; /* if not, all weights are 1, and no padding gives to a sum */
} fused_form;

INLINE bool can_fuse(const lmo_geometry *geometry)
{
    return VEC_BYTES > 16 && geometry->dimension <= FUSED_AXES && !geometry->columns &&
           !geometry->in_logarithms && geometry->kind <= LMO_KERNEL_GAUSSIAN;
}

INLINE void add_fused_batch(fused_form form, real rate, const vec *own, vec own_weights,
                            const real *sources, const real *weights, lane_sums *sums,
                            vec *restrict received)
{
    vec differences[FUSED_AXES][BATCH];
    vec squares[BATCH];
    EACH (axis, form.axes) {
        EACH (k, BATCH) {
            const vec difference = differences[axis][k] = sources[k * LINE + axis] - own[axis];
            squares[k] = axis == 0 ? difference * difference : squares[k] + difference * difference;
        }
    }
    profile kernel;
    find_profile(&kernel, form.kind, rate, squares, BATCH);
    EACH (k, BATCH) {
        const vec pull = form.weighted ? kernel.slopes[k] * weights[k] : kernel.slopes[k];
        const vec mirror_pull = form.weighted ? kernel.slopes[k] * own_weights : kernel.slopes[k];
        if (form.potential)
            sums->potential += kernel.values[k] * weights[k];
        EACH (axis, form.gradient * form.axes)
            sums->gradient[axis] += pull * differences[axis][k];
        if (form.potential && form.mirrored)
            received[k] += kernel.values[k] * own_weights;
        EACH (axis, form.gradient * form.mirrored * form.axes)
            received[(1 + axis) * RECEIVED_STRIDE + k] -= mirror_pull * differences[axis][k];
    }
}

/* A line is taken as a plane, whose second axis is the padding. */
INLINE void add_fused_as(fused_form form, const lmo_geometry *geometry, const packed *at,
                         const packed *source, vec *received)
{
    const int64_t dimension = geometry->dimension;
    const int64_t count = batched(source);
    const real rate = (real)geometry->rate;
    const real *sources = source->rows;
    const real *weights = source->weights;
    for (int64_t v = 0; v * LANES < at->given.count; v++) {
        const int64_t first = v / VECTORS * dimension;
        const vec own_weights = ((const vec *)at->weights)[v];
        vec own[FUSED_AXES];
        EACH (axis, form.axes)
            own[axis] = axis < dimension ? at->axes[first + axis][v % VECTORS] : vec_splat(0);
        lane_sums sums = {0};
        for (int64_t j = 0; j < count; j += BATCH)
            add_fused_batch(form, rate, own, own_weights, sources + j * LINE, weights + j, &sums,
                            received + j);
        ((vec *)at->potentials)[v] += sums.potential;
        EACH (axis, form.gradient * form.axes)
            if (axis < dimension)
                at->vectors[first + axis][v % VECTORS] += sums.gradient[axis];
    }
}

INLINE bool is_unweighted(const packed *block, int64_t multiple)
{
    return block->has_equal_weights && block->given.count % multiple == 0;
}

static __attribute__((noinline)) void add_fused(const lmo_geometry *geometry, const packed *at,
                                                const packed *source, bool potential, bool mirrored,
                                                vec *received)
{
    const bool weighted =
        potential || !is_unweighted(source, BATCH) || (mirrored && !is_unweighted(at, LANES));
    UNROLL
    for (int kind = LMO_KERNEL_ENERGY; kind <= LMO_KERNEL_GAUSSIAN; kind++) {
        EACH (number, 16) {
            const fused_form form = {kind,       2 + number % 2, number >= 4,
                                     number < 8, number / 2 % 2, number < 12};
            if (kind == (int)geometry->kind && form.axes == lmo_max(2, geometry->dimension) &&
                form.gradient == (geometry->gradient_rows > 0) && form.potential == potential &&
                form.mirrored == mirrored && form.weighted == weighted)
                add_fused_as(form, geometry, at, source, received);
        }
    }
}

#endif
