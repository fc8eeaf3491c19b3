#include "job.h"

#include "allocate.h"
#include "describe.h"
#include "load.h"
#include "message.h"

#include <math.h>
#include <string.h>

bool measure(const job *work, lmo_figure figure, double *value)
{
    return succeeded(work->context, lmo_task_measure(work->task, figure, value));
}

double choice_of(const job *work, lmo_figure figure)
{
    double value = NAN;
    measure(work, figure, &value);
    return value;
}

bool is_map(const job *work)
{
    lmo_form form;
    return lmo_task_form(work->task, &form) == LMO_OK && form == LMO_FORM_MAP;
}

static bool create_task(const options *given, lmo_context *context, const lmo_table *source,
                        const lmo_table *target, int64_t count, lmo_task **out)
{
    return succeeded(context, given->aligns
                                  ? lmo_task_create_table_alignment(context, source, target, out)
                              : given->source
                                  ? lmo_task_create_table_match(context, source, target, out)
                                  : lmo_task_create_table_summary(context, target, count, out)) &&
           pass_on_flags(context, &given->task, *out);
}

bool check_flags(const options *given)
{
    static const double point = 0;
    job trial = {0};
    lmo_table **one = &trial.target.handle;
    const bool ok =
        create_context(&given->task, &trial.context) &&
        succeeded(trial.context, lmo_table_create(trial.context, "", 1, one)) &&
        succeeded(trial.context, lmo_table_add_numbers(*one, "", lmo_view_f64(&point, 1, 1))) &&
        create_task(given, trial.context, *one, *one, 1, &trial.task);
    job_free(&trial);
    return ok;
}

static bool create_batch_task(job *work)
{
    int64_t column = 0;
    while (!work->source.columns[column].is_batch)
        column++;
    return succeeded(work->context, lmo_task_create_batch_alignment(
                                        work->context, work->source.handle, column, &work->task)) &&
           pass_on_flags(work->context, &work->given->task, work->task);
}

bool job_create(job *work)
{
    const options *given = work->given;
    return create_context(&given->task, &work->context) &&
           load_tables(work->context, &given->tables,
                       (table_file){given->source, given->source_weights, &work->source},
                       (table_file){given->target, given->target_weights, &work->target}) &&
           (given->target ? create_task(given, work->context, work->source.handle,
                                        work->target.handle, given->count, &work->task)
                          : create_batch_task(work));
}

/* Moved rows that had no header get the target's. */
static void borrow_names(table *data, const table *named)
{
    const table_column *next = named->columns;
    for (table_column *each = data->columns; each < data->columns + data->width; each++) {
        while (each->place >= 0 && next->place < each->place)
            next++;
        if (each->place >= 0)
            table_name_columns(data, each - data->columns, &next->name, 1);
    }
    data->has_header = true;
    data->header_is_comment = named->header_is_comment;
}

bool take_columns(job *work)
{
    const bool has_source = work->given->source != NULL;
    for (int32_t index = 0; index < has_source + (work->given->target != NULL); index++) {
        table *data = index < has_source ? &work->source : &work->target;
        TRY(take_roles(work->context, work->task, index, data));
        report_columns(data);
    }
    if (has_source && !work->source.has_header && work->target.has_header)
        borrow_names(&work->source, &work->target);
    return true;
}

void allocate_points(job *work, int64_t count, int64_t cols)
{
    work->points = work->given->task.precision == LMO_F32
                       ? lmo_span_f32(allocate(count * cols, sizeof(float)), count, cols)
                       : lmo_span_f64(allocate(count * cols, sizeof(double)), count, cols);
}

bool read_result(job *work)
{
    const options *given = work->given;
    const int64_t count = given->source ? work->source.rows : given->count;
    allocate_points(work, count, (int64_t)choice_of(work, LMO_FIGURE_COLUMNS));
    if (given->task.weighted) {
        work->weights = allocate(count, sizeof *work->weights);
        TRY(succeeded(work->context,
                      lmo_task_read_weights(work->task, lmo_span_f64(work->weights, count, 1))));
    }
    if (given->task.rows) {
        work->rows = allocate(count, sizeof *work->rows);
        TRY(succeeded(work->context, lmo_task_read_indices(work->task, work->rows, count)));
    }
    return succeeded(work->context, lmo_task_read_points(work->task, work->points));
}

void job_free(job *work)
{
    lmo_task_destroy(work->task);
    lmo_context_destroy(work->context);
    table_free(&work->source);
    table_free(&work->target);
    table_free(&work->trace);
    free(work->points.data);
    free(work->weights);
    free(work->rows);
}
