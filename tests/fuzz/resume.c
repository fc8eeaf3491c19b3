/* The reader of a task's checkpoints. What loads must take a step and give its points, or fail
 * cleanly. The first byte chooses a summary, a smooth map or a flow. */
#include "fuzz.h"

#include <stdio.h>
#include <unistd.h>

enum {
    KINDS = 3,
    POINTS = 3,
    MOST_BYTES = 1 << 14
};

static int kind;

static int stop(void *user, double done)
{
    return !user && done > 0;
}

static lmo_task *make_task(void)
{
    lmo_context *context = fuzz_context();
    lmo_task *task = NULL;
    require(kind == 0
                ? !lmo_task_create_table_summary(context, sample_table(0), POINTS, &task)
                : !(lmo_task_create_table_match(context, sample_table(0), sample_table(1), &task) ||
                    lmo_task_set_form(task, kind == 1 ? LMO_FORM_MAP : LMO_FORM_FLOW)));
    return task;
}

static void try_bytes(const uint8_t *bytes, int64_t count)
{
    double numbers[SAMPLE_ROWS * 3];
    const lmo_span points =
        lmo_span_f64(numbers, kind == 0 ? POINTS : SAMPLE_ROWS, 2 + (kind == 0));
    lmo_task *task = make_task();
    if (!(lmo_task_load_file(task, as_file(bytes, (size_t)count)) ||
          lmo_task_set_progress(task, stop, NULL) || lmo_task_run(task) ||
          lmo_task_read_points(task, points)))
        require_numbers(points, true);
    lmo_task_destroy(task);
}

static int64_t save(uint8_t *bytes)
{
    char path[] = "checkpoint-XXXXXX";
    lmo_task *task = make_task();
    require(!(close(mkstemp(path)) || lmo_task_save_file(task, path)));
    FILE *file = fopen(path, "rb");
    require(file != NULL);
    const size_t count = fread(bytes, 1, MOST_BYTES, file);
    require(feof(file) && !fclose(file) && !remove(path));
    lmo_task_destroy(task);
    return (int64_t)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t sound[KINDS][MOST_BYTES];
    static int64_t counts[KINDS];
    if (size == 0)
        return 0;
    kind = data[0] % KINDS;
    counts[kind] = counts[kind] ? counts[kind] : save(sound[kind]);
    try_forgeries(data + 1, size - 1, sound[kind], counts[kind], try_bytes);
    return 0;
}
