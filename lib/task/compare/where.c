/* Where two samples differ: the witness, and the rows and the columns that stand out. */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "base/view.h"
#include "reduce/reduce.h"

lmo_status lmo_check_comparison_results(const lmo_task *task, const char *what)
{
    LMO_TRY(lmo_task_check_class(task, &lmo_comparison_class, what));
    return lmo_comparison_check_run((const lmo_comparison *)task);
}

/* At the pooled rows. */
static lmo_status sum_witness(const lmo_comparison *self, double *values)
{
    const lmo_bins *bins = &self->bins;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_source source = {.points = self->pool.rows, .factor = 1};
    source.potential = values;
    if (self->rank > 0) {
        source.points = lmo_take_landmarks(&scratch, self, self->rank);
        source.weights = self->coefficients + self->strongest * self->rank;
        LMO_TRY(scratch.status);
    } else {
        double *weights = lmo_scratch_take(&scratch, source.points.rows, sizeof *weights);
        LMO_TRY(scratch.status);
        for (int bin = 0; bin < bins->count; bin++)
            for (int64_t row = bins->starts[bin]; row < bins->starts[bin + 1]; row++)
                weights[row] = lmo_bin_weight(bins, bin);
        source.weights = weights;
    }
    const lmo_reduction reduction = {lmo_comparison_kernel(self, self->strongest),
                                     .at = self->pool.rows, .sources = {source}, .source_count = 1};
    return lmo_reduce(scratch.context, &reduction, NULL);
}

static lmo_status find_witness(lmo_comparison *self)
{
    const lmo_bins *bins = &self->bins;
    LMO_TRY(lmo_task_prepare(&self->task));
    if (self->witness)
        return LMO_OK;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    double *pooled = lmo_scratch_take(&scratch, lmo_pooled_rows(bins), sizeof *pooled);
    LMO_TRY(scratch.status);
    LMO_TRY(sum_witness(self, pooled));
    self->witness = lmo_allocate(scratch.context, lmo_pooled_rows(bins), sizeof *self->witness);
    if (!self->witness)
        return LMO_ERROR_MEMORY;
    /* DrMMD's coefficients carry its factor of 1 + λ, which its witness does not. */
    const double factor = self->value_unit / (1 + self->lambda);
    for (int bin = 0; bin < bins->count; bin++) {
        double *sample = self->witness + bins->samples[bin] * bins->rows[0];
        for (int64_t row = bins->starts[bin]; row < bins->starts[bin + 1]; row++)
            sample[bins->origins[row]] = factor * pooled[row];
    }
    return LMO_OK;
}

lmo_status lmo_task_read_witness(lmo_task *task, lmo_span at_x, lmo_span at_y)
{
    LMO_TRY(lmo_check_comparison_results(task, "witness"));
    LMO_KEEP(kept, task);
    lmo_comparison *self = (lmo_comparison *)task;
    lmo_context *context = lmo_context_of(task);
    const int64_t *rows = self->bins.rows;
    /* A failure must leave the first span as it was. */
    LMO_TRY(lmo_check_span(context, at_y, "at_y"));
    LMO_TRY(lmo_check_span_like(context, at_y, (lmo_array){NULL, rows[1], 1, (lmo_dtype)at_y.dtype},
                                "at_y"));
    LMO_TRY(find_witness(self));
    LMO_TRY(lmo_task_deliver(context, at_x, lmo_vector_f64(self->witness, rows[0]), "at_x"));
    return lmo_task_deliver(context, at_y, lmo_vector_f64(self->witness + rows[0], rows[1]),
                            "at_y");
}

