/* The reader of maps. What loads must save as bytes that load too, and must move rows to finite
 * places or fail cleanly. */
#include "fuzz.h"

enum {
    MOST_COLUMNS = 64
};

static uint8_t *save(const lmo_map *map, int64_t *size)
{
    uint8_t *bytes = malloc((size_t)(*size = lmo_map_saved_size(map)));
    require(lmo_map_save(map, bytes, *size) == LMO_OK);
    return bytes;
}

static void try_bytes(const uint8_t *bytes, int64_t count)
{
    lmo_map *map, *again;
    const lmo_status status = lmo_map_load(fuzz_context(), bytes, count, &map);
    require(status == LMO_OK || status == LMO_ERROR_FORMAT);
    if (status != LMO_OK)
        return;
    uint8_t *saved = save(map, &count);
    require(lmo_map_load(fuzz_context(), saved, count, &again) == LMO_OK);
    const int64_t cols = lmo_map_dimension(map);
    double numbers[SAMPLE_ROWS * MOST_COLUMNS] = {1, -1e300, 3};
    int64_t columns[MOST_COLUMNS];
    const lmo_span rows = lmo_span_f64(numbers, SAMPLE_ROWS, cols);
    if (cols <= MOST_COLUMNS && lmo_map_apply(map, lmo_view_of(rows), rows) == LMO_OK)
        require_numbers(rows, false);
    if (cols <= MOST_COLUMNS && !lmo_map_apply_table(again, sample_table(0), rows, columns, cols))
        require_numbers(rows, true);
    free(saved);
    lmo_map_destroy(again);
    lmo_map_destroy(map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t *sound;
    static int64_t count;
    if (!sound) {
        lmo_task *task = NULL;
        lmo_map *map = NULL;
        require(!(
            lmo_task_create_table_match(fuzz_context(), sample_table(0), sample_table(1), &task) ||
            lmo_task_set_blur(task, 0.5) || lmo_task_run(task) ||
            lmo_map_create(fuzz_context(), task, &map)));
        sound = save(map, &count);
        lmo_map_destroy(map);
        lmo_task_destroy(task);
    }
    try_forgeries(data, size, sound, count, try_bytes);
    return 0;
}
