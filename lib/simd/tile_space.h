/* The passes of tile.c that depend on the dimension: from points to squared distances, and from
 * weighted slopes to gradients. Each takes one panel, with a strip of `pairs` for each source, and
 * keeps a block of sums in registers as a matrix product's micro-kernel does. */
#ifndef LMO_SIMD_TILE_SPACE_H
#define LMO_SIMD_TILE_SPACE_H

#include "simd/tile_layout.h"

/* Runs a statement with `name` a constant equal to `count`, which is from 1 to `most`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define WITH_CONSTANT(name, count, most, statement) \
    UNROLL                                          \
    for (int name = 1; name <= (most); name++)      \
        if (name == (count))                        \
    statement
/* NOLINTEND(bugprone-macro-parentheses) */

enum {
    SQUARE_SOURCES = BATCH,
    PULL_AXES = 3,
    PRODUCT_ROWS = 6
};

INLINE int64_t vectors_of(const packed *panel)
{
    return lmo_divide_up(panel->given.count, LANES);
}

INLINE void add_squares(int vectors, bool is_first, const vec *at, const real *sources,
                        int64_t stride, strip squares[SQUARE_SOURCES])
{
    EACH (j, SQUARE_SOURCES) {
        EACH (v, vectors) {
            const vec difference = at[v] - sources[j * stride];
            squares[j][v] =
                is_first ? difference * difference : squares[j][v] + difference * difference;
        }
    }
}

INLINE void square_differences(int vectors, const lmo_geometry *geometry, const packed *at,
                               const packed *source, strip *restrict pairs)
{
    const int64_t stride = row_stride(geometry);
    for (int64_t first = 0; first < batched(source); first += SQUARE_SOURCES) {
        const real *sources = source->rows + first * stride;
        strip squares[SQUARE_SOURCES];
        add_squares(vectors, true, at->axes[0], sources, stride, squares);
        for (int64_t axis = 1; axis < geometry->dimension; axis++)
            add_squares(vectors, false, at->axes[axis], sources + axis, stride, squares);
        EACH (j, SQUARE_SOURCES)
            EACH (v, vectors)
                pairs[first + j][v] = squares[j][v];
    }
}

static void find_squares_by_differences(const lmo_geometry *geometry, const packed *at,
                                        const packed *source, strip *pairs)
{
    WITH_CONSTANT(vectors, vectors_of(at), VECTORS,
                  square_differences(vectors, geometry, at, source, pairs));
}

/* With `mirror`, which has the slopes times the panel's own weights, the sources receive too. */
INLINE void pull_axes(int vectors, int axes, int64_t first, int64_t stride, const packed *at,
                      const packed *source, const strip *pairs, bool mirrored, const strip *mirror,
                      vec *received)
{
    strip sums[PULL_AXES];
    strip coordinates[PULL_AXES];
    EACH (k, axes) {
        EACH (v, vectors) {
            sums[k][v] = at->vectors[first + k][v];
            coordinates[k][v] = at->axes[first + k][v];
        }
    }
    const real *point = source->rows + first;
    const int64_t count = source->given.count;
    const bool takes_pairs = !mirrored && vectors * axes <= 4;
    received += (1 + first) * RECEIVED_STRIDE;
    /* With few sums in flight, sources are added in pairs, which shortens their chains. */
    for (int64_t j = 0; takes_pairs && j < count; j += 2, point += 2 * stride)
        EACH (k, axes)
            EACH (v, vectors)
                sums[k][v] += vec_held(pairs[j][v] * (point[k] - coordinates[k][v]) +
                                       pairs[j + 1][v] * (point[stride + k] - coordinates[k][v]));
    for (int64_t j = 0; !takes_pairs && j < count; j++, point += stride) {
        vec pushes[PULL_AXES];
        EACH (k, mirrored * axes)
            pushes[k] = received[(int64_t)k * RECEIVED_STRIDE + j];
        EACH (v, vectors) {
            const vec slope = vec_held(pairs[j][v]);
            const vec mirror_slope = mirrored ? vec_held(mirror[j][v]) : slope;
            EACH (k, axes) {
                const vec difference = point[k] - coordinates[k][v];
                sums[k][v] += slope * difference;
                if (mirrored)
                    pushes[k] -= mirror_slope * difference;
            }
        }
        EACH (k, mirrored * axes)
            received[(int64_t)k * RECEIVED_STRIDE + j] = pushes[k];
    }
    EACH (k, axes)
        EACH (v, vectors)
            at->vectors[first + k][v] = sums[k][v];
}

