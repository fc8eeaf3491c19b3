/* How tile.c holds a block of points, and how they come in and their sums go out. */
#ifndef LMO_SIMD_TILE_LAYOUT_H
#define LMO_SIMD_TILE_LAYOUT_H

#include "base/integer.h"
#include "simd/elementary.h"
#include "simd/tile.h"

#include <math.h>

/* A panel is the points whose sums are in registers together. */
enum {
    VECTORS = VEC_REGISTERS / 8,
    PANEL = VECTORS * LANES,
    LINE = LMO_ALIGNMENT / sizeof(real),
    /* What sources receive by differences stays in vectors, whose lanes are added at the end: a row
     * of them for the potential, and one for each axis. */
    RECEIVED_STRIDE = LMO_TILE + 2,
    MOST_RECEIVED_AXES = 32
};

/* One number for each point of a panel. */
typedef vec strip[VECTORS];

/* A block's points are scaled, and for products centred. Padding is zero. */
typedef struct packed {
    lmo_block given;
    real *rows;  /* a point each, row_stride() apart */
    strip *axes; /* for each panel, a strip for each axis; for products, times -2 */
    real *norms; /* squared; only for products */
    real *weights;
    /* Sums in the points' precision, of at most LMO_MAX_BLOCK terms. */
    strip *vectors; /* for each panel, vector_rows() strips */
    real *potentials, *peaks;
    bool has_equal_weights; /* they are then packed as ones */
} packed;

/* An odd number of cache lines, so that a column does not fall into one set of the cache. */
INLINE int64_t row_stride(const lmo_geometry *geometry)
{
    return (lmo_divide_up(geometry->dimension, LINE) | 1) * LINE;
}

INLINE int64_t vector_rows(const lmo_geometry *geometry)
{
    return geometry->gradient_rows + geometry->columns;
}

/* For `width` points, of which `rows` are also kept as rows. */
static int64_t packed_size(const lmo_geometry *geometry, int64_t width, int64_t rows)
{
    return rows * row_stride(geometry) + width * (geometry->dimension + vector_rows(geometry) + 4);
}

static packed lay_out(const lmo_geometry *geometry, int64_t width, int64_t rows, real *memory)
{
    packed self = {.norms = memory,
                   .weights = memory + width,
                   .potentials = memory + 2 * width,
                   .peaks = memory + 3 * width,
                   .rows = memory + 4 * width};
    self.axes = (strip *)(self.rows + rows * row_stride(geometry));
    self.vectors = self.axes + width / PANEL * geometry->dimension;
    return self;
}

/* Up to `most` points of a block from `first` on. */
INLINE lmo_block part_of(const lmo_geometry *geometry, lmo_block block, int64_t first, int64_t most)
{
    return (lmo_block){lmo_min(most, block.count - first),
                       (const real *)block.points + first * geometry->dimension,
                       block.weights ? block.weights + first : NULL,
                       block.columns ? (const real *)block.columns + first * geometry->columns
                                     : NULL};
}

/* The same of a packed block, from the start of a panel. */
INLINE packed packed_part(const lmo_geometry *geometry, const packed *self, int64_t first,
                          int64_t most)
{
    return (packed){part_of(geometry, self->given, first, most),
                    self->rows + (geometry->is_for_gram ? 0 : first * row_stride(geometry)),
                    self->axes + first / PANEL * geometry->dimension,
                    self->norms + first,
                    self->weights + first,
                    self->vectors + first / PANEL * vector_rows(geometry),
                    self->potentials + first,
                    self->peaks + first,
                    self->has_equal_weights};
}

/* The scale as two factors, since it may be past the range of f32. */
typedef struct scaling {
    real first, second;
} scaling;

INLINE scaling scaling_of(const lmo_geometry *geometry)
{
    const double first = LMO_BITS == 64               ? geometry->scale
                         : geometry->scale > 0x1p100  ? 0x1p100
                         : geometry->scale < 0x1p-100 ? 0x1p-100
                                                      : geometry->scale;
    return (scaling){(real)first, (real)(geometry->scale / first)};
}

INLINE vec load_scaled(const real *from, int64_t count, scaling by)
{
    const vec x = (count >= LANES ? vec_load(from) : vec_load_first(from, count)) * by.first;
    return LMO_BITS == 32 ? x * by.second : x;
}

/* The sources that the passes over a buffer go through. */
INLINE int64_t batched(const packed *source)
{
    return lmo_round_up(source->given.count, BATCH);
}

/* A count with the padding that packing and transposing read. */
INLINE int64_t padded(int64_t count)
{
    return lmo_round_up(count, lmo_max(LANES, BATCH));
}

