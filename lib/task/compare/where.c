/* Where two samples differ: the witness, and the rows and the columns that stand out. */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "base/view.h"
#include "reduce/reduce.h"

/* Opens a reader. Its caller then keeps the task alive. */
static lmo_status check_results(const lmo_task *task, const char *what)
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
    LMO_TRY(check_results(task, "witness"));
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
    LMO_TRY(check_results(task, "rows in excess"));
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

/* A column differs as much as any of its coordinates. */
static lmo_column_test test_of(const lmo_expansion *expansion, const lmo_column_test *coordinates,
                               int64_t place)
{
    const lmo_indicators own = expansion->columns[place];
    lmo_column_test test =
        place < expansion->numbers ? coordinates[place] : (lmo_column_test){1, 0, place};
    for (int64_t k = own.first_level; k < own.first_level + own.levels + (own.missing >= 0); k++)
        test = (lmo_column_test){fmin(test.p_value, coordinates[k].p_value),
                                 fmax(test.gap, coordinates[k].gap), place};
    return test;
}

static lmo_status find_columns(lmo_comparison *self)
{
    LMO_TRY(lmo_task_prepare(&self->task));
    if (self->columns)
        return LMO_OK;
    const lmo_expansion *expansion = &self->task.data->expansion;
    const int64_t count = self->task.data->schema->used;
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_column_test *coordinates =
        lmo_scratch_take(&scratch, expansion->width, sizeof *coordinates);
    lmo_keyed *order = lmo_scratch_take(&scratch, 2 * count, sizeof *order);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_test_coordinates(self, coordinates));
    self->columns = lmo_allocate(scratch.context, count, sizeof *self->columns);
    if (!self->columns)
        return LMO_ERROR_MEMORY;
    for (int64_t place = 0; place < count; place++)
        order[place] = (lmo_keyed){-test_of(expansion, coordinates, place).gap, place};
    lmo_sort_keyed(order, order + count, count);
    for (int64_t i = 0; i < count; i++)
        order[i].key = test_of(expansion, coordinates, order[i].index).p_value;
    lmo_sort_keyed(order, order + count, count);
    for (int64_t i = 0; i < count; i++)
        self->columns[i] = test_of(expansion, coordinates, order[i].index);
    return LMO_OK;
}

lmo_status lmo_task_read_differing_columns(lmo_task *task, int64_t *columns, double *p_values,
                                           double *gaps, int64_t count)
{
    LMO_TRY(check_results(task, "tests of columns"));
    LMO_KEEP(kept, task);
    lmo_comparison *self = (lmo_comparison *)task;
    lmo_context *context = lmo_context_of(task);
    LMO_TRY(lmo_check_pointer(context, columns, "columns"));
    LMO_TRY(lmo_check_pointer(context, p_values, "p_values"));
    LMO_TRY(lmo_check_pointer(context, gaps, "gaps"));
    LMO_TRY(lmo_check_range(context, count, 1, task->data->schema->used, "count"));
    LMO_TRY(find_columns(self));
    for (int64_t i = 0; i < count; i++) {
        columns[i] = self->columns[i].place;
        p_values[i] = self->columns[i].p_value;
        gaps[i] = self->columns[i].gap;
    }
    return LMO_OK;
}
