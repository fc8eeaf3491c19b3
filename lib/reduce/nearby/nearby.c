/* Each leaf of a tree over `at` gathers the sources that are in reach of its box, and takes them
 * through the tile of the direct sum. */
#include "reduce/nearby/nearby.h"

#include "base/parallel.h"
#include "reduce/direct/geometry.h"
#include "reduce/nearby/tree.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLE = 256,
    ATTEMPTS = 3,
    LEAVES_IN_A_TASK = 2
};

typedef struct nearby_sum {
    const lmo_reduction *reduction;
    const lmo_tile_loops *loops;
    lmo_geometry geometry;
    lmo_strengths strengths;
    lmo_tree *at, *sources[LMO_MAX_SOURCES];
    double reach;
    lmo_squares *squares; /* of each leaf */
    lmo_workspaces workspaces;
} nearby_sum;

/* One leaf, and the sources that it has gathered. */
typedef struct leaf_sum {
    const nearby_sum *whole;
    void *workspace;
    lmo_box reach;
    const double *all_weights;
    lmo_tile tile;
    double points[LMO_MAX_BLOCK * LMO_MAX_AXES],
        weights[LMO_MAX_BLOCK]; /* the former in any precision */
    double vectors[LMO_TILE * LMO_MAX_AXES], potentials[LMO_TILE];
} leaf_sum;

static lmo_array rows_in(const nearby_sum *self, void *memory, int64_t count)
{
    return (lmo_array){memory, count, self->reduction->at.cols, self->reduction->at.dtype};
}

static void copy_point(lmo_array to, int64_t row, const lmo_tree_point *point)
{
    for (int axis = 0; axis < to.cols; axis++)
        lmo_array_set(to, row, axis, point->x[axis]);
}

static void add_gathered(leaf_sum *self)
{
    if (self->tile.source.count > 0)
        self->whole->loops->add(&self->tile, self->workspace);
    self->tile.source.count = 0;
}

static bool overlap(const lmo_box *box, const double *low, const double *high)
{
    return (high[0] >= box->low[0]) & (low[0] <= box->high[0]) & (high[1] >= box->low[1]) &
           (low[1] <= box->high[1]) & (high[2] >= box->low[2]) & (low[2] <= box->high[2]);
}

static void gather_run(leaf_sum *self, const lmo_tree_point *points, int64_t count)
{
    uint8_t near[LMO_TILE] = {0};
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        near[found] = (uint8_t)i;
        found += overlap(&self->reach, points[i].x, points[i].x);
    }
    if (self->tile.source.count + found > LMO_MAX_BLOCK)
        add_gathered(self);
    const lmo_array gathered = rows_in(self->whole, self->points, LMO_MAX_BLOCK);
    for (int64_t i = 0; i < found; i++) {
        copy_point(gathered, self->tile.source.count + i, points + near[i]);
        self->weights[self->tile.source.count + i] = self->all_weights[points[near[i]].row];
    }
    self->tile.source.count += found;
}

static void gather(leaf_sum *self, const lmo_tree *tree, int depth, int64_t node)
{
    int64_t count;
    const lmo_tree_point *points = lmo_tree_node(tree, depth, node, &count);
    if (count == 0 || !overlap(&self->reach, tree->boxes[node].low, tree->boxes[node].high))
        return;
    if (depth < tree->depth) {
        gather(self, tree, depth + 1, 2 * node);
        gather(self, tree, depth + 1, 2 * node + 1);
        return;
    }
    for (int64_t first = 0; first < count; first += LMO_TILE)
        gather_run(self, points + first, lmo_min(LMO_TILE, count - first));
}

/* Writes a source's potentials, and adds its gradients to the repulsion or the attraction. */
static void add_source(leaf_sum *self, int s, const lmo_tree_point *points, int64_t count,
                       double parts[2][LMO_TILE * LMO_MAX_AXES])
{
    const nearby_sum *whole = self->whole;
    const lmo_radial kernel = whole->reduction->kernel;
    const lmo_source source = whole->reduction->sources[s];
    memset(self->vectors, 0, sizeof self->vectors);
    memset(self->potentials, 0, sizeof self->potentials);
    self->all_weights = source.weights;
    self->tile = (lmo_tile){
        .source = {0, self->points, self->weights, NULL},
        .totals = {self->vectors, NULL, source.potential ? self->potentials : NULL},
        .value_factor = lmo_kernel_value_factor(kernel, whole->geometry.rate),
        .slope_factor = lmo_kernel_slope_factor(kernel, whole->geometry.rate) * source.factor,
    };
    gather(self, whole->sources[s], 0, 1);
    add_gathered(self);
    for (int64_t i = 0; source.potential && i < count; i++)
        source.potential[points[i].row] = self->potentials[i];
    if (!whole->reduction->gradient.data)
        return;
    const lmo_array gradient = rows_in(whole, self->points, count);
    whole->loops->write(&whole->geometry, self->tile.totals, gradient, (lmo_array){0});
    for (int64_t i = 0; i < lmo_array_count(gradient); i++)
        parts[source.factor < 0][i] += lmo_array_get(gradient, 0, i);
}

