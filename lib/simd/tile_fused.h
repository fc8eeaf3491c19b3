/* tile.c's three passes in one loop, for the commonest kernels in up to three dimensions. There the
 * passes would spend much of their time on the buffer. */
#ifndef LMO_SIMD_TILE_FUSED_H
#define LMO_SIMD_TILE_FUSED_H

#include "simd/profile.h"
#include "simd/tile_layout.h"

enum {
    FUSED_AXES = 3,
    /* Where the differences would not stay in registers they are taken twice, first a batch ahead.
     * That also gives the processor other work during the kernel's long chain. */
    LOOKS_AHEAD = VEC_REGISTERS < 32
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
    return VEC_BYTES * VEC_REGISTERS >= 512 && geometry->dimension <= FUSED_AXES &&
           !geometry->columns && !geometry->in_logarithms && geometry->kind <= LMO_KERNEL_GAUSSIAN;
}

/* Keeps the compiler from carrying what it has read there, which it would have to spill. */
INLINE const real *read_again(const real *address)
{
    __asm__("" : "+r"(address));
    return address;
}

INLINE void subtract_batch(fused_form form, const vec *own, const real *sources,
                           vec differences[FUSED_AXES][BATCH], vec *squares)
{
    EACH (axis, form.axes) {
        EACH (k, BATCH) {
            const vec difference = differences[axis][k] = sources[k * LINE + axis] - own[axis];
            squares[k] = axis == 0 ? difference * difference : squares[k] + difference * difference;
        }
    }
}

/* Looking ahead, it is given the batch's squares, and leaves those of the sources at `next`. */
INLINE void add_fused_batch(fused_form form, real rate, const vec *own, vec own_weights,
                            const real *sources, const real *next, vec *squares,
                            const real *weights, lane_sums *sums, vec *restrict received)
{
    vec differences[FUSED_AXES][BATCH];
    if (!LOOKS_AHEAD)
        subtract_batch(form, own, sources, differences, squares);
    profile kernel;
    find_profile(&kernel, form.kind, rate, squares, BATCH);
    if (LOOKS_AHEAD)
        subtract_batch(form, own, read_again(next), differences, squares);
    EACH (k, BATCH) {
        const vec pull = form.weighted ? kernel.slopes[k] * weights[k] : kernel.slopes[k];
        const vec mirror_pull = form.weighted ? kernel.slopes[k] * own_weights : kernel.slopes[k];
        if (form.potential)
            sums->potential += kernel.values[k] * weights[k];
        if (form.potential && form.mirrored)
            received[k] += kernel.values[k] * own_weights;
        EACH (axis, form.gradient * form.axes) {
            const vec difference =
                LOOKS_AHEAD ? sources[k * LINE + axis] - own[axis] : differences[axis][k];
            sums->gradient[axis] += pull * difference;
            if (form.mirrored)
                received[(1 + axis) * RECEIVED_STRIDE + k] -= mirror_pull * difference;
        }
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
        vec squares[BATCH];
        if (LOOKS_AHEAD)
            subtract_batch(form, own, sources, (vec[FUSED_AXES][BATCH]){0}, squares);
        for (int64_t j = 0; j < count; j += BATCH)
            add_fused_batch(form, rate, own, own_weights, sources + j * LINE,
                            sources + (j + BATCH < count ? j + BATCH : 0) * LINE, squares,
                            weights + j, &sums, received + j);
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
