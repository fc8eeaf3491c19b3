/* Migration from the checkpoints of release 1.0's lmo-flow. */
#include "task/flow.h"

#include "norm/norm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAGIC,
    KERNEL,
    OBJECTIVE,
    LAMBDA,
    PRECISION,
    STANDARDISE,
    STEPS,
    SEED,
    NORM,
    TAU,
    STEP_SIZE,
    MOMENTUM,
    AUTOMATIC,
    TARGET,
    TARGET_WEIGHTS,
    SOURCE,
    SOURCE_WEIGHTS,
    BANDWIDTH,
    SLICES,
    TOLERANCE,
    STEP,
    LINE_COUNT
};

typedef struct description {
    lmo_context *context;
    const char *lines[LINE_COUNT + 1]; /* and where the stepper's checkpoint starts */
    double numbers[LINE_COUNT];        /* each line's second word */
} description;

static lmo_status damaged(lmo_context *context)
{
    return LMO_FAIL(context, LMO_ERROR_FORMAT, "the checkpoint is damaged");
}

/* strtod() would expect the locale's decimal mark, so the point is traded for an exponent. */
static double read_number(const char *text)
{
    char whole[32], fraction[32], plain[96];
    int length;
    if (sscanf(text, " %31[-0-9].%31[0-9]%n", whole, fraction, &length) < 2)
        return strtod(text, NULL);
    const double power = text[length] == 'e' ? (double)strtoll(text + length + 1, NULL, 10) : 0;
    (void)snprintf(plain, sizeof plain, "%s%se%.0f", whole, fraction,
                   power - (double)strlen(fraction));
    return strtod(plain, NULL);
}

static lmo_status parse(const char *bytes, description *out)
{
    int count = 0;
    for (const char *end; count < LINE_COUNT && (end = strchr(bytes, '\n')); bytes = end + 1) {
        out->lines[count] = bytes;
        out->numbers[count++] = read_number(bytes + strcspn(bytes, " \n"));
    }
    out->lines[LINE_COUNT] = bytes;
    const double *numbers = out->numbers;
    const bool is_sound = count == LINE_COUNT && numbers[STEP] >= 0 &&
                          numbers[STEP] <= numbers[STEPS] && numbers[STEPS] <= 1e15 &&
                          numbers[SLICES] >= 0 && numbers[SLICES] <= 1e6;
    return is_sound ? LMO_OK : damaged(out->context);
}

static lmo_status require(const description *self, int line, bool holds)
{
    if (holds)
        return LMO_OK;
    const int length = (int)strcspn(self->lines[line], "\n");
    return LMO_REFUSE(self->context, "the checkpoint is of another run, which had \"%.*s\"",
                      length < 200 ? length : 200, self->lines[line]);
}

static bool has(const description *self, int line, const char *words)
{
    const char *found = strstr(self->lines[line], words);
    return found && found + strlen(words) <= self->lines[line + 1];
}

/* A setting that is not given now is taken from the checkpoint. */
static lmo_status check_number(const description *self, int line, bool is_given, double given)
{
    return require(self, line, !is_given || self->numbers[line] == given);
}

/* By the FNV-1a hash of the numbers as doubles. */
static lmo_status check_table(const description *self, int line, lmo_array table)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (int64_t k = 0; k < lmo_array_count(table); k++) {
        const double number = lmo_array_get(table, 0, k);
        for (size_t i = 0; i < sizeof number; i++)
            hash = (hash ^ ((const unsigned char *)&number)[i]) * UINT64_C(0x100000001b3);
    }
    char words[100];
    (void)snprintf(words, sizeof words,
                   " of %" PRId64 " x %" PRId64 " with fingerprint %016" PRIx64, table.rows,
                   table.cols, hash);
    return require(self, line, has(self, line, words));
}

/* The stored hash is of weights that were rounded another way, so only their presence can be told.
 */
static lmo_status check_weights(const description *self, int line, lmo_measure measure)
{
    bool are_equal = true;
    for (int64_t i = 1; i < measure.positions.rows; i++)
        are_equal &= measure.weights[i] == measure.weights[0];
    return require(self, line, are_equal || !has(self, line, " of 0 x 0 "));
}

