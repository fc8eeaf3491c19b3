#include "objective/layer.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"

enum {
    BATCH_BYTES = 2 << 20,  /* so that the backward pass finds the slopes in a cache */
    BLOCK_BYTES = 64 << 10, /* of panels, which the forward pass reads again and again */
    TASK_PAIRS = 8192,      /* of a neuron and a row: enough work to repay a thread */
    ENOUGH_TASKS = 64,
};

typedef struct pass {
    const lmo_layer *layer;
    lmo_array residuals;
    double *predictions;
    double factor;
} pass;

/* The rows that repay a pass over all the neurons' coordinates. */
static int64_t least_rows(lmo_neuron neuron)
{
    return lmo_min(2 * lmo_neuron_dimension(neuron), 256);
}

/* The length of `parts` nearly equal parts, in whole units. */
static int64_t part_length(int64_t count, int64_t parts, int64_t unit)
{
    return lmo_round_up(lmo_divide_up(count, parts), unit);
}

int64_t lmo_layer_batch_rows(lmo_neuron neuron, lmo_dtype dtype, int64_t neurons, int64_t rows)
{
    const int64_t per_row = (neuron.is_plain ? 1 : 2) * lmo_round_up(neurons, LMO_BLOCK_NEURONS) +
                            lmo_panel_lines(neuron);
    const int64_t most =
        lmo_max(BATCH_BYTES / (int64_t)lmo_dtype_size(dtype) / per_row, least_rows(neuron));
    return lmo_min(rows, part_length(rows, lmo_divide_up(rows, most), LMO_ROW_MULTIPLE));
}

/* Each slab has sums of its own, so rows are split only where the blocks are too few. */
static void plan_grid(lmo_layer *self)
{
    const int64_t count = lmo_max(self->points.rows, 1); /* a rank may have none */
    const int64_t width = self->loops->panel_width;
    const int64_t bytes =
        lmo_panel_lines(self->neuron) * (int64_t)lmo_dtype_size(self->points.dtype);
    const int64_t most = lmo_min(lmo_round_up(1 + BLOCK_BYTES / bytes, width), LMO_BLOCK_NEURONS);
    self->block_size = part_length(count, lmo_divide_up(count, most), width);
    self->blocks = lmo_divide_up(self->points.rows, self->block_size);

    const int64_t least = lmo_max(least_rows(self->neuron), TASK_PAIRS / self->block_size);
    int64_t slabs = 1;
    while (slabs * self->blocks < ENOUGH_TASKS && 2 * slabs * least <= self->batch_rows)
        slabs *= 2;
    self->slab_rows = lmo_divide_up(self->batch_rows, slabs);
    self->slabs = lmo_divide_up(self->batch_rows, self->slab_rows);
}

static void pack_block(void *job, lmo_range range)
{
    const lmo_layer *self = job;
    self->loops->pack(self->neuron, lmo_array_rows(self->points, range.begin, range.end),
                      self->weights ? self->weights + range.begin : NULL,
                      lmo_array_rows(self->panels, range.begin, range.end).data);
}

/* For light passes over the neurons. */
static int64_t neuron_grain(const lmo_layer *self)
{
    return lmo_round_up(lmo_row_grain(self->points.cols), self->loops->panel_width);
}

lmo_status lmo_layer_start(lmo_layer *self, lmo_scratch *scratch)
{
    const lmo_dtype dtype = self->points.dtype;
    self->context = scratch->context;
    self->loops = LMO_LOOPS(lmo_neuron_loops, self->context, dtype);
    plan_grid(self);
    const int64_t padded = lmo_round_up(self->points.rows, self->loops->panel_width);
    self->panels = lmo_scratch_take_array(scratch, padded, lmo_panel_lines(self->neuron), dtype);
    if (self->weights)
        self->shares = lmo_scratch_take_array(scratch, self->blocks * self->batch_rows,
                                              self->neuron.outputs, dtype);
    if (self->gradient.data) {
        self->slopes = lmo_scratch_take_array(scratch, padded, self->batch_rows, dtype);
        if (!self->neuron.is_plain)
            self->activations = lmo_scratch_take_like(scratch, self->slopes);
        self->sums =
            lmo_scratch_take_array(scratch, self->slabs, padded * self->points.cols, LMO_F64);
    }
    LMO_TRY(scratch->status);
    lmo_parallel_for(self->context, self->points.rows, neuron_grain(self), pack_block, self);
    return LMO_OK;
}

