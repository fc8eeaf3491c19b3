#include "options.h"

#include "allocate.h"
#include "load.h"
#include "message.h"

#include <float.h>
#include <getopt.h>
#include <stdio.h>

static const char *const kernels[] = {"energy",   "gaussian", "imq", "laplace",
                                      "matern32", "matern52", NULL};

static bool read_flags(int argc, char **argv, options *given)
{
    const flag flags[] = {
        {.help = "Verdict"},
        {"level", "ALPHA", "the chance of a false alarm (default: 0.05)", .real = &given->level,
         1e-6, 0.5, "a number from 1e-6 to 0.5"},
        {"fail-if-different", NULL, "exit with status 3 if the samples differ",
         .choice = &given->fails_if_different},
        {"top", "N", "how many columns and rows to list (default: 5)", .integer = &given->top,
         .least = 1, .most = INT32_MAX},
        {"json", NULL, "write the result for a script", .choice = &given->json},
        {"plot", "FILE", "a .png, .svg or .pdf picture, drawn by gnuplot", .text = &given->plot},
        {"witness", "FILE", "the witness at each row, as .csv, .tsv or .npy",
         .text = &given->witness},
        {"quiet", NULL, "leave out the notes on standard error", 'q', .choice = &given->quiet},

        {.help = "Tables"},
        READING_FLAGS(&given->tables),
        {"standardise", NULL,
         "give all columns an equal say (default: if their scales differ widely)",
         .choice = &given->standardise},
        {"standardize", .choice = &given->standardise},
        {"no-standardise", NULL, "keep the columns' own units", .choice = &given->no_standardise},
        {"no-standardize", .choice = &given->no_standardise},

        {.help = "Test"},
        {"kernel", "NAME",
         "one kernel: energy, gaussian, imq, laplace, matern32 or matern52 (default: Gaussians of "
         "nine bandwidths)",
         .choice = &given->kernel, .choices = kernels},
        {"bandwidth", "S", "that kernel's (default: the median distance)",
         .real = &given->bandwidth, DBL_MIN, DBL_MAX, "a positive number"},
        {"objective", "mmd|drmmd", "the statistic (default: mmd)", .choice = &given->objective,
         .choices = CHOICES("mmd", "drmmd")},
        {"lambda", "L", "DrMMD's regulariser (default: 1e-3)", .real = &given->lambda, DBL_MIN,
         DBL_MAX, "a positive number"},
        {"permutations", "N", "default: 999", .integer = &given->permutations, .least = 1,
         .most = 1e6},
        {"seed", "N", "default: 0", .integer = &given->seed, .most = 0x1p63},

        {.help = "Speed"},
        {"exact", NULL, "sum over all pairs of rows, even past 20,000 rows",
         .choice = &given->exact},
        {"rank", "N", "take linear time at any size, with N features", .integer = &given->rank,
         .least = 1, .most = INT32_MAX},
        {"threads", "N", "default: one for each processor", .integer = &given->threads,
         .most = 1024},

        {.help = "About"},
        {"help", NULL, "show this text", 'h', .choice = &given->wants_help},
        {"version", NULL, "show the version", .choice = &given->wants_version},
    };
    TRY(parse_flags(argc, argv, flags, COUNT_OF(flags)));
    if (given->wants_help) {
        fputs("Usage: lmo-compare [OPTION]... A B\n"
              "Tell whether the rows of A and of B are draws from one law, and where they differ.\n"
              "A file holds one point a row, as a text table or .npy. No option is needed.\n",
              stdout);
        print_flags(flags, COUNT_OF(flags));
    }
    return true;
}

bool parse_options(int argc, char **argv, options *given)
{
    *given = (options){.level = 0.05, .top = 5};
    TRY(read_flags(argc, argv, given));
    if (given->wants_help || given->wants_version)
        return true;
    if (argc - optind != 2)
        return FAIL("give the two files to compare");
    given->paths[0] = argv[optind];
    given->paths[1] = argv[optind + 1];
    if (given->standardise && given->no_standardise)
        return FAIL("--standardise contradicts --no-standardise");
    if (given->exact && given->rank > 0)
        return FAIL("--exact contradicts --rank");
    if (given->tables.weight_column)
        return FAIL("a permutation test takes no weights; --ignore leaves a column out");
    if (!given->kernel && given->bandwidth > 0)
        given->kernel = LMO_KERNEL_GAUSSIAN;
    return check_reading(&given->tables);
}