/* `centre` is scaled and padded, or NULL. */
static void pack_rows(const lmo_geometry *geometry, const vec *centre, const packed *self)
{
    const int64_t dimension = geometry->dimension;
    const int64_t stride = row_stride(geometry);
    const int64_t count = self->given.count;
    const scaling by = scaling_of(geometry);
    const real *point = self->given.points;
    for (int64_t i = 0; i < count; i++, point += dimension) {
        vec *row = (vec *)(self->rows + i * stride);
        vec squares = {0};
        for (int64_t axis = 0; axis < dimension; axis += LANES) {
            vec x = load_scaled(point + axis, dimension - axis, by);
            if (centre) {
                x -= centre[axis / LANES];
                squares += x * x;
            }
            *row++ = x;
        }
        if (centre)
            self->norms[i] = vec_sum(squares);
    }
    memset(self->rows + count * stride, 0,
           (size_t)((padded(count) - count) * stride) * sizeof(real));
    for (int64_t i = count; i < padded(count); i++)
        self->norms[i] = 0;
}

static void pack_axes(const lmo_geometry *geometry, const packed *self)
{
    const int64_t dimension = geometry->dimension;
    const int64_t stride = row_stride(geometry);
    const real factor = geometry->centre ? -2 : 1;
    for (int64_t first = 0; first < self->given.count; first += LANES) {
        strip *axes = self->axes + first / PANEL * dimension;
        for (int64_t axis = 0; axis < dimension; axis += LANES) {
            vec square[LANES];
            EACH (k, LANES)
                square[k] = vec_load(self->rows + (first + k) * stride + axis);
            vec_transpose(square);
            EACH (k, LANES)
                if (axis + k < dimension)
                    axes[axis + k][first % PANEL / LANES] = factor * square[k];
        }
    }
}

/* What is taken out of a block's weights to bring the largest near 1, so that products stay normal:
 * a factor, or in logarithms a term. */
static double weight_unit(const lmo_geometry *geometry, lmo_block block)
{
    const double *weights = block.weights;
    const double sign = geometry->in_logarithms ? 1 : -1;
    double largest = geometry->in_logarithms ? LMO_NO_PEAK / 2 : DBL_MIN;
    if (!weights)
        return 1;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < block.count; i++) {
        const double size = weights[i] > sign * weights[i] ? weights[i] : sign * weights[i];
        largest = size > largest ? size : largest;
    }
    return largest;
}

static void pack_weights(const lmo_geometry *geometry, double unit, packed *self)
{
    const double *weights = self->given.weights;
    const int64_t count = self->given.count;
    const double offset = geometry->in_logarithms ? unit : 0;
    const double factor = geometry->in_logarithms ? LOG2_E : 1 / unit;
    int64_t unequal = 0;
    for (int64_t i = 0; weights && i < count; i++) {
        self->weights[i] = (real)((weights[i] - offset) * factor);
        unequal |= weights[i] != unit;
    }
    self->has_equal_weights = !unequal && !geometry->in_logarithms;
    for (int64_t i = 0; self->has_equal_weights && i < count; i++)
        self->weights[i] = 1;
    for (int64_t i = count; i < padded(count); i++)
        self->weights[i] = geometry->in_logarithms ? -(real)INFINITY : 0;
}

static void clear_sums(const lmo_geometry *geometry, const packed *self)
{
    const int64_t width = lmo_round_up(self->given.count, PANEL);
    memset(self->vectors, 0, (size_t)(width * vector_rows(geometry)) * sizeof(real));
    memset(self->potentials, 0, (size_t)width * sizeof(real));
    for (int64_t i = 0; geometry->in_logarithms && i < width; i++)
        self->peaks[i] = -REAL_MAX;
}

/* Raises a panel's peaks to `others` where those are higher, and its totals follow. Gives the
 * factors for terms that are in units of 2^others. */
static void raise_peaks(const lmo_geometry *geometry, lmo_totals totals, int64_t first,
                        const double *others, real *gains)
{
    strip keeps;
    for (int i = 0; i < PANEL; i++) {
        const double old = totals.peaks[first + i];
        const double peak = others[i] > old ? others[i] : old;
        ((real *)keeps)[i] = (real)(old - peak);
        gains[i] = (real)(others[i] - peak);
        totals.peaks[first + i] = peak;
    }
    vec_exp2_each(keeps, VECTORS);
    vec_exp2_each((vec *)gains, VECTORS);
    const int64_t rows = vector_rows(geometry);
    for (int64_t row = 0; row <= rows; row++) {
        double *sums =
            row < rows ? totals.vectors + first * rows + row * PANEL : totals.potentials + first;
        INDEPENDENT
        for (int i = 0; i < PANEL; i++)
            sums[i] *= (double)((const real *)keeps)[i];
    }
}

