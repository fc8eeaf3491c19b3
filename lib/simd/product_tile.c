/* The tile by products: one matrix product gives the squared distances, the kernel turns them into
 * slopes, and another gives Σⱼ slope·wⱼyⱼ, from which the gradient lacks only (Σⱼ slope·wⱼ)·x. */
#include "simd/tile.h"

#include "simd/multiply.h"
#include "simd/profile.h"
#include "simd/rowwise.h"

enum {
    MAX_WIDTH = 256,
    BATCH_POINTS = BATCH * LANES,
    LINE = LMO_ALIGNMENT / sizeof(real),
    CHUNK = 1024 / sizeof(real), /* axes of the gradient that are summed at a time */
};

/* The parts of a packed block. Its points are centred and scaled, and its padding is zero. */
typedef struct layout {
    real *norms; /* squared */
    real *weights;
    real *axes;     /* dimension x width, axis_stride apart */
    real *weighted; /* width x dimension, point_stride apart: weight times point */
    int64_t axis_stride, point_stride;
} layout;

typedef struct workspace {
    real mirror_potential[MAX_WIDTH];
    real slope_sums[MAX_WIDTH];
    real mirror_slope_sums[MAX_WIDTH];
    real moments[MAX_WIDTH * CHUNK];
    real slopes[]; /* at x source */
} workspace;

/* An odd number of cache lines, so that a column does not fall into one set of the cache. */
static int64_t stride_for(int64_t count)
{
    return (lmo_divide_up(count, LINE) | 1) * LINE;
}

static int64_t width(int64_t count, int64_t dimension)
{
    (void)dimension;
    return lmo_even_width(count, MAX_WIDTH, BATCH_POINTS);
}

static int64_t packed_size(int64_t width, int64_t dimension)
{
    return (dimension + 2) * stride_for(width) + width * stride_for(dimension);
}

static int64_t workspace_size(int64_t width, int64_t dimension)
{
    (void)dimension;
    return (int64_t)(sizeof(workspace) / sizeof(real)) + width * stride_for(width);
}

static layout layout_of(lmo_block block, int64_t dimension)
{
    const int64_t stride = stride_for(block.width);
    real *start = block.packed;
    return (layout){
        start,  start + stride,       start + 2 * stride, start + (dimension + 2) * stride,
        stride, stride_for(dimension)};
}

/* The scale may be past the range of f32, and the difference too until it is scaled. */
INLINE real scaled_difference(double scale, real a, real b)
{
    return (real)(scale * (double)a - scale * (double)b);
}

static void centre_point(const lmo_frame *frame, lmo_block block, int64_t i, int64_t first,
                         int64_t count, real *restrict out)
{
    const real *point = (const real *)block.points + i * frame->dimension + first;
    for (int64_t axis = 0; axis < count; axis++)
        out[axis] = scaled_difference(frame->scale, point[axis],
                                      ((const real *)frame->centre)[first + axis]);
}

static void pack(const lmo_frame *frame, lmo_block block, const double *weights,
                 double weight_scale)
{
    const int64_t dimension = frame->dimension;
    const layout to = layout_of(block, dimension);
    for (int64_t first = 0; first < block.width; first += LINE) {
        const int64_t end = lmo_min(first + LINE, block.width);
        for (int64_t i = first; i < end; i++) {
            real *point = to.weighted + i * to.point_stride;
            if (i < block.count)
                centre_point(frame, block, i, 0, dimension, point);
            else
                memset(point, 0, (size_t)dimension * sizeof *point);
            to.norms[i] = (real)row_dot(point, point, dimension);
            to.weights[i] = weights && i < block.count ? (real)(weight_scale * weights[i]) : 0;
        }
        for (int64_t axis = 0; axis < dimension; axis++)
            for (int64_t i = first; i < end; i++)
                to.axes[axis * to.axis_stride + i] = to.weighted[i * to.point_stride + axis];
        for (int64_t i = first; i < end; i++) {
            const real weight = to.weights[i];
            for (int64_t axis = 0; axis < dimension; axis++)
                to.weighted[i * to.point_stride + axis] *= weight;
        }
    }
}

