/* lmo-compare: tells whether two samples differ, and where. */
#include "allocate.h"
#include "gnuplot.h"
#include "interrupt.h"
#include "message.h"
#include "plot.h"
#include "report.h"
#include "save.h"

const char program_name[] = "lmo-compare";

enum {
    EXIT_USAGE = 2,
    EXIT_DIFFERENT = 3
};

static bool check_files(const options *given)
{
    const char *outputs[] = {"-", given->witness, given->plot};
    return check_outputs(outputs, COUNT_OF(outputs), given->paths, COUNT_OF(given->paths)) &&
           check_table_name(given->witness) && (!given->plot || check_gnuplot(given->plot));
}

static bool save_witness(const job *work)
{
    char *names[] = {"sample", "row", "witness"};
    table all =
        table_create(work->sides[0].data.rows + work->sides[1].data.rows, COUNT_OF(names), names);
    double *cell = all.values;
    for (int i = 0; i < 2; i++) {
        const side *own = &work->sides[i];
        for (int64_t row = 0; row < own->data.rows; row++) {
            *cell++ = i + 1;
            *cell++ = (double)row_number(&own->data, row);
            *cell++ = own->witness[row];
        }
    }
    const bool ok = save_new_points(work->given->witness, &all, table_view(&all), NULL);
    table_free(&all);
    return ok;
}

/* The verdict comes first, and a failure of one output does not cost the others. */
static bool save_outputs(const job *work)
{
    const options *given = work->given;
    bool ok = write_output("-", given->json ? write_json : write_verdict, work) || report_failure();
    if (given->witness)
        ok &= save_witness(work) || report_failure();
    if (given->plot)
        ok &= save_plot(given->plot, work) || report_failure();
    return ok;
}

int main(int argc, char **argv)
{
    options given;
    if (!parse_options(argc, argv, &given)) {
        report_failure();
        note("Try lmo-compare --help.");
        return EXIT_USAGE;
    }
    if (given.wants_help)
        return fflush(stdout) != 0;
    if (given.wants_version)
        return printf("lmo-compare %s\n", lmo_version_string()) < 0;

    set_quiet(given.quiet);
    catch_interrupts();
    job work = {.given = &given};
    const bool ok = check_files(&given) && run_job(&work) ? save_outputs(&work) : report_failure();
    if (work.is_misused)
        note("Try lmo-compare --help.");
    job_free(&work);
    obey_interrupt();
    return work.is_misused ? EXIT_USAGE : !ok ? EXIT_FAILURE : work.fails ? EXIT_DIFFERENT : 0;
}
