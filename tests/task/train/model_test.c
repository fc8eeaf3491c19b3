/* Models and their files. The two files beside this one were written from the layout in the manual,
 * not by the library. Every release must open them, so they never change. In both, the columns have
 * the origins 10 and -1, and the scales 2 and 1/2. */
#include "training.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static lmo_model *load(const char *path)
{
    lmo_model *model;
    ASSERT_OK(lmo_model_load_file(context, path, &model));
    return model;
}

/* Its ReLU neurons are (1, 0, 0.5, 2), (0, -1, 0, -4) and (1, 1, -1, 0.5), and a label is
 * 100 + 8f. The last rows are 4e and 5·10²⁹ scales out, which read as 8 and 18. */
START_TEST(a_stored_regression_predicts_by_its_formula)
{
    const lmo_dtype dtype = use_variant(_i);
    lmo_model *model = load("format-1-regression.lmo");
    const lmo_span inputs = MATRIX(dtype, 4, 2, 12, 0, 4, -2, 10 + 8 * M_E, -1, 1e30, -1);
    const lmo_span predictions = zeros(LMO_F64, 4, 1);
    ASSERT_OK(lmo_model_predict(model, lmo_view_of(inputs), predictions));
    const lmo_span expected = MATRIX(LMO_F64, 4, 1, 100 + 8 * (3 + 1) / 3.0, 100 + 8 * -8 / 3.0,
                                     100 + 8 * (17 + 3.5) / 3, 100 + 8 * (37 + 8.5) / 3);
    ck_assert_double_lt(relative_error(predictions, expected), dtype == LMO_F32 ? 1e-6 : 1e-14);
    ck_assert_int_eq(lmo_model_input_count(model), 2);
    ck_assert_int_eq(lmo_model_class_count(model), 0);
    ck_assert_int_eq(lmo_model_width(model), 3);
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no classes",
                 lmo_model_predict_probabilities(model, lmo_view_of(inputs), predictions));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the model has 2 columns",
                 lmo_model_predict(model, lmo_view_of(expected), predictions));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "predictions",
                 lmo_model_predict(model, lmo_view_of(inputs), inputs));
    set(inputs, 1, 0, NAN);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row 1",
                 lmo_model_predict(model, lmo_view_of(inputs), predictions));
    lmo_model_destroy(model);
}
END_TEST

/* Its one tanh neuron is (1, -0.5, 0.25, 1, -2), for the classes -2 and 5. The rows are more than
 * one block holds. */
START_TEST(a_stored_classifier_predicts_by_its_formula)
{
    enum {
        ROWS = 530000
    };
    lmo_model *model = load("format-1-classification.lmo");
    const lmo_span inputs = uniform_matrix(LMO_F64, ROWS, 2, -1.9, 0.9);
    const lmo_span classes = zeros(LMO_F32, ROWS, 1), probabilities = zeros(LMO_F64, ROWS, 2);
    for (int64_t i = 0; i < ROWS; i++)
        set(inputs, i, 0, 10 + get(inputs, i, 0));
    ASSERT_OK(lmo_model_predict(model, lmo_view_of(inputs), classes));
    ASSERT_OK(lmo_model_predict_probabilities(model, lmo_view_of(inputs), probabilities));
    for (int64_t i = 0; i < ROWS; i += 997) {
        const double h = tanh((get(inputs, i, 0) - 10) / 2 - (get(inputs, i, 1) + 1) + 0.25);
        ck_assert_double_eq(get(classes, i, 0), h > 0 ? -2 : 5);
        ck_assert_double_eq_tol(get(probabilities, i, 0), 1 / (1 + exp(-3 * h)), 1e-13);
        ck_assert_double_eq_tol(get(probabilities, i, 1), 1 / (1 + exp(3 * h)), 1e-13);
    }
    const lmo_span found = zeros(LMO_F64, 2, 1);
    ASSERT_OK(lmo_model_read_classes(model, found));
    ck_assert(same_bits(found, MATRIX(LMO_F64, 2, 1, -2, 5)));
    lmo_model_destroy(model);
}
END_TEST