static void unpack_gradient(lmo_block block, lmo_array rows)
{
    for (int64_t i = 0; i < rows.rows * rows.cols; i++)
        ((real *)rows.data)[i] = (real)block.gradient[i];
}

/* One point of evaluation against a block of sources. */
typedef struct row {
    const lmo_tile *tile;
    workspace *work;
    layout at, source;
    int64_t index;
    real *entries; /* -2x·y, then squares, then slopes */
    int near_count;
    int near[MAX_WIDTH];
} row;

static real exact_square(const row *self, int64_t j)
{
    const lmo_frame *frame = self->tile->frame;
    const real *x = (const real *)self->tile->at.points + self->index * frame->dimension;
    const real *y = (const real *)self->tile->source.points + j * frame->dimension;
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (int64_t axis = 0; axis < frame->dimension; axis++) {
        const double difference = frame->scale * (double)x[axis] - frame->scale * (double)y[axis];
        square += difference * difference;
    }
    return (real)square;
}

static void find_squares(row *self)
{
    const real norm = self->at.norms[self->index];
    const int64_t count = self->tile->source.width;
    real *entries = self->entries;
    self->near_count = 0;
    for (int64_t first = 0; first < count; first += BATCH_POINTS) {
        vec_mask any_near = {0};
        EACH (k, BATCH) {
            const int64_t j = first + (int64_t)k * LANES;
            const vec sizes = norm + vec_load(self->source.norms + j);
            const vec square = sizes + vec_load(entries + j);
            any_near |= square < (real)LMO_NEAR_SHARE * sizes;
            vec_store(entries + j, square);
        }
        if (!vec_any(any_near))
            continue;
        for (int64_t j = first; j < lmo_min(first + BATCH_POINTS, self->tile->source.count); j++) {
            if (entries[j] < (real)LMO_NEAR_SHARE * (norm + self->source.norms[j])) {
                entries[j] = exact_square(self, j);
                self->near[self->near_count++] = (int)j;
            }
        }
    }
}

INLINE void apply_kernel(row *self, int kind)
{
    const lmo_tile *tile = self->tile;
    const real rate = (real)tile->frame->rate;
    const real weight = self->at.weights[self->index];
    const int64_t count = tile->source.width;
    const bool wants_potential = tile->at.potential != NULL;
    vec *entries = (vec *)self->entries;
    vec potential = {0};
    for (int64_t v = 0; v < count / LANES; v += BATCH) {
        profile kernel;
        find_profile(&kernel, kind, rate, entries + v, BATCH);
        EACH (k, BATCH) {
            entries[v + k] = kernel.slopes[k];
            if (wants_potential) {
                potential += kernel.values[k] * ((const vec *)self->source.weights)[v + k];
                ((vec *)self->work->mirror_potential)[v + k] += kernel.values[k] * weight;
            }
        }
    }
    if (wants_potential)
        tile->at.potential[self->index] += tile->value_factor * (double)vec_sum(potential);
}

/* Adds a near pair's term to both gradients, and takes it out of the products. */
static void add_near_pair(const row *self, int64_t j)
{
    const lmo_tile *tile = self->tile;
    const int64_t dimension = tile->frame->dimension;
    const double scale = tile->frame->scale;
    const real *x = (const real *)tile->at.points + self->index * dimension;
    const real *y = (const real *)tile->source.points + j * dimension;
    const double slope = tile->slope_factor * (double)self->entries[j];
    const double pull = slope * (double)self->source.weights[j];
    const double mirror_pull = slope * (double)self->at.weights[self->index];
    self->entries[j] = 0;
    for (int64_t axis = 0; axis < dimension; axis++) {
        const double difference = scale * (double)y[axis] - scale * (double)x[axis];
        tile->at.gradient[self->index * dimension + axis] += pull * difference;
        if (tile->mirrored)
            tile->source.gradient[j * dimension + axis] -= mirror_pull * difference;
    }
}