/* A place in the grid. */
typedef struct cell {
    int64_t slab, first_neuron, first_row;
    lmo_neuron_block block;
} cell;

static void *element(lmo_array array, int64_t row, int64_t col)
{
    const size_t offset = (size_t)(row * array.cols + col) * lmo_dtype_size(array.dtype);
    return array.data ? (char *)array.data + offset : NULL;
}

static cell cell_at(const lmo_layer *self, int64_t index)
{
    const int64_t slab = index / self->blocks;
    const int64_t neuron = index % self->blocks * self->block_size;
    const int64_t neurons = lmo_min(self->block_size, self->panels.rows - neuron);
    const int64_t row = slab * self->slab_rows;
    const lmo_neuron_block block = {
        .neuron = self->neuron,
        .panels = element(self->panels, neuron, 0),
        .panel_count = neurons / self->loops->panel_width,
        .inputs =
            lmo_array_rows(self->inputs, row, lmo_min(row + self->slab_rows, self->inputs.rows)),
        .slopes = element(self->slopes, neuron, row * neurons),
        .activations = element(self->activations, neuron, row * neurons),
    };
    return (cell){slab, neuron, row, block};
}

static void cover_grid(const lmo_layer *self, lmo_range_fn *task, pass *job)
{
    const int64_t slabs = lmo_divide_up(self->inputs.rows, self->slab_rows);
    lmo_parallel_for(self->context, slabs * self->blocks, 1, task, job);
}

static void forward_cell(void *job, lmo_range range)
{
    const lmo_layer *self = ((const pass *)job)->layer;
    const cell own = cell_at(self, range.begin);
    const int64_t row = own.first_neuron / self->block_size * self->batch_rows + own.first_row;
    self->loops->forward(&own.block, element(self->shares, row, 0));
}

static void add_shares(void *job, lmo_range range)
{
    const lmo_layer *self = ((const pass *)job)->layer;
    double *predictions = ((const pass *)job)->predictions;
    for (int64_t i = range.begin; i < range.end; i++)
        predictions[i] = 0;
    for (int64_t block = 0; block < self->blocks; block++)
        for (int64_t i = range.begin; i < range.end; i++)
            predictions[i] += lmo_array_get(self->shares, block * self->batch_rows, i);
}

void lmo_layer_forward(lmo_layer *self, lmo_array inputs, double *predictions)
{
    pass job = {.layer = self, .predictions = predictions};
    self->inputs = inputs;
    cover_grid(self, forward_cell, &job);
    if (self->weights)
        lmo_parallel_for(self->context, inputs.rows * self->neuron.outputs,
                         lmo_round_up(lmo_row_grain(self->blocks), LMO_ALIGNMENT), add_shares,
                         &job);
}

static void backward_cell(void *job, lmo_range range)
{
    const lmo_layer *self = ((const pass *)job)->layer;
    const cell own = cell_at(self, range.begin);
    const lmo_array residuals = ((const pass *)job)->residuals;
    self->loops->backward(&own.block, element(residuals, own.first_row, 0),
                          element(self->sums, own.slab, own.first_neuron * self->points.cols),
                          self->has_sums);
}

void lmo_layer_backward(lmo_layer *self, lmo_array residuals)
{
    cover_grid(self, backward_cell, &(pass){.layer = self, .residuals = residuals});
    self->has_sums = true;
}

static void unpack_block(void *job, lmo_range range)
{
    const lmo_layer *self = ((const pass *)job)->layer;
    self->loops->unpack(
        lmo_array_rows(self->gradient, range.begin, range.end), ((const pass *)job)->factor,
        element(self->sums, 0, range.begin * self->points.cols), self->slabs, self->sums.cols);
}

void lmo_layer_finish(lmo_layer *self, double factor)
{
    lmo_parallel_for(self->context, self->points.rows, neuron_grain(self), unpack_block,
                     &(pass){.layer = self, .factor = factor});
}
