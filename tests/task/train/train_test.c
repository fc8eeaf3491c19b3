/* The training task, on data whose law is known. */
#include "training.h"

static double figure(lmo_task *task, lmo_figure which)
{
    double value;
    ASSERT_OK(lmo_task_measure(task, which, &value));
    return value;
}

/* The root mean square error on new rows, over the labels' deviation. */
static double test_error(lmo_task *task)
{
    const examples test = mixed_units(500);
    const lmo_span predictions = run_and_predict(task, test.inputs);
    double sum = 0;
    for (int64_t i = 0; i < test.labels.rows; i++)
        sum += pow(get(predictions, i, 0) - get(test.labels, i, 0), 2);
    return sqrt(sum / 500) / (1000 * M_SQRT2);
}

/* A loop test tries the members, and then the two-layer network. */
static lmo_task *of_kind(lmo_task *task, int has_two_layers)
{
    ASSERT_OK(lmo_task_set_two_layer(task, has_two_layers));
    return task;
}

static lmo_task *short_task(examples data, int64_t steps)
{
    lmo_task *task = make_regression(data, lmo_span_none());
    ASSERT_OK(lmo_task_set_steps(task, steps));
    ASSERT_OK(lmo_task_set_width(task, 32));
    ASSERT_OK(lmo_task_set_minibatch(task, 64));
    return task;
}

START_TEST(raw_columns_need_no_setting)
{
    lmo_task *task = of_kind(make_regression(mixed_units(900), lmo_span_none()), _i);
    ck_assert_double_lt(test_error(task), 0.1);
    ck_assert_double_lt(figure(task, LMO_FIGURE_RELATIVE_LOSS), 0.01);
    ck_assert_double_eq(figure(task, LMO_FIGURE_STEPS_TAKEN),
                        figure(task, LMO_FIGURE_STEPS_PLANNED));
    ck_assert_double_eq(figure(task, LMO_FIGURE_WIDTH), _i ? 64 : 32);
    ck_assert(!_i || figure(task, LMO_FIGURE_MINIBATCH) == 128);
    ck_assert_int_eq(isnan(figure(task, LMO_FIGURE_HELD_OUT_LOSS)) != 0, _i);
    ck_assert_double_eq(figure(task, LMO_FIGURE_STANDARDISED), 1);
    const lmo_span scales = zeros(LMO_F64, 1, 4);
    ASSERT_OK(lmo_task_read_scales(task, scales));
    ck_assert_double_eq_tol(get(scales, 0, 0), 60, 6);
    ck_assert_double_eq_tol(get(scales, 0, 1), 1e-7, 1e-8);
}
END_TEST

START_TEST(every_variant_learns)
{
    lmo_task *task = of_kind(short_task(mixed_units(900), 200), _i % 2);
    ASSERT_OK(lmo_task_set_precision(task, use_variant(_i / 2)));
    ck_assert_double_lt(test_error(task), 0.2);
}
END_TEST

START_TEST(every_norm_and_activation_gets_a_good_step)
{
    lmo_task *task = short_task(mixed_units(900), 400);
    lmo_norm *norm = make_lp_norm((double[]){INFINITY, 2, 1.5}[_i]);
    ASSERT_OK(lmo_norm_set_radius(norm, 1000));
    ASSERT_OK(lmo_task_set_norm(task, norm, _i > 0));
    ASSERT_OK(lmo_task_set_activation(task, _i == 0 ? LMO_ACTIVATION_TANH : LMO_ACTIVATION_RELU));
    ck_assert_double_lt(test_error(task), 0.3);
}
END_TEST

START_TEST(a_missing_value_code_does_little_harm)
{
    const examples data = mixed_units(900);
    for (int64_t i = 0; i < 900; i += 100)
        set(data.inputs, i, 2, i > 0 ? 999999 : -1e300);
    ck_assert_double_lt(test_error(of_kind(make_regression(data, lmo_span_none()), _i)), 0.2);
}
END_TEST

START_TEST(classes_keep_their_numbers)
{
    const examples test = rings(LMO_F32, 300);
    lmo_task *task = of_kind(make_classification(rings(LMO_F32, 300)), _i);
    ASSERT_OK(lmo_task_set_steps(task, 300));
    const lmo_span predictions = run_and_predict(task, test.inputs);
    ck_assert(same_bits(predictions, test.labels));
}
END_TEST

/* The best prediction is 0, and one that fitted the noise would have a mean square near 1. */
START_TEST(noise_is_not_fitted_and_ends_the_run)
{
    const examples data = {normal_matrix(LMO_F64, 900, 10, 0, 1),
                           normal_matrix(LMO_F64, 900, 1, 0, 1)};
    lmo_task *task = of_kind(make_regression(data, lmo_span_none()), _i);
    const lmo_span predictions = run_and_predict(task, normal_matrix(LMO_F64, 500, 10, 0, 1));
    double sum = 0;
    for (int64_t i = 0; i < 500; i++)
        sum += pow(get(predictions, i, 0), 2) / 500;
    ck_assert_double_lt(sum, 0.15);
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_CONVERGED);
}
END_TEST

