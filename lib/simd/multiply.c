#include "simd/multiply.h"

#include "base/integer.h"
#include "simd/elementary.h"

/* A register tile of ROWS x VECTORS sums walks down a panel: DEPTH rows of `right`, packed in L1.
 */
enum {
    ROWS = 6,
    VECTORS = VEC_REGISTERS / 8,
    PANEL_COLS = VECTORS * LANES,
    DEPTH = VEC_REGISTERS == 32 ? 96 : 256,
};

typedef struct panel {
    vec rows[DEPTH][VECTORS];
    int64_t first_col, cols, first_depth, depth;
} panel;

static void pack_panel(panel *self, lmo_factor right)
{
    const real *corner = (const real *)right.data + self->first_depth * right.row_stride +
                         self->first_col * right.col_stride;
    if (right.col_stride == 1 && self->cols == PANEL_COLS) {
        for (int64_t k = 0; k < self->depth; k++)
            for (int64_t v = 0; v < VECTORS; v++)
                self->rows[k][v] = vec_load(corner + k * right.row_stride + v * LANES);
        return;
    }
    if (self->cols < PANEL_COLS)
        memset(self->rows, 0, (size_t)self->depth * sizeof *self->rows);
    real *packed = (real *)self->rows;
    for (int64_t col = 0; col < self->cols; col++)
        for (int64_t k = 0; k < self->depth; k++)
            packed[k * PANEL_COLS + col] = corner[k * right.row_stride + col * right.col_stride];
}

static void weigh_panel(panel *self, const real *weights)
{
    for (int64_t k = 0; k < self->depth; k++)
        for (int64_t v = 0; v < VECTORS; v++)
            self->rows[k][v] *= weights[self->first_depth + k];
}

static void add_in_f64(const lmo_product *product, double *result, int64_t rows, int64_t cols,
                       vec sums[ROWS][VECTORS])
{
    const double scale = product->scale;
    for (int64_t r = 0; r < rows; r++, result += product->result_stride) {
        const real *row = (const real *)sums[r];
        if (cols == PANEL_COLS) {
            INDEPENDENT
            for (int64_t col = 0; col < PANEL_COLS; col++)
                result[col] += scale * (double)row[col];
        } else {
            for (int64_t col = 0; col < cols; col++)
                result[col] += scale * (double)row[col];
        }
    }
}

INLINE void store_sum(real *to, int64_t count, vec sum, bool accumulate)
{
    if (count >= LANES)
        vec_store(to, accumulate ? sum + vec_load(to) : sum);
    else
        vec_store_first(to, count, accumulate ? sum + vec_load_first(to, count) : sum);
}

/* Past the last row of `left` that row repeats. */
INLINE void sum_tile(const lmo_product *product, const panel *right, int64_t first_row, int vectors,
                     vec sums[ROWS][VECTORS])
{
    const lmo_factor left = product->left;
    const real *left_rows[ROWS];
    EACH (r, ROWS) {
        left_rows[r] = (const real *)left.data +
                       lmo_min(first_row + r, product->rows - 1) * left.row_stride +
                       right->first_depth * left.col_stride;
        EACH (v, VECTORS)
            sums[r][v] = vec_splat(0);
    }
#pragma GCC unroll 2
    for (int64_t k = 0, offset = 0; k < right->depth; k++, offset += left.col_stride)
        EACH (r, ROWS)
            EACH (v, vectors)
                sums[r][v] += left_rows[r][offset] * right->rows[k][v];
}

INLINE void multiply_tile(const lmo_product *product, const panel *right, int64_t first_row,
                          int vectors)
{
    const int64_t rows = lmo_min(ROWS, product->rows - first_row);
    const int64_t cols = right->cols;
    const int64_t stride = product->result_stride;
    const int64_t size = product->to_f64 ? sizeof(double) : sizeof(real);
    char *result = (char *)product->result + (first_row * stride + right->first_col) * size;
    for (int64_t r = 0; r < rows; r++)
        for (int64_t byte = 0; byte < cols * size; byte += 64)
            __builtin_prefetch(result + r * stride * size + byte, 1);

    vec sums[ROWS][VECTORS];
    sum_tile(product, right, first_row, vectors, sums);
    if (product->to_f64) {
        /* Through a copy, or the sums would live in memory above as well. */
        vec spilled[ROWS][VECTORS];
        EACH (r, ROWS)
            EACH (v, VECTORS)
                spilled[r][v] = sums[r][v];
        add_in_f64(product, (double *)result, rows, cols, spilled);
        return;
    }
    const real scale = (real)product->scale;
    const bool accumulate = product->accumulate || right->first_depth > 0;
    EACH (r, ROWS)
        EACH (v, vectors)
            if (r < rows)
                store_sum((real *)result + r * stride + (int64_t)v * LANES,
                          v + 1 < vectors ? LANES : cols - (int64_t)v * LANES, scale * sums[r][v],
                          accumulate);
}

static void multiply_panel(const lmo_product *product, const panel *right)
{
    const int64_t needed = lmo_divide_up(right->cols, LANES);
    UNROLL
    for (int vectors = 1; vectors <= VECTORS; vectors++)
        if (vectors == needed)
            for (int64_t row = 0; row < product->rows; row += ROWS)
                multiply_tile(product, right, row, vectors);
}

static void multiply(const lmo_product *product)
{
    panel right;
    const int64_t even_depth = lmo_divide_up(product->depth, lmo_divide_up(product->depth, DEPTH));
    for (right.first_depth = 0; right.first_depth < product->depth;
         right.first_depth += even_depth) {
        right.depth = lmo_min(even_depth, product->depth - right.first_depth);
        for (right.first_col = 0; right.first_col < product->cols; right.first_col += PANEL_COLS) {
            right.cols = lmo_min(PANEL_COLS, product->cols - right.first_col);
            pack_panel(&right, product->right);
            if (product->weights)
                weigh_panel(&right, product->weights);
            multiply_panel(product, &right);
        }
    }
}

const lmo_multiply_loops LMO_VARIANT(lmo_multiply_loops) = {.multiply = multiply};
