/* A task's checkpoint: its settings, with a smooth map's sections, or else with a flow's choices,
 * units and stepper. */
#include "base/checksum.h"
#include "base/context.h"
#include "base/file.h"
#include "norm/norm.h"
#include "stepper/snapshot.h"
#include "task/flow/flow_1.h"
#include "task/match/fit.h"

#include <math.h>
#include <string.h>

enum {
    TASK_WORDS = 23,
    CHOICE_WORDS = sizeof(lmo_choices) / sizeof(lmo_word)
};

static uint64_t hash_of(lmo_array array)
{
    uint64_t hash = lmo_checksum_integer(0, array.cols);
    for (int64_t k = 0; k < lmo_array_count(array); k++)
        hash = lmo_checksum_real(hash, lmo_array_get(array, 0, k));
    return hash;
}

static void match_cloud(lmo_cursor *words, lmo_measure cloud, const char *name,
                        const char *weights_name)
{
    lmo_match_hash(words, name, hash_of(cloud.positions));
    lmo_match_hash(words, weights_name,
                   hash_of(lmo_vector_f64(cloud.weights, cloud.positions.rows)));
}

/* A number that was left to the task is 0, or -1 where 0 could be given. */
static void match_settings(lmo_cursor *words, const lmo_flow_task *self)
{
    const lmo_task *task = &self->task;
    const lmo_task_settings *given = &task->settings;
    lmo_match_choice(words, "the task", LMO_NAMES("a summary", "a match"), self->source != NULL);
    lmo_match_integer(words, "the number of points", self->count);
    lmo_match_choice(
        words, "the kernel",
        LMO_NAMES("unknown", "energy", "gaussian", "imq", "laplace", "matern32", "matern52"),
        given->kernel.kind);
    lmo_match_real(words, "the bandwidth", given->kernel.bandwidth);
    lmo_match_choice(words, "the objective", LMO_NAMES("automatic", "MMD", "DrMMD", "Sinkhorn"),
                     given->objective);
    lmo_match_real(words, "lambda", given->lambda);
    lmo_match_real(words, "the blur", self->blur);
    lmo_match_choice(words, "the choice of units", LMO_NAMES("automatic", "raw", "standard"),
                     given->units);
    lmo_match_choice(words, "the precision", LMO_NAMES("automatic", "f32", "f64"),
                     given->precision);
    lmo_match_integer(words, "the number of steps",
                      lmo_task_has(task, LMO_TASK_STEPS) ? given->steps : -1);
    lmo_match_integer(words, "the seed", (int64_t)given->seed);
    lmo_match_integer(words, "tau", given->tau);
    lmo_match_real(words, "the step size", given->step_size);
    lmo_match_real(words, "the momentum",
                   lmo_task_has(task, LMO_TASK_MOMENTUM) ? given->momentum : -1);
    lmo_match_flag(words, "the choice of exact sums", given->exact);
    lmo_match_integer(words, "the number of slices", given->slices);
    lmo_match_real(words, "the tolerance", given->tolerance);
    lmo_match_flag(words, "the choice of real rows", given->real_rows);
    lmo_match_flag(words, "the choice of weights", given->weighted);
}

uint64_t lmo_flow_fingerprint(const lmo_flow_task *self)
{
    lmo_word words[TASK_WORDS] = {0};
    match_settings(&(lmo_cursor){.next = words}, self);
    const lmo_norm *norm = self->task.settings.norm;
    return lmo_checksum(norm ? lmo_norm_fingerprint(norm) : 0, words, sizeof words);
}

static void match_task(lmo_cursor *words, const lmo_flow *flow)
{
    match_settings(words, flow->task);
    match_cloud(words, flow->target, "the target", "the target's weights");
    match_cloud(words, flow->source, "the source", "the source's weights");
}

static lmo_array units_of(const lmo_flow *flow)
{
    return (lmo_array){flow->scaling.origin, 2, flow->scaling.count, LMO_F64};
}