/* Where the inputs tell nothing, the least squares are at the weighted mean of the labels. */
START_TEST(weights_count)
{
    const examples data = {MATRIX(LMO_F64, 5, 1, 0, 0, 1, 1, 1e9),
                           MATRIX(LMO_F64, 5, 2, 0, 7, 4, 7, 10, 7, 14, 7, 1e9, 0)};
    lmo_task *task = of_kind(make_regression(data, MATRIX(LMO_F64, 5, 1, 3, 1, 1, 3, 0)), _i);
    const lmo_span predictions = run_and_predict(task, MATRIX(LMO_F64, 2, 1, 0, 1));
    ck_assert_double_eq_tol(get(predictions, 0, 0), 1, 0.2);
    ck_assert_double_eq_tol(get(predictions, 1, 0), 13, 0.2);
    ck_assert_double_eq(get(predictions, 0, 1), 7);
}
END_TEST

static int stop_once(void *user, double done)
{
    double *last = user;
    const bool stops = *last < 0.5 && done >= 0.5;
    ck_assert(done > *last && done <= 1);
    *last = done;
    return stops;
}

START_TEST(neither_order_nor_threads_nor_a_stop_changes_the_model)
{
    const examples data = rings(LMO_F64, 150);
    const examples reversed = {zeros(LMO_F64, 150, 2), zeros(LMO_F64, 150, 1)};
    for (int64_t i = 0; i < 150; i++) {
        set(reversed.labels, i, 0, get(data.labels, 149 - i, 0));
        for (int k = 0; k < 2; k++)
            set(reversed.inputs, i, k, get(data.inputs, 149 - i, k));
    }
    lmo_span neurons[3];
    for (int run = 0; run < 3; run++) {
        lmo_task *task = of_kind(make_classification(run == 1 ? reversed : data), _i);
        double last = 0;
        ASSERT_OK(lmo_context_set_threads(context, 1 + run));
        ASSERT_OK(lmo_task_set_steps(task, 20));
        ASSERT_OK(lmo_task_set_width(task, _i ? 256 : 40));
        ASSERT_OK(_i ? LMO_OK : lmo_task_set_members(task, 2));
        ASSERT_OK(_i ? LMO_OK : lmo_task_set_minibatch(task, 700));
        ASSERT_OK(lmo_task_set_seed(task, run == 2));
        ASSERT_OK(lmo_task_set_progress(task, run == 1 ? stop_once : NULL, &last));
        ASSERT_OK(lmo_task_run(task));
        ck_assert_int_eq(lmo_task_outcome(task),
                         run == 1 ? LMO_OUTCOME_STOPPED : LMO_OUTCOME_STEPS_DONE);
        ASSERT_OK(lmo_task_run(task));
        lmo_model *model;
        ASSERT_OK(lmo_model_create(context, task, &model));
        neurons[run] = zeros(LMO_F32, _i ? 256 : 2, _i ? 6 : lmo_model_dimension(model));
        ASSERT_OK(lmo_model_read_neurons(model, neurons[run]));
        lmo_model_destroy(model);
    }
    ck_assert(same_bits(neurons[0], neurons[1]));
    ck_assert(!same_bits(neurons[0], neurons[2]));
}
END_TEST

/* In the task's units the rows are z = y = ±1, and the neuron (0, 1, 1) predicts 1,
 * so every row that has an error has y = -1, and each step has the direction (1, -1, -1). */
START_TEST(a_given_start_takes_the_given_step)
{
    const examples data = {MATRIX(LMO_F64, 2, 1, -1, 1), MATRIX(LMO_F64, 2, 1, 10, 30)};
    lmo_task *task = make_regression(data, lmo_span_none());
    ASSERT_OK(lmo_task_set_neurons(task, lmo_view_of(MATRIX(LMO_F32, 1, 3, 0, 1, 1))));
    ASSERT_OK(lmo_task_set_units(task, LMO_UNITS_RAW));
    ASSERT_OK(lmo_task_set_precision(task, LMO_F64));
    ASSERT_OK(lmo_task_set_step_size(task, 0.1 * sqrt(3)));
    ASSERT_OK(lmo_task_set_steps(task, 1));
    const lmo_span predictions = run_and_predict(task, data.inputs);
    ck_assert_double_eq_tol(get(predictions, 0, 0), 20 + 10 * 0.9 * (0.9 - 0.1), 1e-12);
    ck_assert_double_eq_tol(get(predictions, 1, 0), 20 + 10 * 0.9 * (0.9 + 0.1), 1e-12);
}
END_TEST

START_TEST(strong_regularisation_leaves_the_mean)
{
    lmo_task *task = of_kind(short_task(mixed_units(900), 100), _i);
    ASSERT_OK(lmo_task_set_regularisation(task, 100));
    ck_assert_double_eq_tol(test_error(task), 1, 0.15);
}
END_TEST

