#include "reduce/grid/lattice.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "simd/multiply.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert((int)LMO_MAX_SOURCES <= (int)LMO_MAX_LAYERS, "each source is a layer");

enum {
    MAX_PIECES = 128, /* of a loop over points */
    MAX_COPIES = 32,
    COPY_NODES = 1 << 21,       /* numbers, past which copies cost more in memory than they save */
    BAND_ROWS = LMO_TAP_MARGIN, /* the nodes and lines in a task of a convolution */
    BAND_LINES = 128,
};

/* For each addition, relative to the total. Equal points can all round one way. */
#define ROUNDING_OF_SUM (DBL_EPSILON / 2)

typedef struct bound_job {
    const lmo_spline_loops *loops;
    lmo_array points;
    lmo_box boxes[MAX_PIECES];
} bound_job;

typedef struct spread_job {
    const lmo_spline_loops *loops;
    const lmo_spline *spline;
    const lmo_patch *patch;
    lmo_source source;
    double *grids; /* the total, and then the copies */
    int64_t nodes, copies, batches, batch;
} spread_job;

/* Convolves `lines` rows of `from`, and writes them as the columns of `to`. That brings the last
 * axis to the front, so after a pass for each axis they are in order again. */
typedef struct band_job {
    const lmo_multiply_loops *loops;
    const lmo_stencil *stencil;
    const double *from;
    double *to;
    int64_t lines, from_nodes, to_nodes;
    int64_t shift; /* the place of `to`'s first node among those of `from` */
} band_job;

typedef struct gather_job {
    const lmo_spline_loops *loops;
    const lmo_spline *spline;
    const lmo_patch *patch;
    lmo_interpolation gather;
    lmo_squares squares[MAX_PIECES];
} gather_job;

static const lmo_spline_loops *spline_loops(const lmo_context *context)
{
    return LMO_LOOPS(lmo_spline_loops, context, LMO_F64);
}

static int64_t grain_for(int64_t points, int64_t least)
{
    return lmo_max(least, lmo_divide_up(points, MAX_PIECES));
}

static lmo_box join(lmo_box a, lmo_box b)
{
    for (int axis = 0; axis < LMO_MAX_AXES; axis++) {
        a.low[axis] = fmin(a.low[axis], b.low[axis]);
        a.high[axis] = fmax(a.high[axis], b.high[axis]);
    }
    return a;
}

static void bound_piece(void *job, lmo_range range)
{
    bound_job *self = job;
    self->boxes[range.piece] =
        self->loops->bound(lmo_array_rows(self->points, range.begin, range.end));
}

lmo_box lmo_find_box(lmo_context *context, lmo_array points)
{
    bound_job job = {.loops = spline_loops(context), .points = points};
    const int64_t grain = grain_for(points.rows, lmo_row_grain(points.cols));
    lmo_parallel_for(context, points.rows, grain, bound_piece, &job);
    for (int64_t piece = 1; piece * grain < points.rows; piece++)
        job.boxes[0] = join(job.boxes[0], job.boxes[piece]);
    return job.boxes[0];
}

/* A box that is out of reach becomes a thin one at the edge, which holds none of its points. */
static lmo_box within_reach(lmo_box box, lmo_box of, const lmo_reduction *reduction)
{
    const double reach = LMO_GAUSSIAN_REACH * reduction->kernel.bandwidth;
    for (int axis = 0; axis < reduction->at.cols; axis++) {
        box.low[axis] = fmin(fmax(box.low[axis], of.low[axis] - reach), of.high[axis] + reach);
        box.high[axis] = fmin(fmax(box.high[axis], of.low[axis] - reach), of.high[axis] + reach);
    }
    return box;
}

lmo_bounds lmo_narrow_bounds(lmo_bounds bounds, lmo_box at)
{
    bounds.whole = bounds.at = at;
    for (int s = 0; s < bounds.reduction->source_count; s++) {
        bounds.sources[s] = within_reach(bounds.clouds[s], at, bounds.reduction);
        bounds.whole = join(bounds.whole, bounds.sources[s]);
    }
    return bounds;
}

