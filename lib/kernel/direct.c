/* The kernel sum over all pairs, tile by tile, in O((N + M)d) memory. */
#include "kernel/sum.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "kernel/frame.h"
#include "linalg/arithmetic.h"

#include <string.h>

/* A cloud cut into blocks. */
typedef struct blocked_cloud {
    lmo_array points;
    const double *weights;
    double weight_scale; /* takes the largest weight near 1, so that products stay normal */
    int64_t width;
    lmo_array packed;  /* a row for each block */
    double *potential; /* of this source, at the blocks of evaluation; or NULL */
    double value_factor, slope_factor;
} blocked_cloud;

typedef struct direct_sum {
    const lmo_sum *sum;
    const lmo_tile_loops *loops;
    lmo_frame frame;
    blocked_cloud clouds[LMO_MAX_SOURCES + 1]; /* the sources, and then `at` unless it is one */
    int cloud_count;
    const blocked_cloud *at;
    double *gradient;
    lmo_workspaces workspaces;
    int64_t round;
} direct_sum;

static void list_clouds(direct_sum *self)
{
    const lmo_sum *sum = self->sum;
    for (int s = 0; s < sum->source_count; s++) {
        const lmo_source source = sum->sources[s];
        self->clouds[s] = (blocked_cloud){.points = source.points, .weights = source.weights};
        if (!self->at && lmo_is_at_source(sum, s))
            self->at = &self->clouds[s];
    }
    self->cloud_count = sum->source_count;
    if (!self->at) {
        self->at = &self->clouds[self->cloud_count];
        self->clouds[self->cloud_count++] = (blocked_cloud){.points = sum->at};
    }
}

static lmo_status take_memory(lmo_scratch *scratch, direct_sum *self)
{
    const lmo_sum *sum = self->sum;
    const int64_t dimension = sum->at.cols;
    int64_t widest = 0;
    for (int c = 0; c < self->cloud_count; c++) {
        blocked_cloud *cloud = &self->clouds[c];
        cloud->width = self->loops->width(cloud->points.rows, dimension);
        cloud->packed = lmo_scratch_take_array(
            scratch, lmo_divide_up(cloud->points.rows, cloud->width),
            self->loops->packed_size(cloud->width, dimension), sum->at.dtype);
        widest = lmo_max(widest, cloud->width);
    }
    const int64_t room = self->at->packed.rows * self->at->width;
    for (int s = 0; s < sum->source_count; s++)
        if (sum->sources[s].potential)
            self->clouds[s].potential = lmo_scratch_take(scratch, room, sizeof(double));
    if (sum->gradient.data)
        self->gradient = lmo_scratch_take(scratch, room * (dimension + 1), sizeof(double));
    self->workspaces = lmo_scratch_take_workspaces(
        scratch, self->loops->workspace_size(widest, dimension), lmo_dtype_size(sum->at.dtype));
    return scratch->status;
}

static void weigh_sources(lmo_context *context, direct_sum *self)
{
    const lmo_sum *sum = self->sum;
    for (int s = 0; s < sum->source_count; s++) {
        blocked_cloud *cloud = &self->clouds[s];
        const lmo_array weights = lmo_vector_f64((double *)cloud->weights, cloud->points.rows);
        cloud->weight_scale = lmo_inverse_power_of_two(lmo_largest(context, weights));
        cloud->value_factor =
            lmo_kernel_value_factor(sum->kernel, self->frame.rate) / cloud->weight_scale;
        cloud->slope_factor = lmo_kernel_slope_factor(sum->kernel, self->frame.rate) /
                              cloud->weight_scale * sum->sources[s].factor;
    }
}

static lmo_block block_of(const blocked_cloud *cloud, int64_t index)
{
    return (lmo_block){
        .count = lmo_min(cloud->width, cloud->points.rows - index * cloud->width),
        .width = cloud->width,
        .points = lmo_array_rows(cloud->points, index * cloud->width, cloud->points.rows).data,
        .packed = lmo_array_rows(cloud->packed, index, index + 1).data,
    };
}

/* A block of evaluation, with the sums that `source` adds to. */
static lmo_block receiver(const direct_sum *self, const blocked_cloud *source, int64_t index)
{
    lmo_block block = block_of(self->at, index);
    if (self->gradient)
        block.gradient = self->gradient + index * block.width * (self->frame.dimension + 1);
    if (source->potential)
        block.potential = source->potential + index * block.width;
    return block;
}

/* The range runs through the blocks of all clouds, one after another. */
static void pack_blocks(void *job, lmo_range range)
{
    const direct_sum *self = job;
    for (int64_t serial = range.begin; serial < range.end; serial++) {
        const blocked_cloud *cloud = self->clouds;
        int64_t index = serial;
        for (; index >= cloud->packed.rows; cloud++)
            index -= cloud->packed.rows;
        const int64_t first = index * cloud->width;
        self->loops->pack(&self->frame, block_of(cloud, index),
                          cloud->weights ? cloud->weights + first : NULL, cloud->weight_scale);
    }
}

