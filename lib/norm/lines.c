/* The row and column norms: the largest ℓ2 norm among a matrix's lines. */
#include "norm/matrix.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "simd/lp.h"

/* Narrower strips of a matrix would waste the prefetcher's work. */
enum {
    STRIP_COLS = 256
};

typedef struct columns_job {
    const lmo_lp_loops *loops;
    int64_t rows;
    lmo_array stack, units;
    double *lengths;
} columns_job;

typedef struct join_job {
    lmo_side side;
    int64_t lines;
    const double *parts;
    double *wholes;
} join_job;

static void normalize_columns(void *job, lmo_range range)
{
    const columns_job *self = job;
    self->loops->normalize_columns(self->rows, self->stack, self->units, self->lengths, range.begin,
                                   range.end);
}

static void join_lines(void *job, lmo_range range)
{
    const join_job *self = job;
    for (int64_t i = range.begin; i < range.end; i++) {
        double whole = 0;
        for (int64_t line = 0; line < self->lines; line++)
            whole = lmo_join_lengths(self->side, whole, self->parts[i * self->lines + line]);
        self->wholes[i] = whole;
    }
}

/* The particles' matrices, one under another. */
static lmo_array stacked(const lmo_norm *norm, lmo_array particles)
{
    return (lmo_array){particles.data, particles.rows * norm->rows, norm->cols, particles.dtype};
}

static lmo_status normalize_lines(const lmo_norm *norm, lmo_side side, lmo_array points,
                                  lmo_array units, double *lengths)
{
    lmo_context *context = lmo_context_of(norm);
    const bool by_rows = norm->class == &lmo_row_norm;
    const int64_t lines = by_rows ? norm->rows : norm->cols;
    LMO_SCRATCH(scratch, context);
    double *parts = lmo_scratch_take(&scratch, points.rows * lines, sizeof *parts);
    LMO_TRY(scratch.status);
    if (by_rows) {
        lmo_lp_steepest(context, 2, stacked(norm, points), stacked(norm, units), parts);
    } else {
        columns_job job = {LMO_LOOPS(lmo_lp_loops, context, points.dtype), norm->rows,
                           stacked(norm, points), stacked(norm, units), parts};
        lmo_parallel_for(context, points.rows * lines,
                         lmo_round_up(lmo_row_grain(norm->rows), lmo_min(lines, STRIP_COLS)),
                         normalize_columns, &job);
    }
    lmo_parallel_for(context, points.rows, lmo_row_grain(lines), join_lines,
                     &(join_job){side, lines, parts, lengths});
    return LMO_OK;
}

static lmo_status steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                           double *duals)
{
    return normalize_lines(norm, LMO_DUAL, gradients, units, duals);
}

static lmo_status measure(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths)
{
    LMO_SCRATCH(scratch, lmo_context_of(norm));
    const lmo_array units = lmo_scratch_take_like(&scratch, points);
    LMO_TRY(scratch.status);
    return normalize_lines(norm, side, points, units, lengths);
}

static void steepest_of_batch(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                              double *duals)
{
    const lmo_lp_loops *loops = LMO_LOOPS(lmo_lp_loops, lmo_context_of(norm), units.dtype);
    const bool by_rows = norm->class == &lmo_row_norm;
    const int64_t lines = by_rows ? norm->rows : norm->cols;
    double parts[LMO_BATCH_NUMBERS];
    if (by_rows)
        loops->steepest(2, stacked(norm, gradients), stacked(norm, units), parts);
    else
        loops->normalize_columns(norm->rows, stacked(norm, gradients), stacked(norm, units), parts,
                                 0, units.rows * lines);
    join_lines(&(join_job){LMO_DUAL, lines, parts, duals}, (lmo_range){.end = units.rows});
}

const lmo_norm_class lmo_row_norm = {LMO_TAG_ROW, steepest, measure, steepest_of_batch};
const lmo_norm_class lmo_column_norm = {LMO_TAG_COLUMN, steepest, measure, steepest_of_batch};
