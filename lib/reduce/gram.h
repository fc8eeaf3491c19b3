/* Gram matrices, k(xᵢ, yⱼ) for any kernel, by the tiles of the direct sum. */
#ifndef LMO_REDUCE_GRAM_H
#define LMO_REDUCE_GRAM_H

#include "kernel/kernel.h"
#include "simd/tile.h"

/* Fills `out`, x.rows x y.rows, on the context's threads. It has the points' precision, or f64, in
 * which the entries are then computed. It is fastest when y.rows is large or a multiple of 16. */
lmo_status lmo_gram(lmo_context *context, lmo_radial kernel, lmo_array x, lmo_array y,
                    lmo_array out);

/* For a parallel loop that uses each block of the matrix while it is in cache: plan once, and then
 * call lmo_gram_block() from the tasks. */
typedef struct lmo_gram_plan {
    const lmo_tile_loops *loops;
    lmo_geometry geometry;
    lmo_array x, y;  /* borrowed; or copies in f64, if their range is too wide for f32 */
    lmo_dtype dtype; /* of the blocks */
    double factor;
    lmo_workspaces workspaces;
} lmo_gram_plan;

/* The plan lasts as long as `scratch`. `dtype` is as for lmo_gram()'s `out`. */
lmo_status lmo_gram_plan_take(lmo_scratch *scratch, lmo_radial kernel, lmo_array x, lmo_array y,
                              lmo_dtype dtype, lmo_gram_plan *plan);

/* Writes the block of out.rows x out.cols that starts at (row, col), with its rows `stride` numbers
 * apart. It runs on the calling thread, whose lmo_range gives `worker`. Blocks of some hundreds
 * each way are the fastest. */
void lmo_gram_block(const lmo_gram_plan *plan, int64_t row, int64_t col, lmo_array out,
                    int64_t stride, int worker);

/* For a caller that wants the rows of a cloud's own matrix one at a time, in an order that it finds
 * as it goes. The points stay packed, in a copy, as long as `scratch` lasts.
 */
typedef struct lmo_gram_rows {
    lmo_gram_plan plan;
    lmo_workspaces blocks;
} lmo_gram_rows;

lmo_status lmo_gram_rows_take(lmo_scratch *scratch, lmo_radial kernel, lmo_array points,
                              lmo_dtype dtype, lmo_gram_rows *out);

/* Writes one row, on the context's threads. */
void lmo_gram_row(lmo_context *context, const lmo_gram_rows *rows, int64_t row, lmo_array out);

#endif
