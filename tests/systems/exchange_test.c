/* Each task runs, and the files that one system writes give its results on another.
 *
 * The suite writes in the working folder. It reads from there, and from each folder in LMO_OTHERS,
 * where it has run on other systems. Uniform numbers have the same bits on all of them. */
#include "support/potential.h"
#include "task/tasks.h"

#include <math.h>
#include <string.h>

enum {
    ROWS = 60,
    COLUMNS = 3,
    POINTS = 8
};

typedef enum stored {
    STEPPER,
    SUMMARY,
    FLOW,
    FIT,
    MAP,
    MODEL,
    KINDS
} stored;

static const char *path_of(const char *folder, stored kind, const char *extension)
{
    char *path = test_allocate(4096, 1);
    (void)snprintf(path, 4096, "%s/exchanged-%d.%s", folder, (int)kind, extension);
    return path;
}

/* Its columns have unlike units, and its weights must be rounded to sum to 1. */
static lmo_particles *cloud(uint64_t seed, double low)
{
    seed_random(seed);
    const lmo_span points = uniform_matrix(LMO_F64, ROWS, COLUMNS, low, 3);
    for (int64_t row = 0; row < ROWS; row++)
        set(points, row, 0, 1000 * get(points, row, 0));
    return make_particles(points, uniform_matrix(LMO_F64, ROWS, 1, 1, 2));
}

static lmo_span new_rows(void)
{
    seed_random(3);
    return uniform_matrix(LMO_F64, ROWS, COLUMNS, 0, 3);
}

static lmo_task *task_of(stored kind)
{
    lmo_task *task = NULL;
    if (kind == SUMMARY) {
        task = summary_of(cloud(1, 0), POINTS, 0, 0);
    } else {
        ASSERT_OK(lmo_task_create_match(context, cloud(1, 0), cloud(2, 1), &task));
        ASSERT_OK(lmo_task_set_form(KEEP(task), kind == FLOW ? LMO_FORM_FLOW : LMO_FORM_MAP));
    }
    ASSERT_OK(lmo_task_set_precision(task, LMO_F64));
    return task;
}

static lmo_span read_task(lmo_task *task, stored kind)
{
    return points_of(task, kind == SUMMARY ? POINTS : ROWS, COLUMNS);
}

static lmo_stepper *stepper_of(lmo_span points)
{
    lmo_stepper *stepper = make_stepper(wrap_particles(points), make_lp_norm(3), 1, 0.125);
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.5));
    ASSERT_OK(lmo_stepper_set_temperature(stepper, 0.125));
    return stepper;
}

static lmo_span apply_map(const lmo_map *map)
{
    const lmo_span moved = zeros(LMO_F64, ROWS, COLUMNS);
    ASSERT_OK(lmo_map_apply(map, lmo_view_of(new_rows()), moved));
    return moved;
}

static lmo_span apply_model(const lmo_model *model)
{
    const lmo_span predictions = zeros(LMO_F64, ROWS, 1);
    ASSERT_OK(lmo_model_predict(model, lmo_view_of(new_rows()), predictions));
    return predictions;
}

static lmo_span save_model(const char *path)
{
    const lmo_span inputs = new_rows(), labels = zeros(LMO_F64, ROWS, 1);
    for (int64_t row = 0; row < ROWS; row++)
        set(labels, row, 0, get(inputs, row, 0) - get(inputs, row, 1));
    lmo_task *task;
    lmo_model *model;
    ASSERT_OK(
        lmo_task_create_regression(context, wrap_particles(inputs), lmo_view_of(labels), &task));
    ASSERT_OK(lmo_task_set_width(KEEP(task), 16));
    ASSERT_OK(lmo_task_run(task));
    ASSERT_OK(lmo_model_create(context, task, &model));
    ASSERT_OK(lmo_model_save_file(KEEP(model), path));
    const lmo_span predictions = apply_model(model);
    ck_assert_double_lt(relative_error(predictions, labels), 0.3);
    return predictions;
}

