/* lmo-flow: moves a point cloud onto another, or summarises one by fewer points. */
#include "allocate.h"
#include "checkpoint.h"
#include "gnuplot.h"
#include "interrupt.h"
#include "message.h"
#include "plot.h"
#include "report.h"
#include "run.h"
#include "save.h"

const char program_name[] = "lmo-flow";

enum {
    EXIT_USAGE = 2
};

typedef struct job {
    inputs clouds;
    problem task;
    plan legs;
    table trace, result;
} job;

static bool check_files(const options *given)
{
    const char *outputs[] = {given->output, given->trace, given->plot, given->checkpoint};
    const char *sources[] = {given->source, given->target, given->source_weights,
                             given->target_weights, given->resume};
    /* A checkpoint alone may replace the one that the run resumes from. */
    return check_outputs(outputs, COUNT_OF(outputs), sources, COUNT_OF(sources) - 1) &&
           check_outputs(outputs, COUNT_OF(outputs) - 1, &given->resume, 1) &&
           check_table_name(given->output) && check_table_name(given->trace) &&
           (!given->plot || check_gnuplot(given->plot));
}

static bool save_result(const options *given, const job *work)
{
    const table *result = &work->result;
    lmo_view points = table_view(result);
    float *singles = NULL;
    if (given->precision == LMO_F32) {
        singles = allocate(result->rows * result->cols, sizeof *singles);
        for (int64_t i = 0; i < result->rows * result->cols; i++)
            singles[i] = (float)result->values[i];
        points = lmo_view_f32(singles, result->rows, result->cols);
    }
    const bool ok = given->source
                        ? save_moved_rows(given->output, &work->clouds.source.points, points, NULL)
                        : save_new_points(given->output, &work->clouds.target.points, points, NULL);
    free(singles);
    return ok;
}

static bool draw(const options *given, const job *work)
{
    const table *source = &work->clouds.source.points, *target = &work->clouds.target.points;
    double *scales = allocate(target->cols, sizeof *scales);
    for (int64_t col = 0; col < target->cols; col++)
        scales[col] = work->task.units[col].scale > 0 ? work->task.units[col].scale : 1;
    const picture run = {
        .named = given->source ? source : target,
        .target = {table_view(target), target->weights},
        .result = {table_view(&work->result), source->weights},
        .start = given->source ? table_view(source) : lmo_view_none(),
        .scales = lmo_view_f64(scales, 1, target->cols),
        .trace = table_view(&work->trace),
        .distance_name = distance_name(given),
    };
    const bool ok = save_plot(given->plot, work->task.context, &run);
    free(scales);
    return ok;
}

/* The result comes first, and a failure of one output does not cost the others. */
static bool save_outputs(const options *given, const job *work)
{
    const table *trace = &work->trace;
    defer_interrupts(given->checkpoint != NULL);
    bool ok = save_result(given, work) || report_failure();
    if (given->checkpoint)
        ok &= save_checkpoint(given->checkpoint, &work->task, &work->legs, given->steps) ||
              report_failure();
    defer_interrupts(false);
    report_end(&work->task, trace);
    if (given->trace)
        ok &= save_new_points(given->trace, trace, table_view(trace), NULL) || report_failure();
    if (given->plot)
        ok &= draw(given, work) || report_failure();
    return ok;
}

static bool do_job(const options *given, job *work)
{
    TRY(check_files(given));
    TRY(load_inputs(given, &work->clouds));
    TRY(problem_create(given, &work->clouds, &work->task));
    TRY(plan_create(&work->task, &work->legs));
    int64_t first_step = 0;
    if (given->resume)
        TRY(load_checkpoint(given->resume, &work->task, &work->legs, &first_step));
    report_start(&work->task);
    TRY(rehearse_step(&work->task));
    report_method(&work->task);
    TRY(run_steps(&work->task, &work->legs, first_step, &work->trace));
    return read_result(&work->task, &work->result);
}

static void job_free(job *work)
{
    table_free(&work->result);
    table_free(&work->trace);
    plan_free(&work->legs);
    problem_free(&work->task);
    inputs_free(&work->clouds);
}

int main(int argc, char **argv)
{
    options given;
    if (!parse_options(argc, argv, &given)) {
        report_failure();
        note("Try lmo-flow --help.");
        return EXIT_USAGE;
    }
    if (given.wants_help)
        return fflush(stdout) != 0;
    if (given.wants_version)
        return printf("lmo-flow %s\n", lmo_version_string()) < 0;

    set_quiet(given.quiet);
    catch_interrupts();
    job work = {0};
    const bool ok = do_job(&given, &work) ? save_outputs(&given, &work) : report_failure();
    job_free(&work);
    obey_interrupt();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
