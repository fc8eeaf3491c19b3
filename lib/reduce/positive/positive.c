/* Gaussian sums in logarithms for d ≤ 3: spread onto a lattice with positive splines, convolve an
 * axis at a time (Solomon et al., 2015), and interpolate. The error is relative, however small the
 * sum. The gradient comes from the weighted mean of the sources, since the splines' own slopes are
 * poor in the tails. */
#include "reduce/method.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "reduce/positive/deconvolve.h"
#include "simd/positive.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NODES = 1 << 25,
    MOST_IN_A_PATCH = 1024, /* keeps the rounding of its sums small */
    MOST_SLABS = 64,
    GRAIN = 4096
};
#define LEAST_TOLERANCE 1e-5

typedef struct lattice_sum {
    lmo_context *context;
    const lmo_reduction *reduction;
    const lmo_positive_loops *loops;
    lmo_nodes nodes;
    int64_t slab_size, slabs;
    lmo_placement source, at;
    double top; /* the largest of the weights */
    void *logs, *field, *spare;
    lmo_array kernel;
    lmo_workspaces workspaces;

    /* What the present loop works on. */
    lmo_array in;
    const lmo_placement *placing;
    int32_t (*places)[MOST_SLABS]; /* of each range of points, in each slab's list */
    int32_t *members;              /* of each patch */
    int stage, stride, offset;     /* of spreading, and which slabs take it */
    double least, *sums;
} lattice_sum;

/* In bandwidths. */
static double spacing_of(const lmo_reduction *reduction)
{
    return fmin(0.5, sqrt(22 * reduction->accuracy.tolerance));
}

static double pass_count(const lmo_reduction *reduction)
{
    return (double)(1 + (reduction->gradient.data ? reduction->at.cols : 0) +
                    (reduction->column_sums.data ? reduction->columns.cols : 0));
}

static double cost(const lmo_context *context, const lmo_reduction *reduction)
{
    const int64_t rows = reduction->at.rows + lmo_source_rows(reduction);
    if (!reduction->in_logarithms || reduction->accuracy.tolerance < LEAST_TOLERANCE ||
        reduction->at.cols > 3 || rows > INT32_MAX ||
        lmo_direct_method.cost(context, reduction) < LMO_LEAST_COST_TO_ADAPT)
        return INFINITY;
    return pass_count(reduction) * (2e5 + 200 * (double)rows);
}

/* Whether the lattice is within the budget. */
static bool lay_out(lattice_sum *self, double budget)
{
    const lmo_reduction *reduction = self->reduction;
    lmo_nodes *nodes = &self->nodes;
    *nodes = (lmo_nodes){(int)reduction->at.cols,
                         {HUGE_VAL, HUGE_VAL, HUGE_VAL},
                         1 / (spacing_of(reduction) * reduction->kernel.bandwidth),
                         .touched = 1};
    double high[] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, sides[3] = {0}, count = 1, work = 0;
    self->loops->widen(reduction->at, nodes->low, high);
    self->loops->widen(reduction->sources[0].points, nodes->low, high);
    for (int axis = 0; axis < nodes->dimension; axis++)
        count *= sides[axis] = floor((high[axis] - nodes->low[axis]) * nodes->per_cell) + 3;
    for (int axis = 0; axis < nodes->dimension; axis++)
        work += fmax(count, LMO_LINE_GROUP * sides[axis]) * (30 + sides[axis] / 8);
    work *= reduction->at.dtype == LMO_F32 ? 1 : 2.5;
    if (!(count <= MOST_NODES) ||
        cost(self->context, reduction) + pass_count(reduction) * work > budget)
        return false;
    nodes->count = 1;
    for (int axis = nodes->dimension - 1; axis >= 0; axis--) {
        for (int node = nodes->touched; node < 3 * nodes->touched; node++)
            nodes->offsets[node] = nodes->offsets[node - nodes->touched] + nodes->count;
        nodes->touched *= 3;
        nodes->count *= nodes->sides[axis] = (int64_t)sides[axis];
    }
    const int64_t wanted = (reduction->sources[0].points.rows + nodes->count / 8) / (GRAIN / 2);
    self->slab_size = lmo_max(nodes->offsets[nodes->touched - 1],
                              lmo_divide_up(nodes->count, lmo_max(1, lmo_min(wanted, MOST_SLABS))));
    self->slabs = lmo_divide_up(nodes->count, self->slab_size);
    return true;
}