static int stop_early(void *user, double done)
{
    (void)user;
    return done > 0.3;
}

/* These two give what the file should yield, and what it does. */
static lmo_span save(stored kind, const char *path)
{
    if (kind == MODEL)
        return save_model(path);
    if (kind == STEPPER) {
        const lmo_span points = new_rows();
        lmo_stepper *stepper = stepper_of(points);
        ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), 5));
        ASSERT_OK(lmo_stepper_save_file(stepper, path));
        ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), 5));
        return points;
    }
    lmo_task *task = task_of(kind);
    ASSERT_OK(lmo_task_set_progress(task, kind == MAP ? NULL : stop_early, NULL));
    ASSERT_OK(lmo_task_run(task));
    if (kind != MAP) {
        ASSERT_OK(lmo_task_save_file(task, path));
        return read_task(task, kind);
    }
    lmo_map *map;
    ASSERT_OK(lmo_map_create(context, task, &map));
    ASSERT_OK(lmo_map_save_file(KEEP(map), path));
    return apply_map(map);
}

static lmo_span load(stored kind, const char *path)
{
    if (kind == MODEL) {
        lmo_model *model;
        ASSERT_OK(lmo_model_load_file(context, path, &model));
        return apply_model(KEEP(model));
    }
    if (kind == MAP) {
        lmo_map *map;
        ASSERT_OK(lmo_map_load_file(context, path, &map));
        return apply_map(KEEP(map));
    }
    if (kind == STEPPER) {
        const lmo_span points = zeros(LMO_F64, ROWS, COLUMNS);
        lmo_stepper *stepper = stepper_of(points);
        ASSERT_OK(lmo_stepper_load_file(stepper, path));
        ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), 5));
        return points;
    }
    lmo_task *task = task_of(kind);
    ASSERT_OK(lmo_task_load_file(task, path));
    const lmo_span points = read_task(task, kind);
    ASSERT_OK(lmo_task_run(task));
    return points;
}

static void transfer(lmo_span numbers, const char *path, const char *mode)
{
    const size_t count = (size_t)(numbers.rows * numbers.cols);
    FILE *file = fopen(path, mode);
    ck_assert_msg(file, "cannot open %s", path);
    ck_assert_uint_eq(*mode == 'w' ? fwrite(numbers.data, sizeof(double), count, file)
                                   : fread(numbers.data, sizeof(double), count, file),
                      count);
    ck_assert_int_eq(fclose(file), 0);
}

START_TEST(a_file_gives_what_its_writer_got)
{
    const stored kind = (stored)_i;
    const lmo_span expected = save(kind, path_of(".", kind, "lmo"));
    transfer(expected, path_of(".", kind, "f64"), "wb");
    const char *others = getenv("LMO_OTHERS");
    char folders[4096];
    (void)snprintf(folders, sizeof folders, ".;%s", others ? others : "");
    for (const char *folder = strtok(folders, ";"); folder; folder = strtok(NULL, ";")) {
        transfer(expected, path_of(folder, kind, "f64"), "rb");
        /* A model may work in f32. */
        const double error = relative_error(load(kind, path_of(folder, kind, "lmo")), expected);
        ck_assert_msg(error < (kind == MODEL ? 1e-5 : 1e-10), "from %s: %g", folder, error);
    }
}
END_TEST

START_TEST(a_comparison_tells_a_large_shift_from_a_slight_one)
{
    const lmo_particles *x = wrap_particles(new_rows());
    const lmo_span shifted = new_rows();
    for (int64_t row = 0; row < ROWS; row++)
        set(shifted, row, 0, get(shifted, row, 0) + (_i ? 1.5 : 0.01));
    const lmo_particles *y = wrap_particles(shifted);
    lmo_task *task;
    ASSERT_OK(lmo_task_create_comparison(context, x, y, &task));
    ASSERT_OK(lmo_task_run(KEEP(task)));
    ck_assert_double_eq(figure_of(task, LMO_FIGURE_DIFFER), _i);
}
END_TEST

