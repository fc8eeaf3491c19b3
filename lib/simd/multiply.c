#include "simd/multiply.h"

#include "base/integer.h"
#include "simd/vector.h"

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

INLINE void store_sum(real *to, int64_t count, vec sum, bool accumulate)
{
    if (count >= LANES)
        vec_store(to, accumulate ? sum + vec_load(to) : sum);
    else
        vec_store_first(to, count, accumulate ? sum + vec_load_first(to, count) : sum);
}

INLINE void multiply_tile(const lmo_product *product, const panel *right, int64_t first_row,
                          int vectors)
{
    const lmo_factor left = product->left;
    const int64_t rows = lmo_min(ROWS, product->rows - first_row);
    real *result = (real *)product->result + first_row * product->result_stride + right->first_col;
    const real *left_rows[ROWS];
    vec sums[ROWS][VECTORS];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        /* Past the edge the last row repeats, and is not stored. */
        const int64_t row = lmo_min(r, rows - 1);
        left_rows[r] = (const real *)left.data + (first_row + row) * left.row_stride +
                       right->first_depth * left.col_stride;
        __builtin_prefetch(result + row * product->result_stride, 1);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] = vec_splat(0);
    }
    for (int64_t k = 0, offset = 0; k < right->depth; k++, offset += left.col_stride) {
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[r][v] += left_rows[r][offset] * right->rows[k][v];
        }
    }
    const real scale = (real)product->scale;
    const bool accumulate = product->accumulate || right->first_depth > 0;
    const int64_t stride = product->result_stride;
    const int64_t cols = right->cols;
    UNROLL
    for (int64_t r = 0; r < ROWS; r++) {
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            if (r < rows)
                store_sum(result + r * stride + v * LANES, cols - v * LANES, scale * sums[r][v],
                          accumulate);
    }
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
            multiply_panel(product, &right);
        }
    }
}

const lmo_multiply_loops LMO_VARIANT(lmo_multiply_loops) = {.multiply = multiply};
