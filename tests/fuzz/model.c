/* The reader of models. What loads must save as bytes that load too, and must predict finite
 * numbers or fail cleanly. */
#include "fuzz.h"

enum {
    MOST_COLUMNS = 64
};

static uint8_t *save(const lmo_model *model, int64_t *size)
{
    uint8_t *bytes = malloc((size_t)(*size = lmo_model_saved_size(model)));
    require(lmo_model_save(model, bytes, *size) == LMO_OK);
    return bytes;
}

static void predict(const lmo_model *model)
{
    static const double numbers[SAMPLE_ROWS * MOST_COLUMNS] = {1, -1e300, 3};
    double results[SAMPLE_ROWS * MOST_COLUMNS];
    const lmo_view inputs = lmo_view_f64(numbers, SAMPLE_ROWS, lmo_model_input_count(model));
    const lmo_span labels = lmo_span_f64(results, SAMPLE_ROWS, lmo_model_label_count(model)),
                   chances = lmo_span_f64(results, SAMPLE_ROWS, lmo_model_class_count(model));
    if (inputs.cols > MOST_COLUMNS || labels.cols > MOST_COLUMNS || chances.cols > MOST_COLUMNS)
        return;
    if (lmo_model_predict(model, inputs, labels) == LMO_OK)
        require_numbers(labels, false);
    if (lmo_model_predict_table(model, sample_table(0), labels) == LMO_OK)
        require_numbers(labels, false);
    if (lmo_model_predict_table_probabilities(model, sample_table(1), chances) == LMO_OK)
        require_numbers(chances, false);
}

static void try_bytes(const uint8_t *bytes, int64_t count)
{
    lmo_model *model, *again;
    const lmo_status status = lmo_model_load(fuzz_context(), bytes, count, &model);
    require(status == LMO_OK || status == LMO_ERROR_FORMAT);
    if (status != LMO_OK)
        return;
    uint8_t *saved = save(model, &count);
    require(lmo_model_load(fuzz_context(), saved, count, &again) == LMO_OK);
    predict(again);
    free(saved);
    lmo_model_destroy(again);
    lmo_model_destroy(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const double labels[SAMPLE_ROWS] = {0, 1, 0, 2};
    static uint8_t *sound[2];
    static int64_t counts[2];
    const size_t has_classes = size % 2;
    if (!sound[has_classes]) {
        lmo_task *task = NULL;
        lmo_model *model = NULL;
        require(!(
            (has_classes ? lmo_task_create_table_classification : lmo_task_create_table_regression)(
                fuzz_context(), sample_table(0), lmo_view_f64(labels, SAMPLE_ROWS, 1), &task) ||
            lmo_task_set_width(task, 2) || lmo_model_create(fuzz_context(), task, &model)));
        sound[has_classes] = save(model, &counts[has_classes]);
        lmo_model_destroy(model);
        lmo_task_destroy(task);
    }
    try_forgeries(data, size, sound[has_classes], counts[has_classes], try_bytes);
    return 0;
}
