/* Block norms: the largest of the norms of a particle's consecutive parts. */
#include "norm/norm.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/view.h"
#include "linalg/strided.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEPTH = 16,
    MAX_BLOCKS = 1 << 24
};

static lmo_span columns_of(lmo_array array, int64_t first, int64_t count)
{
    return lmo_submatrix(lmo_array_span(array), 0, first, array.rows, count);
}

/* Finds the block's lengths, and its unit vectors unless `units` is left out. */
static lmo_status evaluate_block(lmo_norm_block block, int64_t first, lmo_side side,
                                 lmo_array points, lmo_array units, double *lengths)
{
    lmo_context *context = lmo_context_of(block.norm);
    const lmo_view columns = lmo_view_of(columns_of(points, first, block.size));
    LMO_SCRATCH(scratch, context);
    const lmo_array part = lmo_scratch_take_like(&scratch, lmo_view_as_array(columns));
    LMO_TRY(scratch.status);
    lmo_gather(context, part, columns);
    if (!units.data)
        return lmo_norm_measure(block.norm, side, part, lengths);
    LMO_TRY(lmo_norm_steepest(block.norm, part, part, lengths));
    lmo_scatter(context, columns_of(units, first, block.size), part);
    return LMO_OK;
}

static lmo_status evaluate(const lmo_norm *norm, lmo_side side, lmo_array points, lmo_array units,
                           double *lengths)
{
    lmo_context *context = lmo_context_of(norm);
    LMO_SCRATCH(scratch, context);
    double *parts = lmo_scratch_take(&scratch, points.rows, sizeof *parts);
    LMO_TRY(scratch.status);
    memset(lengths, 0, (size_t)points.rows * sizeof *lengths);
    for (int64_t index = 0, first = 0; index < norm->list->count; index++) {
        const lmo_norm_block block = norm->list->blocks[index];
        const lmo_status status = evaluate_block(block, first, side, points, units, parts);
        if (status != LMO_OK)
            return LMO_FAIL(context, status, "in block %" PRId64 ", %s", index, context->message);
        for (int64_t i = 0; i < points.rows; i++)
            lengths[i] = lmo_join_lengths(side, lengths[i], parts[i]);
        first += block.size;
    }
    return LMO_OK;
}

static lmo_status steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                           double *duals)
{
    return evaluate(norm, LMO_DUAL, gradients, units, duals);
}

static lmo_status measure(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths)
{
    return evaluate(norm, side, points, (lmo_array){0}, lengths);
}

static void steepest_of_batch(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                              double *duals)
{
    lmo_batch_room room;
    double parts[LMO_BATCH_ROWS];
    memset(duals, 0, (size_t)units.rows * sizeof *duals);
    for (int64_t index = 0, first = 0; index < norm->list->count; index++) {
        const lmo_norm_block block = norm->list->blocks[index];
        const lmo_array part = {&room, units.rows, block.size, units.dtype};
        lmo_copy_view(lmo_array_span(part), lmo_view_of(columns_of(gradients, first, block.size)));
        lmo_norm_steepest_of_batch(block.norm, part, part, parts);
        lmo_copy_view(columns_of(units, first, block.size), lmo_array_view(part));
        for (int64_t i = 0; i < units.rows; i++)
            duals[i] = lmo_join_lengths(LMO_DUAL, duals[i], parts[i]);
        first += block.size;
    }
}

static void dispose_list(void *self)
{
    const lmo_block_list *list = self;
    for (int64_t i = 0; i < list->count; i++)
        lmo_release((void *)list->blocks[i].norm);
}

static lmo_status append(lmo_norm *norm, lmo_norm_block block)
{
    lmo_context *context = lmo_context_of(norm);
    lmo_block_list *list = norm->list;
    LMO_TRY(lmo_check_handle(context, block.norm, "norm"));
    LMO_TRY(lmo_check_range(context, block.size, 1, LMO_MAX_DIMENSION - norm->dimension, "size"));
    LMO_TRY(lmo_norm_check_dimension(block.norm, block.size));
    list->depth = lmo_max(list->depth, 1 + (block.norm->list ? block.norm->list->depth : 0));
    if (list->depth > MAX_DEPTH)
        return LMO_REFUSE(context, "block norms nest more than %d deep", MAX_DEPTH);
    lmo_norm *copy;
    LMO_TRY(lmo_norm_clone(block.norm, &copy));
    list->blocks[list->count++] = (lmo_norm_block){copy, block.size};
    norm->dimension += block.size;
    return LMO_OK;
}

static lmo_status copy_blocks(lmo_norm *norm, const lmo_norm_block *blocks, int64_t count)
{
    lmo_context *context = lmo_context_of(norm);
    norm->list = lmo_handle_create(context, sizeof *norm->list + (size_t)count * sizeof *blocks,
                                   dispose_list);
    if (!norm->list)
        return LMO_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        const lmo_status status = append(norm, blocks[i]);
        if (status != LMO_OK)
            return LMO_FAIL(context, status, "in block %" PRId64 ", %s", i, context->message);
    }
    return LMO_OK;
}

lmo_status lmo_norm_create_blocks(lmo_context *context, const lmo_norm_block *blocks, int64_t count,
                                  lmo_norm **out)
{
    static const lmo_norm_class class = {LMO_TAG_BLOCKS, steepest, measure, steepest_of_batch};
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_pointer(context, blocks, "blocks"));
    LMO_TRY(lmo_check_range(context, count, 1, MAX_BLOCKS, "count"));
    lmo_norm *norm;
    LMO_TRY(lmo_norm_create(context, &class, &norm));
    return lmo_end_constructor(copy_blocks(norm, blocks, count), norm, out);
}
