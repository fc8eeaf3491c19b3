/* Each request for memory or a thread fails in turn, and steps after the first make none. */
#include "ledger.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCKS = 3,
    STEPS = 6
};

typedef struct scene {
    lmo_span x, y;
    lmo_context *context;
    lmo_particles *particles, *target;
    lmo_kernel *kernel;
    lmo_objective *objective, *terms[2], *score;
    lmo_norm *norm, *blocks[BLOCKS];
    lmo_stepper *stepper;
    lmo_task *task;
    lmo_table *tables[2];
    lmo_map *maps[2];
    lmo_model *models[2];
} scene;

/* The call succeeds, or else it met the doomed request and succeeds the next time. */
#define ATTEMPT(call)                                          \
    do {                                                       \
        const bool is_ahead = ledger.requests < ledger.doomed; \
        if (must_repeat(s, COUNTED(call), is_ahead, #call))    \
            must_repeat(s, COUNTED(call), false, #call);       \
    } while (0)

static bool must_repeat(const scene *s, lmo_status status, bool was_ahead, const char *call)
{
    const bool was_refused = was_ahead && ledger.requests >= ledger.doomed;
    const char *message = lmo_context_message(s->context);
    if (status != LMO_OK && !(was_refused && status == LMO_ERROR_MEMORY && *message))
        ck_abort_msg("with request %d refused, %s gave \"%s\" (%s)", (int)ledger.doomed, call,
                     lmo_status_name(status), message);
    return status != LMO_OK;
}

static void use_mmd(scene *s, lmo_kernel_kind kind)
{
    ATTEMPT(lmo_kernel_create(s->context, kind, 2, &s->kernel));
    ATTEMPT(lmo_objective_create_mmd(s->context, s->kernel, s->target, &s->objective));
}

static void energy(scene *s)
{
    use_mmd(s, LMO_KERNEL_ENERGY);
}

static void sliced(scene *s)
{
    energy(s);
    ATTEMPT(lmo_objective_set_slices(s->objective, 6));
}

static void gaussian(scene *s)
{
    use_mmd(s, LMO_KERNEL_GAUSSIAN);
}

static void gridded(scene *s)
{
    gaussian(s);
    ATTEMPT(lmo_objective_set_tolerance(s->objective, 1e-2));
}

static void drmmd(scene *s)
{
    double median;
    ATTEMPT(lmo_median_bandwidth(s->target, s->particles, 0, &median));
    ATTEMPT(lmo_kernel_create(s->context, LMO_KERNEL_GAUSSIAN, median, &s->kernel));
    ATTEMPT(lmo_objective_create_drmmd(s->context, s->kernel, s->target, 0.01, &s->objective));
}

static void adaptive_drmmd(scene *s)
{
    drmmd(s);
    ATTEMPT(lmo_objective_set_adaptive_lambda(s->objective, 1, 0.01));
}

static void low_rank(scene *s)
{
    drmmd(s);
    ATTEMPT(lmo_objective_set_tolerance(s->objective, 1e-3));
}

static void sinkhorn(scene *s)
{
    ATTEMPT(lmo_objective_create_sinkhorn(s->context, s->target, 0, INFINITY, &s->objective));
    const lmo_span means = zeros((lmo_dtype)s->x.dtype, s->x.rows, s->x.cols);
    ATTEMPT(lmo_objective_apply_plan(s->objective, s->particles, lmo_view_of(s->y), means));
}

static void network(scene *s)
{
    lmo_view inputs = lmo_view_of(s->y);
    lmo_view labels = inputs;
    inputs.cols -= 3;
    labels.cols = 2;
    ATTEMPT(lmo_objective_create_network(s->context, LMO_ACTIVATION_TANH, 1, 2, LMO_LOSS_SQUARED,
                                         inputs, labels, &s->objective));
    ATTEMPT(lmo_objective_set_minibatch(s->objective, 5));
    const lmo_span predictions = zeros((lmo_dtype)inputs.dtype, inputs.rows, 2);
    ATTEMPT(lmo_objective_predict(s->objective, s->particles, inputs, predictions));
}

static void callback(scene *s)
{
    ATTEMPT(lmo_objective_create_callback(s->context, quadratic, NULL, &s->objective));
    ATTEMPT(lmo_objective_check_gradient(s->objective, s->particles, 0, NULL, NULL, NULL));
}

static void sum(scene *s)
{
    adaptive_drmmd(s);
    s->terms[0] = s->objective;
    ATTEMPT(lmo_objective_create_callback(s->context, quadratic, NULL, &s->terms[1]));
    ATTEMPT(lmo_objective_create_sum(s->context, s->terms, (double[]){1, 0.5}, 2, &s->objective));
}

static void stein(scene *s)
{
    callback(s);
    s->terms[0] = s->objective;
    ATTEMPT(
        lmo_objective_create_svgd(s->context, s->terms[0], LMO_KERNEL_GAUSSIAN, 0, &s->objective));
}

static void automatic(scene *s)
{
    ATTEMPT(lmo_stepper_create_auto(s->context, s->particles, s->objective, STEPS, &s->stepper));
}

static void follow_norm(scene *s)
{
    const lmo_span norms = zeros((lmo_dtype)s->y.dtype, s->y.rows, 1);
    const lmo_span directions = copy_as((lmo_dtype)s->y.dtype, s->y);
    ATTEMPT(lmo_norm_primal(s->norm, lmo_view_of(s->y), norms));
    ATTEMPT(lmo_norm_dual(s->norm, lmo_view_of(s->y), norms));
    ATTEMPT(lmo_norm_oracle(s->norm, 1, lmo_view_of(s->y), directions, norms));
    ATTEMPT(lmo_stepper_create(s->context, s->particles, s->norm, 0, 0.05, &s->stepper));
}

static void plain(scene *s)
{
    ATTEMPT(lmo_norm_create_lp(s->context, 3, &s->norm));
    follow_norm(s);
}

static void noisy(scene *s)
{
    plain(s);
    ATTEMPT(lmo_stepper_set_momentum(s->stepper, 0.5));
    ATTEMPT(lmo_stepper_set_adaptive(s->stepper, LMO_ADAPTIVE_PER_PARTICLE, 1));
    ATTEMPT(lmo_stepper_set_temperature(s->stepper, 0.01));
    ATTEMPT(lmo_stepper_set_injection(s->stepper, 0.1));
}

static void fitted_score(scene *s)
{
    noisy(s);
    ATTEMPT(lmo_objective_create_gaussian_score(s->context, &s->score));
    ATTEMPT(lmo_stepper_set_drift(s->stepper, LMO_DRIFT_SCORE_CORRECTED, s->score));
}

static void density_score(scene *s)
{
    noisy(s);
    ATTEMPT(lmo_objective_create_kde_score(s->context, 0, &s->score));
    ATTEMPT(lmo_stepper_set_drift(s->stepper, LMO_DRIFT_DETERMINISTIC, s->score));
}

/* For d = 18. */
static void layered(scene *s)
{
    ATTEMPT(lmo_norm_create_matrix(s->context, LMO_NORM_NUCLEAR, 2, 3, &s->blocks[0]));
    ATTEMPT(lmo_norm_create_scion(s->context, LMO_SCION_SPECTRAL, 3, 2, &s->blocks[1]));
    ATTEMPT(lmo_norm_set_polar_method(s->blocks[1], LMO_POLAR_EXPRESS, 1e-3));
    ATTEMPT(lmo_norm_create_matrix(s->context, LMO_NORM_COLUMN, 2, 3, &s->blocks[2]));
    const lmo_norm_block blocks[] = {{s->blocks[0], 6}, {s->blocks[1], 6}, {s->blocks[2], 6}};
    ATTEMPT(lmo_norm_create_blocks(s->context, blocks, BLOCKS, &s->norm));
    follow_norm(s);
}

static void spectral(scene *s)
{
    ATTEMPT(lmo_norm_create_matrix(s->context, LMO_NORM_SPECTRAL, 3, 6, &s->norm));
    follow_norm(s);
}

static int copy_signs(void *user, lmo_view in, lmo_span out)
{
    (void)user;
    for (int64_t i = 0; i < out.rows * out.cols; i++)
        set(out, 0, i, out.cols == in.cols ? copysign(1, peek(in, 0, i)) : 1);
    return 0;
}

static void users_norm(scene *s)
{
    ATTEMPT(lmo_norm_create_callback(s->context, copy_signs, copy_signs, NULL, &s->norm));
    follow_norm(s);
}

typedef struct recipe {
    void (*make_objective)(scene *s), (*make_stepper)(scene *s);
    int64_t n, m, d;
    lmo_dtype dtype;
    lmo_method method;
} recipe;

static const recipe recipes[] = {
    {energy, automatic, 70, 9, 17, LMO_F32, LMO_METHOD_DIRECT},
    {energy, plain, 150, 100, 1, LMO_F64, LMO_METHOD_SORTED},
    {sliced, automatic, 30, 40, 3, LMO_F32, LMO_METHOD_SLICED},
    {gaussian, automatic, 100, 140, 1, LMO_F64, LMO_METHOD_DIRECT},
    {gaussian, noisy, 12, 9, 2, LMO_F64, LMO_METHOD_DIRECT},
    {gridded, automatic, 700, 700, 1, LMO_F64, LMO_METHOD_GRID},
    {drmmd, automatic, 50, 20, 16, LMO_F32, LMO_METHOD_DIRECT},
    {adaptive_drmmd, automatic, 9, 30, 2, LMO_F64, LMO_METHOD_DIRECT},
    {adaptive_drmmd, fitted_score, 9, 30, 2, LMO_F64, LMO_METHOD_DIRECT},
    {low_rank, automatic, 10, 150, 2, LMO_F64, LMO_METHOD_DIRECT},
    {low_rank, plain, 10, 150, 1, LMO_F32, LMO_METHOD_DIRECT},
    {sinkhorn, automatic, 8, 11, 2, LMO_F32, LMO_METHOD_DIRECT},
    {network, layered, 7, 20, 18, LMO_F32, LMO_METHOD_NONE},
    {network, spectral, 7, 20, 18, LMO_F64, LMO_METHOD_NONE},
    {callback, users_norm, 5, 5, 2, LMO_F32, LMO_METHOD_NONE},
    {stein, plain, 20, 5, 16, LMO_F32, LMO_METHOD_NONE},
    {sum, density_score, 8, 11, 3, LMO_F64, LMO_METHOD_NONE},
};

/* The particles are wrapped with a stride, which needs the most memory. */
static scene begin_scene(recipe row, int32_t threads)
{
    seed_random(1);
    scene made = {.x = normal_matrix(row.dtype, row.n, row.d + 1, 0, 1)};
    scene *s = &made;
    s->x.cols = row.d;
    s->y = normal_matrix(row.dtype, row.m, row.d, 0.5, 1);
    const lmo_span weights = uniform_matrix(row.dtype, row.n, 1, 1, 2);
    ATTEMPT(lmo_context_create(&s->context));
    ATTEMPT(lmo_context_set_threads(s->context, threads));
    ATTEMPT(lmo_particles_wrap(s->context, s->x, &s->particles));
    ATTEMPT(lmo_particles_write(s->particles, lmo_view_of(s->x)));
    ATTEMPT(lmo_particles_set_weights(s->particles, lmo_view_of(weights)));
    ATTEMPT(lmo_particles_create(s->context, lmo_view_of(s->y), &s->target));
    row.make_objective(s);
    row.make_stepper(s);
    return made;
}

static void end_scene(scene *s)
{
    ledger.is_open = true;
    lmo_context_destroy(s->context);
    lmo_particles_destroy(s->particles);
    lmo_particles_destroy(s->target);
    lmo_kernel_destroy(s->kernel);
    lmo_objective_destroy(s->objective);
    lmo_objective_destroy(s->terms[0]);
    lmo_objective_destroy(s->terms[1]);
    lmo_objective_destroy(s->score);
    lmo_norm_destroy(s->norm);
    for (int k = 0; k < BLOCKS; k++)
        lmo_norm_destroy(s->blocks[k]);
    lmo_stepper_destroy(s->stepper);
    lmo_task_destroy(s->task);
    for (int k = 0; k < 2; k++) {
        lmo_table_destroy(s->tables[k]);
        lmo_map_destroy(s->maps[k]);
        lmo_model_destroy(s->models[k]);
    }
    ledger.is_open = false;
    if (ledger.bytes != 0)
        ck_abort_msg("with request %d refused, %d bytes leak", (int)ledger.doomed,
                     (int)ledger.bytes);
}

static void run_until(scene *s, int64_t step)
{
    ATTEMPT(lmo_stepper_run(s->stepper, s->objective, step - lmo_stepper_steps_taken(s->stepper)));
}

/* Returns the gradient after a run that passes through a checkpoint. */
static lmo_span play(int index, const char *path)
{
    const recipe row = recipes[index];
    scene made = begin_scene(row, 3);
    scene *s = &made;
    const lmo_span result = zeros(row.dtype, row.n, row.d);
    run_until(s, 2);
    ATTEMPT(lmo_stepper_save_file(s->stepper, path));
    run_until(s, 3);
    ATTEMPT(lmo_stepper_load_file(s->stepper, path));
    run_until(s, STEPS);
    ATTEMPT(lmo_particles_read(s->particles, result));
    double value;
    ATTEMPT(lmo_objective_evaluate(s->objective, s->particles, &value, lmo_span_none()));
    ATTEMPT(lmo_objective_gradient_at(s->objective, s->particles, lmo_view_of(s->x), result));
    end_scene(s);
    return result;
}

static void match(scene *s)
{
    ATTEMPT(lmo_task_create_match(s->context, s->particles, s->target, &s->task));
    ATTEMPT(lmo_task_set_kernel(s->task, LMO_KERNEL_IMQ, 0));
}

static void smooth_match(scene *s)
{
    ATTEMPT(lmo_task_create_match(s->context, s->particles, s->target, &s->task));
}

static void alignment(scene *s)
{
    ATTEMPT(lmo_task_create_alignment(s->context, s->particles, s->target, &s->task));
}

/* A target of counts with a long tail, which takes every kind of curve, and linear transport. */
static void skewed_match(scene *s)
{
    for (int64_t i = 0; i < s->y.rows; i++) {
        const double first = get(s->y, i, 0);
        set(s->y, i, 0, floor(exp(3 * first)));
        set(s->y, i, 1, first + get(s->y, i, 1) / 4);
    }
    ATTEMPT(lmo_particles_write(s->target, lmo_view_of(s->y)));
    smooth_match(s);
}

static void run_task(scene *s)
{
    ATTEMPT(lmo_task_run(s->task));
}

/* Beside the scene's own task, as this one has no checkpoint. */
static void align_batches(scene *s)
{
    lmo_table *table;
    lmo_task *task;
    const lmo_span codes = zeros(LMO_F64, s->y.rows, 1);
    for (int64_t i = 0; i < codes.rows; i += 2)
        set(codes, i, 0, 1);
    ATTEMPT(lmo_table_create(s->context, "cells", codes.rows, &table));
    ATTEMPT(lmo_table_add_numbers(table, "x", lmo_view_of(s->y)));
    ATTEMPT(lmo_table_add_numbers(table, "batch", lmo_view_of(codes)));
    ATTEMPT(lmo_task_create_batch_alignment(s->context, table, s->y.cols, &task));
    ATTEMPT(lmo_task_run(task));
    ledger.is_open = true;
    lmo_task_destroy(task);
    lmo_table_destroy(table);
    ledger.is_open = false;
}

static void stored_map(scene *s)
{
    lmo_map *map, *loaded;
    ATTEMPT(lmo_task_set_steps(s->task, 3));
    ATTEMPT(lmo_task_run(s->task));
    ATTEMPT(lmo_map_create(s->context, s->task, &map));
    ATTEMPT(lmo_map_set_column_name(map, 1, "name"));
    const int64_t size = lmo_map_saved_size(map);
    void *bytes = test_allocate(size, 1);
    ATTEMPT(lmo_map_save(map, bytes, size));
    ATTEMPT(lmo_map_load(s->context, bytes, size, &loaded));
    const lmo_span moved = zeros(LMO_F64, s->y.rows, s->y.cols);
    ATTEMPT(lmo_map_apply(loaded, lmo_view_of(s->y), moved));
    ledger.is_open = true;
    lmo_map_destroy(map);
    lmo_map_destroy(loaded);
    ledger.is_open = false;
}

static void summary(scene *s)
{
    ATTEMPT(lmo_task_create_summary(s->context, s->target, s->x.rows, &s->task));
    ATTEMPT(lmo_task_set_weighted(s->task, 1));
}

static void few_steps(scene *s)
{
    ATTEMPT(lmo_task_set_steps(s->task, 2));
}

static void real_rows(scene *s)
{
    ATTEMPT(lmo_task_set_kept_rows(s->task, (int64_t[]){2}, 1));
}

static const recipe tasks[] = {
    {match, few_steps, 6, 9, 2, LMO_F32, LMO_METHOD_NONE},
    {smooth_match, stored_map, 6, 9, 2, LMO_F32, LMO_METHOD_NONE},
    {skewed_match, run_task, 40, 50, 2, LMO_F64, LMO_METHOD_NONE},
    {alignment, align_batches, 20, 24, 2, LMO_F64, LMO_METHOD_NONE},
    {summary, few_steps, 26, 10000, 2, LMO_F64, LMO_METHOD_NONE},
    {summary, real_rows, 4, 30, 2, LMO_F64, LMO_METHOD_NONE},
};

/* Returns the points after a run from a checkpoint. */
static lmo_span play_task(int index, const char *path)
{
    const recipe row = tasks[index];
    scene made = begin_scene(row, 2);
    scene *s = &made;
    const lmo_span result = zeros(row.dtype, row.n, row.d);
    double distance;
    ATTEMPT(lmo_task_save_file(s->task, path));
    ATTEMPT(lmo_task_load_file(s->task, path));
    ATTEMPT(lmo_task_run(s->task));
    ATTEMPT(lmo_task_measure(s->task, LMO_FIGURE_DISTANCE, &distance));
    ATTEMPT(lmo_task_read_points(s->task, result));
    end_scene(s);
    return result;
}

/* Numbers of which one is missing, dates, text and a category. */
static void make_table(scene *s, lmo_span numbers, lmo_table **out)
{
    static const char *const words[] = {"u", "v"}, *const days[] = {"2024-01-31", "2024-02-29"};
    const lmo_span codes = zeros(LMO_F32, numbers.rows, 1);
    set(codes, 0, 0, 1);
    set(numbers, 1, 0, NAN);
    ATTEMPT(lmo_table_create(s->context, "the table", numbers.rows, out));
    ATTEMPT(lmo_table_add_numbers(*out, "x", lmo_view_of(numbers)));
    ATTEMPT(lmo_table_add_dates(*out, "at", lmo_view_of(codes)));
    ATTEMPT(lmo_table_add_text(*out, "day", lmo_view_of(codes), days, 2));
    ATTEMPT(lmo_table_add_category(*out, "word", lmo_view_of(codes), words, 2));
}

static lmo_span read_table(scene *s, const char *path)
{
    (void)path;
    const lmo_span result = zeros(LMO_F64, 8, 1);
    const lmo_span weights = uniform_matrix(LMO_F64, s->x.rows, 1, 1, 2);
    int64_t integers[5];
    ATTEMPT(lmo_table_set_weights(s->tables[0], lmo_view_of(weights)));
    ATTEMPT(lmo_table_read_quantiles(s->tables[0], 0, result.data, 3));
    ATTEMPT(lmo_table_pair_numbers(s->tables[0], s->tables[1], integers, 5));
    ATTEMPT(lmo_table_draw_rows(s->tables[0], integers + 2, 3));
    for (int k = 0; k < 5; k++)
        set(result, 3 + k, 0, (double)integers[k]);
    return result;
}

static lmo_span resume(scene *s, const char *path, lmo_span points)
{
    ATTEMPT(lmo_task_set_steps(s->task, 2));
    ATTEMPT(lmo_task_save_file(s->task, path));
    ATTEMPT(lmo_task_load_file(s->task, path));
    ATTEMPT(lmo_task_run(s->task));
    ATTEMPT(lmo_task_read_scales(s->task, lmo_span_f64(points.data, 1, points.cols)));
    ATTEMPT(lmo_task_read_points(s->task, points));
    return points;
}

static lmo_span summarise_table(scene *s, const char *path)
{
    ATTEMPT(lmo_task_create_table_summary(s->context, s->tables[0], 3, &s->task));
    return resume(s, path, zeros(LMO_F64, 3, 3));
}

static lmo_span match_tables(scene *s, const char *path)
{
    ATTEMPT(lmo_task_create_table_match(s->context, s->tables[0], s->tables[1], &s->task));
    const lmo_span moved = resume(s, path, zeros(LMO_F64, s->x.rows, 2));
    ATTEMPT(lmo_map_create(s->context, s->task, &s->maps[0]));
    ATTEMPT(lmo_map_save_file(s->maps[0], path));
    ATTEMPT(lmo_map_load_file(s->context, path, &s->maps[1]));
    ATTEMPT(lmo_map_apply_table(s->maps[1], s->tables[0], moved, (int64_t[2]){0}, 2));
    return moved;
}

static lmo_span compare_tables(scene *s, const char *path)
{
    (void)path;
    const lmo_span statistic = zeros(LMO_F64, 1, 1);
    ATTEMPT(lmo_task_create_table_comparison(s->context, s->tables[0], s->tables[1], &s->task));
    ATTEMPT(lmo_task_set_permutations(s->task, 19));
    ATTEMPT(lmo_task_run(s->task));
    ATTEMPT(lmo_task_measure(s->task, LMO_FIGURE_STATISTIC, statistic.data));
    return statistic;
}

static lmo_span classify_table(scene *s, const char *path)
{
    const lmo_span labels = zeros(LMO_F64, s->x.rows, 1), chances = zeros(LMO_F64, s->y.rows, 2);
    set(labels, 2, 0, 1);
    ATTEMPT(lmo_task_create_table_classification(s->context, s->tables[0], lmo_view_of(labels),
                                                 &s->task));
    ATTEMPT(lmo_task_set_steps(s->task, 2));
    ATTEMPT(lmo_task_run(s->task));
    ATTEMPT(lmo_model_create(s->context, s->task, &s->models[0]));
    ATTEMPT(lmo_model_save_file(s->models[0], path));
    ATTEMPT(lmo_model_load_file(s->context, path, &s->models[1]));
    ATTEMPT(lmo_model_predict_table(s->models[1], s->tables[0], labels));
    ATTEMPT(lmo_model_predict_table_probabilities(s->models[1], s->tables[1], chances));
    return chances;
}

static lmo_span (*const table_jobs[])(scene *, const char *) = {
    read_table, summarise_table, match_tables, compare_tables, classify_table};

static lmo_span play_tables(int index, const char *path)
{
    seed_random(1);
    scene *s = &(scene){.x = normal_matrix(LMO_F64, 6, 2, 0, 1)};
    s->y = normal_matrix(LMO_F32, 7, 2, 1, 2);
    ATTEMPT(lmo_context_create(&s->context));
    ATTEMPT(lmo_context_set_threads(s->context, 1));
    make_table(s, s->x, &s->tables[0]);
    make_table(s, s->y, &s->tables[1]);
    const lmo_span result = table_jobs[index](s, path);
    end_scene(s);
    return result;
}

static void refuse_each_request(lmo_span (*player)(int, const char *), int index)
{
    char path[] = "checkpoint-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    ledger = (resource_ledger){0};
    const lmo_span expected = player(index, path);
    const int64_t requests = ledger.requests;
    ck_assert_int_gt(requests, 10);
    for (int64_t doomed = 1; doomed <= requests; doomed++) {
        ledger = (resource_ledger){.doomed = doomed};
        ck_assert_msg(same_bits(player(index, path), expected), "request %d", (int)doomed);
    }
    ck_assert_int_eq(remove(path), 0);
}

START_TEST(a_refused_request_changes_nothing_and_leaks_nothing)
{
    refuse_each_request(play, _i);
}
END_TEST

START_TEST(nor_does_one_of_a_task)
{
    refuse_each_request(play_task, _i);
}
END_TEST

START_TEST(nor_one_of_a_table_a_map_or_a_model)
{
    refuse_each_request(play_tables, _i);
}
END_TEST

START_TEST(a_summary_makes_no_copy_of_its_data)
{
    const recipe row = {summary,        _i == 0 ? few_steps : real_rows, 16, 20000, 300, LMO_F64,
                        LMO_METHOD_NONE};
    ledger = (resource_ledger){0};
    scene made = begin_scene(row, 2);
    scene *s = &made;
    ledger.most_bytes = ledger.bytes + row.m * row.d * 8 * 3 / 4;
    double count;
    ATTEMPT(lmo_task_run(s->task));
    ATTEMPT(lmo_task_measure(s->task, LMO_FIGURE_RANDOM_ROWS, &count));
    ATTEMPT(lmo_task_measure(s->task, LMO_FIGURE_JOINT_RANDOM_ROWS, &count));
    ck_assert_double_gt(count, 16);
    end_scene(s);
}
END_TEST

/* Whole, or column by column. */
START_TEST(a_table_of_one_dense_array_is_not_copied)
{
    const int64_t rows = 20000, cols = 150;
    scene *s = &(scene){.x = uniform_matrix(LMO_F64, rows, cols, 0, 1)};
    ledger = (resource_ledger){.most_bytes = rows * cols * 8 * 3 / 4};
    ATTEMPT(lmo_context_create(&s->context));
    ATTEMPT(lmo_context_set_threads(s->context, 1));
    ATTEMPT(lmo_table_create(s->context, "t", rows, s->tables));
    lmo_view part = lmo_view_of(s->x);
    part.cols = _i ? 1 : cols;
    for (int64_t col = 0; col < cols; col += part.cols) {
        part.data = (double *)s->x.data + col;
        ATTEMPT(lmo_table_add_numbers(s->tables[0], "x", part));
    }
    ATTEMPT(lmo_task_create_table_summary(s->context, s->tables[0], 2, &s->task));
    ATTEMPT(lmo_task_describe_column(s->task, 0, 0, NULL, NULL));
    end_scene(s);
}
END_TEST

static int quartic(void *user, lmo_view points, lmo_span log_density, lmo_span gradient)
{
    (void)user;
    for (int64_t row = 0; row < points.rows; row++) {
        const double x = peek(points, row, 0), y = peek(points, row, 1);
        set(log_density, row, 0, -x * x * x * x / 4 - y * y / 2);
        set(gradient, row, 0, -x * x * x);
        set(gradient, row, 1, -y);
    }
    return 0;
}

START_TEST(a_sample_survives_a_refused_request_and_leaks_nothing)
{
    const lmo_span start = zeros(LMO_F32, 1, 2), draws = zeros(LMO_F64, 256, 2);
    const lmo_view lower = lmo_view_f64((double[]){-3, -(double)INFINITY}, 1, 2);
    int64_t doomed = 0;
    do {
        ledger = (resource_ledger){.doomed = ++doomed};
        scene *s = &(scene){0};
        lmo_task *task;
        ATTEMPT(lmo_context_create(&s->context));
        ATTEMPT(lmo_task_create_sample(s->context, quartic, NULL, lmo_view_of(start), &task));
        ATTEMPT(lmo_task_set_bounds(task, lower, lmo_view_none()));
        ATTEMPT(lmo_task_set_chains(task, 64));
        ATTEMPT(lmo_task_set_draws(task, 4));
        ATTEMPT(lmo_task_run(task));
        ATTEMPT(lmo_task_read_draws(task, draws));
        ledger.is_open = true;
        lmo_task_destroy(task);
        end_scene(s);
    } while (ledger.requests >= doomed);
    ck_assert_int_gt(doomed, 10);
}
END_TEST

static int look_on(void *user, const lmo_report *report)
{
    (void)user;
    return lmo_report_step(report) < 0;
}

START_TEST(steps_after_the_first_allocate_nothing)
{
    const recipe row = recipes[_i / 4];
    ledger = (resource_ledger){0};
    scene made = begin_scene(row, 2);
    scene *s = &made;
    if (_i % 4 == 1 || _i % 4 == 2)
        ATTEMPT(lmo_stepper_set_monitor(s->stepper, look_on, NULL, _i % 4));
    if (_i % 4 == 3)
        ATTEMPT(lmo_stepper_set_stopping_rule(s->stepper, LMO_STOP_ON_STATIONARITY, 0));
    run_until(s, 1);
    const int64_t requests = ledger.requests;
    run_until(s, (int64_t)4 * STEPS);
    ck_assert_int_eq(ledger.requests, requests);
    ck_assert_int_eq(lmo_objective_method(s->objective), row.method);
    if (row.make_objective == low_rank)
        ck_assert_int_lt(lmo_objective_rank(s->objective), row.m / 2);
    end_scene(s);
}
END_TEST

START_TEST(a_million_steps_do_not_grow_the_process)
{
    ledger = (resource_ledger){0};
    scene s = begin_scene((recipe){callback, plain, 1, 1, 2, LMO_F64, LMO_METHOD_NONE}, 1);
    run_until(&s, 100000); /* a sanitizer's own buffers fill first */
    const int64_t before = peak_kilobytes();
    const int64_t requests = ledger.requests;
    run_until(&s, 1100000);
    ck_assert_int_eq(ledger.requests, requests);
    ck_assert_int_lt(peak_kilobytes() - before, 4096);
    end_scene(&s);
}
END_TEST

START_TEST(mmd_fits_in_memory_where_dense_drmmd_says_what_it_needs)
{
    ledger = (resource_ledger){.most_bytes = 256 << 20};
    scene made =
        begin_scene((recipe){gaussian, plain, 25000, 25000, 1, LMO_F32, LMO_METHOD_NONE}, 2);
    scene *s = &made;
    run_until(s, 1);
    ck_assert_int_eq(lmo_objective_method(s->objective), LMO_METHOD_DIRECT);
    ATTEMPT(lmo_objective_create_drmmd(s->context, s->kernel, s->target, 0.1, &s->score));
    ck_assert_int_eq(COUNTED(lmo_stepper_run(s->stepper, s->score, 1)), LMO_ERROR_MEMORY);
    const char *message = lmo_context_message(s->context);
    ck_assert_msg(strstr(message, " GB") && strstr(message, "tolerance"), "%s", message);
    ck_assert_int_eq(lmo_stepper_steps_taken(s->stepper), 1);
    end_scene(s);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_refused_request_changes_nothing_and_leaks_nothing, 0,
                        LENGTH_OF(recipes));
    tcase_add_loop_test(tests, nor_does_one_of_a_task, 0, LENGTH_OF(tasks));
    tcase_add_loop_test(tests, nor_one_of_a_table_a_map_or_a_model, 0, LENGTH_OF(table_jobs));
    tcase_add_loop_test(tests, a_table_of_one_dense_array_is_not_copied, 0, 2);
    tcase_add_loop_test(tests, a_summary_makes_no_copy_of_its_data, 0, 2);
    tcase_add_loop_test(tests, steps_after_the_first_allocate_nothing, 0, 4 * LENGTH_OF(recipes));
    tcase_add_test(tests, a_sample_survives_a_refused_request_and_leaks_nothing);
    tcase_add_test(tests, a_million_steps_do_not_grow_the_process);
    tcase_add_test(tests, mmd_fits_in_memory_where_dense_drmmd_says_what_it_needs);
}