static lmo_status check_run(const description *self, const lmo_flow *flow)
{
    static const char *const kernels[] = {" energy",  " gaussian", " imq",
                                          " laplace", " matern32", " matern52"};
    const lmo_task *task = flow->task;
    const lmo_task_settings *given = &task->settings;
    LMO_TRY(
        require(self, KERNEL, has(self, KERNEL, kernels[given->kernel.kind - LMO_KERNEL_ENERGY])));
    LMO_TRY(require(self, OBJECTIVE,
                    !given->real_rows && !given->weighted && given->blur == 0 &&
                        given->objective != LMO_TASK_SINKHORN &&
                        (!given->objective ||
                         has(self, OBJECTIVE, "drmmd") == (given->objective == LMO_TASK_DRMMD))));
    LMO_TRY(require(self, PRECISION,
                    has(self, PRECISION, given->precision == LMO_F32 ? "f32" : "f64")));
    LMO_TRY(require(self, STANDARDISE,
                    has(self, STANDARDISE, "without") == (given->units != LMO_UNITS_STANDARD)));
    LMO_TRY(check_number(self, LAMBDA, given->lambda > 0, given->lambda));
    LMO_TRY(check_number(self, STEPS, lmo_task_has(task, LMO_TASK_STEPS), (double)given->steps));
    LMO_TRY(check_number(self, SEED, true, (double)given->seed));
    LMO_TRY(check_number(self, NORM, true, given->norm ? given->norm->p : 2));
    LMO_TRY(check_number(self, TAU, true, given->tau));
    LMO_TRY(check_number(self, STEP_SIZE, true, given->step_size));
    LMO_TRY(check_number(self, MOMENTUM,
                         given->step_size > 0 || lmo_task_has(task, LMO_TASK_MOMENTUM),
                         given->momentum));
    LMO_TRY(check_number(self, BANDWIDTH, given->kernel.bandwidth > 0, given->kernel.bandwidth));
    LMO_TRY(check_number(self, SLICES, given->slices > 0, (double)given->slices));
    LMO_TRY(check_number(self, TOLERANCE, given->tolerance > 0, given->tolerance));
    LMO_TRY(check_table(self, TARGET, lmo_flow_rows(flow).positions));
    LMO_TRY(check_weights(self, TARGET_WEIGHTS, lmo_flow_rows(flow)));
    if (flow->data->target)
        return check_table(self, SOURCE, flow->data->clouds[0].positions);
    char words[32];
    (void)snprintf(words, sizeof words, " of %" PRId64 " x ", flow->task->count);
    return require(self, SOURCE, has(self, SOURCE, words));
}

lmo_status lmo_migrate_flow_1(lmo_flow *self, const char *bytes, int64_t size)
{
    const lmo_task *task = self->task;
    lmo_context *context = lmo_context_of(task);
    description text = {.context = context};
    LMO_TRY(parse(bytes, &text));
    const unsigned char *inner = (const unsigned char *)text.lines[LINE_COUNT];
    size -= text.lines[LINE_COUNT] - bytes;
    int64_t version;
    LMO_TRY(lmo_format_check(context, &lmo_checkpoint_format, inner, size, &version));
    if (version != 1)
        return damaged(context);
    LMO_TRY(check_run(&text, self));

    const double *numbers = text.numbers;
    const bool is_energy = task->settings.kernel.kind == LMO_KERNEL_ENERGY;
    self->choices = (lmo_choices){
        .standardised = task->settings.units == LMO_UNITS_STANDARD,
        .bits = has(&text, PRECISION, "f32") ? 32 : 64,
        .bandwidth = is_energy ? 1 : numbers[BANDWIDTH],
        .lambda = numbers[LAMBDA],
        .steps = (int64_t)numbers[STEPS],
        .slices = is_energy ? (int64_t)numbers[SLICES] : 0,
        .tolerance = numbers[TOLERANCE],
    };
    LMO_TRY(lmo_data_survey(self->data, NULL, false));
    LMO_TRY(lmo_data_choose_units(self->data, lmo_flow_rows(self),
                                  self->choices.standardised ? LMO_UNITS_STANDARD : LMO_UNITS_RAW,
                                  false));
    LMO_TRY(lmo_data_locate(self->data));
    LMO_TRY(lmo_flow_build(self, false));

    LMO_SCRATCH(scratch, context);
    lmo_snapshot saved;
    LMO_TRY(
        lmo_migrate_format_1(&scratch, self->stepper, inner, size, (int64_t)numbers[STEP], &saved));
    LMO_TRY(lmo_snapshot_check(self->stepper, &saved.sections));
    lmo_snapshot_restore(self->stepper, &saved.sections);
    return LMO_OK;
}