static void locate_points(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    self->loops->locate(&self->nodes, self->in, self->placing, range.begin, range.end);
    for (int64_t i = range.begin; i < range.end; i++)
        self->places[range.piece][self->placing->patch_of[i] / (int32_t)self->slab_size]++;
}

static void list_points(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    for (int64_t i = range.begin; i < range.end; i++) {
        const int32_t slab = self->placing->patch_of[i] / (int32_t)self->slab_size;
        self->placing->slabs[slab].points[self->places[range.piece][slab]++] = (int32_t)i;
    }
}

static void open_patches(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    const lmo_placement *placed = self->placing;
    lmo_slab slab = placed->slabs[range.begin];
    int32_t *open_patch = self->spare;
    memset(open_patch + slab.first_node, -1,
           (size_t)(slab.end_node - slab.first_node) * sizeof(int32_t));
    for (const int32_t *i = slab.points; i < slab.points + slab.count; i++) {
        const int32_t cell = placed->patch_of[*i];
        int32_t patch = open_patch[cell];
        if (patch < 0 || self->members[patch] == MOST_IN_A_PATCH) {
            patch = open_patch[cell] = (int32_t)slab.end_patch++;
            placed->cell_of[patch] = cell;
            self->members[patch] = 0;
        }
        self->members[placed->patch_of[*i] = patch]++;
    }
    placed->slabs[range.begin] = slab;
}

/* A counting sort lists each slab's points in order, so that threads can take a slab each. */
static lmo_status place(lmo_scratch *scratch, lattice_sum *self, lmo_array points,
                        lmo_placement *placed)
{
    const size_t size = lmo_dtype_size(points.dtype);
    const int64_t most = lmo_min(points.rows, self->nodes.count + points.rows / MOST_IN_A_PATCH);
    *placed = (lmo_placement){
        .count = points.rows,
        .slabs = lmo_scratch_take(scratch, MOST_SLABS, sizeof(lmo_slab)),
        .patch_of = lmo_scratch_take(scratch, points.rows, sizeof(int32_t)),
        .fractions = lmo_scratch_take_like(scratch, points).data,
        .cell_of = lmo_scratch_take(scratch, most, sizeof(int32_t)),
        .peaks = lmo_scratch_take(scratch, most, size),
        .patches = lmo_scratch_take(scratch, most * LMO_PATCH, size),
    };
    const int64_t ranges = lmo_divide_up(points.rows, GRAIN);
    int32_t *listed = lmo_scratch_take(scratch, points.rows, sizeof *listed);
    self->members = lmo_scratch_take(scratch, most, sizeof *self->members);
    self->places = lmo_scratch_take_zeros(scratch, ranges, sizeof *self->places);
    LMO_TRY(scratch->status);
    self->in = points;
    self->placing = placed;
    lmo_parallel_for(self->context, points.rows, GRAIN, locate_points, self);
    for (int64_t s = 0, patch = 0; s < self->slabs; s++) {
        int32_t count = 0;
        for (int64_t range = 0; range < ranges; range++) {
            count += self->places[range][s];
            self->places[range][s] = count - self->places[range][s];
        }
        const int64_t first = s * self->slab_size,
                      end = lmo_min(first + self->slab_size, self->nodes.count);
        placed->slabs[s] = (lmo_slab){first, end, patch, patch, count, listed};
        patch += lmo_min(count, end - first + count / MOST_IN_A_PATCH);
        listed += count;
    }
    lmo_parallel_for(self->context, points.rows, GRAIN, list_points, self);
    lmo_parallel_for(self->context, self->slabs, 1, open_patches, self);
    return LMO_OK;
}