static void add_tile(const direct_sum *self, const blocked_cloud *source, int64_t at_index,
                     int64_t source_index, int worker)
{
    const bool mirrored = source == self->at && source_index != at_index;
    const lmo_tile tile = {
        .frame = &self->frame,
        .at = receiver(self, source, at_index),
        .source = mirrored ? receiver(self, source, source_index) : block_of(source, source_index),
        .mirrored = mirrored,
        .value_factor = source->value_factor,
        .slope_factor = source->slope_factor,
        .workspace = lmo_workspace(self->workspaces, worker),
    };
    if (tile.at.gradient || tile.at.potential)
        self->loops->add(&tile);
}

/* Starts a block's sums, and adds every tile that no other block has a share in. */
static void add_own_tiles(void *job, lmo_range range)
{
    const direct_sum *self = job;
    const int64_t index = range.begin;
    for (int s = 0; s < self->sum->source_count; s++) {
        const blocked_cloud *source = &self->clouds[s];
        const lmo_block at = receiver(self, source, index);
        if (at.gradient && s == 0)
            memset(at.gradient, 0,
                   (size_t)(at.width * (self->frame.dimension + 1)) * sizeof(double));
        if (at.potential)
            memset(at.potential, 0, (size_t)at.width * sizeof(double));
        if (source == self->at)
            add_tile(self, source, index, index, range.worker);
        else
            for (int64_t other = 0; other < source->packed.rows; other++)
                add_tile(self, source, index, other, range.worker);
    }
}

/* A tile between two blocks of one cloud adds to both. They meet as in a round-robin tournament:
 * once each, never two at a time, and in an order that the threads do not affect. */
static void add_shared_tile(void *job, lmo_range range)
{
    const direct_sum *self = job;
    const int64_t blocks = self->at->packed.rows;
    const int64_t circle = lmo_round_up(blocks, 2) - 1;
    const int64_t table = range.begin + blocks % 2;
    const int64_t one = (self->round + table) % circle;
    const int64_t other = table == 0 ? circle : (self->round + circle - table) % circle;
    add_tile(self, self->at, lmo_min(one, other), lmo_max(one, other), range.worker);
}

static void unpack_blocks(void *job, lmo_range range)
{
    const direct_sum *self = job;
    const lmo_sum *sum = self->sum;
    for (int64_t index = range.begin; index < range.end; index++) {
        const lmo_block block = receiver(self, self->at, index);
        const int64_t first = index * block.width;
        if (block.gradient)
            self->loops->unpack_gradient(&self->frame, block,
                                         lmo_array_rows(sum->gradient, first, first + block.count));
        for (int s = 0; s < sum->source_count; s++)
            if (sum->sources[s].potential)
                memcpy(sum->sources[s].potential + first, self->clouds[s].potential + first,
                       (size_t)block.count * sizeof(double));
    }
}

static lmo_status reserve(lmo_context *context, const lmo_sum *sum, const lmo_tile_loops *loops)
{
    direct_sum self = {.sum = sum, .loops = loops};
    list_clouds(&self);
    LMO_SCRATCH(scratch, context);
    return take_memory(&scratch, &self);
}

lmo_status lmo_reserve_direct_sum(lmo_context *context, const lmo_sum *sum)
{
    if (lmo_may_use_products(sum))
        LMO_TRY(reserve(context, sum, LMO_LOOPS(lmo_product_loops, context, sum->at.dtype)));
    return reserve(context, sum, LMO_LOOPS(lmo_difference_loops, context, sum->at.dtype));
}

lmo_status lmo_direct_sum(lmo_context *context, const lmo_sum *sum)
{
    direct_sum self = {.sum = sum};
    LMO_SCRATCH(scratch, context);
    LMO_TRY(lmo_choose_frame(&scratch, sum, &self.frame, &self.loops));
    if (lmo_may_use_products(sum)) /* as the points move, the other kind of tile may take over */
        LMO_TRY(lmo_reserve_direct_sum(context, sum));
    list_clouds(&self);
    weigh_sources(context, &self);
    LMO_TRY(take_memory(&scratch, &self));

    int64_t all_blocks = 0;
    for (int c = 0; c < self.cloud_count; c++)
        all_blocks += self.clouds[c].packed.rows;
    const int64_t blocks = self.at->packed.rows;
    const int64_t grain = lmo_row_grain(self.at->packed.cols);
    lmo_parallel_for(context, all_blocks, grain, pack_blocks, &self);
    lmo_parallel_for(context, blocks, 1, add_own_tiles, &self);
    if (self.at->weights)
        for (; self.round < lmo_round_up(blocks, 2) - 1; self.round++)
            lmo_parallel_for(context, blocks / 2, 1, add_shared_tile, &self);
    lmo_parallel_for(context, blocks, grain, unpack_blocks, &self);
    return LMO_OK;
}
