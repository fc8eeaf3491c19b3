/* Oracles and norms of the caller's arrays. Results are written only once they are known good. */
#include "norm/norm.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "base/view.h"
#include "simd/rows.h"

#include <float.h>

typedef struct oracle {
    const lmo_norm *norm;
    int32_t tau;
    lmo_array gradients, directions;
    double *duals;   /* NULL if no one needs them */
    bool is_batched; /* or else the directions hold the unit vectors already */
} oracle;

static lmo_status check_input(const lmo_norm *norm, lmo_view input, const char *name)
{
    LMO_TRY(lmo_check_self(norm, "norm"));
    LMO_TRY(lmo_check_view(lmo_context_of(norm), input, name));
    return lmo_norm_check_dimension(norm, input.cols);
}

/* The shape of an array with a number for each row. */
static lmo_array column_for(lmo_view input)
{
    return (lmo_array){NULL, input.rows, 1, (lmo_dtype)input.dtype};
}

static lmo_status round_lengths(lmo_context *context, lmo_array rounded, double *lengths,
                                const char *name)
{
    lmo_array_copy(context, rounded, lmo_vector_f64(lengths, rounded.rows));
    return lmo_check_finite(context, rounded, LMO_ERROR_NUMERICAL, name);
}

/* Returns whether any direction is not finite. */
static double direct_rows(void *job, lmo_range range)
{
    const oracle *self = job;
    const lmo_rows_loops *loops =
        LMO_LOOPS(lmo_rows_loops, lmo_context_of(self->norm), self->gradients.dtype);
    const int64_t batch_rows = lmo_batch_rows(self->gradients.cols);
    double factors[LMO_BATCH_ROWS] = {0};
    bool is_finite = true;
    for (int64_t first = range.begin; first < range.end; first += batch_rows) {
        const int64_t end = lmo_min(first + batch_rows, range.end);
        const lmo_array units = lmo_array_rows(self->directions, first, end);
        double *duals = self->duals ? self->duals + first : factors;
        if (self->is_batched)
            lmo_norm_steepest_of_batch(self->norm, lmo_array_rows(self->gradients, first, end),
                                       units, duals);
        for (int64_t i = 0; i < units.rows && self->tau == 1; i++)
            factors[i] = -duals[i];
        if (self->tau == 1)
            loops->scale(units, factors, units);
        else
            loops->scale(lmo_array_as_row(units), &(double){-1}, lmo_array_as_row(units));
        is_finite &= !self->duals || lmo_is_finite(units);
    }
    return !is_finite;
}

static bool are_same_or_apart(lmo_array a, lmo_array b)
{
    const uintptr_t first = (uintptr_t)a.data, second = (uintptr_t)b.data;
    return first == second ||
           (first < second ? second - first : first - second) >= lmo_array_bytes(a);
}

lmo_status lmo_norm_oracle(lmo_norm *norm, int32_t tau, lmo_view gradients, lmo_span directions,
                           lmo_span dual_norms)
{
    LMO_TRY(check_input(norm, gradients, "gradients"));
    lmo_context *context = lmo_context_of(norm);
    LMO_TRY(lmo_check_range(context, tau, 0, 1, "tau"));
    lmo_array input = lmo_view_as_array(gradients);
    LMO_TRY(lmo_check_span_like(context, directions, input, "directions"));
    if (dual_norms.data)
        LMO_TRY(lmo_check_span_like(context, dual_norms, column_for(gradients), "dual_norms"));
    LMO_TRY(lmo_context_start(context));

    LMO_HOLD(held, norm);
    LMO_SCRATCH(scratch, context);
    LMO_TRY(lmo_view_borrow(&scratch, gradients, "gradients", &input));
    oracle job = {.norm = norm,
                  .tau = tau,
                  .gradients = input,
                  .directions = lmo_view_as_array(lmo_view_of(directions)),
                  .is_batched = lmo_norm_takes_batches(norm, input.cols)};
    const bool wants_duals = dual_norms.data || tau == 1;
    /* A unit vector of ℓp, or of lines, has no entry over the radius. Blocks have radii too. */
    const bool may_fail = wants_duals || !job.is_batched || norm->list ||
                          norm->radius * norm->scaling > (double)FLT_MAX / 2;
    if (may_fail || !job.directions.data || !are_same_or_apart(input, job.directions))
        job.directions = lmo_scratch_take_like(&scratch, input);
    lmo_array rounded = column_for(gradients);
    if (may_fail) {
        rounded = lmo_scratch_take_like(&scratch, rounded);
        job.duals = lmo_scratch_take(&scratch, input.rows, sizeof *job.duals);
    }
    LMO_TRY(scratch.status);

    if (!job.is_batched)
        LMO_TRY(lmo_norm_steepest(norm, input, job.directions, job.duals));
    const double failures =
        lmo_parallel_sum(context, input.rows, lmo_row_grain(input.cols), direct_rows, &job);
    if (wants_duals)
        LMO_TRY(round_lengths(context, rounded, job.duals, "the array of dual norms"));
    if (failures > 0)
        return lmo_check_finite(context, job.directions, LMO_ERROR_NUMERICAL,
                                "the array of directions");
    lmo_scatter(context, directions, job.directions);
    if (dual_norms.data)
        lmo_scatter(context, dual_norms, rounded);
    return LMO_OK;
}

static lmo_status measure(lmo_norm *norm, lmo_side side, lmo_view input, const char *input_name,
                          lmo_span output, const char *output_name)
{
    LMO_TRY(check_input(norm, input, input_name));
    lmo_context *context = lmo_context_of(norm);
    LMO_TRY(lmo_check_span_like(context, output, column_for(input), output_name));
    LMO_TRY(lmo_context_start(context));

    LMO_HOLD(held, norm);
    LMO_SCRATCH(scratch, context);
    const lmo_array rounded = lmo_scratch_take_like(&scratch, column_for(input));
    double *lengths = lmo_scratch_take(&scratch, input.rows, sizeof *lengths);
    LMO_TRY(scratch.status);
    lmo_array points;
    LMO_TRY(lmo_view_borrow(&scratch, input, input_name, &points));
    LMO_TRY(lmo_norm_measure(norm, side, points, lengths));
    LMO_TRY(round_lengths(context, rounded, lengths, "the array of norms"));
    lmo_scatter(context, output, rounded);
    return LMO_OK;
}

lmo_status lmo_norm_primal(lmo_norm *norm, lmo_view points, lmo_span norms)
{
    return measure(norm, LMO_PRIMAL, points, "points", norms, "norms");
}

lmo_status lmo_norm_dual(lmo_norm *norm, lmo_view gradients, lmo_span dual_norms)
{
    return measure(norm, LMO_DUAL, gradients, "gradients", dual_norms, "dual_norms");
}
