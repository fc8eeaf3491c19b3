/* A tile takes each panel of its points through three passes over a buffer in the L1 cache: squared
 * distances, then the kernel and the weights, then the sums of vectors. So no loop depends on both
 * the kernel and the dimension. Where the sources receive sums too, the buffer is transposed, and
 * the third pass runs again with the roles exchanged. */
#include "simd/tile.h"

#include "simd/profile.h"
#include "simd/tile_space.h"

typedef struct workspace {
    strip pairs[LMO_TILE];                    /* of one panel, by source */
    strip mirror[LMO_TILE / PANEL][LMO_TILE]; /* of each panel of sources, by loaded point */
    vec mirror_potentials[LMO_TILE];          /* by source, with the lanes still to be added */
    near_pairs near;
    lmo_geometry geometry;
    packed at, source;
    double at_unit; /* of its weights */
    vec *centre;
    vec memory[];
} workspace;

/* What the kernel's pass leaves in the buffer, times the weights. */
typedef enum kept {
    NOTHING,
    SLOPES,
    VALUES
} kept;

static int64_t workspace_bytes(const lmo_geometry *geometry)
{
    const int64_t numbers =
        row_stride(geometry) + packed_size(geometry, geometry->width + LMO_TILE);
    return (int64_t)sizeof(workspace) + numbers * (int64_t)sizeof(real);
}

static void load(const lmo_geometry *geometry, lmo_block block, void *memory)
{
    workspace *self = memory;
    real *blocks = (real *)self->memory + row_stride(geometry);
    self->geometry = *geometry;
    self->centre = geometry->centre ? self->memory : NULL;
    for (int64_t axis = 0; self->centre && axis < geometry->dimension; axis += LANES)
        self->centre[axis / LANES] = load_scaled((const real *)geometry->centre + axis,
                                                 geometry->dimension - axis, scaling_of(geometry));
    self->source = lay_out(geometry, LMO_TILE, blocks);
    self->at = lay_out(geometry, geometry->width, blocks + packed_size(geometry, LMO_TILE));
    self->at.given = block;
    for (int64_t first = 0; first < block.count; first += LMO_TILE) {
        const packed part = packed_part(geometry, &self->at, first, LMO_TILE);
        pack_rows(geometry, self->centre, &part);
        pack_axes(geometry, &part);
    }
    self->at_unit = weight_unit(geometry, block);
    pack_weights(geometry, self->at_unit, &self->at);
}

/* The kernel's pass over one vector of a panel. `mirror` receives the same times the weights of the
 * panel, if it is given. */
INLINE void apply_kernel(int kind, kept keeps, workspace *self, const packed *at, int64_t v,
                         vec *restrict mirror, bool mirrors_potential)
{
    const real rate = (real)self->geometry.rate;
    const real *weights = self->source.weights;
    const vec own_weights = ((const vec *)at->weights)[v];
    const int64_t count = padded(self->source.given.count);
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
                mirror[j + k] = entry * own_weights;
        }
        if (mirror && mirrors_potential)
            EACH (k, BATCH)
                self->mirror_potentials[j + k] += kernel.values[k] * own_weights;
    }
    ((vec *)at->potentials)[v] += potentials[0] + potentials[1];
}

static __attribute__((noinline)) void apply_any_kernel(kept keeps, workspace *self,
                                                       const packed *at, int64_t v, vec *mirror,
                                                       bool mirrors_potential)
{
    /* The commonest kernels have a loop for each case, and the others test as they go. */
    const int kind = (int)self->geometry.kind;
    if (kind == LMO_KERNEL_GAUSSIAN && !mirror && keeps == NOTHING)
        apply_kernel(LMO_KERNEL_GAUSSIAN, NOTHING, self, at, v, NULL, false);
    else if (kind == LMO_KERNEL_GAUSSIAN && !mirror)
        apply_kernel(LMO_KERNEL_GAUSSIAN, SLOPES, self, at, v, NULL, false);
    else if (kind == LMO_KERNEL_GAUSSIAN)
        apply_kernel(LMO_KERNEL_GAUSSIAN, SLOPES, self, at, v, mirror, mirrors_potential);
    else if (kind == LMO_KERNEL_ENERGY && !mirror && keeps == NOTHING)
        apply_kernel(LMO_KERNEL_ENERGY, NOTHING, self, at, v, NULL, false);
    else if (kind == LMO_KERNEL_ENERGY && !mirror && keeps == SLOPES)
        apply_kernel(LMO_KERNEL_ENERGY, SLOPES, self, at, v, NULL, false);
    else if (kind == LMO_KERNEL_ENERGY)
        apply_kernel(LMO_KERNEL_ENERGY, keeps == SLOPES ? SLOPES : VALUES, self, at, v, mirror,
                     mirrors_potential);
    else
        apply_kernel(kind, keeps == SLOPES ? SLOPES : VALUES, self, at, v, mirror,
                     mirrors_potential);
}

