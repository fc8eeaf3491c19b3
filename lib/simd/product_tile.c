/* The tile by products: one matrix product gives the squared distances, the kernel turns them into
 * slopes, and another gives Σⱼ slope·wⱼyⱼ, from which the gradient lacks only (Σⱼ slope·wⱼ)·x.
 * A block's running gradient is a row of the former for each point, and then a row of the latter
 * sums. */
#include "simd/tile.h"

#include "simd/multiply.h"
#include "simd/profile.h"
#include "simd/rowwise.h"

enum {
    MAX_WIDTH = 192,
    BATCH_POINTS = BATCH * LANES,
    LINE = LMO_ALIGNMENT / sizeof(real),
};

/* The parts of a packed block. Its points are centred and scaled, and its padding is zero. */
typedef struct layout {
    real *norms; /* squared */
    real *weights;
    real *axes;   /* dimension x width, axis_stride apart */
    real *points; /* width x dimension, point_stride apart */
    int64_t axis_stride, point_stride;
} layout;

typedef struct workspace {
    real mirror_potential[MAX_WIDTH];
    real mirror_slope_sums[MAX_WIDTH];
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

static void pack_point(const lmo_frame *frame, const real *point, real *restrict out)
{
    /* The scale may be past the range of f32, and the difference too until it is scaled. */
    for (int64_t axis = 0; axis < frame->dimension; axis++)
        out[axis] = (real)(frame->scale * (double)point[axis] -
                           frame->scale * (double)((const real *)frame->centre)[axis]);
}

static void pack(const lmo_frame *frame, lmo_block block, const double *weights,
                 double weight_scale)
{
    const int64_t dimension = frame->dimension;
    const layout to = layout_of(block, dimension);
    for (int64_t i = 0; i < block.width; i++) {
        real *point = to.points + i * to.point_stride;
        if (i < block.count)
            pack_point(frame, (const real *)block.points + i * dimension, point);
        else
            memset(point, 0, (size_t)dimension * sizeof *point);
        to.norms[i] = (real)row_dot(point, point, dimension);
        to.weights[i] = weights && i < block.count ? (real)(weight_scale * weights[i]) : 0;
    }
    for (int64_t first = 0; first < block.width; first += BATCH_POINTS)
        for (int64_t axis = 0; axis < dimension; axis++)
            for (int64_t i = first; i < first + BATCH_POINTS; i++)
                to.axes[axis * to.axis_stride + i] = to.points[i * to.point_stride + axis];
}

static double *slope_totals(lmo_block block, int64_t dimension)
{
    return block.gradient + block.width * dimension;
}

static void unpack_gradient(const lmo_frame *frame, lmo_block block, lmo_array rows)
{
    const int64_t dimension = frame->dimension;
    const layout from = layout_of(block, dimension);
    for (int64_t i = 0; i < rows.rows; i++) {
        const double total = slope_totals(block, dimension)[i];
        for (int64_t axis = 0; axis < dimension; axis++)
            ((real *)rows.data)[i * dimension + axis] =
                (real)(block.gradient[i * dimension + axis] -
                       total * (double)from.points[i * from.point_stride + axis]);
    }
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
    slope_totals(self->tile->at, self->tile->frame->dimension)[self->index] +=
        self->tile->slope_factor * row_dot(self->entries, self->source.weights, count);
    for (int64_t v = 0; self->tile->mirrored && v < count / LANES; v++)
        ((vec *)self->work->mirror_slope_sums)[v] += weight * ((const vec *)self->entries)[v];
}

/* Adds Σⱼ slope·wⱼyⱼ over `source` to each point of `block`. */
static void add_moments(const lmo_tile *tile, lmo_block block, lmo_block source, lmo_factor slopes)
{
    const int64_t dimension = tile->frame->dimension;
    const layout from = layout_of(source, dimension);
    const lmo_product product = {
        .rows = block.count,
        .cols = dimension,
        .depth = source.count,
        .left = slopes,
        .right = {from.points, from.point_stride, 1},
        .weights = from.weights,
        .result = block.gradient,
        .result_stride = dimension,
        .scale = tile->slope_factor,
        .to_f64 = true,
    };
    LMO_VARIANT(lmo_multiply_loops).multiply(&product);
}

static void add_mirror(const lmo_tile *tile, const workspace *work)
{
    const lmo_block source = tile->source;
    for (int64_t j = 0; source.potential && j < source.count; j++)
        source.potential[j] += tile->value_factor * (double)work->mirror_potential[j];
    if (!source.gradient)
        return;
    for (int64_t j = 0; j < source.count; j++)
        slope_totals(source, tile->frame->dimension)[j] +=
            tile->slope_factor * (double)work->mirror_slope_sums[j];
    add_moments(tile, source, tile->at, (lmo_factor){work->slopes, 1, stride_for(source.width)});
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
    const lmo_product inner = {
        .rows = tile->at.count,
        .cols = tile->source.width,
        .depth = dimension,
        .left = {self.at.points, self.at.point_stride, 1},
        .right = {self.source.axes, self.source.axis_stride, 1},
        .result = work->slopes,
        .result_stride = stride,
        .scale = -2,
    };
    LMO_VARIANT(lmo_multiply_loops).multiply(&inner);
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
        add_moments(tile, tile->at, tile->source, (lmo_factor){work->slopes, stride, 1});
    if (tile->mirrored)
        add_mirror(tile, work);
}

const lmo_product_loops LMO_VARIANT(lmo_product_loops) = {
    .width = width,
    .packed_size = packed_size,
    .workspace_size = workspace_size,
    .pack = pack,
    .add = add,
    .unpack_gradient = unpack_gradient,
};