lmo_status lmo_task_read_excess_rows(lmo_task *task, int32_t sample, int64_t *rows, int64_t count)
{
    LMO_TRY(lmo_check_comparison_results(task, "rows in excess"));
    LMO_KEEP(kept, task);
    lmo_comparison *self = (lmo_comparison *)task;
    LMO_SCRATCH(scratch, lmo_context_of(task));
    LMO_TRY(lmo_check_range(scratch.context, sample, 0, 1, "sample"));
    const int64_t all = self->bins.rows[sample];
    LMO_TRY(lmo_check_pointer(scratch.context, rows, "rows"));
    LMO_TRY(lmo_check_range(scratch.context, count, 1, all, "count"));
    LMO_TRY(find_witness(self));

    /* Selection in one pass: a full buffer is cut to its better half, which raises the bar. */
    lmo_keyed *best = lmo_scratch_take(&scratch, 2 * lmo_min(2 * count, all), sizeof *best);
    LMO_TRY(scratch.status);
    const double *witness = self->witness + sample * self->bins.rows[0];
    double bar = -HUGE_VAL;
    int64_t held = 0;
    for (int64_t row = 0; row < all; row++) {
        const double excess = sample == 0 ? witness[row] : -witness[row];
        if (row < count || excess > bar)
            best[held++] = (lmo_keyed){-excess, row};
        if (held == 2 * count || row == all - 1) {
            lmo_sort_keyed(best, best + held, held);
            held = count;
            bar = -best[count - 1].key;
        }
    }
    for (int64_t i = 0; i < count; i++)
        rows[i] = best[i].index;
    return LMO_OK;
}

int64_t lmo_column_of(const lmo_expansion *expansion, int64_t coordinate)
{
    if (coordinate < expansion->numbers)
        return coordinate;
    for (int64_t place = 0;; place++) {
        const lmo_indicators own = expansion->columns[place];
        if (coordinate < own.first_level + own.levels + (own.missing >= 0))
            return place;
    }
}

/* The largest difference in the share of the rows below a value, among those that have one. */
static double gap_of(const lmo_variable *variable)
{
    double rows[2] = {0}, below[2] = {0}, gap = 0;
    for (int sample = 0; sample < 2; sample++)
        for (int k = 0; k < LMO_MISSING_CLASS; k++)
            rows[sample] += variable->counts[sample][k];
    for (int k = 0; k < LMO_MISSING_CLASS && rows[0] * rows[1] > 0; k++) {
        below[0] += variable->counts[0][k];
        below[1] += variable->counts[1][k];
        gap = fmax(gap, fabs(below[0] / rows[0] - below[1] / rows[1]));
    }
    return gap;
}

lmo_status lmo_task_read_differing_columns(lmo_task *task, int64_t *columns, double *p_values,
                                           double *gaps, int64_t count)
{
    LMO_TRY(lmo_check_comparison_results(task, "tests of columns"));
    LMO_KEEP(kept, task);
    lmo_comparison *self = (lmo_comparison *)task;
    lmo_context *context = lmo_context_of(task);
    LMO_TRY(lmo_check_pointer(context, columns, "columns"));
    LMO_TRY(lmo_check_pointer(context, p_values, "p_values"));
    LMO_TRY(lmo_check_pointer(context, gaps, "gaps"));
    LMO_TRY(lmo_check_range(context, count, 1, task->data->schema->used, "count"));
    LMO_TRY(lmo_test_views(self));
    const int64_t all = task->data->schema->used;
    LMO_SCRATCH(scratch, context);
    lmo_keyed *order = lmo_scratch_take(&scratch, 2 * all, sizeof *order);
    struct {
        double p_value, gap;
    } *tests = lmo_scratch_take_zeros(&scratch, all, sizeof *tests);
    LMO_TRY(scratch.status);
    for (int64_t place = 0; place < all; place++)
        tests[place].p_value = 1;
    /* A column differs as much as any of its coordinates. */
    for (int64_t k = 0; k < self->variable_count; k++) {
        const lmo_variable *each = &self->variables[k];
        if (each->view != LMO_VIEW_VALUES && (each->view != LMO_VIEW_TIES || self->bandwidths == 1))
            continue;
        const int64_t place = lmo_column_of(&task->data->expansion, each->coordinate);
        tests[place].p_value = fmin(tests[place].p_value, each->p_value);
        tests[place].gap = fmax(tests[place].gap, each->view == LMO_VIEW_VALUES ? gap_of(each) : 0);
    }
    for (int64_t place = 0; place < all; place++)
        order[place] = (lmo_keyed){-tests[place].gap, place};
    lmo_sort_keyed(order, order + all, all);
    for (int64_t i = 0; i < all; i++)
        order[i].key = tests[order[i].index].p_value;
    lmo_sort_keyed(order, order + all, all);
    for (int64_t i = 0; i < count; i++) {
        columns[i] = order[i].index;
        p_values[i] = order[i].key;
        gaps[i] = tests[order[i].index].gap;
    }
    return LMO_OK;
}
