/* Polar factors of large matrices by iteration, on a wide matrix X whose largest entry is near 1.
 *
 * A step is X ← ZX, with Z a quadratic in R = XXᵀ. Several steps can be taken on R alone, as R ←
 * ZRZ and Q ← QZ, and then applied as X ← QX. All of R, Z and Q are symmetric and commute. */
#include "norm/matrix.h"

#include "base/context.h"
#include "base/parallel.h"
#include "linalg/arithmetic.h"

#include <math.h>

/* Steps on R magnify its rounding as they do the small singular values. This is the most that they
 * may do so before R is computed afresh. */
#define MOST_GROWTH 50.0

enum {
    WIDE_MATRICES = 2,
    SQUARE_MATRICES = 4,
    /* Matrices up to this size go one to a thread, if there are enough of them. */
    MOST_UNSHARED_ENTRIES = 512 * 512
};

typedef struct iterates {
    lmo_context *context;
    lmo_span x, spare_wide;
    lmo_span r, z, q, spare;
} iterates;

typedef struct iteration_job {
    lmo_context *context;
    lmo_matrices matrices;
    const lmo_iteration *iteration;
    lmo_workspaces workspaces;
} iteration_job;

static void swap(lmo_span *a, lmo_span *b)
{
    const lmo_span old = *a;
    *a = *b;
    *b = old;
}

/* The first quintic, made to divide X by a bound on its singular values as well. */
static lmo_quintic first_quintic(const iterates *self, const lmo_iteration *iteration)
{
    const double square = iteration->starts_tight
                              ? sqrt(lmo_strided_dot(self->context, self->r, self->r))
                              : lmo_strided_dot(self->context, self->x, self->x);
    const double inverse = square > 0 ? 1 / sqrt(square) : 0;
    const lmo_quintic p = iteration->quintics[0];
    return (lmo_quintic){p.a * inverse, p.b * pow(inverse, 3), p.c * pow(inverse, 5)};
}

static void find_z(const iterates *self, lmo_span z, lmo_quintic p)
{
    lmo_strided_multiply(self->context, z,
                         (lmo_strided_product){p.c, self->r, self->r, p.b, self->r, p.a, true});
}

/* The end of the steps from `first` that share a computation of R. For a square X sharing saves
 * nothing. */
static int end_of_run(const iterates *self, const lmo_iteration *iteration, int first)
{
    const bool is_far_from_square = 4 * self->x.cols >= 5 * self->x.rows;
    double growth = iteration->quintics[first].a;
    int end = first + 1;
    for (; is_far_from_square && end < iteration->steps; end++) {
        growth *= iteration->quintics[end].a;
        if (growth > MOST_GROWTH)
            break;
    }
    return end;
}

static void take_steps(iterates *self, const lmo_iteration *iteration, int first, int end)
{
    lmo_context *context = self->context;
    lmo_multiply_symmetric(context, self->r, self->x, lmo_transposed(self->x));
    find_z(self, self->q, first == 0 ? first_quintic(self, iteration) : iteration->quintics[first]);
    for (int step = first + 1; step < end; step++) {
        const lmo_span last_z = step == first + 1 ? self->q : self->z;
        lmo_multiply_symmetric(context, self->spare, last_z, self->r);
        lmo_multiply_symmetric(context, self->r, self->spare, last_z);
        find_z(self, self->z, iteration->quintics[step]);
        lmo_multiply_symmetric(context, self->spare, self->z, self->q);
        swap(&self->q, &self->spare);
    }
    lmo_multiply(context, self->spare_wide, self->q, self->x);
    swap(&self->x, &self->spare_wide);
}

static void iterate_one(iterates *self, const iteration_job *job, int64_t index)
{
    lmo_context *context = self->context;
    const lmo_matrices matrices = job->matrices;
    const lmo_span start = lmo_wide_matrix(matrices, matrices.in, index);
    const double largest = lmo_largest(context, lmo_array_rows(matrices.in, index, index + 1));
    const double scale = largest > 0 ? lmo_inverse_power_of_two(largest) : 1;
    lmo_strided_copy(context, self->x, scale, start);
    for (int first = 0, end; first < job->iteration->steps; first = end) {
        end = end_of_run(self, job->iteration, first);
        take_steps(self, job->iteration, first, end);
    }
    lmo_strided_copy(context, self->spare_wide, scale, start);
    matrices.sums[index] = lmo_strided_dot(context, self->spare_wide, self->x) / scale;
    lmo_strided_copy(context, lmo_wide_matrix(matrices, matrices.out, index), 1, self->x);
}

static int64_t workspace_entries(lmo_matrices matrices)
{
    const int64_t rows = lmo_short_side(matrices);
    return rows * (WIDE_MATRICES * lmo_padded_stride(lmo_long_side(matrices), matrices.in.dtype) +
                   SQUARE_MATRICES * lmo_padded_stride(rows, matrices.in.dtype));
}

static void iterate_range(lmo_context *context, const iteration_job *job, char *workspace,
                          int64_t begin, int64_t end)
{
    const lmo_dtype dtype = job->matrices.in.dtype;
    const int64_t rows = lmo_short_side(job->matrices);
    iterates self = {.context = context};
    lmo_span *const parts[] = {&self.x, &self.spare_wide, &self.r, &self.z, &self.q, &self.spare};
    for (int i = 0; i < WIDE_MATRICES + SQUARE_MATRICES; i++) {
        const int64_t cols = i < WIDE_MATRICES ? lmo_long_side(job->matrices) : rows;
        const lmo_array padded = {workspace, rows, lmo_padded_stride(cols, dtype), dtype};
        *parts[i] = lmo_submatrix(lmo_array_span(padded), 0, 0, rows, cols);
        workspace += lmo_array_bytes(padded);
    }
    for (int64_t index = begin; index < end; index++)
        iterate_one(&self, job, index);
}

/* A context without a pool runs the same loops on this thread, to the same bits. */
static void iterate_alone(void *job, lmo_range range)
{
    const iteration_job *self = job;
    lmo_context alone = {.threads = 1, .isa = self->context->isa};
    iterate_range(&alone, self, lmo_workspace(self->workspaces, range.worker), range.begin,
                  range.end);
}

lmo_status lmo_iterate_large(lmo_context *context, lmo_matrices matrices,
                             const lmo_iteration *iteration)
{
    iteration_job job = {.context = context, .matrices = matrices, .iteration = iteration};
    const int64_t entries = workspace_entries(matrices);
    const size_t size = lmo_dtype_size(matrices.in.dtype);
    LMO_SCRATCH(scratch, context);
    if (matrices.in.cols <= MOST_UNSHARED_ENTRIES && matrices.in.rows >= context->threads) {
        job.workspaces = lmo_scratch_take_workspaces(&scratch, entries, size);
        LMO_TRY(scratch.status);
        return lmo_parallel_for_interruptible(context, matrices.in.rows, 1, iterate_alone, &job);
    }
    char *workspace = lmo_scratch_take(&scratch, entries, size);
    LMO_TRY(scratch.status);
    for (int64_t index = 0; index < matrices.in.rows; index++) {
        LMO_TRY(lmo_check_interrupt(context));
        iterate_range(context, &job, workspace, index, index + 1);
    }
    return LMO_OK;
}