lmo_bounds lmo_find_bounds(lmo_context *context, const lmo_reduction *reduction)
{
    lmo_bounds bounds = {reduction, .strengths = lmo_find_strengths(context, reduction)};
    const lmo_box *at = NULL;
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_box *kept = lmo_prepared(&lmo_grid_method, reduction->sources[s]);
        bounds.clouds[s] = kept ? *kept : lmo_find_box(context, reduction->sources[s].points);
        at = lmo_is_at_source(reduction, s) ? &bounds.clouds[s] : at;
    }
    return lmo_narrow_bounds(bounds, at ? *at : lmo_find_box(context, reduction->at));
}

static lmo_patch make_patch(const lmo_bounds *bounds, lmo_box box, double scale, int order,
                            int lanes)
{
    const int64_t axes = bounds->reduction->at.cols;
    lmo_patch patch = {.box = box, .scale = scale, .nodes = {1, 1, 1}};
    for (int axis = 0; axis < axes; axis++) {
        patch.origin[axis] = bounds->whole.low[axis];
        patch.first[axis] = lmo_patch_cell(&patch, axis, box.low[axis]);
        patch.nodes[axis] = lmo_patch_cell(&patch, axis, box.high[axis]) - patch.first[axis] +
                            lmo_round_up(order, axis == axes - 1 ? lanes : 1);
    }
    return patch;
}

/* The nodes of a patch that is on each axis as long as the longer of two. */
static int64_t nodes_of_either(const lmo_patch *a, const lmo_patch *b)
{
    int64_t nodes = 1;
    for (int axis = 0; axis < LMO_MAX_AXES; axis++)
        nodes = lmo_times(nodes, lmo_max(a->nodes[axis], b->nodes[axis]));
    return nodes;
}

static int64_t nodes_of(const lmo_patch *patch)
{
    return nodes_of_either(patch, patch);
}

/* Cycles to spread one point, or to interpolate one source at it. Its window is anywhere in the
 * patch, and so costs more as that outgrows each cache. */
static double point_cost(int64_t axes, int order, int64_t nodes)
{
    const double of_node = nodes < 1 << 16 ? 0.8 : nodes < 1 << 19 ? 1.2 : 4;
    return 20 + (double)axes * order * order / 4 + of_node * pow(order, (double)axes);
}

static double convolution_cost(const lmo_lattice *self, const lmo_patch *source, int64_t axes)
{
    double cost_of_node = 0;
    for (int axis = 0; axis < axes; axis++)
        cost_of_node += 4 + fmin((double)source->nodes[axis], BAND_ROWS + 12 / self->spacing) / 5;
    return cost_of_node * (double)nodes_of_either(source, &self->at) * (axes == 1 ? 4 : 1);
}

/* Returns false if the source does not fit in `capacity`. */
static bool plan_source(lmo_lattice *self, const lmo_reduction *reduction, int s, double error,
                        int64_t capacity)
{
    const lmo_patch *patch = &self->sources[s];
    const int64_t nodes = nodes_of(patch);
    if (nodes_of_either(patch, &self->at) > capacity / 2 || nodes > capacity / 3)
        return false;
    const double points = (double)reduction->sources[s].points.rows;
    const double each = point_cost(reduction->at.cols, self->order, nodes);
    const int64_t worthwhile = (int64_t)(points * each / 32 / (double)(nodes + 1024));
    const int64_t affordable = lmo_min(MAX_COPIES, lmo_min(capacity, COPY_NODES) / nodes - 1);
    self->copies[s] = lmo_max(2, lmo_min(worthwhile, affordable) / 2 * 2);

    const double least_pieces = fmin(points * ROUNDING_OF_SUM / (error / 2), sqrt(points));
    self->batches[s] = 1 + (int64_t)least_pieces / self->copies[s];
    const double pieces = (double)(self->batches[s] * self->copies[s]);
    self->rounding = fmax(self->rounding, (points / pieces + pieces) * ROUNDING_OF_SUM);
    const double node_cost =
        2 * pieces * (double)nodes + convolution_cost(self, patch, reduction->at.cols);
    self->node_cost += node_cost;
    self->cost += (points + (double)reduction->at.rows) * each + node_cost;
    return true;
}

