#include "reduce/gram.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "reduce/direct/geometry.h"

enum {
    WIDTH = 256
};

typedef struct gram_job {
    lmo_gram_plan plan;
    lmo_array out;
    int64_t height; /* of a task's block */
} gram_job;

lmo_status lmo_gram_plan_take(lmo_scratch *scratch, lmo_radial kernel, lmo_array x, lmo_array y,
                              lmo_dtype dtype, lmo_gram_plan *plan)
{
    const lmo_reduction pairs = {kernel, .at = y, .sources = {{.points = x}}, .source_count = 1};
    *plan = (lmo_gram_plan){.x = x, .y = y, .dtype = dtype};
    bool needs_f64 = x.dtype == LMO_F32 && dtype == LMO_F64;
    if (!needs_f64)
        LMO_TRY(lmo_choose_geometry(scratch, &pairs, &plan->geometry, &needs_f64));
    if (needs_f64) {
        const bool are_same = x.data == y.data && x.rows == y.rows;
        x = lmo_take_in_f64(scratch, x);
        y = are_same ? x : lmo_take_in_f64(scratch, y);
        LMO_TRY(scratch->status);
        return lmo_gram_plan_take(scratch, kernel, x, y, dtype, plan);
    }
    plan->loops = LMO_LOOPS(lmo_tile_loops, scratch->context, x.dtype);
    plan->factor = lmo_kernel_value_factor(kernel, plan->geometry.rate);
    plan->geometry.is_for_gram = true;
    plan->geometry.width = lmo_min(WIDTH, lmo_round_up(y.rows, LMO_TILE));
    plan->workspaces =
        lmo_scratch_take_workspaces(scratch, plan->loops->workspace_bytes(&plan->geometry), 1);
    return scratch->status;
}

static lmo_block block_of(lmo_array points, int64_t first, int64_t count)
{
    return (lmo_block){count, .points = lmo_array_rows(points, first, first + count).data};
}

void lmo_gram_block(const lmo_gram_plan *plan, int64_t row, int64_t col, lmo_array out,
                    int64_t stride, int worker)
{
    void *workspace = lmo_workspace(plan->workspaces, worker);
    for (int64_t first = 0; first < out.cols; first += plan->geometry.width) {
        const int64_t count = lmo_min(plan->geometry.width, out.cols - first);
        const lmo_array part = {(char *)out.data + (size_t)first * lmo_dtype_size(plan->dtype),
                                out.rows, stride, plan->dtype};
        plan->loops->load(&plan->geometry, block_of(plan->y, col + first, count), workspace);
        plan->loops->write_gram(block_of(plan->x, row, out.rows), plan->factor, part, workspace);
    }
}

static void fill_block(void *job, lmo_range range)
{
    const gram_job *self = job;
    const lmo_array out = self->out;
    const int64_t across = lmo_divide_up(out.cols, WIDTH);
    const int64_t row = range.begin / across * self->height;
    const int64_t col = range.begin % across * WIDTH;
    const lmo_array block = {
        (char *)out.data + (size_t)(row * out.cols + col) * lmo_dtype_size(out.dtype),
        lmo_min(self->height, out.rows - row), lmo_min(WIDTH, out.cols - col), out.dtype};
    lmo_gram_block(&self->plan, row, col, block, out.cols, range.worker);
}

lmo_status lmo_gram(lmo_context *context, lmo_radial kernel, lmo_array x, lmo_array y,
                    lmo_array out)
{
    LMO_SCRATCH(scratch, context);
    gram_job job = {.out = out, .height = x.rows > 2048 ? 512 : 128};
    LMO_TRY(lmo_gram_plan_take(&scratch, kernel, x, y, out.dtype, &job.plan));
    lmo_parallel_for(context, lmo_divide_up(x.rows, job.height) * lmo_divide_up(y.rows, WIDTH), 1,
                     fill_block, &job);
    return LMO_OK;
}

typedef struct row_job {
    const lmo_gram_rows *rows;
    int64_t row;
    lmo_array out;
} row_job;

static lmo_block loaded_block(const lmo_gram_plan *plan, int64_t index)
{
    return block_of(plan->y, index * WIDTH, lmo_min(WIDTH, plan->y.rows - index * WIDTH));
}

static void load_block(void *job, lmo_range range)
{
    const lmo_gram_rows *self = job;
    self->plan.loops->load(&self->plan.geometry, loaded_block(&self->plan, range.begin),
                           lmo_workspace(self->blocks, (int)range.begin));
}

lmo_status lmo_gram_rows_take(lmo_scratch *scratch, lmo_radial kernel, lmo_array points,
                              lmo_dtype dtype, lmo_gram_rows *out)
{
    LMO_TRY(lmo_gram_plan_take(scratch, kernel, points, points, dtype, &out->plan));
    const int64_t count = lmo_divide_up(points.rows, WIDTH), stride = out->plan.workspaces.stride;
    out->blocks = (lmo_workspaces){lmo_scratch_take(scratch, count, (size_t)stride), stride};
    LMO_TRY(scratch->status);
    lmo_parallel_for(scratch->context, count, 1, load_block, out);
    return LMO_OK;
}

static void fill_row(void *job, lmo_range range)
{
    const row_job *self = job;
    const lmo_gram_plan *plan = &self->rows->plan;
    for (int64_t index = range.begin; index < range.end; index++) {
        lmo_array part = self->out;
        part.data = (char *)part.data + (size_t)index * WIDTH * lmo_dtype_size(part.dtype);
        plan->loops->write_gram(block_of(plan->x, self->row, 1), plan->factor, part,
                                lmo_workspace(self->rows->blocks, (int)index));
    }
}

void lmo_gram_row(lmo_context *context, const lmo_gram_rows *rows, int64_t row, lmo_array out)
{
    const lmo_array points = rows->plan.y;
    const int64_t blocks = lmo_divide_up(points.rows, WIDTH);
    const int64_t pieces = lmo_max(1, points.rows / (2 * lmo_row_grain(points.cols + 6)));
    lmo_parallel_for(context, blocks, lmo_divide_up(blocks, pieces), fill_row,
                     &(row_job){rows, row, out});
}
