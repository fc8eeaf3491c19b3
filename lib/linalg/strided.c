#include "linalg/strided.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "simd/multiply.h"
#include "simd/strided.h"

/* A task's tile of a product is tall, to repay the packing of the right factor, and narrow, so that
 * there are many and little of a symmetric product is computed twice. */
enum {
    TILE_ROWS = 384,
    TILE_COLS = 64,
    COPY_ROWS =
        64, /* a task's least share of a copy, so that a transposing one reads whole lines */
};

typedef struct pass_job {
    const lmo_strided_loops *loops;
    lmo_span to, from;
    double scale;
} pass_job;

typedef struct product_job {
    const lmo_multiply_loops *multiply_loops;
    const lmo_strided_loops *loops;
    lmo_span result;
    lmo_strided_product product;
} product_job;

/* An odd number of cache lines, so that the rows of a column fall in different sets. */
int64_t lmo_padded_stride(int64_t cols, lmo_dtype dtype)
{
    const int64_t line = LMO_ALIGNMENT / (int64_t)lmo_dtype_size(dtype);
    return (lmo_divide_up(cols, line) | 1) * line;
}

lmo_span lmo_scratch_take_padded(lmo_scratch *scratch, int64_t rows, int64_t cols, lmo_dtype dtype)
{
    lmo_span matrix = lmo_array_span(
        lmo_scratch_take_array(scratch, rows, lmo_padded_stride(cols, dtype), dtype));
    matrix.cols = cols;
    return matrix;
}

static lmo_span rows_of(lmo_span matrix, lmo_range range)
{
    return lmo_submatrix(matrix, range.begin, 0, range.end - range.begin, matrix.cols);
}

static void copy_rows(void *job, lmo_range range)
{
    const pass_job *self = job;
    self->loops->copy(rows_of(self->to, range), self->scale, rows_of(self->from, range));
}

void lmo_strided_copy(lmo_context *context, lmo_span to, double scale, lmo_span from)
{
    const bool by_rows = to.col_stride == 1;
    pass_job job = {LMO_LOOPS(lmo_strided_loops, context, to.dtype),
                    by_rows ? to : lmo_transposed(to), by_rows ? from : lmo_transposed(from),
                    scale};
    lmo_parallel_for(context, job.to.rows, lmo_round_up(lmo_row_grain(job.to.cols), COPY_ROWS),
                     copy_rows, &job);
}

static double dot_rows(void *job, lmo_range range)
{
    const pass_job *self = job;
    return self->loops->dot(rows_of(self->to, range), rows_of(self->from, range));
}

double lmo_strided_dot(lmo_context *context, lmo_span a, lmo_span b)
{
    pass_job job = {LMO_LOOPS(lmo_strided_loops, context, a.dtype), a, b, 1};
    return lmo_parallel_sum(context, a.rows, lmo_row_grain(a.cols), dot_rows, &job);
}

static lmo_factor as_factor(lmo_span matrix)
{
    return (lmo_factor){matrix.data, matrix.row_stride, matrix.col_stride};
}

static void compute_part(const product_job *self, int64_t row, int64_t col, int64_t rows,
                         int64_t cols)
{
    const lmo_strided_product *product = &self->product;
    const lmo_span part = lmo_submatrix(self->result, row, col, rows, cols);
    const int64_t depth = product->left.cols;
    if (product->addend.data) {
        self->loops->copy(part, product->weight,
                          lmo_submatrix(product->addend, row, col, rows, cols));
        const lmo_array whole = {self->result.data, self->result.rows, part.row_stride,
                                 (lmo_dtype)part.dtype};
        for (int64_t i = lmo_max(row, col); i < lmo_min(row + rows, col + cols); i++)
            lmo_array_set(whole, i, i, lmo_array_get(whole, i, i) + product->diagonal);
    }
    self->multiply_loops->multiply(&(lmo_product){
        .rows = rows,
        .cols = cols,
        .depth = depth,
        .left = as_factor(lmo_submatrix(product->left, row, 0, rows, depth)),
        .right = as_factor(lmo_submatrix(product->right, 0, col, depth, cols)),
        .result = part.data,
        .result_stride = part.row_stride,
        .scale = product->scale,
        .accumulate = product->addend.data != NULL,
    });
}

/* A symmetric product computes the tiles on and above the diagonal, and mirrors those above. */
static void compute_tile(void *job, lmo_range range)
{
    const product_job *self = job;
    const lmo_span result = self->result;
    const int64_t across = lmo_divide_up(result.cols, TILE_COLS);
    const int64_t row = range.begin / across * TILE_ROWS;
    const int64_t col = range.begin % across * TILE_COLS;
    const int64_t cols = lmo_min(TILE_COLS, result.cols - col);
    const int64_t end = self->product.is_symmetric ? col + cols : result.rows;
    if (row < end)
        compute_part(self, row, col, lmo_min(TILE_ROWS, end - row), cols);
    if (self->product.is_symmetric && row < col) {
        const int64_t rows = lmo_min(TILE_ROWS, col - row);
        self->loops->copy(lmo_submatrix(result, col, row, cols, rows), 1,
                          lmo_transposed(lmo_submatrix(result, row, col, rows, cols)));
    }
}

void lmo_strided_multiply(lmo_context *context, lmo_span result, lmo_strided_product product)
{
    product_job job = {LMO_LOOPS(lmo_multiply_loops, context, result.dtype),
                       LMO_LOOPS(lmo_strided_loops, context, result.dtype), result, product};
    lmo_parallel_for(context,
                     lmo_divide_up(result.rows, TILE_ROWS) * lmo_divide_up(result.cols, TILE_COLS),
                     1, compute_tile, &job);
}
