/* The tile by differences. A block holds one array for each axis and one of weights, so a vector's
 * lanes are points. Sources pass by a few at a time. Each such strip first fills a buffer with
 * slopes, and then adds slope times difference, an axis at a time; no loop depends on both the
 * kernel and the dimension. */
#include "simd/tile.h"

#include "base/integer.h"
#include "simd/profile.h"

enum {
    SOURCES = BATCH, /* in a strip */
    GROUP = 2,       /* vectors whose distances are found together */
    GROUP_POINTS = GROUP * LANES,
    MAX_WIDTH = 2048 / sizeof(real),
    MAX_VECTORS = MAX_WIDTH / LANES,
};

typedef struct strip {
    int64_t dimension, vectors; /* of the block that receives */
    real rate;
    const vec *at;      /* (dimension + 1) x vectors */
    const real *source; /* the strip's first point; its axes are source_stride apart */
    int64_t source_stride;
    vec *potential; /* vectors, or NULL */
    vec *gradient;  /* dimension x vectors, or NULL */
    vec mirror_potential[SOURCES];
    struct {
        vec direct[SOURCES]; /* times the source's weight */
        vec mirror[SOURCES]; /* times the receiver's */
    } slopes[MAX_VECTORS];
} strip;

static int64_t width(int64_t count, int64_t dimension)
{
    /* A block and its sums stay in cache. */
    const int64_t most =
        lmo_min(MAX_WIDTH, lmo_max(MAX_WIDTH / 4, (int64_t)4 * MAX_WIDTH / dimension));
    return lmo_even_width(count, most, GROUP_POINTS);
}

static int64_t packed_size(int64_t width, int64_t dimension)
{
    return (dimension + 1) * width;
}

static int64_t workspace_size(int64_t width, int64_t dimension)
{
    return (int64_t)(sizeof(strip) / sizeof(real)) + (dimension + 1) * width;
}

static void pack(const lmo_frame *frame, lmo_block block, const double *weights,
                 double weight_scale)
{
    const int64_t dimension = frame->dimension;
    const real *rows = block.points;
    real *packed = block.packed;
    /* The padding repeats the last point, with no weight. */
    for (int64_t axis = 0; axis < dimension; axis++)
        for (int64_t i = 0; i < block.width; i++)
            *packed++ =
                (real)(frame->scale * (double)rows[lmo_min(i, block.count - 1) * dimension + axis]);
    for (int64_t i = 0; i < block.width; i++)
        packed[i] = weights && i < block.count ? (real)(weight_scale * weights[i]) : 0;
}

static void unpack_gradient(const lmo_frame *frame, lmo_block block, lmo_array rows)
{
    (void)frame;
    for (int64_t axis = 0; axis < rows.cols; axis++)
        for (int64_t i = 0; i < rows.rows; i++)
            ((real *)rows.data)[i * rows.cols + axis] =
                (real)block.gradient[axis * block.width + i];
}

INLINE void add_squares(const strip *self, int64_t first, int64_t axis, bool is_first,
                        vec squares[GROUP][SOURCES])
{
    EACH (g, GROUP) {
        EACH (j, SOURCES) {
            const vec difference = self->at[axis * self->vectors + first + g] -
                                   self->source[axis * self->source_stride + j];
            squares[g][j] =
                is_first ? difference * difference : squares[g][j] + difference * difference;
        }
    }
}

static void find_squares(strip *restrict self)
{
    for (int64_t first = 0; first < self->vectors; first += GROUP) {
        vec squares[GROUP][SOURCES];
        add_squares(self, first, 0, true, squares);
        for (int64_t axis = 1; axis < self->dimension; axis++)
            add_squares(self, first, axis, false, squares);
        EACH (g, GROUP)
            EACH (j, SOURCES)
                self->slopes[first + g].direct[j] = squares[g][j];
    }
}