static void add_strips(double *totals, double factor, const real *gains, const real *sums,
                       int64_t rows)
{
    for (int64_t row = 0; row < rows; row++, totals += PANEL, sums += PANEL) {
        INDEPENDENT
        for (int i = 0; i < PANEL; i++)
            totals[i] += factor * (double)(gains[i] * sums[i]);
    }
}

/* Adds a block's sums, of weights in `unit`, to the totals from the point `offset` on. */
static void add_to_totals(const lmo_geometry *geometry, const lmo_tile *tile, const packed *self,
                          double unit, lmo_totals totals, int64_t offset)
{
    const int64_t rows = vector_rows(geometry);
    const int64_t split = geometry->gradient_rows * PANEL;
    const double factor = geometry->in_logarithms ? 1 : unit;
    _Alignas(vec) real gains[PANEL];
    for (int i = 0; i < PANEL; i++)
        gains[i] = 1;
    for (int64_t first = 0; first < self->given.count; first += PANEL) {
        if (geometry->in_logarithms) {
            double peaks[PANEL];
            for (int i = 0; i < PANEL; i++)
                peaks[i] = (double)self->peaks[first + i] + unit * LOG2_E;
            raise_peaks(geometry, totals, offset + first, peaks, gains);
        }
        double *to = totals.vectors + (offset + first) * rows;
        const real *from = (const real *)self->vectors + first * rows;
        add_strips(to, factor * tile->slope_factor, gains, from, geometry->gradient_rows);
        add_strips(to + split, factor * tile->value_factor, gains, from + split, geometry->columns);
        if (totals.potentials)
            add_strips(totals.potentials + offset + first, factor * tile->value_factor, gains,
                       self->potentials + first, 1);
    }
}

static void merge_logarithms(const lmo_geometry *geometry, lmo_totals into, lmo_totals from)
{
    const int64_t rows = vector_rows(geometry);
    for (int64_t first = 0; first < geometry->width; first += PANEL) {
        _Alignas(vec) real gains[PANEL];
        raise_peaks(geometry, into, first, from.peaks + first, gains);
        for (int i = 0; i < PANEL; i++)
            into.potentials[first + i] += (double)gains[i] * from.potentials[first + i];
        for (int64_t row = first * rows; row < (first + PANEL) * rows; row += PANEL)
            for (int i = 0; i < PANEL; i++)
                into.vectors[row + i] += (double)gains[i] * from.vectors[row + i];
    }
}

/* Writes the square of LANES points from `first` and up to LANES columns from `col`. */
INLINE void write_square(const double *from, const double *gains, lmo_array out, int64_t first,
                         int64_t col, int64_t rows, int64_t cols)
{
    typedef double doubles __attribute__((vector_size(LANES * sizeof(double)), aligned(8)));
    vec square[LANES];
    EACH (k, LANES) {
        const doubles sums = *(const doubles *)(from + (col + lmo_min(k, cols - 1)) * PANEL);
        square[k] = __builtin_convertvector(sums * *(const doubles *)gains, vec);
    }
    vec_transpose(square);
    real *to = (real *)out.data + first * out.cols + col;
    if (rows == LANES && cols == LANES) {
        EACH (i, LANES)
            vec_store(to + i * out.cols, square[i]);
        return;
    }
    vec spilled[LANES];
    memcpy(spilled, square, sizeof spilled);
    for (int64_t i = 0; i < rows; i++)
        vec_store_first(to + i * out.cols, cols, spilled[i]);
}

static __attribute__((noinline)) void write_rows(const lmo_geometry *geometry, lmo_totals totals,
                                                 int64_t first_row, lmo_array out)
{
    for (int64_t first = 0; out.data && first < out.rows; first += LANES) {
        const double *from = totals.vectors +
                             (first / PANEL * vector_rows(geometry) + first_row) * PANEL +
                             first % PANEL;
        const int64_t rows = lmo_min(LANES, out.rows - first);
        double gains[LANES];
        for (int i = 0; i < LANES; i++)
            gains[i] = geometry->in_logarithms ? 1 / totals.potentials[first + i] : 1;
        /* The stores go to many rows at once. Clearing those first brings them in as one stream. */
        if (out.cols > LANES)
            memset((real *)out.data + first * out.cols, 0,
                   (size_t)(rows * out.cols) * sizeof(real));
        for (int64_t col = 0; col < out.cols; col += LANES)
            write_square(from, gains, out, first, col, rows, lmo_min(LANES, out.cols - col));
    }
}

static void write_totals(const lmo_geometry *geometry, lmo_totals totals, lmo_array gradient,
                         lmo_array column_sums)
{
    write_rows(geometry, totals, 0, gradient);
    write_rows(geometry, totals, geometry->gradient_rows, column_sums);
}

#endif
