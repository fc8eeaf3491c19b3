#include "options.h"

#include "allocate.h"
#include "flag.h"
#include "load.h"
#include "message.h"

#include <float.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>

#define BELOW_ONE (1 - DBL_EPSILON / 2)

static const char *const kernels[] = {"energy",   "gaussian", "imq", "laplace",
                                      "matern32", "matern52", NULL};

const char *kernel_name(lmo_kernel_kind kernel)
{
    return kernels[kernel ? kernel - LMO_KERNEL_ENERGY : 0];
}

static void print_help(const flag *flags, int count)
{
    fputs("Usage: lmo-flow [OPTION]... SOURCE TARGET\n"
          "   or: lmo-flow [OPTION]... --count N TARGET\n"
          "   or: lmo-flow [OPTION]... --apply MAP SOURCE\n"
          "Move the points of SOURCE onto the cloud TARGET, or summarise TARGET by N points.\n"
          "A move is by a smooth map, unless an option of the objective, the steps or the sums\n"
          "asks for a flow, which ends on the points of TARGET itself.\n"
          "A file holds one point a row, as a text table or .npy. No option is needed.\n",
          stdout);
    print_flags(flags, count);
}

static bool read_flags(int argc, char **argv, options *given)
{
    const flag flags[] = {
        {.help = "Input"},
        {"count", "N", "summarise TARGET by N points", 'n', .integer = &given->count, .least = 1,
         .most = INT32_MAX},
        {"rows", NULL, "choose real rows of TARGET, and write them whole", .choice = &given->rows},
        {"weighted", NULL, "give the summary weights, in a last column",
         .choice = &given->weighted},
        {"apply", "MAP", "move SOURCE by a map that --save-map wrote", .text = &given->apply},
        {"source-weights", "FILE", "one weight for each row of SOURCE",
         .text = &given->source_weights},
        {"target-weights", "FILE", "one weight for each row of TARGET",
         .text = &given->target_weights},
        {"standardise", NULL,
         "give all columns an equal say (default: if their scales differ widely)",
         .choice = &given->standardise},
        {"standardize", .choice = &given->standardise},
        {"no-standardise", NULL, "keep the columns' own units", .choice = &given->no_standardise},
        {"no-standardize", .choice = &given->no_standardise},

        {.help = "Tables"},
        READING_FLAGS(&given->tables),

        {.help = "Output"},
        {"output", "FILE",
         "the points, as .csv, .tsv or .npy, with or without .gz (default: CSV "
         "on standard output)",
         'o', .text = &given->output},
        {"save-map", "FILE", "the map, for moving new rows with --apply", .text = &given->save_map},
        {"trace", "FILE", "the distance at each step, in the same formats", .text = &given->trace},
        {"plot", "FILE", "a .png, .svg or .pdf picture, drawn by gnuplot", .text = &given->plot},
        {"checkpoint", "FILE", "save the run every minute, at its end and on Ctrl-C",
         .text = &given->checkpoint},
        {"resume", "FILE", "go on from a checkpoint, with the same other arguments",
         .text = &given->resume},
        {"quiet", NULL, "say nothing but what fails", 'q', .choice = &given->quiet},

        {.help = "Objective"},
        {"kernel", "NAME",
         "energy (a flow's default), gaussian, imq, laplace, matern32 or matern52",
         .choice = &given->kernel, .choices = kernels},
        {"objective", "NAME",
         "sinkhorn (default for a SOURCE), mmd (for a summary or a flow), or drmmd (to move a "
         "SOURCE by any kernel but energy)",
         .choice = &given->objective, .choices = CHOICES("mmd", "drmmd", "sinkhorn")},
        {"blur", "S", "the finest detail that sinkhorn matches (default: the finest that pays)",
         .real = &given->blur, DBL_MIN, DBL_MAX, "a positive number"},
        {"bandwidth", "S", "default: the median distance within TARGET", .real = &given->bandwidth,
         DBL_MIN, DBL_MAX, "a positive number"},
        {"lambda", "L", "DrMMD's regulariser (default: 1e-3)", .real = &given->lambda, DBL_MIN,
         DBL_MAX, "a positive number"},

        {.help = "Steps"},
        {"steps", "K", "default: until more would not pay", .integer = &given->steps, .most = 1e15},
        {"norm", "P", "steepest descent in lP: l1, l2 (default), linf, l3...", .real = &given->norm,
         1, HUGE_VAL, "l1, l2, linf or lP with P > 1", "l"},
        {"tau", "0|1", "0: normalized steps (default); 1: unnormalized", .integer = &given->tau,
         .most = 1},
        {"step-size", "E", "a constant step size (default: chosen from the data)",
         .real = &given->step_size, DBL_MIN, DBL_MAX, "a positive number"},
        {"momentum", "B", "default: up to 0.9, or 0 with --step-size", .real = &given->momentum, 0,
         BELOW_ONE, "a number from 0 to under 1"},
        {"seed", "N", "default: 0", .integer = &given->seed, .most = 0x1p63},

        {.help = "Speed"},
        {"precision", "f32|f64",
         "of the computation and the output (default: f64; a summary or a map chooses its own for "
         "the computation)",
         .choice = &given->precision, .choices = CHOICES("f32", "f64")},
        {"exact", NULL, "exact sums, even for large inputs", .choice = &given->exact},
        {"slices", "N", "sum the energy kernel along N random directions",
         .integer = &given->slices, .least = 1, .most = 1e6},
        {"tolerance", "T", "permit the Gaussian grid and low-rank DrMMD, or solve sinkhorn, to T",
         .real = &given->tolerance, DBL_MIN, BELOW_ONE, "a number between 0 and 1"},
        {"threads", "N", "default: one for each processor", .integer = &given->threads,
         .most = 1024},

        {.help = "About"},
        {"help", NULL, "show this text", 'h', .choice = &given->wants_help},
        {"version", NULL, "show the version", .choice = &given->wants_version},
    };
    TRY(parse_flags(argc, argv, flags, COUNT_OF(flags)));
    if (given->wants_help)
        print_help(flags, COUNT_OF(flags));
    return true;
}