static __attribute__((noinline)) void pull_by_differences(const lmo_geometry *geometry,
                                                          const packed *at, const packed *source,
                                                          const strip *pairs, const strip *mirror,
                                                          vec *received)
{
    const int64_t stride = row_stride(geometry);
    for (int64_t first = 0, count; first < geometry->dimension; first += count) {
        /* One axis alone has too few sums in flight, so four are taken two and two. */
        const int64_t rest = geometry->dimension - first;
        count = rest == 4 ? 2 : lmo_min(rest, mirror ? 2 : PULL_AXES);
        WITH_CONSTANT(vectors, vectors_of(at), VECTORS, {
            if (mirror) {
                WITH_CONSTANT(axes, count, 2,
                              pull_axes(vectors, axes, first, stride, at, source, pairs, true,
                                        mirror, received));
            } else {
                WITH_CONSTANT(axes, count, PULL_AXES,
                              pull_axes(vectors, axes, first, stride, at, source, pairs, false,
                                        NULL, received));
            }
        })
    }
}

/* Σₖ left(r, k)·rightₖ, for each row r and strips `right`. It is added to `result`, unless there
 * are `row_terms`: then each row replaces it, plus its own term and `lane_terms`. */
typedef struct product {
    int64_t rows, depth;
    const real *left;
    int64_t row_stride, depth_stride;
    const strip *right;
    strip *result;
    const real *row_terms;
    const vec *lane_terms;
    vec *least;           /* with the terms: a strip that falls to the least of the results */
    const strip *origins; /* if given, each row gains originsᵣ·lane_terms instead */
} product;

INLINE void multiply_rows(int vectors, int rows, const product *self, int64_t first)
{
    strip sums[PRODUCT_ROWS];
    strip *result = self->result + first;
    if (self->origins) {
        EACH (r, rows)
            EACH (v, vectors)
                sums[r][v] = self->origins[first + r][v] * self->lane_terms[v];
    } else {
        EACH (r, rows)
            EACH (v, vectors)
                sums[r][v] = vec_splat(0);
    }
    const real *left = self->left + first * self->row_stride;
    for (int64_t k = 0; k < self->depth; k++, left += self->depth_stride) {
        strip right;
        EACH (v, vectors)
            right[v] = vec_held(self->right[k][v]);
        EACH (r, rows)
            EACH (v, vectors)
                sums[r][v] += left[r * self->row_stride] * right[v];
    }
    if (self->row_terms) {
        EACH (v, vectors) {
            vec least = self->least[v];
            EACH (r, rows) {
                sums[r][v] += self->row_terms[first + r] + self->lane_terms[v];
                least = vec_min(least, sums[r][v]);
            }
            self->least[v] = least;
        }
    } else {
        EACH (r, rows)
            EACH (v, vectors)
                sums[r][v] += result[r][v];
    }
    EACH (r, rows)
        EACH (v, vectors)
            result[r][v] = sums[r][v];
}

INLINE void multiply_vectors(int vectors, const product *self)
{
    int64_t first = 0;
    for (; first + PRODUCT_ROWS <= self->rows; first += PRODUCT_ROWS)
        multiply_rows(vectors, PRODUCT_ROWS, self, first);
    for (; first + 2 <= self->rows; first += 2)
        multiply_rows(vectors, 2, self, first);
    if (first < self->rows)
        multiply_rows(vectors, 1, self, first);
}

static __attribute__((noinline)) void multiply(const packed *at, const product *self)
{
    const product copy = *self; /* which no store can alias */
    WITH_CONSTANT(vectors, vectors_of(at), VECTORS, multiply_vectors(vectors, &copy));
}

/* The pairs of a tile that products cannot be trusted with, by their places in it. */
typedef struct near_pairs {
    int count;
    struct {
        uint8_t at, source;
    } pairs[LMO_TILE * LMO_TILE];
} near_pairs;

static const real *point_of(const lmo_geometry *geometry, const packed *block, int64_t index)
{
    return (const real *)block->given.points + index * geometry->dimension;
}

