/* A tile takes each panel of its points through three passes over a buffer in the L1 cache: squared
 * distances, then the kernel and the weights, then the sums of vectors. So no loop depends on both
 * the kernel and the dimension. Where the sources receive sums too, the third pass serves both
 * sides at once, or runs again on the buffer's transpose. */
#include "simd/tile.h"

#include "simd/tile_fused.h"
#include "simd/tile_space.h"

typedef struct workspace {
    strip pairs[LMO_TILE];                        /* of one panel, by source */
    strip mirror_pairs[LMO_TILE];                 /* the same, times the weights of the panel */
    strip transposed[LMO_TILE / PANEL][LMO_TILE]; /* of each panel of sources, by loaded point */
    near_pairs near;
    lmo_geometry geometry;
    packed at, source;
    double at_unit; /* of its weights */
    vec *centre, *received;
    vec memory[];
} workspace;

/* What the kernel's pass leaves in the buffer, times the weights. */
typedef enum kept {
    NOTHING,
    SLOPES,
    VALUES
} kept;

/* Whether sources receive their gradients in lanes, which spares transposing the buffer. */
static bool receives_in_lanes(const lmo_geometry *geometry)
{
    return !geometry->centre && !geometry->columns && geometry->dimension <= MOST_RECEIVED_AXES;
}

/* In vectors. A line has the room of a plane. */
static int64_t received_size(const lmo_geometry *geometry)
{
    return (1 + lmo_max(2, lmo_min(geometry->gradient_rows, MOST_RECEIVED_AXES))) * RECEIVED_STRIDE;
}

/* Only sources that receive sums read the loaded points as rows. */
static int64_t loaded_rows(const lmo_geometry *geometry)
{
    return geometry->is_for_gram ? 0 : geometry->width;
}

static int64_t workspace_bytes(const lmo_geometry *geometry)
{
    const int64_t numbers =
        received_size(geometry) * LANES + row_stride(geometry) +
        packed_size(geometry, geometry->width + LMO_TILE, loaded_rows(geometry) + LMO_TILE);
    return (int64_t)sizeof(workspace) + numbers * (int64_t)sizeof(real);
}

static void load(const lmo_geometry *geometry, lmo_block block, void *memory)
{
    workspace *self = memory;
    self->received = self->memory;
    real *blocks = (real *)(self->memory + received_size(geometry)) + row_stride(geometry);
    self->geometry = *geometry;
    self->centre = geometry->centre ? self->memory + received_size(geometry) : NULL;
    for (int64_t axis = 0; self->centre && axis < geometry->dimension; axis += LANES)
        self->centre[axis / LANES] = load_scaled((const real *)geometry->centre + axis,
                                                 geometry->dimension - axis, scaling_of(geometry));
    self->source = lay_out(geometry, LMO_TILE, LMO_TILE, blocks);
    self->at = lay_out(geometry, geometry->width, loaded_rows(geometry),
                       blocks + packed_size(geometry, LMO_TILE, LMO_TILE));
    if (geometry->is_for_gram)
        self->at.rows = self->source.rows; /* on their way to the axes */
    self->at.given = block;
    for (int64_t first = 0; first < block.count; first += LMO_TILE) {
        const packed part = packed_part(geometry, &self->at, first, LMO_TILE);
        pack_rows(geometry, self->centre, &part);
        pack_axes(geometry, &part);
    }
    self->at_unit = weight_unit(geometry, block);
    pack_weights(geometry, self->at_unit, &self->at);
}

/* The kernel's pass over one vector of a panel. */
INLINE void apply_kernel(int kind, kept keeps, workspace *self, const packed *at, int64_t v,
                         bool mirror, bool mirrors_potential)
{
    const real rate = (real)self->geometry.rate;
    const real *weights = self->source.weights;
    const vec own_weights = ((const vec *)at->weights)[v];
    const int64_t count = batched(&self->source);
    vec *received = self->received;
    vec potentials[2] = {0};
    for (int64_t j = 0; j < count; j += BATCH) {
        vec squares[BATCH];
        EACH (k, BATCH)
            squares[k] = self->pairs[j + k][v];
        profile kernel;
        find_profile(&kernel, kind, rate, squares, BATCH);
        EACH (k, BATCH) {
            const vec entry = keeps == SLOPES ? kernel.slopes[k] : kernel.values[k];
            potentials[k % 2] += kernel.values[k] * weights[j + k];
            if (keeps != NOTHING)
                self->pairs[j + k][v] = entry * weights[j + k];
            if (mirror && keeps != NOTHING)
                self->mirror_pairs[j + k][v] = entry * own_weights;
        }
        if (mirror && mirrors_potential)
            EACH (k, BATCH)
                received[j + k] += kernel.values[k] * own_weights;
    }
    ((vec *)at->potentials)[v] += potentials[0] + potentials[1];
}