static lmo_status set_up(lmo_scratch *scratch, lattice_sum *self)
{
    const lmo_source source = self->reduction->sources[0];
    const lmo_dtype dtype = source.points.dtype;
    const int64_t *sides = self->nodes.sides;
    const int64_t gaps = lmo_max(sides[0], lmo_max(sides[1], sides[2])) + LMO_KERNEL_MARGIN;
    self->logs = lmo_scratch_take(scratch, source.points.rows, lmo_dtype_size(dtype));
    self->field = lmo_scratch_take(scratch, self->nodes.count, lmo_dtype_size(dtype));
    self->spare = lmo_scratch_take(scratch, self->nodes.count, lmo_dtype_size(dtype));
    self->kernel = lmo_scratch_take_array(scratch, 2 * gaps - 1, 1, dtype);
    self->workspaces = lmo_scratch_take_workspaces(scratch, 2 * gaps, LMO_ALIGNMENT);
    LMO_TRY(scratch->status);
    const double variance = pow(spacing_of(self->reduction), -2);
    for (int64_t gap = 0; gap < gaps; gap++) {
        const double bits = lmo_deconvolved_gaussian((double)gap, variance) * M_LOG2E;
        lmo_array_set(self->kernel, gaps - 1 + gap, 0, bits);
        lmo_array_set(self->kernel, gaps - 1 - gap, 0, bits);
    }
    self->top = lmo_weight_unit(self->context, self->reduction, 0);
    LMO_TRY(place(scratch, self, source.points, &self->source));
    self->at = self->source;
    return lmo_is_at_source(self->reduction, 0)
               ? LMO_OK
               : place(scratch, self, self->reduction->at, &self->at);
}

static void weigh(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    const int64_t size = (int64_t)lmo_dtype_size(self->reduction->at.dtype), stride = self->in.cols;
    self->loops->weigh((char *)self->logs + range.begin * size,
                       self->reduction->sources[0].weights + range.begin, self->top,
                       lmo_array_rows(self->in, range.begin, range.end).data, stride, self->least,
                       range.end - range.begin);
}

static void spread_slab(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    self->loops->spread[self->stage](
        (lmo_spreading){&self->nodes, &self->source, self->logs, self->field, self->spare},
        self->source.slabs[self->offset + self->stride * range.begin]);
}

/* Where a slab writes to the next, the even ones go first, and then the odd. */
static void spread(lattice_sum *self)
{
    lmo_parallel_for(self->context, self->source.count, GRAIN, weigh, self);
    for (self->stage = 0; self->stage < LMO_SPREAD_STAGES; self->stage++) {
        self->stride = self->stage == 0 || self->stage == LMO_SPREAD_STAGES - 1 ? 1 : 2;
        for (self->offset = 0; self->offset < self->stride; self->offset++)
            lmo_parallel_for(self->context, lmo_divide_up(self->slabs - self->offset, self->stride),
                             1, spread_slab, self);
    }
}

static void convolve_lines(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    const int64_t unused = (self->kernel.rows + 1) / 2 - self->in.rows - LMO_KERNEL_MARGIN;
    self->loops->convolve(self->in, lmo_array_rows(self->kernel, unused, unused).data, self->spare,
                          range.begin, range.end, lmo_workspace(self->workspaces, range.worker));
}

static void fill_patches(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    const lmo_slab slab = self->at.slabs[range.begin];
    self->loops->fill_patches(&self->nodes, &self->at, self->field, slab.first_patch,
                              slab.end_patch);
}

static void interpolate(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    self->loops->interpolate(&self->nodes, &self->at, self->sums, range.begin, range.end);
}

/* Writes log₂ of the sums, of weights over the largest, times a column less `least` if there is
 * one. Each convolution makes the first axis the last, so after them all the order is back. */
static lmo_status sum(lattice_sum *self, const void *column, int64_t stride, double least,
                      double *sums)
{
    const lmo_source source = self->reduction->sources[0];
    const lmo_nodes *nodes = &self->nodes;
    self->in = (lmo_array){(void *)column, source.points.rows, stride, source.points.dtype};
    self->least = least;
    spread(self);
    for (int axis = 0; axis < nodes->dimension; axis++) {
        const int64_t side = nodes->sides[axis];
        self->in = (lmo_array){self->field, side, nodes->count / side, source.points.dtype};
        LMO_TRY(lmo_parallel_for_interruptible(self->context, self->in.cols,
                                               LMO_LINE_GROUP * lmo_divide_up(256, side),
                                               convolve_lines, self));
        self->field = self->spare;
        self->spare = self->in.data;
    }
    self->sums = sums;
    lmo_parallel_for(self->context, self->slabs, 1, fill_patches, self);
    lmo_parallel_for(self->context, self->at.count, GRAIN, interpolate, self);
    return LMO_OK;
}

