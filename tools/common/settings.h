/* The flags that stand for the library's settings. It knows what they imply and contradict. */
#ifndef TOOLS_SETTINGS_H
#define TOOLS_SETTINGS_H

#include "flag.h"

#include <float.h>
#include <lmo/lmo.h>

/* One that is left to the task is 0, or -1 where 0 could be given. It has no padding. */
typedef struct task_flags {
    int standardise, no_standardise, rows, weighted, exact;
    int kernel, objective, form, precision, unused; /* the library's own numbers */
    int64_t steps, tau, seed, slices, permutations, rank, threads;
    double bandwidth, lambda, blur, norm, step_size, momentum, tolerance, level;
    const char *device;
} task_flags;

#define NO_TASK_FLAGS                          \
    {                                          \
        .steps = -1, .tau = -1, .momentum = -1 \
    }

extern const char *const kernel_names[];

/* Entries for a program's table of flags. */
/* clang-format off */
#define POSITIVE(where) .real = (where), DBL_MIN, DBL_MAX, "a positive number"
#define UNIT_FLAGS(given)                                                                          \
    {"standardise", NULL, "give all columns an equal say (default: unless they share a unit)",     \
     .choice = &(given)->standardise},                                                             \
    {"standardize", .choice = &(given)->standardise},                                              \
    {"no-standardise", NULL, "keep the columns' own units", .choice = &(given)->no_standardise},   \
    {"no-standardize", .choice = &(given)->no_standardise}
#define SEED_AND_THREAD_FLAGS(given)                                                               \
    {"seed", "N", "default: 0", .integer = &(given)->seed, .most = 0x1p63},                        \
    {"threads", "N", "default: OMP_NUM_THREADS, or one for each processor",                        \
     .integer = &(given)->threads, .most = 1024},                                                  \
    {"device", "NAME", "for large sums: cpu (the default), gpu, gpu:1, opencl:0 and so on",        \
     .text = &(given)->device}
/* clang-format on */

bool create_context(const task_flags *given, lmo_context **out);

/* It fails for flags that the task lacks, or that contradict each other. */
bool pass_on_flags(lmo_context *context, const task_flags *given, lmo_task *task);

#endif