static __attribute__((noinline)) void apply_any_kernel(kept keeps, workspace *self,
                                                       const packed *at, int64_t v, bool mirror,
                                                       bool mirrors_potential)
{
    /* The commonest kernels have a loop for each case, and the others test as they go. */
    const int kind = (int)self->geometry.kind;
    if (kind == LMO_KERNEL_GAUSSIAN && !mirror && keeps == NOTHING)
        apply_kernel(LMO_KERNEL_GAUSSIAN, NOTHING, self, at, v, false, false);
    else if (kind == LMO_KERNEL_GAUSSIAN && !mirror)
        apply_kernel(LMO_KERNEL_GAUSSIAN, SLOPES, self, at, v, false, false);
    else if (kind == LMO_KERNEL_GAUSSIAN)
        apply_kernel(LMO_KERNEL_GAUSSIAN, SLOPES, self, at, v, true, mirrors_potential);
    else if (kind == LMO_KERNEL_ENERGY && !mirror && keeps == NOTHING)
        apply_kernel(LMO_KERNEL_ENERGY, NOTHING, self, at, v, false, false);
    else if (kind == LMO_KERNEL_ENERGY && !mirror && keeps == SLOPES)
        apply_kernel(LMO_KERNEL_ENERGY, SLOPES, self, at, v, false, false);
    else if (kind == LMO_KERNEL_ENERGY && mirror && keeps == SLOPES)
        apply_kernel(LMO_KERNEL_ENERGY, SLOPES, self, at, v, true, mirrors_potential);
    else
        WITH_CONSTANT(each, kind, LMO_KERNEL_MATERN52, {
            if (each != LMO_KERNEL_GAUSSIAN)
                apply_kernel(each, keeps == SLOPES ? SLOPES : VALUES, self, at, v, mirror,
                             mirrors_potential);
        })
}

/* The Gaussian's pass in logarithms: the log-sum-exp with a running maximum. */
static void apply_in_logarithms(workspace *self, const packed *at, int64_t v)
{
    const real gain = (real)(self->geometry.rate * self->geometry.rate * (-LOG2_E / 2));
    const real *weights = self->source.weights;
    const int64_t count = batched(&self->source);
    const vec old = ((const vec *)at->peaks)[v];
    vec peaks[BATCH] = {old, old, old, old};
    for (int64_t j = 0; j < count; j += BATCH) {
        EACH (k, BATCH) {
            const vec power = self->pairs[j + k][v] * gain + weights[j + k];
            self->pairs[j + k][v] = power;
            peaks[k] = vec_max(power, peaks[k]);
        }
    }
    const vec peak = vec_max(vec_max(peaks[0], peaks[1]), vec_max(peaks[2], peaks[3]));
    if (vec_any(peak > old)) {
        const vec shrink = vec_exp2(old - peak);
        ((vec *)at->peaks)[v] = peak;
        ((vec *)at->potentials)[v] *= shrink;
        for (int64_t row = 0; row < vector_rows(&self->geometry); row++)
            at->vectors[row][v] *= shrink;
    }
    vec potential = {0};
    for (int64_t j = 0; j < count; j += BATCH) {
        vec terms[BATCH];
        EACH (k, BATCH)
            terms[k] = self->pairs[j + k][v] - peak;
        vec_exp2_each(terms, BATCH);
        EACH (k, BATCH)
            self->pairs[j + k][v] = terms[k];
        potential += (terms[0] + terms[1]) + (terms[2] + terms[3]);
    }
    ((vec *)at->potentials)[v] += potential;
}

/* Turns the entries of one vector, whose first point is `offset` in its tile, into the mirror's. */
static void transpose_entries(workspace *self, int64_t v, int64_t offset)
{
    for (int64_t j = 0; j < self->source.given.count; j += LANES) {
        vec square[LANES];
        EACH (k, LANES)
            square[k] = self->mirror_pairs[j + k][v];
        vec_transpose(square);
        EACH (k, LANES)
            self->transposed[j / PANEL][offset + k][j % PANEL / LANES] = square[k];
    }
}

