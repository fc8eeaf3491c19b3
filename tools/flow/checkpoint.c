#include "checkpoint.h"

#include "allocate.h"
#include "input.h"
#include "message.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_LINE "lmo-flow checkpoint 1\n"
#define STEP_LABEL "step "

typedef struct snapshot {
    const problem *task;
    const lmo_stepper *stepper;
    int64_t step;
} snapshot;

/* FNV-1a. */
static uint64_t fingerprint(const table *numbers)
{
    const unsigned char *bytes = (const unsigned char *)numbers->values;
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < (size_t)(numbers->rows * numbers->cols) * sizeof(double); i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static void describe_table(FILE *file, const char *name, const table *numbers)
{
    fprintf(file, "%s of %" PRId64 " x %" PRId64 " with fingerprint %016" PRIx64 "\n", name,
            numbers->rows, numbers->cols, fingerprint(numbers));
}

/* All that decides the result, a line each. The source is late, as a summary's follows the seed. */
static void describe(FILE *file, const problem *task)
{
    const options *given = task->given;
    fprintf(file, "--kernel %s\n", kernel_name((lmo_kernel_kind)given->kernel));
    fprintf(file, "--objective %s\n", given->objective == OBJECTIVE_DRMMD ? "drmmd" : "mmd");
    fprintf(file, "--lambda %.17g\n", given->lambda);
    fprintf(file, "--precision %s\n", given->precision == LMO_F32 ? "f32" : "f64");
    fprintf(file, "%s --standardise\n", given->standardise ? "with" : "without");
    fprintf(file, "--steps %" PRId64 "\n--seed %" PRId64 "\n", given->steps, given->seed);
    fprintf(file, "--norm %.17g\n--tau %" PRId64 "\n", given->norm, given->tau);
    fprintf(file, "--step-size %.17g\n--momentum %.17g\n", given->step_size, given->momentum);
    fprintf(file, "%s the automatic stepper\n", given->automatic ? "with" : "without");
    describe_table(file, "a target", &task->clouds->target.points);
    describe_table(file, "target weights", &task->clouds->target.weights);
    describe_table(file, "a source", &task->clouds->source.points);
    describe_table(file, "source weights", &task->clouds->source.weights);
    fprintf(file, "--bandwidth %.17g\n", task->bandwidth);
    fprintf(file, "--slices %" PRId64 "\n--tolerance %.17g\n", task->sums.step_slices,
            task->sums.tolerance);
}

static bool write_snapshot(FILE *file, const void *content)
{
    const snapshot *run = content;
    fputs(FIRST_LINE, file);
    describe(file, run->task);
    fprintf(file, STEP_LABEL "%" PRId64 "\n", run->step);
    const int64_t size = lmo_stepper_checkpoint_size(run->stepper);
    char *state = allocate(size, 1);
    const bool ok = succeeded(run->task, lmo_stepper_save(run->stepper, state, size));
    fwrite(state, 1, (size_t)size, file);
    free(state);
    return ok;
}

bool save_checkpoint(const char *path, const problem *task, const plan *legs, int64_t step)
{
    return write_output(path, write_snapshot, &(snapshot){task, leg_at(legs, step)->stepper, step});
}

static bool skip_equal_lines(const char **saved, const char *expected)
{
    while (*expected) {
        const size_t length = strcspn(expected, "\n"), saved_length = strcspn(*saved, "\n");
        if ((*saved)[saved_length] != '\n')
            return FAIL("the checkpoint is damaged");
        if (strncmp(*saved, expected, length + 1) != 0)
            return FAIL("it is from another run: that had \"%.*s\", and this has \"%.*s\"",
                        (int)(saved_length < 200 ? saved_length : 200), *saved, (int)length,
                        expected);
        *saved += length + 1;
        expected += length + 1;
    }
    return true;
}

static bool skip_description(const char **saved, const problem *task)
{
    if (strncmp(*saved, FIRST_LINE, strlen(FIRST_LINE)) != 0)
        return FAIL("the file is not a checkpoint of lmo-flow");
    *saved += strlen(FIRST_LINE);
    char *expected;
    size_t size;
    FILE *file = or_exit(open_memstream(&expected, &size));
    describe(file, task);
    fclose(file);
    const bool ok = skip_equal_lines(saved, or_exit(expected));
    free(expected);
    return ok;
}

static bool restore(const char *bytes, size_t size, const problem *task, const plan *legs,
                    int64_t *step)
{
    const char *at = bytes;
    TRY(skip_description(&at, task));
    if (strncmp(at, STEP_LABEL, strlen(STEP_LABEL)) != 0)
        return FAIL("the checkpoint is damaged");
    char *end;
    *step = strtoll(at + strlen(STEP_LABEL), &end, 10);
    if (*end++ != '\n' || *step < 0 || *step > task->given->steps)
        return FAIL("the checkpoint is damaged");
    const leg *next = leg_at(legs, *step);
    TRY(succeeded(task, lmo_stepper_load(next->stepper, end, bytes + size - end)));
    return lmo_stepper_steps_taken(next->stepper) == *step - next->first_step ||
           FAIL("the checkpoint is damaged");
}

bool load_checkpoint(const char *path, const problem *task, const plan *legs, int64_t *step)
{
    char *bytes;
    size_t size;
    const bool ok = read_file(path, &bytes, &size) &&
                    (restore(bytes, size, task, legs, step) || FAIL("%s: %s", path, failure()));
    free(bytes);
    return ok;
}
