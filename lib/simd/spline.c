/* A vector's lanes are neighbouring nodes of the last axis. Points of fewer than three axes are
 * treated as if they had leading axes of one node, with a weight of 1. */
#include "simd/spline.h"

#include "simd/vector.h"

#include <math.h>

#if LMO_BITS == 32
const lmo_spline_loops LMO_VARIANT(lmo_spline_loops) = {0};
#else

/* Unrolled in full, the high orders take many seconds to compile, and run no faster. */
#define UNROLL_A_LITTLE _Pragma("GCC unroll 6")
#define DO_NOT_UNROLL _Pragma("GCC unroll 1")

enum {
    MAX_VECTORS = LMO_MAX_ORDER / LANES,
    LAST = LMO_MAX_AXES - 1,
};

/* Constants where the loops are inlined. */
typedef struct shape {
    int axes, order, vectors;
} shape;

typedef union node_weights {
    vec vectors[MAX_VECTORS];
    double nodes[LMO_MAX_ORDER];
} node_weights;

/* The nodes around one point. */
typedef struct window {
    int64_t corner;
    node_weights weights[LMO_MAX_AXES], slopes[LMO_MAX_AXES];
} window;

typedef struct sample {
    double value, gradient[LMO_MAX_AXES];
} sample;

enum {
    SHAPES = LMO_MAX_AXES * LMO_MAX_ORDER / LMO_ORDER_STEP
};

INLINE shape shape_number(int number)
{
    const int order = (1 + number / LMO_MAX_AXES) * LMO_ORDER_STEP;
    return (shape){1 + number % LMO_MAX_AXES, order, (order + LANES - 1) / LANES};
}

INLINE bool fits(shape form, const lmo_spline *spline, lmo_array points)
{
    return form.axes == points.cols && form.order == spline->order;
}

INLINE lmo_box bound_axes(int axes, lmo_array points)
{
    lmo_box box = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    for (int64_t i = 0; i < points.rows; i++) {
        UNROLL
        for (int axis = 0; axis < axes; axis++) {
            const double x = lmo_array_get(points, i, axis);
            box.low[axis] = box.low[axis] < x ? box.low[axis] : x;
            box.high[axis] = box.high[axis] > x ? box.high[axis] : x;
        }
    }
    return box;
}

static lmo_box bound(lmo_array points)
{
    return points.cols == 1   ? bound_axes(1, points)
           : points.cols == 2 ? bound_axes(2, points)
                              : bound_axes(3, points);
}

/* Horner's rule for a polynomial and its derivative. `slopes` is optional. */
INLINE void weigh_nodes(shape form, const lmo_spline *spline, double offset, node_weights *weights,
                        node_weights *slopes)
{
    UNROLL
    for (int64_t v = 0; v < form.vectors; v++) {
        vec slope = vec_load(&spline->terms[form.order - 1][v * LANES]);
        vec weight = slope * offset + vec_load(&spline->terms[form.order - 2][v * LANES]);
        UNROLL_A_LITTLE
        for (int k = form.order - 3; k >= 0; k--) {
            slope = slope * offset + weight;
            weight = weight * offset + vec_load(&spline->terms[k][v * LANES]);
        }
        weights->vectors[v] = weight;
        if (slopes)
            slopes->vectors[v] = slope;
    }
}

INLINE void open_window(shape form, const lmo_spline *spline, const lmo_patch *patch,
                        lmo_array points, int64_t row, bool with_slopes, window *self)
{
    self->corner = 0;
    UNROLL
    for (int axis = 0; axis < form.axes; axis++) {
        const double x = lmo_array_get(points, row, axis);
        const int64_t cell = lmo_patch_cell(patch, axis, x);
        const double offset = (x - patch->origin[axis]) * patch->scale - ((double)cell + 0.5);
        const int slot = axis + LMO_MAX_AXES - form.axes;
        self->corner = self->corner * patch->nodes[axis] + cell - patch->first[axis];
        weigh_nodes(form, spline, offset, &self->weights[slot],
                    with_slopes ? &self->slopes[slot] : NULL);
    }
}

INLINE bool has_slot(shape form, int slot)
{
    return slot >= LMO_MAX_AXES - form.axes;
}

INLINE int nodes_in(shape form, int slot)
{
    return has_slot(form, slot) ? form.order : 1;
}

INLINE double weight_of(shape form, const window *self, int slot, int node)
{
    return has_slot(form, slot) ? self->weights[slot].nodes[node] : 1;
}

INLINE double slope_of(shape form, const window *self, int slot, int node)
{
    return has_slot(form, slot) ? self->slopes[slot].nodes[node] : 0;
}

/* Where a row of the window starts. */
INLINE int64_t row_start(shape form, const lmo_patch *patch, const window *self, int i, int j)
{
    return self->corner + (i * patch->nodes[1] + j) * patch->nodes[form.axes - 1];
}

