#include "options.h"

#include "allocate.h"
#include "flag.h"
#include "load.h"
#include "message.h"

#include <float.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define BELOW_ONE (1 - DBL_EPSILON / 2)

static void print_help(const flag *flags, int count)
{
    fputs("Usage: lmo-flow [OPTION]... SOURCE TARGET\n"
          "   or: lmo-flow [OPTION]... --count N TARGET\n"
          "   or: lmo-flow [OPTION]... --batch-column COLUMN SOURCE\n"
          "   or: lmo-flow [OPTION]... --apply MAP SOURCE\n"
          "Move the points of SOURCE onto the cloud TARGET, or summarise TARGET by N points.\n"
          "A move is by a smooth map, or with --form flow it ends on the points of TARGET itself.\n"
          "A file is a table of numbers and text, or .npy. No option is needed.\n",
          stdout);
    print_flags(flags, count);
}

static bool read_flags(int argc, char **argv, options *given)
{
    const flag flags[] = {
        {.help = "Input"},
        {"count", "N", "summarise TARGET by N points", 'n', .integer = &given->count, .least = 1,
         .most = INT32_MAX},
        {"rows", NULL, "choose real rows of TARGET, and write them whole",
         .choice = &given->task.rows},
        {"keep", "FILE", "rows that must be among them, such as an earlier --rows wrote",
         .text = &given->keep},
        {"weighted", NULL, "give the summary weights, in a last column",
         .choice = &given->task.weighted},
        {"align", NULL,
         "correct the batch SOURCE: its populations stay themselves, whatever their shares",
         .choice = &given->aligns},
        {"batch-column", "COLUMN", "align all batches of SOURCE, which this column tells apart",
         .text = &given->tables.batch_column},
        {"apply", "MAP", "move SOURCE by a map that --save-map wrote", .text = &given->apply},
        {"source-weights", "FILE", "one weight for each row of SOURCE",
         .text = &given->source_weights},
        {"target-weights", "FILE", "one weight for each row of TARGET",
         .text = &given->target_weights},
        UNIT_FLAGS(&given->task),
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
        {"form", "map|flow",
         "how SOURCE moves (default: map, unless an option below implies a flow)",
         .choice = &given->task.form, .choices = CHOICES("map", "flow")},
        {"kernel", "NAME",
         "energy (a flow's default), gaussian, imq, laplace, matern32 or matern52",
         .choice = &given->task.kernel, .choices = kernel_names},
        {"objective", "NAME",
         "sinkhorn (default for a SOURCE), mmd (for a summary or a flow), or drmmd (to move a "
         "SOURCE by any kernel but energy)",
         .choice = &given->task.objective, .choices = CHOICES("mmd", "drmmd", "sinkhorn")},
        {"blur", "S", "the finest detail that sinkhorn matches (default: the finest that pays)",
         POSITIVE(&given->task.blur)},
        {"bandwidth", "S", "default: the median distance within TARGET",
         POSITIVE(&given->task.bandwidth)},
        {"lambda", "L", "DrMMD's regulariser (default: 1e-3)", POSITIVE(&given->task.lambda)},

        {.help = "Steps"},
        {"steps", "K", "default: until more would not pay", .integer = &given->task.steps,
         .most = 1e15},
        {"norm", "P", "steepest descent in lP: l1, l2 (default), linf, l3...",
         .real = &given->task.norm, 1, HUGE_VAL, "l1, l2, linf or lP with P > 1", "l"},
        {"tau", "0|1", "0: normalized steps (default); 1: unnormalized",
         .integer = &given->task.tau, .most = 1},
        {"step-size", "E", "a constant step size (default: chosen from the data)",
         POSITIVE(&given->task.step_size)},
        {"momentum", "B", "default: up to 0.9, or 0 with --step-size",
         .real = &given->task.momentum, 0, BELOW_ONE, "a number from 0 to under 1"},
        {.help = "Speed"},
        {"precision", "f32|f64",
         "of the computation and the output (default: f64; a summary or a map chooses its own for "
         "the computation)",
         .choice = &given->task.precision, .choices = CHOICES("f32", "f64")},
        {"exact", NULL, "exact sums, even for large inputs", .choice = &given->task.exact},
        {"slices", "N", "sum the energy kernel along N random directions",
         .integer = &given->task.slices, .least = 1, .most = 1e6},
        {"tolerance", "T", "permit the Gaussian grid and low-rank DrMMD, or solve sinkhorn, to T",
         .real = &given->task.tolerance, DBL_MIN, BELOW_ONE, "a number between 0 and 1"},
        SEED_AND_THREAD_FLAGS(&given->task),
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
    task_flags unset = NO_TASK_FLAGS;
    unset.precision = given->task.precision;
    unset.threads = given->task.threads;
    unset.device = given->task.device;
    const bool has_setting =
        given->count || given->aligns ||
        memcmp((const char *)&unset, (const char *)&given->task, sizeof unset) != 0;
    if (has_setting || given->source_weights || given->target_weights || given->trace ||
        given->plot || given->checkpoint || given->resume || given->save_map)
        return FAIL("--apply goes only with the options for tables, --output, --precision, "
                    "--threads, --device and --quiet");
    return check_reading(&given->tables);
}

static bool take_batches(int count, char **files, options *given)
{
    if (count != 1)
        return FAIL("--batch-column takes one file, with all the batches, and there are %d", count);
    given->source = files[0];
    if (given->target_weights || given->trace || given->plot || given->checkpoint ||
        given->resume || given->save_map)
        return FAIL("--batch-column goes with no --target-weights, --save-map, --trace, --plot or "
                    "checkpoint; for those, --align two files");
    return check_reading(&given->tables);
}

static bool take_files(int count, char **files, options *given)
{
    given->aligns |= given->tables.batch_column != NULL;
    if (given->apply)
        return take_rows_for_map(count, files, given);
    if (given->aligns && given->count > 0)
        return FAIL("--count makes a summary, which aligns nothing");
    if (given->tables.batch_column)
        return take_batches(count, files, given);
    if (given->count > 0 && count != 1)
        return FAIL("--count takes one file, the target, and there are %d", count);
    if (given->count == 0 && count != 2)
        return FAIL("give a source file and a target file, or --count N and a target file");
    given->source = count == 2 ? files[0] : NULL;
    given->target = files[count - 1];
    if (given->source_weights && !given->source)
        return FAIL("--source-weights needs a source; for a summary's data, use --target-weights");
    if (given->source && (given->task.rows || given->task.weighted))
        return FAIL(
            "--rows, --keep and --weighted belong to a summary; give --count N and one file");
    if (given->save_map && !given->source)
        return FAIL("--save-map needs a source; a summary has no map");
    return check_reading(&given->tables);
}

bool parse_options(int argc, char **argv, options *given)
{
    *given = (options){.task = NO_TASK_FLAGS, .output = "-"};
    TRY(read_flags(argc, argv, given));
    if (given->wants_help || given->wants_version)
        return true;
    given->task.rows |= given->keep != NULL;
    given->tables.wants_doubles = given->count == 0 && !given->apply && !given->task.precision;
    given->tables.keeps_cells = given->count == 0 || given->task.rows;
    return take_files(argc - optind, argv + optind, given);
}