static real exact_square(const lmo_geometry *geometry, const real *x, const real *y)
{
    const scaling by = scaling_of(geometry);
    vec squares = {0};
    for (int64_t axis = 0; axis < geometry->dimension && x != y; axis += LANES) {
        const int64_t rest = geometry->dimension - axis;
        const vec difference = load_scaled(x + axis, rest, by) - load_scaled(y + axis, rest, by);
        squares += difference * difference;
    }
    return vec_sum(squares);
}

/* Redoes the near pairs of a vector and a source. The panel is at `offset` in its tile. */
static void redo_near_pairs(const lmo_geometry *geometry, const packed *at, const packed *source,
                            int64_t v, int64_t j, real *squares, int64_t offset, near_pairs *near)
{
    for (int64_t i = v * LANES; i < lmo_min((v + 1) * LANES, at->given.count); i++) {
        if (squares[i] < (real)LMO_NEAR_SHARE * (at->norms[i] + source->norms[j])) {
            squares[i] =
                exact_square(geometry, point_of(geometry, at, i), point_of(geometry, source, j));
            near->pairs[near->count].at = (uint8_t)(offset + i);
            near->pairs[near->count++].source = (uint8_t)j;
        }
    }
}

static void find_squares_by_products(const lmo_geometry *geometry, const packed *at,
                                     const packed *source, strip *pairs, int64_t offset,
                                     near_pairs *near)
{
    const int64_t count = source->given.count;
    const vec *norms = (const vec *)at->norms;
    strip least;
    EACH (v, VECTORS)
        least[v] = vec_splat(REAL_MAX);
    multiply(at, &(product){count, geometry->dimension, source->rows, row_stride(geometry), 1,
                            at->axes, pairs, source->norms, norms, least, NULL});
    memset(pairs + count, 0, (size_t)(batched(source) - count) * sizeof *pairs);
    for (int64_t v = 0; v < vectors_of(at); v++) {
        /* In a near pair, neither squared norm is over 2.08 times the other. */
        if (!vec_any(least[v] < (real)(3.1 * LMO_NEAR_SHARE) * norms[v]))
            continue;
        for (int64_t j = 0; j < count; j++)
            if (vec_any(pairs[j][v] < (real)LMO_NEAR_SHARE * (norms[v] + source->norms[j])))
                redo_near_pairs(geometry, at, source, v, j, (real *)pairs[j], offset, near);
    }
}

/* Adds a near pair's term by differences, and takes it out of the product. */
static void pull_near_pair(const lmo_geometry *geometry, const packed *at, const packed *source,
                           int64_t i, int64_t j, strip *pairs)
{
    const real *x = point_of(geometry, at, i);
    const real *y = point_of(geometry, source, j);
    const real slope = ((real *)pairs[j])[i];
    const scaling by = scaling_of(geometry);
    ((real *)pairs[j])[i] = 0;
    for (int64_t axis = 0; axis < geometry->dimension && x != y; axis++)
        ((real *)at->vectors[axis])[i] +=
            slope * (y[axis] * by.first * by.second - x[axis] * by.first * by.second);
}

/* Σⱼ slope·yⱼ - (Σⱼ slope)·x */
static void pull_by_products(const lmo_geometry *geometry, const packed *at, const packed *source,
                             const strip *pairs)
{
    strip mass;
    for (int64_t v = 0; v < vectors_of(at); v++) {
        vec sums[BATCH] = {0};
        const int64_t count = source->given.count;
        int64_t j = 0;
        for (; j + BATCH <= count; j += BATCH)
            EACH (k, BATCH)
                sums[k] += pairs[j + k][v];
        for (; j < count; j++)
            sums[0] += pairs[j][v];
        mass[v] = ((sums[0] + sums[1]) + (sums[2] + sums[3])) / 2;
    }
    multiply(at, &(product){geometry->dimension, source->given.count, source->rows, 1,
                            row_stride(geometry), pairs, at->vectors, .lane_terms = mass,
                            .origins = at->axes});
}

static void add_columns(const lmo_geometry *geometry, const packed *at, const packed *source,
                        const strip *pairs)
{
    multiply(at,
             &(product){geometry->columns, source->given.count, source->given.columns, 1,
                        geometry->columns, pairs, .result = at->vectors + geometry->gradient_rows});
}

#endif
