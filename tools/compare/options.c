#include "options.h"

#include "allocate.h"
#include "load.h"
#include "message.h"

#include <getopt.h>
#include <stdio.h>

static bool read_flags(int argc, char **argv, options *given)
{
    const flag flags[] = {
        {.help = "Verdict"},
        {"level", "ALPHA", "the chance of a false alarm (default: 0.05)",
         .real = &given->task.level, 1e-6, 0.5, "a number from 1e-6 to 0.5"},
        {"fail-if-different", NULL, "exit with status 3 if the samples differ",
         .choice = &given->fails_if_different},
        {"fail-above", "EFFECT", "the same, if the effect is also above this share of the rows",
         .real = &given->fail_above, 0, 1 - DBL_EPSILON, "a share from 0 to under 1"},
        {"top", "N", "how many changes and rows to list (default: 5)", .integer = &given->top,
         .least = 1, .most = INT32_MAX},
        {"json", NULL, "write the result for a script", .choice = &given->json},
        {"plot", "FILE", "a .png, .svg or .pdf picture, drawn by gnuplot", .text = &given->plot},
        {"witness", "FILE", "the witness at each row, as .csv, .tsv or .npy",
         .text = &given->witness},
        {"quiet", NULL, "leave out the notes on standard error", 'q', .choice = &given->quiet},

        {.help = "Tables"},
        READING_FLAGS(&given->tables),
        UNIT_FLAGS(&given->task),
        {"group-column", "COLUMN", "rows with one value in it, such as a customer's, move together",
         .text = &given->tables.group_column},
        {"independent", NULL, "take the rows as independent (default: unless they are a series)",
         .choice = &given->independent},
        {.help = "Test"},
        {"kernel", "NAME",
         "one kernel alone: energy, gaussian, imq, laplace, matern32 or matern52 (default: nine "
         "Gaussians, beside tests of the columns)",
         .choice = &given->task.kernel, .choices = kernel_names},
        {"bandwidth", "S", "that kernel's (default: the median distance)",
         POSITIVE(&given->task.bandwidth)},
        {"objective", "mmd|drmmd", "the statistic (default: mmd)", .choice = &given->task.objective,
         .choices = CHOICES("mmd", "drmmd")},
        {"lambda", "L", "DrMMD's regulariser (default: 1e-3)", POSITIVE(&given->task.lambda)},
        {"permutations", "N", "default: 999", .integer = &given->task.permutations, .least = 1,
         .most = 1e6},
        {.help = "Speed"},
        {"exact", NULL, "sum over all pairs of rows, even past 20,000 rows",
         .choice = &given->task.exact},
        {"rank", "N", "take linear time at any size, with N features", .integer = &given->task.rank,
         .least = 1, .most = INT32_MAX},
        SEED_AND_THREAD_FLAGS(&given->task),
        {.help = "About"},
        {"help", NULL, "show this text", 'h', .choice = &given->wants_help},
        {"version", NULL, "show the version", .choice = &given->wants_version},
    };
    TRY(parse_flags(argc, argv, flags, COUNT_OF(flags)));
    if (given->wants_help) {
        fputs("Usage: lmo-compare [OPTION]... A B\n"
              "Tell whether the rows of A and of B are draws from one law, and where they differ.\n"
              "A file is a table of numbers and text, or .npy. No option is needed.\n",
              stdout);
        print_flags(flags, COUNT_OF(flags));
    }
    return true;
}

bool parse_options(int argc, char **argv, options *given)
{
    *given = (options){.task = NO_TASK_FLAGS, .top = 5, .fail_above = -1};
    given->task.level = 0.05;
    TRY(read_flags(argc, argv, given));
    if (given->wants_help || given->wants_version)
        return true;
    if (argc - optind != 2)
        return FAIL("give the two files to compare");
    given->paths[0] = argv[optind];
    given->paths[1] = argv[optind + 1];
    if (given->tables.weight_column)
        return FAIL("a permutation test takes no weights; --ignore leaves a column out");
    if (given->independent && given->tables.group_column)
        return FAIL("--independent contradicts --group-column");
    if (given->fails_if_different && given->fail_above >= 0)
        return FAIL("--fail-if-different contradicts --fail-above");
    return check_reading(&given->tables);
}
