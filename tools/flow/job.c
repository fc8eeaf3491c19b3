#include "job.h"

#include "allocate.h"
#include "load.h"
#include "message.h"

#include <math.h>

bool succeeded(const job *work, lmo_status status)
{
    return status == LMO_OK || FAIL("%s", lmo_context_message(work->context));
}

bool measure(const job *work, lmo_figure figure, double *value)
{
    return succeeded(work, lmo_task_measure(work->task, figure, value));
}

double choice_of(const job *work, lmo_figure figure)
{
    double value = NAN;
    measure(work, figure, &value);
    return value;
}

bool is_map(const job *work)
{
    return !isnan(choice_of(work, LMO_FIGURE_DISTANCE_FLOOR));
}

static lmo_status wrap_table(lmo_context *context, table *data, lmo_particles **out)
{
    const lmo_status status = lmo_particles_wrap(context, table_span(data), out);
    return status == LMO_OK && data->weights
               ? lmo_particles_set_weights(*out, lmo_view_f64(data->weights, data->rows, 1))
               : status;
}

static bool create_task(job *work)
{
    const options *given = work->given;
    lmo_context *context = work->context;
    /* Weights have the precision of their points, and a flow that of its data. */
    if (work->source.weights || work->target.weights || (given->source && !given->precision)) {
        table_widen(&work->source);
        table_widen(&work->target);
    }
    lmo_particles *source = NULL, *target = NULL;
    const bool ok =
        succeeded(work, wrap_table(context, &work->target, &target)) &&
        (!given->source || succeeded(work, wrap_table(context, &work->source, &source))) &&
        succeeded(work, source
                            ? lmo_task_create_match(context, source, target, &work->task)
                            : lmo_task_create_summary(context, target, given->count, &work->task));
    lmo_particles_destroy(source);
    lmo_particles_destroy(target);
    return ok;
}

static bool set_norm(const job *work)
{
    const options *given = work->given;
    lmo_norm *norm;
    TRY(succeeded(work,
                  lmo_norm_create_lp(work->context, given->norm > 0 ? given->norm : 2, &norm)));
    const lmo_status status = lmo_task_set_norm(work->task, norm, given->tau == 1);
    lmo_norm_destroy(norm);
    return succeeded(work, status);
}

static bool pass_on_flags(const job *work)
{
    const options *given = work->given;
    lmo_task *task = work->task;
    const bool failed =
        lmo_task_set_seed(task, (uint64_t)given->seed) ||
        (given->kernel &&
         lmo_task_set_kernel(task, (lmo_kernel_kind)given->kernel, given->bandwidth)) ||
        (given->blur > 0 && lmo_task_set_blur(task, given->blur)) ||
        lmo_task_set_exact(task, given->exact) ||
        (given->standardise && lmo_task_set_units(task, LMO_UNITS_STANDARD)) ||
        (given->no_standardise && lmo_task_set_units(task, LMO_UNITS_RAW)) ||
        (given->rows && lmo_task_set_real_rows(task, 1)) ||
        (given->weighted && lmo_task_set_weighted(task, 1)) ||
        (given->objective && lmo_task_set_objective(task, (lmo_task_objective)given->objective)) ||
        (given->lambda > 0 && lmo_task_set_lambda(task, given->lambda)) ||
        (given->steps >= 0 && lmo_task_set_steps(task, given->steps)) ||
        (given->step_size > 0 && lmo_task_set_step_size(task, given->step_size)) ||
        (given->momentum >= 0 && lmo_task_set_momentum(task, given->momentum)) ||
        (given->precision && lmo_task_set_precision(task, (lmo_dtype)given->precision)) ||
        (given->slices > 0 && lmo_task_set_slices(task, given->slices)) ||
        (given->tolerance > 0 && lmo_task_set_tolerance(task, given->tolerance));
    return succeeded(work, failed ? LMO_ERROR_ARGUMENT : LMO_OK) &&
           ((given->norm == 0 && given->tau < 0) || set_norm(work));
}

bool create_context(job *work)
{
    if (lmo_context_create(&work->context) != LMO_OK)
        return FAIL("out of memory");
    return succeeded(work, lmo_context_set_threads(work->context, (int32_t)work->given->threads));
}

bool job_create(job *work)
{
    const options *given = work->given;
    TRY(load_tables(&given->tables,
                    (table_file){given->source, given->source_weights, &work->source},
                    (table_file){given->target, given->target_weights, &work->target}));
    return create_context(work) && create_task(work) && pass_on_flags(work);
}

void allocate_points(job *work, int64_t count, int64_t cols)
{
    work->points = work->given->precision == LMO_F32
                       ? lmo_span_f32(allocate(count * cols, sizeof(float)), count, cols)
                       : lmo_span_f64(allocate(count * cols, sizeof(double)), count, cols);
}

bool read_result(job *work)
{
    const options *given = work->given;
    const int64_t count = given->source ? work->source.rows : given->count;
    allocate_points(work, count, work->target.cols);
    if (given->weighted) {
        work->weights = allocate(count, sizeof *work->weights);
        TRY(succeeded(work,
                      lmo_task_read_weights(work->task, lmo_span_f64(work->weights, count, 1))));
    }
    if (given->rows) {
        work->rows = allocate(count, sizeof *work->rows);
        TRY(succeeded(work, lmo_task_read_indices(work->task, work->rows, count)));
    }
    return succeeded(work, lmo_task_read_points(work->task, work->points));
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