bool lmo_lattice_plan(const lmo_context *context, const lmo_bounds *bounds, lmo_demand demand,
                      int order, int64_t capacity, lmo_lattice *out)
{
    const lmo_reduction *reduction = bounds->reduction;
    const double spacing = lmo_stencil_spacing(demand, order);
    const double scale = spacing > 0 ? 1 / spacing / reduction->kernel.bandwidth : 0;
    double cells = 0;
    for (int axis = 0; axis < reduction->at.cols; axis++)
        cells += (bounds->whole.high[axis] - bounds->whole.low[axis]) * scale;
    if (!(cells < (double)capacity && isnormal(scale)))
        return false;
    const int lanes = spline_loops(context)->lanes;
    *out = (lmo_lattice){order, spacing, .at = make_patch(bounds, bounds->at, scale, order, lanes)};
    capacity -= lmo_min(capacity, lmo_times(nodes_of(&out->at), reduction->source_count));
    for (int s = 0; s < reduction->source_count; s++) {
        out->sources[s] = make_patch(bounds, bounds->sources[s], scale, order, lanes);
        if (!plan_source(out, reduction, s, demand.error, capacity))
            return false;
    }
    /* Places are rounded relative to the whole lattice, and slopes are differences of nodes. */
    out->rounding += DBL_EPSILON * (2 * cells * spacing + 16 / spacing);
    return true;
}

static void spread_copy(void *job, lmo_range range)
{
    const spread_job *self = job;
    const int64_t count = self->source.points.rows;
    const int64_t piece = self->batch * self->copies + range.begin;
    const int64_t begin = count * piece / (self->batches * self->copies);
    const int64_t end = count * (piece + 1) / (self->batches * self->copies);
    double *grid = memset(self->grids + (1 + range.begin) * self->nodes, 0,
                          (size_t)self->nodes * sizeof *self->grids);
    self->loops->spread(self->spline, self->patch, lmo_array_rows(self->source.points, begin, end),
                        self->source.weights + begin, grid);
}

static void merge_copies(void *job, lmo_range range)
{
    const spread_job *self = job;
    if (self->batch == 0)
        memset(self->grids + range.begin, 0,
               (size_t)(range.end - range.begin) * sizeof *self->grids);
    for (int64_t copy = 1; copy <= self->copies; copy++)
        for (int64_t node = range.begin; node < range.end; node++)
            self->grids[node] += self->grids[copy * self->nodes + node];
}

static void spread(lmo_context *context, spread_job job)
{
    for (job.batch = 0; job.batch < job.batches; job.batch++) {
        lmo_parallel_for(context, job.copies, 1, spread_copy, &job);
        lmo_parallel_for(context, job.nodes, 2048, merge_copies, &job);
    }
}

/* The taps, read with strides of 1 and -1, are the matrix of the convolution. */
static void convolve_band(void *job, lmo_range range)
{
    const band_job *self = job;
    const int64_t bands = lmo_divide_up(self->to_nodes, BAND_ROWS);
    const int64_t row = range.begin % bands * BAND_ROWS;
    const int64_t line = range.begin / bands * BAND_LINES;
    const int64_t rows = lmo_min(BAND_ROWS, self->to_nodes - row);
    const int64_t lines = lmo_min(BAND_LINES, self->lines - line);
    const int64_t place = self->shift + row;
    const int64_t begin = lmo_max(place - self->stencil->reach, 0);
    const int64_t end = lmo_min(place + rows + self->stencil->reach, self->from_nodes);
    double *result = self->to + row * self->lines + line;
    if (begin >= end) {
        for (int64_t r = 0; r < rows; r++)
            memset(result + r * self->lines, 0, (size_t)lines * sizeof *result);
        return;
    }
    self->loops->multiply(&(lmo_product){
        .rows = rows,
        .cols = lines,
        .depth = end - begin,
        .left = {&self->stencil->taps[LMO_MIDDLE_TAP + place - begin], 1, -1},
        .right = {self->from + line * self->from_nodes + begin, 1, self->from_nodes},
        .result = result,
        .result_stride = self->lines,
        .scale = 1,
    });
}