static lmo_status check_call(const lmo_task *task, const char *path)
{
    LMO_TRY(lmo_check_flow_task(task, "checkpoints"));
    if (task->team)
        return LMO_FAIL(lmo_context_of(task), LMO_ERROR_UNSUPPORTED,
                        "a task whose data is split over ranks has no checkpoints");
    return lmo_check_pointer(lmo_context_of(task), path, "path");
}

lmo_status lmo_task_save_file(lmo_task *task, const char *path)
{
    LMO_TRY(check_call(task, path));
    LMO_KEEP(kept, task);
    lmo_task_drop_draft(task);
    LMO_TRY(lmo_task_prepare(task));
    lmo_fit *fit = ((lmo_flow_task *)task)->fit;
    lmo_flow *flow = fit ? fit->survey : ((lmo_flow_task *)task)->flow;
    LMO_SCRATCH(scratch, lmo_context_of(task));
    lmo_snapshot snapshot = {0};
    if (flow->stepper)
        LMO_TRY(lmo_snapshot_take(&scratch, flow->stepper, &snapshot));
    lmo_word words[TASK_WORDS];
    match_task(&(lmo_cursor){.next = words}, flow);
    lmo_sections_put(&snapshot.sections, "task", lmo_words(words, 1, TASK_WORDS));
    if (fit) {
        lmo_fit_put_sections(fit, &snapshot.sections);
    } else {
        lmo_sections_put(&snapshot.sections, "choices",
                         (lmo_array){&flow->choices, 1, CHOICE_WORDS, LMO_F64});
        lmo_sections_put(&snapshot.sections, "units", units_of(flow));
    }
    return lmo_sections_write_file(scratch.context, &lmo_checkpoint_format, &snapshot.sections,
                                   path);
}

/* The constructors check the rest. */
static bool are_sound(const lmo_flow *flow)
{
    const lmo_choices *chosen = &flow->choices;
    const lmo_task_settings *given = &flow->task->task.settings;
    const bool may_end_early = given->step_size == 0 && !given->real_rows && chosen->passes == 0;
    return (chosen->bits == 32 || chosen->bits == 64) && isnormal(chosen->bandwidth) &&
           chosen->bandwidth > 0 && chosen->lambda >= 0 && chosen->blur >= 0 &&
           chosen->steps >= 0 &&
           (!given->real_rows || (chosen->steps == 0 && chosen->lambda == 0)) &&
           (may_end_early || !chosen->ends_early) && chosen->slices >= 0 &&
           chosen->slices <= 1 << 20 && chosen->passes >= 0 &&
           chosen->passes <= fmax(1, (double)chosen->steps);
}

static lmo_status check_same_task(const lmo_flow *flow, const lmo_sections *saved)
{
    lmo_context *context = lmo_context_of(flow);
    const lmo_format *format = &lmo_checkpoint_format;
    lmo_array words;
    if (!lmo_sections_get(saved, "task").data)
        return LMO_REFUSE(context, "the checkpoint is a stepper's, not a task's");
    LMO_TRY(lmo_sections_require(context, format, saved, "task", lmo_words(NULL, 1, TASK_WORDS),
                                 &words));
    lmo_cursor cursor = {context, words.data, true, LMO_OK};
    match_task(&cursor, flow);
    return cursor.status;
}

static lmo_status read_choices(lmo_flow *flow, const lmo_sections *saved)
{
    lmo_context *context = lmo_context_of(flow);
    const lmo_format *format = &lmo_checkpoint_format;
    lmo_array choices, units;
    LMO_TRY(check_same_task(flow, saved));
    LMO_TRY(lmo_sections_require(context, format, saved, "choices",
                                 lmo_words(NULL, 1, CHOICE_WORDS), &choices));
    LMO_TRY(lmo_sections_require(context, format, saved, "units", units_of(flow), &units));
    LMO_TRY(lmo_check_finite(context, units, LMO_ERROR_FORMAT, "the checkpoint's array of units"));
    memcpy(&flow->choices, choices.data, sizeof flow->choices);
    lmo_array_copy(context, units_of(flow), units);
    lmo_scaling_invert(flow->scaling);
    return are_sound(flow) ? LMO_OK
                           : LMO_FAIL(context, LMO_ERROR_FORMAT,
                                      "the checkpoint holds choices that no task makes");
}