INLINE void deposit(shape form, const lmo_patch *patch, const window *self, double mass,
                    double *restrict grid)
{
    DO_NOT_UNROLL
    for (int i = 0; i < nodes_in(form, 0); i++) {
        vec line[MAX_VECTORS];
        UNROLL
        for (int v = 0; v < form.vectors; v++)
            line[v] = self->weights[LAST].vectors[v] * (mass * weight_of(form, self, 0, i));
        DO_NOT_UNROLL
        for (int j = 0; j < nodes_in(form, 1); j++) {
            double *row = grid + row_start(form, patch, self, i, j);
            UNROLL
            for (int64_t v = 0; v < form.vectors; v++)
                vec_store(row + v * LANES,
                          vec_load(row + v * LANES) + line[v] * weight_of(form, self, 1, j));
        }
    }
}

INLINE void spread_points(shape form, const lmo_spline *spline, const lmo_patch *patch,
                          lmo_array points, const double *weights, double *restrict grid)
{
    for (int64_t row = 0; row < points.rows; row++) {
        if (!lmo_box_holds(&patch->box, form.axes, points, row))
            continue;
        window around;
        open_window(form, spline, patch, points, row, false, &around);
        deposit(form, patch, &around, weights[row], grid);
    }
}

static void spread(const lmo_spline *spline, const lmo_patch *patch, lmo_array points,
                   const double *weights, double *grid)
{
    UNROLL
    for (int number = 0; number < SHAPES; number++)
        if (fits(shape_number(number), spline, points))
            spread_points(shape_number(number), spline, patch, points, weights, grid);
}

/* The leading axes are summed a row at a time, and the lanes once at the end. */
INLINE sample interpolate(shape form, const lmo_patch *patch, const window *self,
                          const double *grid)
{
    vec lines[LMO_MAX_AXES][MAX_VECTORS] = {0}; /* differentiated on each leading axis, or none */
    DO_NOT_UNROLL
    for (int i = 0; i < nodes_in(form, 0); i++) {
        vec level[MAX_VECTORS] = {0};
        vec sloped[MAX_VECTORS] = {0};
        DO_NOT_UNROLL
        for (int j = 0; j < nodes_in(form, 1); j++) {
            const double *row = grid + row_start(form, patch, self, i, j);
            UNROLL
            for (int64_t v = 0; v < form.vectors; v++) {
                level[v] += vec_load(row + v * LANES) * weight_of(form, self, 1, j);
                sloped[v] += vec_load(row + v * LANES) * slope_of(form, self, 1, j);
            }
        }
        UNROLL
        for (int v = 0; v < form.vectors; v++) {
            lines[0][v] += level[v] * slope_of(form, self, 0, i);
            lines[1][v] += sloped[v] * weight_of(form, self, 0, i);
            lines[LAST][v] += level[v] * weight_of(form, self, 0, i);
        }
    }
    vec value = {0};
    vec gradient[LMO_MAX_AXES] = {0};
    UNROLL
    for (int v = 0; v < form.vectors; v++) {
        value += lines[LAST][v] * self->weights[LAST].vectors[v];
        gradient[0] += lines[0][v] * self->weights[LAST].vectors[v];
        gradient[1] += lines[1][v] * self->weights[LAST].vectors[v];
        gradient[LAST] += lines[LAST][v] * self->slopes[LAST].vectors[v];
    }
    sample result = {.value = vec_sum(value)};
    UNROLL
    for (int axis = 0; axis < form.axes; axis++)
        result.gradient[axis] = vec_sum(gradient[axis + LMO_MAX_AXES - form.axes]);
    return result;
}

INLINE void gather_point(shape form, const lmo_spline *spline, const lmo_patch *patch,
                         const lmo_interpolation *job, int64_t row, lmo_squares *squares)
{
    if (!lmo_box_holds(&patch->box, form.axes, job->at, row))
        return;
    window around;
    open_window(form, spline, patch, job->at, row, true, &around);
    double repulsion[LMO_MAX_AXES] = {0};
    double attraction[LMO_MAX_AXES] = {0};
    for (const lmo_interpolant *layer = job->layers; layer < job->layers + job->layer_count;
         layer++) {
        const sample found = interpolate(form, patch, &around, layer->grid);
        if (layer->values)
            layer->values[row] = found.value;
        UNROLL
        for (int axis = 0; axis < form.axes; axis++) {
            if (layer->factor > 0)
                repulsion[axis] += layer->factor * found.gradient[axis];
            else
                attraction[axis] -= layer->factor * found.gradient[axis];
        }
    }
    if (!job->gradient.data)
        return;
    const double weight = job->weights ? fabs(job->weights[row]) : 1;
    UNROLL
    for (int axis = 0; axis < form.axes; axis++) {
        lmo_array_set(job->gradient, row, axis, job->gain * (repulsion[axis] - attraction[axis]));
        squares->repulsion += weight * repulsion[axis] * repulsion[axis];
        squares->attraction += weight * attraction[axis] * attraction[axis];
    }
}

static lmo_squares gather(const lmo_spline *spline, const lmo_patch *patch,
                          const lmo_interpolation *job, int64_t begin, int64_t end)
{
    lmo_squares squares = {0};
    UNROLL
    for (int number = 0; number < SHAPES; number++)
        if (fits(shape_number(number), spline, job->at))
            for (int64_t row = begin; row < end; row++)
                gather_point(shape_number(number), spline, patch, job, row, &squares);
    return squares;
}

const lmo_spline_loops LMO_VARIANT(lmo_spline_loops) = {
    .lanes = LANES,
    .bound = bound,
    .spread = spread,
    .gather = gather,
};

#endif