START_TEST(a_bad_step_size_is_told)
{
    const examples data = mixed_units(200);
    lmo_task *task = short_task(data, 50);
    ASSERT_OK(lmo_task_set_step_size(task, 30));
    ASSERT_OK(lmo_task_run(task));
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_STALLED);
    task = short_task(data, 50);
    ASSERT_OK(lmo_task_set_step_size(task, 1e30));
    ASSERT_FAILS(LMO_ERROR_NUMERICAL, "lower the step size", lmo_task_run(task));
}
END_TEST

START_TEST(one_row_or_one_class_is_predicted)
{
    const examples one = {MATRIX(LMO_F32, 1, 2, 3, 4), MATRIX(LMO_F32, 1, 1, 5)};
    const lmo_span elsewhere = MATRIX(LMO_F64, 1, 2, -1e300, 0);
    ck_assert_double_eq(
        get(run_and_predict(of_kind(make_regression(one, lmo_span_none()), _i), elsewhere), 0, 0),
        5);
    ck_assert_double_eq(
        get(run_and_predict(of_kind(make_classification(one), _i), elsewhere), 0, 0), 5);
}
END_TEST

START_TEST(mistakes_are_refused)
{
    const examples data = rings(LMO_F64, 10001);
    const lmo_particles *inputs = wrap_particles(data.inputs);
    lmo_task *task;
    ASSERT_FAILS(
        LMO_ERROR_ARGUMENT, "labels has 2 rows, and inputs 10001",
        lmo_task_create_regression(context, inputs, lmo_view_of(zeros(LMO_F64, 2, 1)), &task));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "classes come in one",
                 lmo_task_create_classification(context, inputs, lmo_view_of(data.inputs), &task));
    const lmo_span labels = zeros(LMO_F64, 10001, 1);
    for (int64_t i = 0; i < labels.rows; i++)
        set(labels, i, 0, (double)i);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "over 10000 classes",
                 lmo_task_create_classification(context, inputs, lmo_view_of(labels), &task));
    set(labels, 3, 0, 0.5);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "0.5 in row 3",
                 lmo_task_create_classification(context, inputs, lmo_view_of(labels), &task));
    set(labels, 3, 0, NAN);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "row 3",
                 lmo_task_create_regression(context, inputs, lmo_view_of(labels), &task));

    task = make_classification(rings(LMO_F64, 9));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "width", lmo_task_set_width(task, 0));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "members", lmo_task_set_members(task, 0));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "two_layer", lmo_task_set_two_layer(task, 2));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "minibatch", lmo_task_set_minibatch(task, 0));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "activation", lmo_task_set_activation(task, 0));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "regularisation", lmo_task_set_regularisation(task, -1));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no lambda", lmo_task_set_lambda(task, 1));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "training task", lmo_task_save_file(task, "unwritten"));
    ASSERT_OK(lmo_task_set_neurons(task, lmo_view_of(zeros(LMO_F64, 4, 5))));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "2 weights, a bias and 3 output weights", lmo_task_run(task));
    ASSERT_OK(lmo_task_set_neurons(task, lmo_view_of(zeros(LMO_F64, 4, 6))));
    ASSERT_OK(lmo_task_set_width(task, 5));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "the width is 5", lmo_task_run(task));
    ASSERT_OK(lmo_task_set_width(task, 4));
    ASSERT_OK(lmo_task_set_members(task, 2));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "has no members", lmo_task_run(task));
    ASSERT_OK(lmo_task_set_members(task, 1));
    ck_assert_double_eq(figure(task, LMO_FIGURE_WIDTH), 4);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "has begun", lmo_task_set_width(task, 4));

    lmo_model *model;
    ASSERT_OK(lmo_task_create_summary(context, inputs, 1, &task));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no width", lmo_task_set_width(KEEP(task), 4));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "no model", lmo_model_create(context, task, &model));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, raw_columns_need_no_setting, 0, 2);
    tcase_add_loop_test(tests, every_variant_learns, 0, 2 * variant_count());
    tcase_add_loop_test(tests, every_norm_and_activation_gets_a_good_step, 0, 3);
    tcase_add_loop_test(tests, a_missing_value_code_does_little_harm, 0, 2);
    tcase_add_loop_test(tests, classes_keep_their_numbers, 0, 2);
    tcase_add_loop_test(tests, noise_is_not_fitted_and_ends_the_run, 0, 2);
    tcase_add_loop_test(tests, weights_count, 0, 2);
    tcase_add_loop_test(tests, neither_order_nor_threads_nor_a_stop_changes_the_model, 0, 2);
    tcase_add_test(tests, a_given_start_takes_the_given_step);
    tcase_add_loop_test(tests, strong_regularisation_leaves_the_mean, 0, 2);
    tcase_add_test(tests, a_bad_step_size_is_told);
    tcase_add_loop_test(tests, one_row_or_one_class_is_predicted, 0, 2);
    tcase_add_test(tests, mistakes_are_refused);
}