/* A checkpoint gives one of these. */
typedef struct work {
    lmo_flow *flow;
    lmo_fit *fit;
} work;

static lmo_status decode(lmo_flow_task *task, const unsigned char *bytes, int64_t size, work *out)
{
    LMO_SCRATCH(scratch, lmo_context_of(task));
    int64_t version;
    lmo_sections saved = {0};
    LMO_TRY(lmo_format_check(scratch.context, &lmo_checkpoint_format, bytes, size, &version));
    if (version > 1)
        LMO_TRY(lmo_sections_decode(&scratch, &lmo_checkpoint_format, bytes, size, &saved));
    if (task->source && lmo_sections_get(&saved, "fit").data) {
        LMO_TRY(lmo_fit_create(task, &out->fit));
        LMO_TRY(check_same_task(out->fit->survey, &saved));
        return lmo_fit_restore(out->fit, &saved);
    }
    LMO_TRY(lmo_flow_create(task, true, &out->flow));
    lmo_flow *flow = out->flow;
    LMO_TRY(read_choices(flow, &saved));
    LMO_TRY(lmo_flow_survey_target(flow));
    LMO_TRY(lmo_flow_build(flow, false));
    if (!flow->stepper) /* real rows have no steps, and have just been chosen again */
        return LMO_OK;
    LMO_TRY(lmo_snapshot_check(flow->stepper, &saved));
    lmo_snapshot_restore(flow->stepper, &saved);
    return LMO_OK;
}

static lmo_status read_file(lmo_flow_task *task, const char *path, work *out)
{
    lmo_context *context = lmo_context_of(task);
    LMO_TRY(lmo_context_start(context));
    LMO_SCRATCH(scratch, context);
    char head[sizeof LMO_FLOW_1_MAGIC] = "";
    int64_t size;
    LMO_TRY(lmo_read_file(context, path, head, sizeof head - 1, &size));
    const bool is_first_release = strcmp(head, LMO_FLOW_1_MAGIC) == 0;
    void *text = NULL;
    unsigned char *bytes = NULL;
    LMO_TRY(is_first_release
                ? lmo_read_whole_file(&scratch, path, &text, &size)
                : lmo_format_read_file(&scratch, &lmo_checkpoint_format, path, &bytes, &size));
    const lmo_status status = is_first_release ? lmo_migrate_flow_1(task, text, size, &out->flow)
                                               : decode(task, bytes, size, out);
    return status == LMO_OK ? LMO_OK : LMO_FAIL(context, status, "%s: %s", path, context->message);
}

lmo_status lmo_task_load_file(lmo_task *task, const char *path)
{
    LMO_TRY(check_call(task, path));
    if (task->is_working)
        return LMO_REFUSE(lmo_context_of(task), "a task cannot be loaded from its own callback");
    LMO_KEEP(kept, task);
    lmo_flow_task *self = (lmo_flow_task *)task;
    work loaded = {0};
    lmo_task_drop_draft(task);
    task->is_working = true;
    const lmo_status status = read_file(self, path, &loaded);
    task->is_working = false;
    lmo_release(status == LMO_OK ? self->flow : loaded.flow);
    lmo_release(status == LMO_OK ? self->fit : loaded.fit);
    LMO_TRY(status);
    self->flow = loaded.flow;
    self->fit = loaded.fit;
    task->is_prepared = true;
    return LMO_OK;
}