/* out = factor·(the weighted mean of each column - base), where the base is optional. */
static lmo_status find_means(lattice_sum *self, lmo_array columns, const double *totals,
                             lmo_array base, double factor, lmo_array out)
{
    LMO_SCRATCH(scratch, self->context);
    double *sums = lmo_scratch_take(&scratch, out.rows, sizeof *sums);
    LMO_TRY(scratch.status);
    for (int64_t col = 0; col < columns.cols; col++) {
        double least = HUGE_VAL;
        for (int64_t j = 0; j < columns.rows; j++)
            if (lmo_array_get(columns, j, col) < least)
                least = lmo_array_get(columns, j, col);
        const void *column = lmo_array_rows(lmo_array_flat(columns), col, col).data;
        LMO_TRY(sum(self, column, columns.cols, least, sums));
        for (int64_t i = 0; i < out.rows; i++) {
            const double origin = least - (base.data ? lmo_array_get(base, i, col) : 0);
            lmo_array_set(out, i, col, factor * (origin + exp2(sums[i] - totals[i])));
        }
    }
    return LMO_OK;
}

/* A spline's third moment, under 0.05, is the first that depends on the point's place in its cell.
 * It counts as the cube of the kernel's slope over a cell, at the distance of the terms that make
 * the sum. The least sum tells the most that this distance can be. */
static lmo_reduction_report bound_errors(const lattice_sum *self, double least_bits)
{
    const lmo_reduction *reduction = self->reduction;
    const double spacing = spacing_of(reduction), ends = 2 * self->nodes.dimension;
    const double fall = log((double)self->source.count) - M_LN2 * least_bits;
    const double slope = spacing * (sqrt(2 * fmax(fall, 0)) + 1);
    return (lmo_reduction_report){
        .method = LMO_METHOD_GRID,
        .potential_error = ends * slope * fmin(0.01 * slope * slope, 1.5),
        .gradient_error = ends * fmin(0.03 * slope * slope, 1.5) * spacing *
                          fabs(reduction->sources[0].factor) / reduction->kernel.bandwidth,
    };
}

/* Returns the largest of the sums' negatives. */
static double write_potentials(void *job, lmo_range range)
{
    const lattice_sum *self = job;
    double *potential = self->reduction->sources[0].potential, least = HUGE_VAL;
    for (int64_t i = range.begin; i < range.end; i++) {
        least = self->sums[i] < least ? self->sums[i] : least;
        if (potential)
            potential[i] = self->top + M_LN2 * self->sums[i];
    }
    return -least;
}

static lmo_status apply(lmo_context *context, const lmo_reduction *reduction, double budget,
                        lmo_reduction_report *report)
{
    const lmo_source source = reduction->sources[0];
    const lmo_array at = reduction->at;
    lattice_sum self = {context, reduction,
                        .loops = LMO_LOOPS(lmo_positive_loops, context, at.dtype)};
    if (!lay_out(&self, budget))
        return LMO_OK;
    LMO_SCRATCH(scratch, context);
    double *totals = lmo_scratch_take(&scratch, at.rows, sizeof *totals);
    LMO_TRY(set_up(&scratch, &self));
    LMO_TRY(sum(&self, NULL, 0, 0, totals));
    const double bandwidth = reduction->kernel.bandwidth;
    if (reduction->gradient.data)
        LMO_TRY(find_means(&self, source.points, totals, at, source.factor / bandwidth / bandwidth,
                           reduction->gradient));
    if (reduction->column_sums.data)
        LMO_TRY(find_means(&self, reduction->columns, totals, (lmo_array){0}, 1,
                           reduction->column_sums));
    self.sums = totals;
    *report =
        bound_errors(&self, -lmo_parallel_max(context, at.rows, GRAIN, write_potentials, &self));
    return LMO_OK;
}

const lmo_method_class lmo_positive_method = {.cost = cost, .apply = apply, .is_adaptive = true};