/* The Gaussian's pass in logarithms: the log-sum-exp with a running maximum. */
static void apply_in_logarithms(workspace *self, const packed *at, int64_t v)
{
    const real gain = (real)(self->geometry.rate * self->geometry.rate * (-LOG2_E / 2));
    const real *weights = self->source.weights;
    const int64_t count = padded(self->source.given.count);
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
static void transpose_entries(workspace *self, const vec *entries, int64_t offset)
{
    for (int64_t j = 0; j < self->source.given.count; j += LANES) {
        vec square[LANES];
        EACH (k, LANES)
            square[k] = entries[j + k];
        vec_transpose(square);
        EACH (k, LANES)
            self->mirror[j / PANEL][offset + k][j % PANEL / LANES] = square[k];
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
    (self->centre ? pull_by_products : pull_by_differences)(geometry, panel, others, pairs);
}

static void add_tile(workspace *self, const packed *at, bool mirrored, bool mirrors_potential)
{
    const lmo_geometry *geometry = &self->geometry;
    const kept keeps = geometry->gradient_rows ? SLOPES : geometry->columns ? VALUES : NOTHING;
    self->near.count = 0;
    for (int64_t first = 0; first < at->given.count; first += PANEL) {
        const packed panel = packed_part(geometry, at, first, PANEL);
        find_squares(self, &panel, first);
        for (int64_t v = 0; v < vectors_of(&panel); v++) {
            vec entries[LMO_TILE];
            if (geometry->in_logarithms)
                apply_in_logarithms(self, &panel, v);
            else
                apply_any_kernel(keeps, self, &panel, v, mirrored ? entries : NULL,
                                 mirrors_potential);
            if (mirrored && keeps != NOTHING)
                transpose_entries(self, entries, first + v * LANES);
        }
        add_vectors(self, &panel, first, &self->source, self->pairs, false);
    }
    for (int64_t first = 0; mirrored && first < self->source.given.count; first += PANEL) {
        const packed panel = packed_part(geometry, &self->source, first, PANEL);
        add_vectors(self, &panel, first, at, self->mirror[first / PANEL], true);
    }
}

static void pack_source(workspace *self, lmo_block block, int64_t first, double unit)
{
    self->source.given = part_of(&self->geometry, block, first, LMO_TILE);
    pack_rows(&self->geometry, self->centre, &self->source);
    pack_weights(&self->geometry, unit, &self->source);
}

static void add(const lmo_tile *tile, void *memory)
{
    workspace *self = memory;
    const lmo_geometry *geometry = &self->geometry;
    const bool mirrored = tile->mirror.vectors != NULL;
    const bool mirrors_potential = tile->mirror.potentials != NULL;
    const bool is_within = tile->mirror.vectors == tile->totals.vectors;
    const double unit = weight_unit(geometry, tile->source);
    const packed receivers = packed_part(geometry, &self->at, tile->first, LMO_MAX_BLOCK);
    clear_sums(geometry, &receivers);
    for (int64_t first = 0; first < tile->source.count; first += LMO_TILE) {
        pack_source(self, tile->source, first, unit);
        if (mirrored) {
            pack_axes(geometry, &self->source);
            clear_sums(geometry, &self->source);
        }
        if (mirrors_potential)
            memset(self->mirror_potentials, 0, sizeof self->mirror_potentials);
        for (int64_t i = is_within ? first : 0; i < receivers.given.count; i += LMO_TILE) {
            const packed at = packed_part(geometry, &receivers, i, LMO_TILE);
            add_tile(self, &at, mirrored && !(is_within && i == first), mirrors_potential);
        }
        for (int64_t j = 0; mirrors_potential && j < self->source.given.count; j++)
            self->source.potentials[j] = vec_sum(self->mirror_potentials[j]);
        if (mirrored)
            add_to_totals(geometry, tile, &self->source, self->at_unit, tile->mirror,
                          tile->first + first);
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
                apply_any_kernel(VALUES, self, &panel, v, NULL, false);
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
