/* The spectral and nuclear norms, which are each other's duals. The method follows from the shape
 * alone, so that a particle's result does not depend on how many others there are. */
#include "norm/matrix.h"

#include "base/integer.h"
#include "base/parallel.h"

#include <float.h>

/* Past these sizes a matrix is faster on its own than in a vector's lane. */
enum {
    MOST_DECOMPOSED_SIDE = 32,
    MOST_DECOMPOSED_ENTRIES = 4096,
    MOST_ITERATED_SIDE = 24,
    MOST_ITERATED_ENTRIES = 1024,
};

typedef struct small_job {
    const lmo_small_loops *loops;
    lmo_matrices matrices;
    lmo_cut cut;
    const lmo_iteration *iteration; /* or NULL, to decompose */
    lmo_workspaces workspaces;
} small_job;

static void run_small(void *job, lmo_range range)
{
    const small_job *self = job;
    lmo_matrices part = self->matrices;
    part.in = lmo_array_rows(part.in, range.begin, range.end);
    part.out = lmo_array_rows(part.out, range.begin, range.end);
    part.sums += range.begin;
    void *workspace = lmo_workspace(self->workspaces, range.worker);
    if (self->iteration)
        self->loops->iterate(part, self->iteration, workspace);
    else
        self->loops->decompose(part, self->cut, workspace);
}

static lmo_status share_small(lmo_context *context, small_job job)
{
    const lmo_matrices matrices = job.matrices;
    LMO_SCRATCH(scratch, context);
    job.workspaces =
        lmo_scratch_take_workspaces(&scratch, lmo_small_vectors(matrices), LMO_ALIGNMENT);
    LMO_TRY(scratch.status);
    const int64_t work = matrices.in.cols * lmo_short_side(matrices);
    return lmo_parallel_for_interruptible(context, matrices.in.rows,
                                          lmo_round_up(lmo_row_grain(work), LMO_SMALL_GRAIN),
                                          run_small, &job);
}

static lmo_status decompose(lmo_context *context, lmo_matrices matrices, lmo_cut cut)
{
    if (lmo_short_side(matrices) > MOST_DECOMPOSED_SIDE ||
        matrices.in.cols > MOST_DECOMPOSED_ENTRIES)
        return lmo_decompose_large(context, matrices, cut);
    /* In f32 the rotations' own rounding would pass for rank. */
    const lmo_small_loops *loops = LMO_LOOPS(lmo_small_loops, context, LMO_F64);
    return share_small(context, (small_job){.loops = loops, .matrices = matrices, .cut = cut});
}

static lmo_status iterate(lmo_context *context, lmo_matrices matrices,
                          const lmo_iteration *iteration)
{
    if (lmo_short_side(matrices) > MOST_ITERATED_SIDE || matrices.in.cols > MOST_ITERATED_ENTRIES)
        return lmo_iterate_large(context, matrices, iteration);
    const lmo_small_loops *loops = LMO_LOOPS(lmo_small_loops, context, matrices.in.dtype);
    return share_small(context,
                       (small_job){.loops = loops, .matrices = matrices, .iteration = iteration});
}

static lmo_status steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                           double *duals)
{
    const lmo_matrices matrices = {norm->rows, norm->cols, gradients, units, duals};
    if (norm->iteration.steps > 0)
        return iterate(lmo_context_of(norm), matrices, &norm->iteration);
    const double epsilon = gradients.dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
    const lmo_cut cut = {.threshold = (double)lmo_long_side(matrices) * epsilon,
                         .keeps_one = norm->class == &lmo_nuclear_norm};
    return decompose(lmo_context_of(norm), matrices, cut);
}

static lmo_status measure(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths)
{
    const lmo_matrices matrices = {norm->rows, norm->cols, points, {0}, lengths};
    const bool is_spectral = (norm->class == &lmo_spectral_norm) == (side == LMO_PRIMAL);
    return decompose(lmo_context_of(norm), matrices, (lmo_cut){.keeps_one = is_spectral});
}

const lmo_norm_class lmo_spectral_norm = {LMO_TAG_SPECTRAL, steepest, measure, NULL};
const lmo_norm_class lmo_nuclear_norm = {LMO_TAG_NUCLEAR, steepest, measure, NULL};