static void sum_slopes(const row *self)
{
    const int64_t count = self->tile->source.width;
    const real weight = self->at.weights[self->index];
    self->work->slope_sums[self->index] = (real)row_dot(self->entries, self->source.weights, count);
    for (int64_t v = 0; self->tile->mirrored && v < count / LANES; v++)
        ((vec *)self->work->mirror_slope_sums)[v] += weight * ((const vec *)self->entries)[v];
}

/* Adds to the gradient of `block` the pull of `source`, given their slopes and the rows' sums. */
static void add_gradient(const lmo_tile *tile, lmo_block block, lmo_block source, lmo_factor slopes,
                         const real *slope_sums)
{
    const lmo_frame *frame = tile->frame;
    const layout from = layout_of(source, frame->dimension);
    real *moments = ((workspace *)tile->workspace)->moments;
    for (int64_t first = 0; first < frame->dimension; first += CHUNK) {
        const int64_t axes = lmo_min(CHUNK, frame->dimension - first);
        const int64_t stride = lmo_min(CHUNK, stride_for(axes));
        LMO_VARIANT(lmo_multiply_loops)
            .multiply(&(lmo_product){
                .rows = block.count,
                .cols = axes,
                .depth = source.count,
                .left = slopes,
                .right = {from.weighted + first, from.point_stride, 1},
                .result = moments,
                .result_stride = stride,
                .scale = 1,
            });
        for (int64_t i = 0; i < block.count; i++) {
            real point[CHUNK];
            centre_point(frame, block, i, first, axes, point);
            double *gradient = block.gradient + i * frame->dimension + first;
            const real slope_sum = slope_sums[i];
            const double factor = tile->slope_factor;
            for (int64_t axis = 0; axis < axes; axis++)
                gradient[axis] +=
                    factor * (double)(moments[i * stride + axis] - slope_sum * point[axis]);
        }
    }
}

static void add(const lmo_tile *tile)
{
    const int64_t dimension = tile->frame->dimension;
    const int64_t stride = stride_for(tile->source.width);
    workspace *work = tile->workspace;
    row self = {.tile = tile,
                .work = work,
                .at = layout_of(tile->at, dimension),
                .source = layout_of(tile->source, dimension)};
    LMO_VARIANT(lmo_multiply_loops)
        .multiply(&(lmo_product){
            .rows = tile->at.count,
            .cols = tile->source.width,
            .depth = dimension,
            .left = {self.at.axes, 1, self.at.axis_stride},
            .right = {self.source.axes, self.source.axis_stride, 1},
            .result = work->slopes,
            .result_stride = stride,
            .scale = -2,
        });
    memset(work->mirror_potential, 0, sizeof work->mirror_potential);
    memset(work->mirror_slope_sums, 0, sizeof work->mirror_slope_sums);
    for (self.index = 0; self.index < tile->at.count; self.index++) {
        self.entries = work->slopes + self.index * stride;
        find_squares(&self);
        FOR_EACH_KERNEL (kind)
            if (kind == (int)tile->frame->kind)
                apply_kernel(&self, kind);
        if (!tile->at.gradient)
            continue;
        for (int k = 0; k < self.near_count; k++)
            add_near_pair(&self, self.near[k]);
        sum_slopes(&self);
    }
    if (tile->at.gradient)
        add_gradient(tile, tile->at, tile->source, (lmo_factor){work->slopes, stride, 1},
                     work->slope_sums);
    if (tile->mirrored && tile->source.gradient)
        add_gradient(tile, tile->source, tile->at, (lmo_factor){work->slopes, 1, stride},
                     work->mirror_slope_sums);
    for (int64_t j = 0; tile->mirrored && tile->source.potential && j < tile->source.count; j++)
        tile->source.potential[j] += tile->value_factor * (double)work->mirror_potential[j];
}

const lmo_product_loops LMO_VARIANT(lmo_product_loops) = {
    .width = width,
    .packed_size = packed_size,
    .workspace_size = workspace_size,
    .pack = pack,
    .add = add,
    .unpack_gradient = unpack_gradient,
};
