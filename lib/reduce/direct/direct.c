/* The sum over all pairs. `at` is cut into blocks, and if those are few, the sources into parts. A
 * task streams one part past one block, so nothing is copied whole. */
#include "reduce/direct/direct.h"

#include "base/integer.h"
#include "base/parallel.h"

#include <math.h>
#include <string.h>

enum {
    ENOUGH_TASKS = 32,
    PART_SIZE = 512 /* sources, which repay loading a block and merging its totals */
};

typedef struct direct_sum {
    const lmo_reduction *reduction;
    const lmo_tile_loops *loops;
    lmo_geometry geometry;
    int own; /* the source that is `at`, whose pairs serve both their points; or -1 */
    int64_t blocks, parts;
    /* A row for each task; or for each thread, if a task finishes its block alone. */
    lmo_array totals;
    bool tasks_finish;
    lmo_workspaces workspaces;
    int64_t round;
} direct_sum;

static void cut_work(direct_sum *self)
{
    const lmo_reduction *reduction = self->reduction;
    const int64_t count = reduction->at.rows;
    const int64_t sources = lmo_source_rows(reduction);
    const int64_t rows = self->geometry.dimension + self->geometry.columns;
    /* A wide block spares packing the sources again, and a narrow one stays in the cache. */
    const int64_t most = rows <= 64 ? LMO_MAX_BLOCK : LMO_MAX_BLOCK / 2;
    self->own = -1;
    for (int s = reduction->source_count - 1; s >= 0 && !reduction->in_logarithms; s--)
        if (lmo_is_at_source(reduction, s))
            self->own = s;
    int64_t blocks = lmo_divide_up(count, most);
    if (sources < count)
        blocks = lmo_max(blocks, 8);
    /* Threads come in even numbers, and a round of shared pairs has a task for two blocks. */
    if (blocks > 1)
        blocks = lmo_round_up(blocks, self->own < 0 ? 2 : 4);
    self->geometry.width = lmo_round_up(lmo_divide_up(count, blocks), LMO_TILE);
    self->blocks = lmo_divide_up(count, self->geometry.width);
    self->parts = lmo_min(lmo_divide_up(ENOUGH_TASKS, self->blocks),
                          sources / (rows <= 64 ? PART_SIZE : 2 * PART_SIZE));
    if (self->blocks == 1 && count * sources * (rows + 8) > 1 << 17)
        self->parts = lmo_max(self->parts, 2);
    self->parts = self->parts > 1 ? self->parts / 2 * 2 : 1;

    self->tasks_finish = self->parts == 1 && (self->own < 0 || self->blocks == 1);
}

static int64_t vector_rows(const direct_sum *self)
{
    return self->geometry.gradient_rows + self->geometry.columns;
}

static lmo_status take_memory(lmo_scratch *scratch, direct_sum *self)
{
    self->loops = LMO_LOOPS(lmo_tile_loops, scratch->context, self->reduction->at.dtype);
    cut_work(self);
    const int64_t rows = vector_rows(self) + 1 + self->reduction->source_count;
    self->totals = lmo_scratch_take_array(
        scratch, self->tasks_finish ? scratch->context->threads : self->blocks * self->parts,
        rows * self->geometry.width, LMO_F64);
    self->workspaces =
        lmo_scratch_take_workspaces(scratch, self->loops->workspace_bytes(&self->geometry), 1);
    return scratch->status;
}

/* A row of the totals holds the vectors, the peaks, and then each source's potentials. */
static lmo_totals totals_of(const direct_sum *self, int64_t row, int source)
{
    const int64_t width = self->geometry.width;
    double *vectors = (double *)self->totals.data + row * self->totals.cols;
    double *peaks = vectors + vector_rows(self) * width;
    const bool is_wanted =
        self->reduction->sources[source].potential || self->geometry.in_logarithms;
    return (lmo_totals){vectors, peaks, is_wanted ? peaks + (1 + source) * width : NULL};
}