/* A map decides all but how the table is read and written. */
static bool take_rows_for_map(int count, char **files, options *given)
{
    if (count != 1)
        return FAIL("--apply takes one file of rows to move, and there are %d", count);
    given->source = files[0];
    const bool has_setting = given->count || given->rows || given->weighted || given->standardise ||
                             given->no_standardise || given->objective || given->kernel ||
                             given->bandwidth > 0 || given->lambda > 0 || given->blur > 0 ||
                             given->steps >= 0 || given->tau >= 0 || given->seed ||
                             given->norm > 0 || given->step_size > 0 || given->momentum >= 0 ||
                             given->exact || given->slices || given->tolerance > 0;
    if (has_setting || given->source_weights || given->target_weights || given->trace ||
        given->plot || given->checkpoint || given->resume || given->save_map)
        return FAIL("--apply goes only with the options for tables, --output, --precision, "
                    "--threads and --quiet");
    return check_reading(&given->tables);
}

static bool take_files(int count, char **files, options *given)
{
    if (given->apply)
        return take_rows_for_map(count, files, given);
    if (given->count > 0 && count != 1)
        return FAIL("--count takes one file, the target, and there are %d", count);
    if (given->count == 0 && count != 2)
        return FAIL("give a source file and a target file, or --count N and a target file");
    given->source = count == 2 ? files[0] : NULL;
    given->target = files[count - 1];
    if (given->source_weights && !given->source)
        return FAIL("--source-weights needs a source; for a summary's data, use --target-weights");
    if (given->source && (given->rows || given->weighted))
        return FAIL("--rows and --weighted belong to a summary; give --count N and one file");
    if (given->save_map && !given->source)
        return FAIL("--save-map needs a source; a summary has no map");
    if (given->standardise && given->no_standardise)
        return FAIL("--standardise contradicts --no-standardise");
    return check_reading(&given->tables);
}

static bool check_sinkhorn(const options *given)
{
    if (given->objective && given->objective != LMO_TASK_SINKHORN)
        return FAIL("--blur belongs to --objective sinkhorn");
    if (given->kernel || given->bandwidth > 0 || given->lambda > 0 || given->slices || given->exact)
        return FAIL("sinkhorn takes no --kernel, --bandwidth, --lambda, --slices or --exact");
    return true;
}

static bool check_objective(options *given)
{
    if (given->objective == LMO_TASK_SINKHORN || given->blur > 0)
        return check_sinkhorn(given);
    const bool needs_bandwidth =
        given->objective == LMO_TASK_DRMMD || given->lambda > 0 || given->bandwidth > 0;
    if (!given->kernel && needs_bandwidth)
        given->kernel = LMO_KERNEL_GAUSSIAN;
    const bool is_energy = given->kernel <= LMO_KERNEL_ENERGY;
    if (is_energy && needs_bandwidth)
        return FAIL("the energy kernel has no bandwidth and no DrMMD; try --kernel gaussian");
    if (given->objective == LMO_TASK_MMD && given->lambda > 0)
        return FAIL("--lambda belongs to --objective drmmd");

    if (given->exact && (given->slices > 0 || given->tolerance > 0))
        return FAIL("--exact contradicts --slices and --tolerance");
    if (is_energy ? given->tolerance > 0 : given->slices > 0)
        return FAIL("--slices belongs to the energy kernel, and --tolerance to the others");
    return true;
}

bool parse_options(int argc, char **argv, options *given)
{
    *given = (options){.steps = -1, .tau = -1, .momentum = -1, .output = "-"};
    TRY(read_flags(argc, argv, given));
    if (given->wants_help || given->wants_version)
        return true;
    given->tables.keeps_cells = given->count == 0 || given->rows;
    return take_files(argc - optind, argv + optind, given) && check_objective(given);
}
