/* A task's checkpoint: its settings, its schema and hashes of its data, around its class's part. */
#include "task/task.h"

#include "base/checksum.h"
#include "base/context.h"
#include "base/file.h"
#include "norm/norm.h"
#include "stepper/snapshot.h"

#include <math.h>
#include <string.h>

enum {
    TASK_WORDS = 23
};

static const char first_release[] = "lmo-flow checkpoint 1\n";

static uint64_t hash_of(lmo_array array)
{
    uint64_t hash = lmo_checksum_integer(0, array.cols);
    for (int64_t k = 0; k < lmo_array_count(array); k++) {
        const double cell = lmo_array_get(array, 0, k);
        hash = lmo_checksum_real(hash, isnan(cell) ? (double)NAN : cell);
    }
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
static void match_settings(lmo_cursor *words, const lmo_task *task)
{
    const lmo_task_settings *given = &task->settings;
    lmo_match_choice(words, "the task", LMO_NAMES("a summary", "a match"), task->tables[1] != NULL);
    lmo_match_integer(words, "the number of points", task->count);
    lmo_match_choice(
        words, "the kernel",
        LMO_NAMES("unknown", "energy", "gaussian", "imq", "laplace", "matern32", "matern52"),
        given->kernel.kind);
    lmo_match_real(words, "the bandwidth", given->kernel.bandwidth);
    lmo_match_choice(words, "the objective", LMO_NAMES("automatic", "MMD", "DrMMD", "Sinkhorn"),
                     given->objective);
    lmo_match_real(words, "lambda", given->lambda);
    lmo_match_real(words, "the blur", given->blur);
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

uint64_t lmo_task_fingerprint(const lmo_task *task)
{
    lmo_word words[TASK_WORDS] = {0};
    match_settings(&(lmo_cursor){.next = words}, task);
    const lmo_norm *norm = task->settings.norm;
    return lmo_checksum(norm ? lmo_norm_fingerprint(norm) : 0, words, sizeof words);
}

static void match_task(lmo_cursor *words, const lmo_task *task)
{
    const lmo_data *data = task->data;
    match_settings(words, task);
    match_cloud(words, data->cells[data->target].measure, "the target", "the target's weights");
    match_cloud(words, data->target ? data->cells[0].measure : (lmo_measure){0}, "the source",
                "the source's weights");
}

static lmo_status check_call(const lmo_task *task, const char *path)
{
    LMO_TRY(lmo_check_self(task, "task"));
    LMO_TRY(lmo_task_check_class(task, task->class->save ? task->class : NULL, "checkpoints"));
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
    LMO_SCRATCH(scratch, lmo_context_of(task));
    lmo_snapshot snapshot = {0};
    LMO_TRY(task->class->save(task, &scratch, &snapshot));
    LMO_TRY(lmo_schema_put_sections(&scratch, task->data->schema, &snapshot.sections));
    lmo_word words[TASK_WORDS];
    match_task(&(lmo_cursor){.next = words}, task);
    lmo_sections_put(&snapshot.sections, "task", lmo_words(words, 1, TASK_WORDS));
    return lmo_sections_write_file(scratch.context, &lmo_checkpoint_format, &snapshot.sections,
                                   path);
}

/* With the data read by a schema, or else as for `uses`. */
static lmo_status load_as(lmo_task *task, const lmo_saved *saved, lmo_schema *schema, int uses)
{
    lmo_release(task->work);
    lmo_release(task->data);
    task->work = NULL;
    LMO_TRY(lmo_data_create(task->tables, schema, uses, &task->data));
    if (!saved->text) {
        lmo_cursor cursor = {lmo_context_of(task), lmo_sections_get(&saved->sections, "task").data,
                             true, LMO_OK};
        match_task(&cursor, task);
        LMO_TRY(cursor.status);
    }
    return task->class->load(task, saved);
}

static lmo_status load(lmo_task *task, const lmo_saved *saved)
{
    if (!lmo_sections_get(&saved->sections, "columns").data) {
        const lmo_status status = load_as(task, saved, NULL, LMO_USES_OLD_PYTHON);
        return status == LMO_ERROR_ARGUMENT ? load_as(task, saved, NULL, LMO_USES_OLD_PROGRAMS)
                                            : status;
    }
    lmo_schema *schema = NULL;
    lmo_status status = lmo_schema_from_sections(lmo_context_of(task), &lmo_checkpoint_format,
                                                 &saved->sections, 0, &schema);
    if (status == LMO_OK && (schema->uses & ~task->class->uses))
        status = LMO_REFUSE(lmo_context_of(task), "the checkpoint is of another task than %s",
                            task->class->name);
    status = status == LMO_OK ? load_as(task, saved, schema, 0) : status;
    lmo_release(schema);
    return status;
}

static lmo_status decode(lmo_scratch *scratch, const unsigned char *bytes, int64_t size,
                         lmo_sections *out)
{
    const lmo_format *format = &lmo_checkpoint_format;
    int64_t version;
    LMO_TRY(lmo_format_check(scratch->context, format, bytes, size, &version));
    if (version > 1)
        LMO_TRY(lmo_sections_decode(scratch, format, bytes, size, out));
    if (!lmo_sections_get(out, "task").data)
        return LMO_REFUSE(scratch->context, "the checkpoint is a stepper's, not a task's");
    return lmo_sections_require(scratch->context, format, out, "task",
                                lmo_words(NULL, 1, TASK_WORDS), &(lmo_array){0});
}

static lmo_status read_file(lmo_task *task, const char *path)
{
    lmo_context *context = lmo_context_of(task);
    LMO_TRY(lmo_context_start(context));
    LMO_TRY(lmo_task_check_settings(task));
    LMO_SCRATCH(scratch, context);
    char head[sizeof first_release] = "";
    lmo_saved saved = {0};
    LMO_TRY(lmo_read_file(context, path, head, sizeof head - 1, &saved.size));
    void *text = NULL;
    unsigned char *bytes = NULL;
    LMO_TRY(
        strcmp(head, first_release) == 0
            ? lmo_read_whole_file(&scratch, path, &text, &saved.size)
            : lmo_format_read_file(&scratch, &lmo_checkpoint_format, path, &bytes, &saved.size));
    saved.text = text;
    lmo_status status = text ? LMO_OK : decode(&scratch, bytes, saved.size, &saved.sections);
    status = status == LMO_OK ? load(task, &saved) : status;
    return status == LMO_OK ? LMO_OK : LMO_FAIL(context, status, "%s: %s", path, context->message);
}

lmo_status lmo_task_load_file(lmo_task *task, const char *path)
{
    LMO_TRY(check_call(task, path));
    if (task->is_working)
        return LMO_REFUSE(lmo_context_of(task), "a task cannot be loaded from its own callback");
    LMO_KEEP(kept, task);
    lmo_task_drop_draft(task);
    const lmo_task_class *class = task->class;
    void *work = task->work;
    lmo_data *data = task->data;
    task->work = task->data = NULL;
    const bool was_prepared = task->is_prepared;
    task->is_prepared = false;
    task->is_working = true;
    const lmo_status status = read_file(task, path);
    task->is_working = false;
    task->is_prepared = was_prepared || status == LMO_OK;
    lmo_release(status == LMO_OK ? work : task->work);
    lmo_release(status == LMO_OK ? data : task->data);
    if (status != LMO_OK) {
        task->class = class;
        task->work = work;
        task->data = data;
    }
    return status;
}