/* Rows [begin, end) of a source, or of `at` for -1. */
static lmo_block block_of(const direct_sum *self, int source, int64_t begin, int64_t end)
{
    const lmo_reduction *reduction = self->reduction;
    const lmo_source cloud =
        source < 0 ? (lmo_source){.points = reduction->at} : reduction->sources[source];
    return (lmo_block){lmo_min(end, cloud.points.rows) - begin,
                       lmo_array_rows(cloud.points, begin, end).data,
                       cloud.weights ? cloud.weights + begin : NULL,
                       source < 0 ? NULL : lmo_array_rows(reduction->columns, begin, end).data};
}

static lmo_block at_block(const direct_sum *self, int64_t index)
{
    const int64_t width = self->geometry.width;
    return block_of(self, self->own, index * width, (index + 1) * width);
}

static lmo_tile tile_of(const direct_sum *self, int source, int64_t row)
{
    const lmo_radial kernel = self->reduction->kernel;
    return (lmo_tile){
        .totals = totals_of(self, row, source),
        .value_factor = lmo_kernel_value_factor(kernel, self->geometry.rate),
        .slope_factor = lmo_kernel_slope_factor(kernel, self->geometry.rate) *
                        self->reduction->sources[source].factor,
    };
}

/* A part's share of the pairs within a block. Later groups have fewer, so they go to the parts
 * back and forth. */
static void add_own_pairs(const direct_sum *self, int64_t index, int64_t part, int64_t row,
                          void *workspace)
{
    const int64_t first = index * self->geometry.width;
    const int64_t count = at_block(self, index).count;
    const int64_t size = self->parts == 1 ? count : LMO_TILE;
    lmo_tile tile = tile_of(self, self->own, row);
    tile.mirror = tile.totals;
    for (int64_t group = 0; group * size < count; group++) {
        const int64_t turn = group % (2 * self->parts);
        if (lmo_min(turn, 2 * self->parts - 1 - turn) != part)
            continue;
        tile.first = group * size;
        tile.source = block_of(self, self->own, first + tile.first,
                               first + lmo_min(tile.first + size, count));
        self->loops->add(&tile, workspace);
    }
}

/* Parts start where the loops need no padding. */
static int64_t edge_of(const direct_sum *self, int64_t count, int64_t part)
{
    return lmo_min(count, lmo_round_up(count * part / self->parts, 8));
}

static void add_part(const direct_sum *self, int source, int64_t part, int64_t row, void *workspace)
{
    const int64_t count = self->reduction->sources[source].points.rows;
    const int64_t end = edge_of(self, count, part + 1);
    lmo_tile tile = tile_of(self, source, row);
    for (int64_t first = edge_of(self, count, part); first < end; first += LMO_MAX_BLOCK) {
        tile.source = block_of(self, source, first, lmo_min(first + LMO_MAX_BLOCK, end));
        self->loops->add(&tile, workspace);
    }
}

/* The range is of the numbers in the first part's totals, for each block in turn. */
static void merge_parts(void *job, lmo_range range)
{
    const direct_sum *self = job;
    const int64_t size = self->totals.cols;
    for (int64_t begin = range.begin, count; begin < range.end; begin += count) {
        double *into =
            (double *)self->totals.data + begin / size * self->parts * size + begin % size;
        count = lmo_min(range.end - begin, size - begin % size);
        for (int64_t part = 1; part < self->parts; part++)
            for (int64_t i = 0; i < count; i++)
                into[i] += into[part * size + i];
    }
}

static void write_block(const direct_sum *self, int64_t index, int64_t row)
{
    const lmo_reduction *reduction = self->reduction;
    const int64_t first = index * self->geometry.width;
    const int64_t end = first + at_block(self, index).count;
    self->loops->write(&self->geometry, totals_of(self, row, 0),
                       lmo_array_rows(reduction->gradient, first, end),
                       lmo_array_rows(reduction->column_sums, first, end));
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_totals totals = totals_of(self, row, s);
        double *potential = reduction->sources[s].potential;
        for (int64_t i = 0; potential && totals.potentials && i < end - first; i++)
            potential[first + i] = reduction->in_logarithms
                                       ? log(totals.potentials[i]) + M_LN2 * totals.peaks[i]
                                       : totals.potentials[i];
    }
}