static void find_squares(workspace *self, const packed *panel, int64_t offset)
{
    if (self->centre)
        find_squares_by_products(&self->geometry, panel, &self->source, self->pairs, offset,
                                 &self->near);
    else
        find_squares_by_differences(&self->geometry, panel, &self->source, self->pairs);
}

/* The third pass, for the panel at `offset` in its side of the tile. */
static void add_vectors(const workspace *self, const packed *panel, int64_t offset,
                        const packed *others, strip *pairs, bool is_mirror)
{
    const lmo_geometry *geometry = &self->geometry;
    if (geometry->columns)
        add_columns(geometry, panel, others, pairs);
    if (!geometry->gradient_rows)
        return;
    for (int k = 0; k < self->near.count; k++) {
        const int64_t own = is_mirror ? self->near.pairs[k].source : self->near.pairs[k].at;
        const int64_t other = is_mirror ? self->near.pairs[k].at : self->near.pairs[k].source;
        if (own >= offset && own < offset + PANEL)
            pull_near_pair(geometry, panel, others, own - offset, other, pairs);
    }
    if (self->centre)
        pull_by_products(geometry, panel, others, pairs);
    else
        pull_by_differences(geometry, panel, others, pairs, NULL, self->received);
}

static void add_tile(workspace *self, const packed *at, bool mirrored, bool mirrors_potential)
{
    const lmo_geometry *geometry = &self->geometry;
    const kept keeps = geometry->gradient_rows ? SLOPES : geometry->columns ? VALUES : NOTHING;
    const bool transposes = mirrored && !receives_in_lanes(geometry);
    const int64_t filled = batched(&self->source);
    if (transposes)
        memset(self->mirror_pairs + filled, 0, (size_t)(padded(filled) - filled) * sizeof(strip));
    self->near.count = 0;
    for (int64_t first = 0; first < at->given.count; first += PANEL) {
        const packed panel = packed_part(geometry, at, first, PANEL);
        find_squares(self, &panel, first);
        for (int64_t v = 0; v < vectors_of(&panel); v++) {
            if (geometry->in_logarithms)
                apply_in_logarithms(self, &panel, v);
            else
                apply_any_kernel(keeps, self, &panel, v, mirrored, mirrors_potential);
            if (transposes && keeps != NOTHING)
                transpose_entries(self, v, first + v * LANES);
        }
        if (mirrored && !transposes && keeps == SLOPES)
            pull_by_differences(geometry, &panel, &self->source, self->pairs, self->mirror_pairs,
                                self->received);
        else
            add_vectors(self, &panel, first, &self->source, self->pairs, false);
    }
    for (int64_t first = 0; transposes && first < self->source.given.count; first += PANEL) {
        const packed panel = packed_part(geometry, &self->source, first, PANEL);
        add_vectors(self, &panel, first, at, self->transposed[first / PANEL], true);
    }
}

static void pack_source(workspace *self, lmo_block block, int64_t first, double unit)
{
    self->source.given = part_of(&self->geometry, block, first, LMO_TILE);
    pack_rows(&self->geometry, self->centre, &self->source);
    pack_weights(&self->geometry, unit, &self->source);
}

/* Adds the lanes of what the sources received in one row. */
static void add_lanes(const vec *received, int64_t count, vec *sums, int64_t panel_stride)
{
    for (int64_t first = 0; first < count; first += LANES) {
        vec square[LANES];
        EACH (k, LANES)
            square[k] = received[first + k];
        vec_transpose(square);
        vec sum = square[0];
        EACH (k, LANES - 1)
            sum += square[k + 1];
        sums[first / PANEL * panel_stride * VECTORS + first % PANEL / LANES] = sum;
    }
}

/* Any number of loaded points against the packed sources. */
static void add_points(workspace *self, const packed *at, bool potential, bool mirrored)
{
    if (can_fuse(&self->geometry)) {
        add_fused(&self->geometry, at, &self->source, potential, mirrored, self->received);
        return;
    }
    for (int64_t first = 0; first < at->given.count; first += LMO_TILE) {
        const packed part = packed_part(&self->geometry, at, first, LMO_TILE);
        add_tile(self, &part, mirrored, potential);
    }
}