/* Turns the squares into weighted slopes, and adds up the potentials. */
INLINE void apply_kernel(strip *restrict self, int kind, bool mirrored)
{
    const vec *weights = self->at + self->dimension * self->vectors;
    const real rate = self->rate;
    vec *restrict potential = self->potential;
    vec source_weights[SOURCES];
    EACH (j, SOURCES)
        source_weights[j] = vec_splat(self->source[self->dimension * self->source_stride + j]);
    for (int64_t v = 0; v < self->vectors; v++) {
        profile kernel;
        find_profile(&kernel, kind, rate, self->slopes[v].direct, SOURCES);
        EACH (j, SOURCES) {
            self->slopes[v].direct[j] = kernel.slopes[j] * source_weights[j];
            if (mirrored)
                self->slopes[v].mirror[j] = kernel.slopes[j] * weights[v];
        }
        if (!potential)
            continue;
        EACH (j, SOURCES) {
            potential[v] += kernel.values[j] * source_weights[j];
            if (mirrored)
                self->mirror_potential[j] += kernel.values[j] * weights[v];
        }
    }
}

INLINE void add_axis(const strip *restrict self, int64_t axis, bool mirrored,
                     vec mirror_sums[SOURCES])
{
    const vec *at = self->at + axis * self->vectors;
    vec *restrict gradient = self->gradient + axis * self->vectors;
    vec source[SOURCES];
    EACH (j, SOURCES)
        source[j] = vec_splat(self->source[axis * self->source_stride + j]);
    for (int64_t v = 0; v < self->vectors; v++) {
        vec sum = gradient[v];
        EACH (j, SOURCES) {
            const vec difference = source[j] - at[v];
            sum += self->slopes[v].direct[j] * difference;
            if (mirrored)
                mirror_sums[j] -= self->slopes[v].mirror[j] * difference;
        }
        gradient[v] = sum;
    }
}

INLINE void add_lane_sums(double *totals, double factor, const vec sums[SOURCES])
{
    EACH (j, SOURCES)
        totals[j] += factor * (double)vec_sum(sums[j]);
}

INLINE void add_strip(strip *self, const lmo_tile *tile, int64_t first, bool mirrored)
{
    self->source = (const real *)tile->source.packed + first;
    EACH (j, SOURCES)
        self->mirror_potential[j] = vec_splat(0);
    find_squares(self);
    FOR_EACH_KERNEL (kind)
        if (kind == (int)tile->frame->kind)
            apply_kernel(self, kind, mirrored);
    if (mirrored && self->potential)
        add_lane_sums(tile->source.potential + first, tile->value_factor, self->mirror_potential);
    for (int64_t axis = 0; self->gradient && axis < self->dimension; axis++) {
        vec mirror_sums[SOURCES] = {0};
        add_axis(self, axis, mirrored, mirror_sums);
        if (mirrored)
            add_lane_sums(tile->source.gradient + axis * tile->source.width + first,
                          tile->slope_factor, mirror_sums);
    }
}

static void add_to_totals(double *totals, double factor, const vec *sums, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        totals[i] += factor * (double)((const real *)sums)[i];
}

static void add(const lmo_tile *tile)
{
    const lmo_block at = tile->at;
    strip *self = tile->workspace;
    vec *sums = (vec *)(self + 1);
    self->dimension = tile->frame->dimension;
    self->vectors = at.width / LANES;
    self->rate = (real)tile->frame->rate;
    self->at = at.packed;
    self->source_stride = tile->source.width;
    self->potential = at.potential ? sums : NULL;
    self->gradient = at.gradient ? sums + self->vectors : NULL;
    memset(sums, 0, (size_t)((self->dimension + 1) * self->vectors) * sizeof *sums);

    for (int64_t first = 0; first < tile->source.count; first += SOURCES) {
        if (tile->mirrored)
            add_strip(self, tile, first, true);
        else
            add_strip(self, tile, first, false);
    }
    if (at.potential)
        add_to_totals(at.potential, tile->value_factor, sums, at.width);
    if (at.gradient)
        add_to_totals(at.gradient, tile->slope_factor, sums + self->vectors,
                      self->dimension * at.width);
}

const lmo_difference_loops LMO_VARIANT(lmo_difference_loops) = {
    .width = width,
    .packed_size = packed_size,
    .workspace_size = workspace_size,
    .pack = pack,
    .add = add,
    .unpack_gradient = unpack_gradient,
};