static lmo_squares sum_leaf(const nearby_sum *whole, int64_t node, void *workspace)
{
    const lmo_reduction *reduction = whole->reduction;
    int64_t count;
    const lmo_tree_point *points = lmo_tree_node(whole->at, whole->at->depth, node, &count);
    double own[LMO_TILE * LMO_MAX_AXES];
    leaf_sum self;
    self.whole = whole;
    self.workspace = workspace;
    for (int axis = 0; axis < LMO_MAX_AXES; axis++) { /* rounding moves neither end past a point */
        self.reach.low[axis] = whole->at->boxes[node].low[axis] - whole->reach;
        self.reach.high[axis] = whole->at->boxes[node].high[axis] + whole->reach;
    }
    for (int64_t i = 0; i < count; i++)
        copy_point(rows_in(whole, own, count), i, points + i);
    whole->loops->load(&whole->geometry, (lmo_block){count, .points = own}, workspace);
    double parts[2][LMO_TILE * LMO_MAX_AXES] = {0};
    for (int s = 0; s < reduction->source_count; s++)
        if (reduction->gradient.data || reduction->sources[s].potential)
            add_source(&self, s, points, count, parts);

    lmo_squares squares = {0};
    const double unit = reduction->kernel.bandwidth / whole->strengths.total;
    for (int64_t i = 0, k = 0; reduction->gradient.data && i < count; i++) {
        const double *weights = whole->strengths.at_weights;
        const double weight = weights ? fabs(weights[points[i].row]) : 1;
        for (int axis = 0; axis < reduction->at.cols; axis++, k++) {
            lmo_array_set(reduction->gradient, points[i].row, axis, parts[0][k] + parts[1][k]);
            squares.repulsion += weight * (unit * parts[0][k]) * (unit * parts[0][k]);
            squares.attraction += weight * (unit * parts[1][k]) * (unit * parts[1][k]);
        }
    }
    return squares;
}

static void sum_leaves(void *job, lmo_range range)
{
    const nearby_sum *self = job;
    for (int64_t leaf = range.begin; leaf < range.end; leaf++)
        self->squares[leaf] = sum_leaf(self, ((int64_t)1 << self->at->depth) + leaf,
                                       lmo_workspace(self->workspaces, range.worker));
}

static lmo_tree *take_tree(lmo_scratch *scratch, int64_t count)
{
    return lmo_tree_init(lmo_scratch_take(scratch, lmo_tree_bytes(count), 1), count);
}

static lmo_status take_memory(lmo_scratch *scratch, nearby_sum *self)
{
    const lmo_reduction *reduction = self->reduction;
    self->loops = LMO_LOOPS(lmo_tile_loops, scratch->context, reduction->at.dtype);
    self->geometry.width = LMO_TILE;
    self->at = take_tree(scratch, reduction->at.rows);
    for (int s = 0; s < reduction->source_count; s++) {
        lmo_tree *kept = lmo_prepared(&lmo_nearby_method, reduction->sources[s]);
        self->sources[s] = kept ? kept : take_tree(scratch, reduction->sources[s].points.rows);
    }
    self->squares = lmo_scratch_take(scratch, lmo_divide_up(reduction->at.rows, LMO_TILE),
                                     sizeof *self->squares);
    self->workspaces =
        lmo_scratch_take_workspaces(scratch, self->loops->workspace_bytes(&self->geometry), 1);
    return scratch->status;
}

static void build_trees(lmo_context *context, nearby_sum *self, const lmo_box *except)
{
    const lmo_reduction *reduction = self->reduction;
    lmo_tree_build(context, self->at, reduction->at, except, INT32_MAX);
    for (int s = 0; s < reduction->source_count && self->at->count > 0; s++) {
        const lmo_array points = reduction->sources[s].points;
        /* Splitting a level costs as much as a few leaves would pay to search it unsplit. */
        const int depth =
            (int)lmo_min(lmo_max(0, 2 * self->at->height - 4), lmo_tree_height(points.rows));
        if (!except && lmo_is_at_source(reduction, s))
            self->sources[s] = self->at;
        else if (self->sources[s]->depth != depth)
            lmo_tree_build(context, self->sources[s], points, NULL, depth);
    }
}