/* The source's masses are at the start of `memory`, whose two halves then take turns. */
static void convolve(lmo_context *context, const lmo_stencil *stencil, int axes,
                     const lmo_patch *source, const lmo_patch *at, double *memory, double *result)
{
    double *halves[] = {memory, memory + nodes_of_either(source, at)};
    int64_t nodes = nodes_of(source);
    for (int pass = 0; pass < axes; pass++) {
        const int axis = axes - 1 - pass;
        band_job job = {
            .loops = LMO_LOOPS(lmo_multiply_loops, context, LMO_F64),
            .stencil = stencil,
            .from = halves[pass % 2],
            .to = axis == 0 ? result : halves[1 - pass % 2],
            .lines = nodes / source->nodes[axis],
            .from_nodes = source->nodes[axis],
            .to_nodes = at->nodes[axis],
            .shift = at->first[axis] - source->first[axis],
        };
        const int64_t tasks =
            lmo_divide_up(job.to_nodes, BAND_ROWS) * lmo_divide_up(job.lines, BAND_LINES);
        lmo_parallel_for(context, tasks, 1, convolve_band, &job);
        nodes = job.lines * job.to_nodes;
    }
}

static void gather_piece(void *job, lmo_range range)
{
    gather_job *self = job;
    self->squares[range.piece] =
        self->loops->gather(self->spline, self->patch, &self->gather, range.begin, range.end);
}

static lmo_squares gather(lmo_context *context, gather_job *job)
{
    const int64_t count = job->gather.at.rows;
    const int64_t grain = grain_for(count, 256);
    lmo_parallel_for(context, count, grain, gather_piece, job);
    lmo_squares total = {0};
    for (int64_t piece = 0; piece * grain < count; piece++) {
        total.repulsion += job->squares[piece].repulsion;
        total.attraction += job->squares[piece].attraction;
    }
    return total;
}

double lmo_lattice_sum(lmo_context *context, const lmo_bounds *bounds, const lmo_lattice *lattice,
                       const lmo_stencil *stencil, double *memory)
{
    const lmo_reduction *reduction = bounds->reduction;
    gather_job last = {
        .loops = spline_loops(context),
        .spline = &stencil->spline,
        .patch = &lattice->at,
        .gather = {.layer_count = reduction->source_count,
                   .at = reduction->at,
                   .weights = bounds->strengths.at_weights,
                   .gradient = reduction->gradient,
                   .gain = bounds->strengths.total * lattice->at.scale},
    };
    double *work = memory + reduction->source_count * nodes_of(&lattice->at);
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_source source = reduction->sources[s];
        const lmo_patch *patch = &lattice->sources[s];
        double *layer = memory + s * nodes_of(&lattice->at);
        spread(context, (spread_job){last.loops, last.spline, patch, source, work, nodes_of(patch),
                                     lattice->copies[s], lattice->batches[s], 0});
        convolve(context, stencil, (int)reduction->at.cols, patch, &lattice->at, work, layer);
        last.gather.layers[s] =
            (lmo_interpolant){layer, source.factor / bounds->strengths.total, source.potential};
    }
    const lmo_squares squares = gather(context, &last);
    return (sqrt(squares.repulsion) + sqrt(squares.attraction)) / sqrt(bounds->strengths.at_mass) /
           lattice->spacing;
}
