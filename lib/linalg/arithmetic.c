#include "linalg/arithmetic.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "simd/normal.h"
#include "simd/rows.h"

#include <math.h>

typedef struct operands {
    const lmo_rows_loops *loops;
    lmo_array out, x, y;
    double a, b;
    const double *factors;
} operands;

typedef struct normal_job {
    const lmo_normal_loops *loops;
    lmo_array out;
    lmo_stream stream;
    int64_t first_row;
} normal_job;

static lmo_array part(lmo_array array, lmo_range range)
{
    return lmo_array_rows(array, range.begin, range.end);
}

static double largest_part(void *job, lmo_range range)
{
    const operands *self = job;
    return self->loops->largest(part(self->x, range));
}

double lmo_largest(lmo_context *context, lmo_array x)
{
    operands job = {.loops = LMO_LOOPS(lmo_rows_loops, context, x.dtype), .x = lmo_array_flat(x)};
    return lmo_parallel_max(context, job.x.rows, lmo_row_grain(1), largest_part, &job);
}

static void blend_part(void *job, lmo_range range)
{
    const operands *self = job;
    self->loops->blend(part(self->out, range), self->a, part(self->x, range), self->b,
                       part(self->y, range));
}

void lmo_blend(lmo_context *context, lmo_array out, double a, lmo_array x, double b, lmo_array y)
{
    operands job = {LMO_LOOPS(lmo_rows_loops, context, x.dtype),
                    lmo_array_flat(out),
                    lmo_array_flat(x),
                    lmo_array_flat(y),
                    a,
                    b,
                    NULL};
    lmo_parallel_for(context, job.x.rows, lmo_row_grain(1), blend_part, &job);
}

static void scale_part(void *job, lmo_range range)
{
    const operands *self = job;
    self->loops->scale(part(self->out, range), self->factors + range.begin, part(self->x, range));
}

void lmo_scale_rows(lmo_context *context, lmo_array out, const double *factors, lmo_array x)
{
    operands job = {.loops = LMO_LOOPS(lmo_rows_loops, context, x.dtype),
                    .out = out,
                    .x = x,
                    .factors = factors};
    lmo_parallel_for(context, x.rows, lmo_row_grain(x.cols), scale_part, &job);
}

static void fill_part(void *job, lmo_range range)
{
    const normal_job *self = job;
    self->loops->fill(part(self->out, range), self->stream, self->first_row + range.begin);
}

void lmo_fill_normal(lmo_context *context, lmo_array out, lmo_stream stream, int64_t first_row)
{
    normal_job job = {LMO_LOOPS(lmo_normal_loops, context, out.dtype), out, stream, first_row};
    lmo_parallel_for(context, out.rows, lmo_row_grain(out.cols), fill_part, &job);
}

double lmo_inverse_power_of_two(double x)
{
    return ldexp(1, (int)-lmo_max(-1022, lmo_min(ilogb(x), 1022)));
}