START_TEST(another_context_predicts_the_same_from_the_file)
{
    const examples data = mixed_units(100);
    lmo_task *task = make_regression(data, lmo_span_none());
    ASSERT_OK(lmo_task_set_steps(task, 20));
    ASSERT_OK(lmo_task_set_activation(task, LMO_ACTIVATION_SIGMOID));
    const lmo_span expected = run_and_predict(task, data.inputs);
    char path[] = "/tmp/lmo-model-XXXXXX";
    close(mkstemp(path));
    lmo_model *model;
    ASSERT_OK(lmo_model_create(context, task, &model));
    ASSERT_OK(lmo_model_save_file(model, path));
    lmo_model_destroy(model);

    lmo_context *other;
    ASSERT_OK(lmo_context_create(&other));
    ASSERT_OK(lmo_model_load_file(other, path, &model));
    lmo_context_destroy(other);
    const lmo_span found = zeros(LMO_F64, 100, 1);
    ASSERT_OK(lmo_model_predict(model, lmo_view_of(data.inputs), found));
    ck_assert(same_bits(found, expected));
    lmo_model_destroy(model);
    ck_assert_int_eq(remove(path), 0);
    ASSERT_FAILS(LMO_ERROR_IO, path, lmo_model_load_file(context, path, &model));
}
END_TEST

/* Gives the bytes a right CRC-64/XZ, one bit at a time. */
static void seal(unsigned char *bytes, int64_t size)
{
    uint64_t crc = UINT64_MAX;
    for (int64_t i = 0; i < size - 8; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * UINT64_C(0xc96c5795d7870f42);
    }
    for (int i = 0; i < 8; i++)
        bytes[size - 8 + i] = (unsigned char)(~crc >> 8 * i);
}

/* It has names for its classes, knots, and a derived variable. */
static lmo_model *small_ensemble(void)
{
    static const char *const names[] = {"no", "yes"};
    const lmo_span inputs = normal_matrix(LMO_F64, 6, 2, 0, 1);
    for (int64_t i = 0; i < inputs.rows; i++)
        set(inputs, i, 1, get(inputs, i, 0) + 1e-3 * get(inputs, i, 1));
    lmo_table *x, *y;
    lmo_task *task;
    lmo_model *model;
    ASSERT_OK(lmo_table_create(context, "x", 6, &x));
    ASSERT_OK(lmo_table_add_numbers(KEEP(x), "", lmo_view_of(inputs)));
    ASSERT_OK(lmo_table_create(context, "y", 6, &y));
    ASSERT_OK(lmo_table_add_text(KEEP(y), "", lmo_view_of(MATRIX(LMO_F64, 6, 1, 0, 1, 1, 0, 1, 0)),
                                 names, 2));
    ASSERT_OK(lmo_task_create_training(context, x, y, &task));
    ASSERT_OK(lmo_task_set_width(KEEP(task), 1));
    ASSERT_OK(lmo_task_set_members(task, 1));
    ASSERT_OK(lmo_model_create(context, task, &model));
    return model;
}

START_TEST(damage_is_refused)
{
    lmo_model *model = _i == 2
                           ? small_ensemble()
                           : load(_i ? "format-1-regression.lmo" : "format-1-classification.lmo");
    const int64_t size = lmo_model_saved_size(model);
    unsigned char *saved = test_allocate(size, 1), *bytes = test_allocate(size, 1);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "capacity", lmo_model_save(model, saved, size - 1));
    ASSERT_OK(lmo_model_save(model, saved, size));
    lmo_model_destroy(model);
    for (int64_t i = 0; i < size; i++) {
        ASSERT_FAILS(LMO_ERROR_FORMAT, "model", lmo_model_load(context, saved, i, &model));
        memcpy(bytes, saved, (size_t)size);
        bytes[i] ^= 0x40;
        ASSERT_FAILS(LMO_ERROR_FORMAT, "model", lmo_model_load(context, bytes, size, &model));
        ck_assert_ptr_null(model);

        /* With a right checksum it may be another model, which must then be whole. */
        seal(bytes, size);
        const lmo_status status = lmo_model_load(context, bytes, size, &model);
        ck_assert(status == LMO_OK || status == LMO_ERROR_FORMAT);
        if (model) {
            const lmo_status used =
                lmo_model_predict(model, lmo_view_of(zeros(LMO_F64, 1, 2)), zeros(LMO_F64, 1, 1));
            ck_assert(used == LMO_OK || used == LMO_ERROR_NUMERICAL);
        }
        lmo_model_destroy(model);
    }
    saved[8] = 3;
    seal(saved, size);
    ASSERT_FAILS(LMO_ERROR_FORMAT, "newer", lmo_model_load(context, saved, size, &model));
    ASSERT_FAILS(LMO_ERROR_FORMAT, "not a liblmo model",
                 lmo_model_load_file(context, "../../checkpoints/format-1-manual-f64.lmo", &model));
    ck_assert_int_eq(lmo_model_saved_size(NULL) + lmo_model_width(NULL), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_stored_regression_predicts_by_its_formula, 0, variant_count());
    tcase_add_test(tests, a_stored_classifier_predicts_by_its_formula);
    tcase_add_test(tests, another_context_predicts_the_same_from_the_file);
    tcase_add_loop_test(tests, damage_is_refused, 0, 3);
}
