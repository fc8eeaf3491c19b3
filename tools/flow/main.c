/* lmo-flow: moves a point cloud onto another, or summarises one by fewer points. */
#include "allocate.h"
#include "checkpoint.h"
#include "file.h"
#include "gnuplot.h"
#include "interrupt.h"
#include "message.h"
#include "plot.h"
#include "report.h"
#include "run.h"

enum {
    EXIT_USAGE = 2
};

typedef struct job {
    inputs clouds;
    problem task;
    plan legs;
    table trace, result;
} job;

static bool is_among(const char *path, const char *const *others, int count)
{
    for (int i = 0; i < count; i++)
        if (others[i] && is_same_file(path, others[i]))
            return true;
    return false;
}

/* Before the run, so that none is lost to a mistyped name. */
static bool check_outputs(const options *given)
{
    const char *outputs[] = {given->output, given->trace, given->plot, given->checkpoint};
    const char *sources[] = {given->source, given->target, given->source_weights,
                             given->target_weights};
    for (int i = 0; i < COUNT_OF(outputs); i++) {
        const char *path = outputs[i];
        if (!path)
            continue;
        TRY(check_output(path));
        if (is_among(path, outputs, i))
            return FAIL("%s is also another output; give each a file of its own", path);
        const bool is_input = is_among(path, sources, COUNT_OF(sources)) ||
                              (path != given->checkpoint && is_among(path, &given->resume, 1));
        if (is_input && !is_standard_stream(path))
            return FAIL("%s is also an input; write to another file", path);
    }
    return !given->plot || check_gnuplot(given->plot);
}

static bool do_job(const options *given, job *work)
{
    TRY(check_outputs(given));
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

    TRY(read_result(&work->task, &work->result));
    TRY(save_table(given->output, &work->result, given->precision == LMO_F32));
    report_end(&work->task, &work->trace);
    if (given->trace)
        TRY(save_table(given->trace, &work->trace, false));
    return !given->plot || save_plot(given->plot, &work->task, &work->result, &work->trace);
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
        note("lmo-flow: %s", failure());
        note("Try lmo-flow --help.");
        return EXIT_USAGE;
    }
    if (given.wants_help)
        return fputs(help_text, stdout) < 0;
    if (given.wants_version)
        return printf("lmo-flow %s\n", lmo_version_string()) < 0;

    catch_interrupts();
    job work = {0};
    const bool ok = do_job(&given, &work);
    if (!ok)
        note("lmo-flow: %s", failure());
    job_free(&work);
    obey_interrupt();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