static void add_mirrored(workspace *self, const packed *at, bool potential)
{
    const lmo_geometry *geometry = &self->geometry;
    const packed *source = &self->source;
    const int64_t axes = receives_in_lanes(geometry) ? geometry->gradient_rows : 0;
    memset(self->received, 0, (size_t)((1 + axes + (axes == 1)) * RECEIVED_STRIDE) * sizeof(vec));
    if (axes < geometry->gradient_rows)
        pack_axes(geometry, source);
    clear_sums(geometry, source);
    add_points(self, at, potential, true);
    if (potential)
        add_lanes(self->received, source->given.count, (vec *)source->potentials, 1);
    for (int64_t axis = 0; axis < axes; axis++)
        add_lanes(self->received + (1 + axis) * RECEIVED_STRIDE, source->given.count,
                  source->vectors[axis], geometry->gradient_rows);
}

static void add(const lmo_tile *tile, void *memory)
{
    workspace *self = memory;
    const lmo_geometry *geometry = &self->geometry;
    const bool mirrored = tile->mirror.vectors != NULL;
    const bool potential = tile->totals.potentials != NULL;
    const bool is_within = tile->mirror.vectors == tile->totals.vectors;
    const double unit = weight_unit(geometry, tile->source);
    const packed receivers = packed_part(geometry, &self->at, tile->first, LMO_MAX_BLOCK);
    clear_sums(geometry, &receivers);
    for (int64_t first = 0; first < tile->source.count; first += LMO_TILE) {
        pack_source(self, tile->source, first, unit);
        /* The points before `begin` receive without giving. */
        const int64_t begin = is_within ? first + LMO_TILE : mirrored ? 0 : LMO_MAX_BLOCK;
        if (begin > 0) {
            const int64_t start = is_within ? first : 0;
            const packed at = packed_part(geometry, &receivers, start, begin - start);
            add_points(self, &at, potential, false);
        }
        if (begin < receivers.given.count) {
            const packed at = packed_part(geometry, &receivers, begin, LMO_MAX_BLOCK);
            add_mirrored(self, &at, potential);
            add_to_totals(geometry, tile, &self->source, self->at_unit, tile->mirror,
                          tile->first + first);
        }
    }
    add_to_totals(geometry, tile, &receivers, unit, tile->totals, tile->first);
}

static void write_strips(const strip *strips, int64_t count, double factor, lmo_array out,
                         int64_t row, int64_t col, int64_t cols)
{
    /* The energy kernel's factor may be outside the range of f32 where its products are not. */
    const bool is_plain = lmo_dtype_size(out.dtype) == sizeof(real) && isnormal((real)factor);
    for (int64_t j = 0; j < count; j++) {
        int64_t i = 0;
        for (; is_plain && i < cols; i += LANES) {
            real *to = (real *)out.data + (row + j) * out.cols + col + i;
            if (i + LANES <= cols)
                vec_store(to, (real)factor * strips[j][i / LANES]);
            else
                vec_store_first(to, cols - i, (real)factor * strips[j][i / LANES]);
        }
        for (; i < cols; i++)
            lmo_array_set(out, row + j, col + i, factor * (double)((const real *)strips[j])[i]);
    }
}

static void write_gram(lmo_block source, double factor, lmo_array out, void *memory)
{
    workspace *self = memory;
    for (int64_t first = 0; first < source.count; first += LMO_TILE) {
        pack_source(self, source, first, 1);
        clear_sums(&self->geometry, &self->at);
        for (int64_t i = 0; i < self->at.given.count; i += PANEL) {
            const packed panel = packed_part(&self->geometry, &self->at, i, PANEL);
            self->near.count = 0;
            find_squares(self, &panel, 0);
            for (int64_t v = 0; v < vectors_of(&panel); v++)
                apply_any_kernel(VALUES, self, &panel, v, false, false);
            write_strips(self->pairs, self->source.given.count, factor, out, first, i,
                         panel.given.count);
        }
    }
}

const lmo_tile_loops LMO_VARIANT(lmo_tile_loops) = {
    .workspace_bytes = workspace_bytes,
    .load = load,
    .add = add,
    .write_gram = write_gram,
    .merge_logarithms = merge_logarithms,
    .write = write_totals,
};