/* Starts a task's totals, and adds all the pairs that no other block has a share in. */
static void run_task(void *job, lmo_range range)
{
    const direct_sum *self = job;
    const int64_t index = range.begin / self->parts;
    const int64_t part = range.begin % self->parts;
    const int64_t row = self->tasks_finish ? range.worker : range.begin;
    void *workspace = lmo_workspace(self->workspaces, range.worker);
    const lmo_totals totals = totals_of(self, row, 0);
    memset(totals.vectors, 0, (size_t)self->totals.cols * sizeof(double));
    for (int64_t i = 0; self->geometry.in_logarithms && i < self->geometry.width; i++)
        totals.peaks[i] = LMO_NO_PEAK;
    self->loops->load(&self->geometry, at_block(self, index), workspace);
    for (int s = 0; s < self->reduction->source_count; s++) {
        if (!vector_rows(self) && !self->reduction->sources[s].potential)
            continue;
        if (s == self->own)
            add_own_pairs(self, index, part, row, workspace);
        else
            add_part(self, s, part, row, workspace);
    }
    if (self->tasks_finish)
        write_block(self, index, row);
}

/* The pairs between two blocks of one cloud add to both. The blocks meet as in a round-robin
 * tournament: once each, never two at a time, and in an order that the threads do not affect. */
static void add_shared_pairs(void *job, lmo_range range)
{
    const direct_sum *self = job;
    const int64_t circle = lmo_round_up(self->blocks, 2) - 1;
    const int64_t table = range.begin + self->blocks % 2;
    const int64_t one = (self->round + table) % circle;
    const int64_t other = table == 0 ? circle : (self->round + circle - table) % circle;
    void *workspace = lmo_workspace(self->workspaces, range.worker);
    lmo_tile tile = tile_of(self, self->own, one * self->parts);
    tile.source = at_block(self, other);
    tile.mirror = totals_of(self, other * self->parts, self->own);
    self->loops->load(&self->geometry, at_block(self, one), workspace);
    self->loops->add(&tile, workspace);
}

static void finish_block(void *job, lmo_range range)
{
    const direct_sum *self = job;
    for (int64_t index = range.begin; index < range.end; index++) {
        const int64_t row = index * self->parts;
        for (int64_t part = 1; self->geometry.in_logarithms && part < self->parts; part++)
            self->loops->merge_logarithms(&self->geometry, totals_of(self, row, 0),
                                          totals_of(self, row + part, 0));
        write_block(self, index, row);
    }
}

lmo_status lmo_direct_sum(lmo_context *context, const lmo_reduction *reduction,
                          lmo_geometry geometry)
{
    direct_sum self = {.reduction = reduction, .geometry = geometry};
    LMO_SCRATCH(scratch, context);
    LMO_TRY(take_memory(&scratch, &self));
    LMO_TRY(lmo_parallel_for_interruptible(context, self.blocks * self.parts, 1, run_task, &self));
    if (self.tasks_finish)
        return LMO_OK;
    if (self.own >= 0 && (vector_rows(&self) || reduction->sources[self.own].potential))
        for (; self.round < lmo_round_up(self.blocks, 2) - 1; self.round++)
            LMO_TRY(lmo_parallel_for_interruptible(context, self.blocks / 2, 1, add_shared_pairs,
                                                   &self));
    if (self.parts > 1 && !geometry.in_logarithms)
        lmo_parallel_for(context, self.blocks * self.totals.cols, lmo_row_grain(self.parts / 2),
                         merge_parts, &self);
    lmo_parallel_for(context, self.blocks, lmo_row_grain(self.parts * self.totals.cols),
                     finish_block, &self);
    return LMO_OK;
}

lmo_status lmo_direct_reserve(lmo_context *context, const lmo_reduction *reduction)
{
    direct_sum self = {.reduction = reduction, .geometry = lmo_shape_of(reduction)};
    LMO_SCRATCH(scratch, context);
    lmo_scratch_take_array(&scratch, 1, reduction->at.cols, reduction->at.dtype); /* the centre */
    return take_memory(&scratch, &self);
}
