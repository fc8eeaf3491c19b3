/* lmo-flow: moves a point cloud onto another, or summarises one by fewer points. */
#include "allocate.h"
#include "gnuplot.h"
#include "interrupt.h"
#include "keep.h"
#include "map.h"
#include "message.h"
#include "plot.h"
#include "report.h"
#include "run.h"
#include "save.h"

const char program_name[] = "lmo-flow";

enum {
    EXIT_USAGE = 2
};

static bool check_files(const options *given)
{
    const char *outputs[] = {given->output, given->trace, given->plot, given->save_map,
                             given->checkpoint};
    const char *sources[] = {given->source,         given->target, given->source_weights,
                             given->target_weights, given->apply,  given->keep,
                             given->resume};
    /* A checkpoint alone may replace the one that the run resumes from. */
    return check_outputs(outputs, COUNT_OF(outputs), sources, COUNT_OF(sources) - 1) &&
           check_outputs(outputs, COUNT_OF(outputs) - 1, &given->resume, 1) &&
           check_table_name(given->output) && check_table_name(given->trace) &&
           (!given->plot || check_gnuplot(given->plot));
}

static bool save_result(const job *work)
{
    const options *given = work->given;
    const lmo_view points = lmo_view_of(work->points);
    if (given->source)
        return save_moved_rows(given->output, &work->source, points, NULL);
    return given->task.rows ? save_chosen_rows(given->output, &work->target, work->rows,
                                               given->count, work->weights)
                            : save_new_points(given->output, &work->target, points, work->weights);
}

static bool draw(const job *work)
{
    const table *source = work->given->source ? &work->source : NULL;
    const lmo_span scales =
        lmo_span_f64(allocate(work->points.cols, sizeof(double)), 1, work->points.cols);
    const picture run = {
        .target = &work->target,
        .source = source,
        .result = lmo_view_of(work->points),
        .weights = source ? source->weights : work->weights,
        .scales = lmo_view_of(scales),
        .trace = table_view(&work->trace),
        .distance_name = distance_name(work),
    };
    const bool ok = succeeded(work->context, lmo_task_read_scales(work->task, scales)) &&
                    save_plot(work->given->plot, work->context, &run);
    free(scales.data);
    return ok;
}

/* The result comes first, and a failure of one output does not cost the others. */
static bool save_outputs(const job *work)
{
    const options *given = work->given;
    const table *trace = &work->trace;
    bool ok = save_result(work) || report_failure();
    if (given->save_map)
        ok &= save_map(work) || report_failure();
    if (given->checkpoint)
        ok &= save_checkpoint(work) || report_failure();
    defer_interrupts(false);
    ok &= report_end(work) || report_failure();
    if (given->trace)
        ok &= save_new_points(given->trace, trace, table_view(trace), NULL) || report_failure();
    if (given->plot)
        ok &= draw(work) || report_failure();
    return ok;
}

static bool do_job(job *work)
{
    if (work->given->apply)
        return apply_map(work) || report_failure();
    const bool has_result = job_create(work) && (!work->given->keep || keep_rows(work)) &&
                            run_job(work) && read_result(work);
    return has_result ? save_outputs(work) : report_failure();
}

int main(int argc, char **argv)
{
    options given;
    if (!parse_options(argc, argv, &given) ||
        ((given.target || given.aligns) && !check_flags(&given))) {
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
    job work = {.given = &given};
    const bool ok = check_files(&given) ? do_job(&work) : report_failure();
    job_free(&work);
    obey_interrupt();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
