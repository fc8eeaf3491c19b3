#include "job.h"

#include "allocate.h"
#include "load.h"
#include "message.h"
#include "progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_SORTED = 100000,
    MOST_MARKED = 200 /* rows of each sample, in a plot */
};

static bool succeeded(const job *work, lmo_status status)
{
    return status == LMO_OK || FAIL("%s", lmo_context_message(work->context));
}

double figure_of(const job *work, lmo_figure figure)
{
    double value = NAN;
    succeeded(work, lmo_task_measure(work->task, figure, &value));
    return value;
}

static bool create_task(job *work)
{
    lmo_particles *samples[2] = {NULL, NULL};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++) {
        const table *data = &work->sides[i].data;
        ok =
            data->rows < 2
                ? FAIL("%s: there is only one row; a comparison needs at least 2",
                       work->given->paths[i])
                : succeeded(work, lmo_particles_wrap(work->context, table_span(data), &samples[i]));
    }
    ok = ok && succeeded(work, lmo_task_create_comparison(work->context, samples[0], samples[1],
                                                          &work->task));
    lmo_particles_destroy(samples[0]);
    lmo_particles_destroy(samples[1]);
    return ok;
}

static bool pass_on_flags(const job *work)
{
    const options *given = work->given;
    lmo_task *task = work->task;
    const bool failed =
        lmo_task_set_seed(task, (uint64_t)given->seed) || lmo_task_set_exact(task, given->exact) ||
        (given->kernel &&
         lmo_task_set_kernel(task, (lmo_kernel_kind)given->kernel, given->bandwidth)) ||
        (given->standardise && lmo_task_set_units(task, LMO_UNITS_STANDARD)) ||
        (given->no_standardise && lmo_task_set_units(task, LMO_UNITS_RAW)) ||
        (given->objective && lmo_task_set_objective(task, (lmo_task_objective)given->objective)) ||
        (given->lambda > 0 && lmo_task_set_lambda(task, given->lambda)) ||
        (given->permutations > 0 && lmo_task_set_permutations(task, given->permutations)) ||
        (given->rank > 0 && lmo_task_set_rank(task, given->rank));
    return succeeded(work, failed ? LMO_ERROR_ARGUMENT : LMO_OK);
}

static int show_progress(void *bar, double done)
{
    progress_show(bar, done);
    return 0;
}

static bool test(job *work)
{
    progress bar = progress_start();
    const bool ok = succeeded(work, lmo_task_set_progress(work->task, show_progress, &bar)) &&
                    succeeded(work, lmo_task_run(work->task));
    lmo_task_set_progress(work->task, NULL, NULL);
    progress_erase(&bar);
    TRY(ok);
    const double level = work->given->level, least = figure_of(work, LMO_FIGURE_LEAST_P_VALUE);
    work->differs = figure_of(work, LMO_FIGURE_P_VALUE) <= level;
    /* A check that cannot fail must not pass. */
    if (least > level && work->given->fails_if_different)
        return FAIL("p cannot fall under %.3g, so --fail-if-different could never fail at a level "
                    "of %g; it needs more rows or more --permutations",
                    least, level);
    return true;
}

static bool read_rows(job *work)
{
    lmo_span spans[2];
    for (int i = 0; i < 2; i++) {
        side *each = &work->sides[i];
        each->witness = allocate(each->data.rows, sizeof *each->witness);
        spans[i] = lmo_span_f64(each->witness, each->data.rows, 1);
        const double rows = (double)each->data.rows;
        each->excess_count =
            (int64_t)fmin(rows, fmax((double)work->given->top, fmin(MOST_MARKED, rows / 20)));
        each->excess = allocate(each->excess_count, sizeof *each->excess);
        TRY(succeeded(work,
                      lmo_task_read_excess_rows(work->task, i, each->excess, each->excess_count)));
    }
    return succeeded(work, lmo_task_read_witness(work->task, spans[0], spans[1]));
}

static bool read_columns(job *work)
{
    const table *data = &work->sides[0].data;
    work->names = allocate(data->cols, sizeof *work->names);
    work->places = allocate(data->cols, sizeof *work->places);
    for (int64_t col = 0; col < data->width; col++) {
        const table_column *each = &data->columns[col];
        if (each->role == COLUMN_COORDINATE) {
            work->names[each->coordinate] = each->name;
            work->places[each->coordinate] = col + 1;
        }
    }
    work->columns = allocate(data->cols, sizeof *work->columns);
    work->p_values = allocate(data->cols, sizeof *work->p_values);
    work->gaps = allocate(data->cols, sizeof *work->gaps);
    return succeeded(work, lmo_task_read_differing_columns(work->task, work->columns,
                                                           work->p_values, work->gaps, data->cols));
}

bool run_job(job *work)
{
    const options *given = work->given;
    TRY(load_tables(&given->tables, (table_file){given->paths[0], NULL, &work->sides[0].data},
                    (table_file){given->paths[1], NULL, &work->sides[1].data}));
    if (lmo_context_create(&work->context) != LMO_OK)
        return FAIL("out of memory");
    return succeeded(work, lmo_context_set_threads(work->context, (int32_t)given->threads)) &&
           create_task(work) && pass_on_flags(work) && test(work) && read_rows(work) &&
           read_columns(work);
}

void job_free(job *work)
{
    lmo_task_destroy(work->task);
    lmo_context_destroy(work->context);
    for (int i = 0; i < 2; i++) {
        table_free(&work->sides[i].data);
        free(work->sides[i].witness);
        free(work->sides[i].excess);
    }
    free(work->columns);
    free(work->p_values);
    free(work->gaps);
    free((void *)work->names);
    free(work->places);
}

int64_t row_number(const table *data, int64_t row)
{
    /* The i-th dropped row has dropped[i] - i kept rows before it. */
    int64_t low = 0, high = data->dropped_count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (data->dropped[middle] - middle <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return row + low + 1;
}

const char *column_title(const job *work, int64_t col, char spare[static 32])
{
    snprintf(spare, 32, "column %" PRId64, work->places[col]);
    return *work->names[col] ? work->names[col] : spare;
}

int64_t spread_row(const table *data, int64_t i, int64_t count)
{
    const double turns = (double)i * 0.6180339887;
    const double place = (double)i + (turns - (double)(int64_t)turns);
    return count == data->rows ? i : (int64_t)(place * (double)data->rows / (double)count);
}

/* Byte `place` of an integer that rises with the value. */
static size_t digit_of(double value, int place)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ((bits ^ (-(bits >> 63) | (uint64_t)1 << 63)) >> 8 * place) & 0xff;
}

/* A radix sort, as qsort() would take longer than the test itself. */
static void sort(double *values, int64_t count)
{
    double *arrays[] = {values, allocate(count, sizeof *values)};
    for (int place = 0; place < 8; place++) {
        const double *from = arrays[place % 2];
        int64_t starts[257] = {0};
        for (int64_t i = 0; i < count; i++)
            starts[digit_of(from[i], place) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (int64_t i = 0; i < count; i++)
            arrays[1 - place % 2][starts[digit_of(from[i], place)]++] = from[i];
    }
    free(arrays[1]);
}

double *sorted_column(const table *data, int64_t col, int64_t *count)
{
    *count = data->rows < MOST_SORTED ? data->rows : MOST_SORTED;
    double *values = allocate(*count, sizeof *values);
    for (int64_t i = 0; i < *count; i++)
        values[i] = view_at(table_view(data), spread_row(data, i, *count), col);
    sort(values, *count);
    return values;
}