static int standard_normal(void *user, lmo_view points, lmo_span log_density, lmo_span gradient)
{
    (void)user;
    for (int64_t row = 0; row < points.rows; row++) {
        const double x = ((const double *)points.data)[row];
        set(log_density, row, 0, -x * x / 2);
        set(gradient, row, 0, -x);
    }
    return 0;
}

START_TEST(a_sample_has_its_densitys_variance)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_sample(context, standard_normal, NULL,
                                     lmo_view_of(MATRIX(LMO_F64, 1, 1, 1)), &task));
    ASSERT_OK(lmo_task_set_chains(KEEP(task), 16));
    ASSERT_OK(lmo_task_set_draws(task, 200));
    ASSERT_OK(lmo_task_run(task));
    const lmo_span draws = zeros(LMO_F64, 3200, 1);
    ASSERT_OK(lmo_task_read_draws(task, draws));
    double squares = 0;
    for (int64_t row = 0; row < draws.rows; row++)
        squares += get(draws, row, 0) * get(draws, row, 0);
    ck_assert_double_eq_tol(squares / (double)draws.rows, 1, 0.2);
}
END_TEST

static lmo_particles *read_pairs(const char *path)
{
    const lmo_span points = zeros(LMO_F64, 24, 2);
    FILE *file = fopen(path, "r");
    char line[100], *rest;
    for (int64_t row = 0; row < points.rows; row++) {
        ck_assert(file && fgets(line, sizeof line, file));
        set(points, row, 0, strtod(line, &rest));
        set(points, row, 1, strtod(rest + 1, NULL));
    }
    ck_assert_int_eq(fclose(file), 0);
    return wrap_particles(points);
}

/* Its settings are text: "--step-size 0.02". */
START_TEST(a_checkpoint_of_the_first_program_is_compared_to_the_last_bit)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_match(context, read_pairs(TESTS "/checkpoints/flow-1/source.csv"),
                                    read_pairs(TESTS "/checkpoints/flow-1/target.csv"), &task));
    ASSERT_OK(lmo_task_set_step_size(KEEP(task), _i ? nextafter(0.02, 1) : 0.02));
    ASSERT_OK(lmo_task_set_momentum(task, 0.5));
    ASSERT_FAILS(_i ? LMO_ERROR_ARGUMENT : LMO_OK, _i ? "--step-size 0.02" : "",
                 lmo_task_load_file(task, TESTS "/checkpoints/flow-1/step-size.lmo"));
}
END_TEST

START_TEST(the_maps_and_the_model_of_release_1_1_open)
{
    static const char *const maps[] = {TESTS "/stored/1.1/frame.map", TESTS "/stored/1.1/shell.map",
                                       TESTS "/task/match/format-1.map",
                                       TESTS "/task/match/format-2.map"};
    for (int k = 0; k < LENGTH_OF(maps); k++) {
        lmo_map *map;
        ASSERT_OK(lmo_map_load_file(context, maps[k], &map));
        ck_assert_int_gt(lmo_map_dimension(KEEP(map)), 1);
    }
    lmo_model *model;
    ASSERT_OK(lmo_model_load_file(context, TESTS "/stored/1.1/regressor.model", &model));
    ck_assert_int_eq(lmo_model_width(KEEP(model)), 8);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_file_gives_what_its_writer_got, 0, KINDS);
    tcase_add_loop_test(tests, a_comparison_tells_a_large_shift_from_a_slight_one, 0, 2);
    tcase_add_test(tests, a_sample_has_its_densitys_variance);
    tcase_add_loop_test(tests, a_checkpoint_of_the_first_program_is_compared_to_the_last_bit, 0, 2);
    tcase_add_test(tests, the_maps_and_the_model_of_release_1_1_open);
}
