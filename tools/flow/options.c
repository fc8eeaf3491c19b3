#include "options.h"

#include "allocate.h"
#include "flag.h"
#include "message.h"

#include <float.h>
#include <getopt.h>
#include <math.h>

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define BELOW_ONE (1 - DBL_EPSILON / 2)

static const char *const kernels[] = {"energy",   "gaussian", "imq", "laplace",
                                      "matern32", "matern52", NULL};

const char *kernel_name(lmo_kernel_kind kernel)
{
    return kernels[kernel - LMO_KERNEL_ENERGY];
}

static bool read_flags(int argc, char **argv, options *given)
{
    const flag flags[] = {
        {"count", 'n', .integer = &given->count, .least = 1, .most = INT32_MAX},
        {"source-weights", .path = &given->source_weights},
        {"target-weights", .path = &given->target_weights},
        {"standardise", .choice = &given->standardise},
        {"standardize", .choice = &given->standardise},
        {"header", .choice = &given->header},
        {"no-header", .choice = &given->no_header},
        {"decimal", .choice = &given->decimal, .choices = CHOICES("point", "comma")},
        {"output", 'o', .path = &given->output},
        {"trace", .path = &given->trace},
        {"plot", .path = &given->plot},
        {"checkpoint", .path = &given->checkpoint},
        {"resume", .path = &given->resume},
        {"kernel", .choice = &given->kernel, .choices = kernels},
        {"objective", .choice = &given->objective, .choices = CHOICES("mmd", "drmmd")},
        {"bandwidth", .real = &given->bandwidth, DBL_MIN, DBL_MAX, "a positive number"},
        {"lambda", .real = &given->lambda, DBL_MIN, DBL_MAX, "a positive number"},
        {"steps", .integer = &given->steps, .most = 1e15},
        {"norm", .real = &given->norm, 1, HUGE_VAL, "l1, l2, linf or lP with P > 1", "l"},
        {"tau", .integer = &given->tau, .most = 1},
        {"step-size", .real = &given->step_size, DBL_MIN, DBL_MAX, "a positive number"},
        {"momentum", .real = &given->momentum, 0, BELOW_ONE, "a number from 0 to under 1"},
        {"seed", .integer = &given->seed, .most = 0x1p63},
        {"precision", .choice = &given->precision, .choices = CHOICES("f32", "f64")},
        {"exact", .choice = &given->exact},
        {"slices", .integer = &given->slices, .least = 1, .most = 1e6},
        {"tolerance", .real = &given->tolerance, DBL_MIN, BELOW_ONE, "a number between 0 and 1"},
        {"threads", .integer = &given->threads, .most = 1024},
        {"help", 'h', .choice = &given->wants_help},
        {"version", .choice = &given->wants_version},
    };
    return parse_flags(argc, argv, flags, COUNT_OF(flags));
}

static bool take_files(int count, char **files, options *given)
{
    if (given->count > 0 && count != 1)
        return FAIL("--count takes one file, the target, and there are %d", count);
    if (given->count == 0 && count != 2)
        return FAIL("give a source file and a target file, or --count N and a target file");
    given->source = count == 2 ? files[0] : NULL;
    given->target = files[count - 1];
    if (given->source_weights && !given->source)
        return FAIL("--source-weights needs a source; the points of a summary have equal weights");
    return !(given->header && given->no_header) || FAIL("--header contradicts --no-header");
}

static bool settle_objective(options *given)
{
    const bool needs_bandwidth =
        given->objective == OBJECTIVE_DRMMD || given->lambda > 0 || given->bandwidth > 0;
    if (!given->kernel)
        given->kernel = needs_bandwidth ? LMO_KERNEL_GAUSSIAN : LMO_KERNEL_ENERGY;
    const bool is_energy = given->kernel == LMO_KERNEL_ENERGY;
    if (is_energy && needs_bandwidth)
        return FAIL("the energy kernel has no bandwidth and no DrMMD; try --kernel gaussian");
    if (given->objective == OBJECTIVE_MMD && given->lambda > 0)
        return FAIL("--lambda belongs to --objective drmmd");
    if (!given->objective)
        given->objective = is_energy ? OBJECTIVE_MMD : OBJECTIVE_DRMMD;
    if (given->objective == OBJECTIVE_DRMMD && given->lambda == 0)
        given->lambda = 1e-3;

    if (given->exact && (given->slices > 0 || given->tolerance > 0))
        return FAIL("--exact contradicts --slices and --tolerance");
    if (is_energy ? given->tolerance > 0 : given->slices > 0)
        return FAIL("--slices belongs to the energy kernel, and --tolerance to the others");
    return true;
}

static void settle_stepper(options *given)
{
    given->automatic = given->norm == 0 && given->tau < 0 && given->step_size == 0;
    if (given->norm == 0)
        given->norm = 2;
    if (given->tau < 0)
        given->tau = 0;
    if (given->momentum < 0)
        given->momentum = given->step_size > 0 ? 0 : 0.9;
}

bool parse_options(int argc, char **argv, options *given)
{
    *given =
        (options){.steps = 1000, .tau = -1, .momentum = -1, .precision = LMO_F64, .output = "-"};
    TRY(read_flags(argc, argv, given));
    if (given->wants_help || given->wants_version)
        return true;
    settle_stepper(given);
    return take_files(argc - optind, argv + optind, given) && settle_objective(given);
}