lmo_status lmo_nearby_sum(lmo_context *context, const lmo_reduction *reduction,
                          const lmo_box *except, double error, double *norms)
{
    nearby_sum self = {
        .reduction = reduction,
        .strengths = lmo_find_strengths(context, reduction),
        .reach = lmo_kernel_reach(reduction->kernel.kind, error) * reduction->kernel.bandwidth,
    };
    LMO_SCRATCH(scratch, context);
    bool needs_f64; /* only for the energy kernel and logarithms */
    LMO_TRY(lmo_choose_geometry(&scratch, reduction, &self.geometry, &needs_f64));
    LMO_TRY(take_memory(&scratch, &self));
    build_trees(context, &self, except);
    const int64_t leaves = lmo_divide_up(self.at->count, LMO_TILE);
    LMO_TRY(lmo_parallel_for_interruptible(context, leaves, LEAVES_IN_A_TASK, sum_leaves, &self));
    lmo_squares total = {0};
    for (int64_t leaf = 0; leaf < leaves; leaf++) {
        total.repulsion += self.squares[leaf].repulsion;
        total.attraction += self.squares[leaf].attraction;
    }
    *norms = (sqrt(total.repulsion) + sqrt(total.attraction)) / sqrt(self.strengths.at_mass);
    return LMO_OK;
}

/* Under a narrow kernel, a point has about one neighbour's weight, and some of its slope. */
static double guess_error(const lmo_reduction *reduction)
{
    return reduction->accuracy.tolerance * (reduction->gradient.data ? 0.005 : 0.25) /
           (double)lmo_source_rows(reduction);
}

/* The share of the sources that a leaf gathers, from that of the pairs that are in reach. */
static double guess_share(const lmo_reduction *reduction)
{
    const lmo_array at = reduction->at;
    const double reach = lmo_kernel_reach(reduction->kernel.kind, guess_error(reduction)) *
                         reduction->kernel.bandwidth;
    double near = 0.5;
    for (int i = 0; i < SAMPLE; i++) {
        const lmo_array x = lmo_sample_row(at, i);
        const lmo_array y = lmo_sample_partner(reduction, i);
        bool is_near = true;
        for (int axis = 0; axis < at.cols; axis++)
            is_near &= fabs(lmo_array_get(x, 0, axis) - lmo_array_get(y, 0, axis)) < reach;
        near += is_near;
    }
    const double root = 1 / (double)at.cols;
    return fmin(
        1, pow(pow(near / SAMPLE, root) + pow(LMO_TILE / (double)at.rows, root), (double)at.cols));
}

static double cost(const lmo_context *context, const lmo_reduction *reduction)
{
    const double of_all_pairs = lmo_direct_method.cost(context, reduction);
    if (!(reduction->accuracy.tolerance > 0) || !lmo_is_plain(reduction) ||
        reduction->at.cols > LMO_MAX_AXES || of_all_pairs < LMO_LEAST_COST_TO_ADAPT ||
        isinf(lmo_kernel_reach(reduction->kernel.kind, 0.1)))
        return INFINITY;
    return 2 * of_all_pairs * guess_share(reduction) +
           LMO_TREE_COST * (double)(reduction->at.rows + lmo_source_rows(reduction));
}

/* The tree is built when it is first needed. */
static lmo_status prepare(lmo_context *context, lmo_array points, void **prepared)
{
    *prepared = lmo_tree_init(lmo_allocate(context, lmo_tree_bytes(points.rows), 1), points.rows);
    return *prepared ? LMO_OK : LMO_ERROR_MEMORY;
}

static lmo_status reserve(lmo_context *context, const lmo_reduction *reduction)
{
    nearby_sum self = {.reduction = reduction, .geometry = lmo_shape_of(reduction)};
    LMO_SCRATCH(scratch, context);
    return take_memory(&scratch, &self);
}

/* The promise is relative to norms that only the sum reveals, so it may take a second one. */
static lmo_status apply(lmo_context *context, const lmo_reduction *reduction, double budget,
                        lmo_reduction_report *report)
{
    (void)budget;
    const double tolerance = LMO_TOLERANCE_SHARE * reduction->accuracy.tolerance;
    /* Under this, the direct sum drops a pair too. */
    const double negligible = reduction->at.dtype == LMO_F32 ? 0x1p-100 : 0x1p-960;
    double error = guess_error(reduction);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double norms;
        LMO_TRY(lmo_nearby_sum(context, reduction, NULL, error, &norms));
        if (!reduction->gradient.data || error <= tolerance * (norms - error) ||
            error == negligible) {
            const double unit =
                lmo_find_strengths(context, reduction).total / reduction->kernel.bandwidth;
            *report = (lmo_reduction_report){LMO_METHOD_NEARBY, error,
                                             .gradient_error =
                                                 reduction->gradient.data ? error * unit : 0};
            break;
        }
        error = fmax(fmin(error, tolerance * norms) / 4, negligible);
    }
    return LMO_OK;
}

const lmo_method_class lmo_nearby_method = {cost,    prepare, lmo_free,
                                            reserve, apply,   .is_adaptive = true};
