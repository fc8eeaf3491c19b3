/* lmo-flow: moves a point cloud onto another, or summarises one by fewer points. */
#include "allocate.h"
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

/* Before the run, so that none is lost to a mistyped name. */
static bool check_outputs(const options *given)
{
    enum {
        OUTPUTS = 4
    };
    const char *paths[] = {given->output,         given->trace,         given->plot,
                           given->checkpoint,     given->source,        given->target,
                           given->source_weights, given->target_weights};
    for (int i = 0; i < OUTPUTS; i++) {
        if (!paths[i])
            continue;
        TRY(check_output(paths[i]));
        for (int other = i + 1; other < COUNT_OF(paths); other++)
            if (paths[other] && is_same_file(paths[i], paths[other]))
                return FAIL("%s is also %s; give each output a file of its own", paths[i],
                            other < OUTPUTS ? "another output" : "an input");
    }
    return !given->plot || check_gnuplot(given->plot);
}

static bool do_job(const options *given, job *work)
{
    TRY(check_outputs(given));
    TRY(load_inputs(given, &work->clouds));
    TRY(problem_create(given, &work->clouds, &work->task));
    TRY(plan_create(&work->task, &work->legs));
    report_start(&work->task);
    TRY(rehearse_step(&work->task));
    report_method(&work->task);
    TRY(run_steps(&work->task, &work->legs, &work->trace));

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
