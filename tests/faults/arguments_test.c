/* Every public function, with each of its arguments spoiled in each way in turn.
 *
 * A call is written once, with every argument inside a function that knows how to spoil it. Those
 * share a countdown, so that each round spoils one argument in one way, and the last spoils none.
 */
#include "ledger.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct handles {
    lmo_context *context;
    lmo_particles *particles;
    lmo_kernel *kernel;
    lmo_norm *norm;
    lmo_objective *drmmd, *energy, *network;
    lmo_stepper *stepper;
    lmo_table *table, *open; /* the first has tasks, and the second can still change */
    lmo_task *match, *training, *comparison;
    lmo_map *map;
    lmo_model *model;
} handles;

enum {
    ROWS = 5,
    COLS = 4,
    MAX_STATE_BYTES = 4096
};

static handles own, foreign;
static lmo_dtype dtype, other_dtype;
static lmo_span points, column, codes;  /* inputs */
static lmo_span out_points, out_column; /* outputs */
static double out_number;
static int64_t out_integers[COLS];
static handles made;

static struct {
    int round, countdown;
    bool has_no_context; /* so there is nowhere to leave a message */
    unsigned char state[MAX_STATE_BYTES];
} sweep;

/* Which of an argument's `ways` to take in this round, or -1 for none. */
static int choose(int ways)
{
    const int way = sweep.countdown;
    sweep.countdown -= ways;
    return way >= 0 && way < ways ? way : -1;
}

static void *spoil_first(void *handle)
{
    const bool spoils = choose(1) == 0;
    sweep.has_no_context |= spoils;
    return spoils ? NULL : handle;
}

static void *spoil_pointer(const void *pointer)
{
    return choose(1) == 0 ? NULL : (void *)pointer;
}

static void *spoil_handle(void *handle, void *stranger)
{
    return choose(1) == 0 ? stranger : spoil_pointer(handle);
}

static void *spoil_result(void *result)
{
    if (choose(1) == 0)
        return NULL;
    return memcpy(result, &result, sizeof result); /* which a failure must replace by NULL */
}

static double spoil_real(const double *values, int count)
{
    const double never[] = {(double)NAN, -HUGE_VAL};
    const int way = choose(count + 1);
    return way < 0 ? values[0] : way < 2 ? never[way] : values[way - 1];
}

static int64_t spoil_integer(const int64_t *values, int count)
{
    return values[1 + choose(count - 1)];
}

/* What a matrix is free to be. */
enum {
    ANY_ROWS = 1,
    ANY_COLS = 2,
    ANY_DTYPE = 4,
    ANY = 7,
    OPTIONAL = 8
};

static lmo_span spoil_layout(lmo_span good, int freedom)
{
    lmo_span bad[16];
    for (int k = 0; k < LENGTH_OF(bad); k++)
        bad[k] = good;
    int ways = 0;
    bad[ways++].rows = 0;
    bad[ways++].rows = -1;
    bad[ways++].cols = 0;
    bad[ways].cols = 8;
    bad[ways++].rows = (int64_t)1 << 61;
    bad[ways++].cols = INT64_MAX;
    bad[ways++].row_stride = INT64_MAX / 2;
    bad[ways++].row_stride = INT64_MIN;
    bad[ways++].dtype = 0;
    bad[ways++].memory = 7;
    bad[ways++].data = (char *)good.data + 1;
    if (!(freedom & OPTIONAL))
        bad[ways++].data = NULL;
    if (!(freedom & ANY_ROWS))
        bad[ways++].rows--;
    if (!(freedom & ANY_COLS))
        bad[ways++] = uniform_matrix(dtype, good.rows, good.cols + 1, 1, 2);
    if (!(freedom & ANY_DTYPE))
        bad[ways++] = copy_as(other_dtype, good);
    const int way = choose(ways);
    return way < 0 ? good : bad[way];
}

static lmo_span spoil_entries(lmo_span good)
{
    const int way = choose(2);
    if (way < 0)
        return good;
    const lmo_span bad = copy_as(dtype, good);
    set(bad, bad.rows - 1, bad.cols - 1, way == 0 ? (double)NAN : HUGE_VAL);
    return bad;
}

static lmo_view input(lmo_span good, int freedom)
{
    return lmo_view_of(spoil_layout(spoil_entries(good), freedom));
}

static lmo_span output(lmo_span good, int freedom)
{
    good.row_stride = choose(1) == 0 ? 0 : good.row_stride;
    return spoil_layout(good, freedom);
}

#define FIRST(name) spoil_first(own.name)
#define CONTEXT FIRST(context)
#define HANDLE(name) spoil_handle(own.name, foreign.name)
#define RESULT(name) spoil_result(&made.name)
/* A good value, and then bad ones. NaN and -infinity are bad for every real. */
#define REAL(...) spoil_real((double[]){__VA_ARGS__}, LENGTH_OF(((double[]){__VA_ARGS__})))
#define POSITIVE REAL(0.5, 0, -1, HUGE_VAL)
#define NOT_NEGATIVE REAL(0.5, -1e-300, HUGE_VAL)
#define INTEGER(...) spoil_integer((int64_t[]){__VA_ARGS__}, LENGTH_OF(((int64_t[]){__VA_ARGS__})))
#define INT32(good, ...) (int32_t) INTEGER(good, __VA_ARGS__, -1, INT32_MAX)
#define ENUM(type, good, ...) (type) INTEGER(good, __VA_ARGS__, INT32_MAX)

/* All that a call could have changed: the outputs, the stepper, and the answers of the rest. */
static void observe(unsigned char *state)
{
    double numbers[8] = {out_number, lmo_context_threads(context), lmo_context_isa(context),
                         (double)lmo_stepper_steps_taken(own.stepper)};
    lmo_objective *objectives[] = {own.drmmd, own.energy, own.network, NULL};
    for (int k = 0; objectives[k]; k++)
        ASSERT_OK(
            lmo_objective_evaluate(objectives[k], own.particles, &numbers[4 + k], lmo_span_none()));
    const lmo_span dual = zeros(dtype, ROWS, 1);
    ASSERT_OK(lmo_norm_oracle(own.norm, 1, lmo_view_of(points), zeros(dtype, ROWS, COLS), dual));
    numbers[7] = get(dual, 0, 0);
    memset(state, 0, MAX_STATE_BYTES);
    const size_t column_bytes = ROWS * (dtype == LMO_F32 ? sizeof(float) : sizeof(double));
    unsigned char *next = mempcpy(state, numbers, sizeof numbers);
    next = mempcpy(next, out_points.data, COLS * column_bytes);
    next = mempcpy(next, out_column.data, column_bytes);
    next = mempcpy(next, out_integers, sizeof out_integers);
    while (own.open && !lmo_table_column_kind(own.open, *next, &(lmo_column_kind){0}))
        ++*next; /* which counts its columns */
    next++;
    ASSERT_OK(lmo_stepper_save(own.stepper, next, state + MAX_STATE_BYTES - next));
}

static void begin_round(int round)
{
    sweep.round = sweep.countdown = round;
    sweep.has_no_context = false;
    made = (handles){0};
    if (round == 0)
        observe(sweep.state);
    (void)lmo_context_set_threads(context,
                                  -12345); /* leaves a message that the call must replace */
}

/* Returns whether there is another round. */
static bool judge(lmo_status status, const char *call)
{
    const char *message = lmo_context_message(context);
    if (sweep.countdown >= 0) {
        ck_assert_msg(status == LMO_OK, "%s: %s", call, message);
        lmo_particles_destroy(made.particles);
        lmo_kernel_destroy(made.kernel);
        lmo_norm_destroy(made.norm);
        lmo_objective_destroy(made.drmmd);
        lmo_stepper_destroy(made.stepper);
        lmo_table_destroy(made.table);
        lmo_task_destroy(made.match);
        lmo_map_destroy(made.map);
        lmo_model_destroy(made.model);
        return false;
    }
    const char *fault = NULL;
    if (status != LMO_ERROR_ARGUMENT)
        fault = lmo_status_name(status);
    else if (!sweep.has_no_context && strstr(message, "-12345"))
        fault = "no message";
    else if (made.particles || made.kernel || made.norm || made.drmmd || made.stepper ||
             made.table || made.match || made.map || made.model)
        fault = "a result that is not NULL";
    unsigned char state[MAX_STATE_BYTES];
    if (!fault && (observe(state), memcmp(state, sweep.state, sizeof state) != 0))
        fault = "a change";
    if (fault)
        ck_abort_msg("%s: round %d gave %s (%s)", call, sweep.round, fault, message);
    begin_round(sweep.round + 1);
    return true;
}

#define SWEEP(call)                                 \
    do {                                            \
        for (begin_round(0); judge(call, #call);) { \
        }                                           \
    } while (0)

static void make_table_handles(handles *result)
{
    ASSERT_OK(lmo_table_create(context, "open", ROWS, &result->open));
    ASSERT_OK(lmo_table_add_numbers(KEEP(result->open), "x", lmo_view_of(column)));
    ASSERT_OK(lmo_table_create(context, "table", ROWS, &result->table));
    const lmo_table *table = KEEP(result->table);
    ASSERT_OK(lmo_table_add_numbers(result->table, "", lmo_view_of(points)));
    ASSERT_OK(lmo_task_create_table_match(context, table, table, &result->match));
    ASSERT_OK(lmo_map_create(context, KEEP(result->match), &result->map));
    ASSERT_OK(lmo_task_create_table_classification(context, table, lmo_view_of(codes),
                                                   &result->training));
    ASSERT_OK(lmo_task_set_width(result->training, ROWS));
    ASSERT_OK(lmo_task_set_two_layer(result->training, 1));
    ASSERT_OK(lmo_model_create(context, KEEP(result->training), &result->model));
    ASSERT_OK(lmo_task_create_table_comparison(context, table, table, &result->comparison));
    KEEP(result->map);
    KEEP(result->model);
    KEEP(result->comparison);
}

static handles make_handles(void)
{
    handles result = {.context = context, .particles = make_particles(points, column)};
    result.kernel = make_kernel(LMO_KERNEL_GAUSSIAN, 1);
    const lmo_particles *target = wrap_particles(normal_matrix(dtype, 3, COLS, 0, 1));
    result.drmmd = make_discrepancy(result.kernel, target, 0.1);
    result.energy = make_discrepancy(make_kernel(LMO_KERNEL_ENERGY, 1), target, 0);
    ASSERT_OK(lmo_objective_create_network(context, LMO_ACTIVATION_TANH, 0, 0, LMO_LOSS_SQUARED,
                                           lmo_view_of(points), lmo_view_of(column),
                                           &result.network));
    ASSERT_OK(lmo_norm_create_matrix(context, LMO_NORM_SPECTRAL, 2, 2, &result.norm));
    KEEP(result.network);
    result.stepper = make_stepper(result.particles, KEEP(result.norm), 0, 0.1);
    make_table_handles(&result);
    return result;
}

static void set_stage(int variant)
{
    dtype = variant == 0 ? LMO_F64 : LMO_F32;
    other_dtype = variant == 0 ? LMO_F32 : LMO_F64;
    points = normal_matrix(dtype, ROWS, COLS, 0, 1);
    column = uniform_matrix(dtype, ROWS, 1, 1, 2);
    codes = MATRIX(dtype, ROWS, 1, 0, 1, 0, 1, 1);
    out_points = zeros(dtype, ROWS, COLS);
    out_column = zeros(dtype, ROWS, 1);
    foreign = make_handles();
    lmo_context_destroy(context); /* its handles keep it alive */
    ck_assert_int_eq(lmo_context_create(&context), LMO_OK);
    ASSERT_OK(lmo_context_set_threads(context, 1));
    own = make_handles();
}

START_TEST(of_contexts_particles_and_kernels)
{
    set_stage(_i);
    ck_assert_int_eq(lmo_context_create(NULL), LMO_ERROR_ARGUMENT);
    SWEEP(lmo_context_set_threads(CONTEXT, INT32(2, 1025)));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "name is NULL", lmo_context_set_device(context, NULL));
    ck_assert_int_eq(lmo_context_set_device(NULL, "cpu"), LMO_ERROR_ARGUMENT);
    SWEEP(lmo_context_set_isa_limit(CONTEXT, ENUM(lmo_isa, 1, 0, 4)));
    SWEEP(lmo_particles_create(CONTEXT, input(points, ANY), RESULT(particles)));
    SWEEP(lmo_particles_wrap(CONTEXT, output(spoil_entries(points), ANY), RESULT(particles)));
    SWEEP(lmo_particles_set_weights(FIRST(particles), input(column, OPTIONAL | ANY_DTYPE)));
    SWEEP(lmo_particles_read(FIRST(particles), output(out_points, 0)));
    SWEEP(lmo_particles_write(FIRST(particles), input(normal_matrix(dtype, ROWS, COLS, 0, 1), 0)));
    SWEEP(lmo_kernel_create(CONTEXT, ENUM(lmo_kernel_kind, 1, 0, 7), POSITIVE, RESULT(kernel)));
    SWEEP(lmo_median_bandwidth(FIRST(particles), choose(1) == 0 ? foreign.particles : NULL, 0,
                               spoil_pointer(&out_number)));
}
END_TEST

static int do_nothing(void *user, lmo_view in, lmo_span out)
{
    return user || in.rows != out.rows;
}

START_TEST(of_norms)
{
    set_stage(_i);
    SWEEP(lmo_norm_create_lp(CONTEXT, REAL(HUGE_VAL, 0.999), RESULT(norm)));
    SWEEP(lmo_norm_create_matrix(CONTEXT, ENUM(lmo_matrix_norm, 1, 0, 5), INTEGER(2, 0, INT64_MAX),
                                 INTEGER(3, -1, INT64_MAX), RESULT(norm)));
    SWEEP(lmo_norm_create_scion(CONTEXT, ENUM(lmo_scion_norm, 4, 0, 5, 6), INTEGER(2, 0, INT64_MAX),
                                INTEGER(3, -1, INT64_MAX), RESULT(norm)));
    SWEEP(lmo_norm_create_blocks(
        CONTEXT, spoil_pointer(&(lmo_norm_block){HANDLE(norm), INTEGER(4, 0, 3, INT64_MAX)}),
        INTEGER(1, 0, -1, INT64_MAX), RESULT(norm)));
    SWEEP(lmo_norm_create_callback(CONTEXT, choose(1) == 0 ? NULL : do_nothing, NULL, NULL,
                                   RESULT(norm)));
    SWEEP(lmo_norm_set_radius(FIRST(norm), POSITIVE));
    SWEEP(lmo_norm_set_polar_method(FIRST(norm), ENUM(lmo_polar_method, 1, 0, 3), REAL(0.1, 0, 1)));
    SWEEP(lmo_norm_oracle(FIRST(norm), INT32(1, 2), input(points, 0), output(out_points, 0),
                          output(out_column, OPTIONAL)));
    SWEEP(lmo_norm_primal(FIRST(norm), input(points, 0), output(out_column, 0)));
    SWEEP(lmo_norm_dual(FIRST(norm), input(points, 0), output(out_column, 0)));
}
END_TEST

START_TEST(of_making_objectives)
{
    set_stage(_i);
    SWEEP(lmo_objective_create_mmd(CONTEXT, HANDLE(kernel), HANDLE(particles), RESULT(drmmd)));
    SWEEP(lmo_objective_create_drmmd(CONTEXT, HANDLE(kernel), HANDLE(particles), POSITIVE,
                                     RESULT(drmmd)));
    SWEEP(lmo_objective_create_network(CONTEXT, ENUM(lmo_activation, 1, 0, 4), INT32(1, 2),
                                       INTEGER(1, -1, 2, INT64_MAX), ENUM(lmo_loss, 1, 0, 2, 3, 4),
                                       input(points, ANY_COLS), input(column, 0), RESULT(drmmd)));
    SWEEP(lmo_objective_create_callback(CONTEXT, choose(1) == 0 ? NULL : quadratic, NULL,
                                        RESULT(drmmd)));
    SWEEP(lmo_objective_create_sum(CONTEXT, spoil_pointer(&(lmo_objective *){HANDLE(drmmd)}),
                                   spoil_pointer(&(double){REAL(-1, HUGE_VAL)}),
                                   INTEGER(1, 0, -1, INT64_MAX), RESULT(drmmd)));
    SWEEP(lmo_objective_create_gaussian_score(CONTEXT, RESULT(drmmd)));
    SWEEP(lmo_objective_create_kde_score(CONTEXT, NOT_NEGATIVE, RESULT(drmmd)));
    SWEEP(lmo_objective_set_lambda(FIRST(drmmd), POSITIVE));
    SWEEP(lmo_objective_set_adaptive_lambda(FIRST(drmmd), REAL(1, 0, 1.1), REAL(0.1, 0, 1.1)));
    SWEEP(lmo_objective_set_least_step_ratio(FIRST(drmmd), REAL(0.5, -0.1, 1.1)));
    SWEEP(lmo_objective_set_max_rank(FIRST(drmmd), INTEGER(3, -1)));
    SWEEP(lmo_objective_set_tolerance(FIRST(energy), REAL(0.1, -0.1, 1)));
    SWEEP(lmo_objective_set_slices(FIRST(energy), INTEGER(4, -1, INT64_MAX)));
    SWEEP(lmo_objective_set_ridge(FIRST(network), NOT_NEGATIVE));
    SWEEP(lmo_objective_set_minibatch(FIRST(network), INTEGER(2, -1, ROWS + 1)));
}
END_TEST

/* Also of another dimension or precision than the objective's. */
static lmo_particles *particles_in_space(void)
{
    const int way = choose(2);
    if (way < 0)
        return HANDLE(particles);
    return wrap_particles(way == 0 ? zeros(dtype, ROWS, COLS + 1) : copy_as(other_dtype, points));
}

START_TEST(of_evaluating_objectives)
{
    set_stage(_i);
    SWEEP(lmo_objective_evaluate(FIRST(drmmd), particles_in_space(), &out_number,
                                 output(out_points, OPTIONAL)));
    SWEEP(lmo_objective_evaluate_seeded(FIRST(network), particles_in_space(), 1, &out_number,
                                        output(out_points, OPTIONAL)));
    SWEEP(lmo_objective_gradient_at(FIRST(energy), particles_in_space(), input(points, 0),
                                    output(out_points, 0)));
    SWEEP(lmo_objective_witness(FIRST(drmmd), particles_in_space(), input(points, 0),
                                output(out_column, OPTIONAL), output(out_points, OPTIONAL)));
    SWEEP(lmo_objective_predict(FIRST(network), particles_in_space(), input(points, 0),
                                output(out_column, 0)));
    SWEEP(lmo_objective_check_gradient(FIRST(drmmd), particles_in_space(), NOT_NEGATIVE,
                                       &out_number, NULL, NULL));
}
END_TEST

static int look_on(void *user, const lmo_report *report)
{
    return user || !report;
}

START_TEST(of_steppers)
{
    set_stage(_i);
    SWEEP(lmo_stepper_create(CONTEXT, HANDLE(particles), HANDLE(norm), INT32(1, 2),
                             REAL(0.5, -1, HUGE_VAL), RESULT(stepper)));
    SWEEP(lmo_stepper_create_auto(CONTEXT, particles_in_space(), HANDLE(drmmd), INTEGER(9, 0, -1),
                                  RESULT(stepper)));
    SWEEP(lmo_stepper_run(FIRST(stepper), HANDLE(drmmd), INTEGER(2, -1)));
    SWEEP(lmo_stepper_step(FIRST(stepper), input(points, 0)));
    SWEEP(lmo_stepper_check_step(FIRST(stepper), input(points, 0)));
    SWEEP(lmo_stepper_step_unchecked(FIRST(stepper), lmo_view_of(spoil_layout(points, 0))));
    SWEEP(lmo_stepper_set_steps_taken(FIRST(stepper), INTEGER(3, -1, INT64_MAX)));
    SWEEP(lmo_stepper_set_step_size(FIRST(stepper), REAL(0.5, -1, HUGE_VAL)));
    SWEEP(lmo_stepper_set_norm(FIRST(stepper), HANDLE(norm), INT32(1, 2)));
    SWEEP(lmo_stepper_set_momentum(FIRST(stepper), REAL(0.5, -0.1, 1)));
    const lmo_span momenta = zeros(dtype, ROWS, COLS);
    SWEEP(lmo_stepper_wrap_momenta(FIRST(stepper), output(spoil_entries(momenta), 0)));
    SWEEP(lmo_stepper_set_nesterov(FIRST(stepper), INT32(1, 2)));
    SWEEP(lmo_stepper_set_weight_decay(FIRST(stepper), NOT_NEGATIVE));
    SWEEP(lmo_stepper_set_adaptive(FIRST(stepper), ENUM(lmo_adaptivity, 2, 3), POSITIVE));
    SWEEP(lmo_stepper_set_seed(FIRST(stepper), 1));
    SWEEP(lmo_stepper_set_temperature(FIRST(stepper), NOT_NEGATIVE));
    SWEEP(lmo_stepper_set_annealing(FIRST(stepper), INT32(1, 2)));
    SWEEP(lmo_stepper_set_drift(FIRST(stepper), ENUM(lmo_drift, 1, 0, 3), HANDLE(energy)));
    SWEEP(lmo_stepper_set_injection(FIRST(stepper), NOT_NEGATIVE));
    SWEEP(lmo_stepper_set_schedule(FIRST(stepper), ENUM(lmo_setting, 0, 3),
                                   ENUM(lmo_schedule, 2, 4), POSITIVE, INTEGER(5, 0, -1)));
    SWEEP(lmo_stepper_set_monitor(FIRST(stepper), look_on, NULL, INTEGER(1, 0, -1)));
    SWEEP(lmo_stepper_set_stopping_rule(FIRST(stepper), ENUM(lmo_stopping_rule, 1, 2),
                                        choose(1) == 0 ? (double)NAN : 0));
}
END_TEST

START_TEST(of_checkpoints)
{
    set_stage(_i);
    const int64_t size = lmo_stepper_checkpoint_size(own.stepper);
    void *buffer = test_allocate(size, 1);
    char path[] = "checkpoint-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    SWEEP(lmo_stepper_save(FIRST(stepper), spoil_pointer(buffer), INTEGER(size, size - 1, -1)));
    SWEEP(lmo_stepper_save_file(FIRST(stepper), spoil_pointer(path)));
    ASSERT_OK(lmo_stepper_run(own.stepper, own.energy, 1));
    SWEEP(lmo_stepper_load(FIRST(stepper), spoil_pointer(buffer), INTEGER(size, -1)));
    SWEEP(lmo_stepper_load_file(FIRST(stepper), spoil_pointer(path)));
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

#define TEXT(text) spoil_pointer(text)
#define COLUMN(count) INTEGER(0, -1, count)
#define EXACTLY(count) INTEGER(count, (count)-1, (count) + 1)
/* NaN is a missing cell, and a task refuses an infinite one. */
#define CELLS(span, freedom) lmo_view_of(spoil_layout(span, (freedom) | ANY_DTYPE))

START_TEST(of_tables)
{
    set_stage(_i);
    static const char *const levels[] = {"u", "v"};
    SWEEP(lmo_table_create(CONTEXT, TEXT("t"), INTEGER(1, 0, -1, INT64_MAX), RESULT(table)));
    SWEEP(lmo_table_set_use(FIRST(open), COLUMN(1), ENUM(lmo_use, 1, -1, 3)));
    SWEEP(lmo_table_add_numbers(FIRST(open), TEXT("a"), CELLS(points, ANY_COLS)));
    SWEEP(lmo_table_add_dates(FIRST(open), TEXT("b"), CELLS(column, 0)));
    SWEEP(lmo_table_add_text(FIRST(open), TEXT("c"), CELLS(codes, 0), spoil_pointer(levels),
                             INTEGER(2, 1, 0, -1, INT64_MAX)));
    SWEEP(lmo_table_add_category(FIRST(open), TEXT("d"), CELLS(codes, 0), spoil_pointer(levels),
                                 INTEGER(2, 1, 0, -1, INT64_MAX)));
    SWEEP(lmo_table_set_weights(FIRST(open), input(column, OPTIONAL | ANY_DTYPE)));
    SWEEP(lmo_table_column_kind(FIRST(table), COLUMN(COLS), spoil_pointer(out_integers)));
    SWEEP(lmo_table_pair_numbers(FIRST(table), HANDLE(table), spoil_pointer(out_integers),
                                 EXACTLY(COLS)));
    SWEEP(lmo_table_draw_rows(FIRST(table), spoil_pointer(out_integers), INTEGER(2, 0, INT64_MAX)));
    SWEEP(lmo_table_read_quantiles(FIRST(table), COLUMN(COLS), spoil_pointer(out_points.data),
                                   INTEGER(2, 1, INT64_MAX)));
}
END_TEST

START_TEST(of_tasks_on_tables)
{
    set_stage(_i);
    SWEEP(lmo_task_create_table_summary(CONTEXT, HANDLE(table), INTEGER(2, 0, INT64_MAX),
                                        RESULT(match)));
    SWEEP(lmo_task_create_table_match(CONTEXT, HANDLE(table), HANDLE(table), RESULT(match)));
    SWEEP(lmo_task_create_table_comparison(CONTEXT, HANDLE(table), HANDLE(table), RESULT(match)));
    SWEEP(lmo_task_create_table_regression(CONTEXT, HANDLE(table),
                                           input(points, ANY_COLS | ANY_DTYPE), RESULT(match)));
    SWEEP(lmo_task_create_table_classification(CONTEXT, HANDLE(table), input(codes, ANY_DTYPE),
                                               RESULT(match)));
    SWEEP(lmo_task_create_training(CONTEXT, HANDLE(table), HANDLE(table), RESULT(match)));
    SWEEP(lmo_task_describe_column(FIRST(match), INT32(1, 2), COLUMN(COLS), NULL, out_integers));
    SWEEP(lmo_task_form(FIRST(match), spoil_pointer(out_integers)));
    SWEEP(lmo_task_set_level(FIRST(comparison), REAL(0.1, 0, 0.6)));
    SWEEP(lmo_task_set_independent(FIRST(comparison), INT32(1, -1, 2)));
    SWEEP(lmo_task_set_bandwidth(FIRST(comparison), POSITIVE));
    SWEEP(lmo_task_check_settings(FIRST(comparison)));
    ASSERT_OK(lmo_task_create_table_match(context, own.table, own.table, &own.match));
    KEEP(own.match);
    SWEEP(lmo_task_set_form(FIRST(match), ENUM(lmo_form, 2, -1, 3)));
}
END_TEST

START_TEST(of_maps)
{
    set_stage(_i);
    SWEEP(lmo_map_create(CONTEXT, HANDLE(match), RESULT(map)));
    SWEEP(lmo_map_apply(FIRST(map), input(points, ANY_DTYPE), output(out_points, ANY_DTYPE)));
    SWEEP(lmo_map_apply_table(FIRST(map), HANDLE(table), output(out_points, ANY_DTYPE),
                              spoil_pointer(out_integers), EXACTLY(COLS)));
    SWEEP(lmo_map_set_column_name(FIRST(map), COLUMN(COLS), TEXT("x")));
    const int64_t size = lmo_map_saved_size(own.map);
    void *buffer = test_allocate(size, 1);
    char path[] = "map-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    SWEEP(lmo_map_save(FIRST(map), spoil_pointer(buffer), INTEGER(size, size - 1, -1)));
    SWEEP(lmo_map_save_file(FIRST(map), TEXT(path)));
    SWEEP(lmo_map_load(CONTEXT, spoil_pointer(buffer), INTEGER(size, -1), RESULT(map)));
    SWEEP(lmo_map_load_file(CONTEXT, TEXT(path), RESULT(map)));
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

START_TEST(of_models)
{
    set_stage(_i);
    const lmo_span chances = zeros(dtype, ROWS, 2);
    SWEEP(lmo_model_create(CONTEXT, HANDLE(training), RESULT(model)));
    SWEEP(lmo_model_predict(FIRST(model), input(points, ANY_DTYPE), output(out_column, ANY_DTYPE)));
    SWEEP(lmo_model_predict_probabilities(FIRST(model), input(points, ANY_DTYPE),
                                          output(chances, ANY_DTYPE)));
    SWEEP(lmo_model_predict_table(FIRST(model), HANDLE(table), output(out_column, ANY_DTYPE)));
    SWEEP(lmo_model_predict_table_probabilities(FIRST(model), HANDLE(table),
                                                output(chances, ANY_DTYPE)));
    SWEEP(lmo_model_read_classes(FIRST(model), output(zeros(dtype, 2, 1), ANY_DTYPE)));
    SWEEP(lmo_model_read_neurons(FIRST(model), output(zeros(dtype, ROWS, COLS + 3), ANY_DTYPE)));
    const int64_t size = lmo_model_saved_size(own.model);
    void *buffer = test_allocate(size, 1);
    char path[] = "model-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    SWEEP(lmo_model_save(FIRST(model), spoil_pointer(buffer), INTEGER(size, size - 1, -1)));
    SWEEP(lmo_model_save_file(FIRST(model), TEXT(path)));
    SWEEP(lmo_model_load(CONTEXT, spoil_pointer(buffer), INTEGER(size, -1), RESULT(model)));
    SWEEP(lmo_model_load_file(CONTEXT, TEXT(path), RESULT(model)));
    ck_assert_int_eq(remove(path), 0);
}
END_TEST

START_TEST(queries_and_destructors_accept_null)
{
    lmo_table_destroy(NULL);
    lmo_map_destroy(NULL);
    lmo_model_destroy(NULL);
    ck_assert(!*lmo_task_verdict(NULL) && !*lmo_map_column_name(NULL, 0));
    ck_assert(lmo_map_dimension(NULL) == 0 && lmo_map_saved_size(NULL) == 0);
    ck_assert(lmo_model_input_count(NULL) == 0 && lmo_model_feature_count(NULL) == 0);
    ck_assert(lmo_model_label_count(NULL) == 0 && lmo_model_class_count(NULL) == 0);
    ck_assert(lmo_model_member_count(NULL) == 0 && lmo_model_dimension(NULL) == 0);
    ck_assert_str_eq(lmo_model_class_name(NULL, 0), "");
    ck_assert(lmo_model_width(NULL) == 0 && lmo_model_saved_size(NULL) == 0);
    lmo_context_destroy(NULL);
    lmo_particles_destroy(NULL);
    lmo_kernel_destroy(NULL);
    lmo_norm_destroy(NULL);
    lmo_objective_destroy(NULL);
    lmo_stepper_destroy(NULL);
    ck_assert(lmo_context_threads(NULL) == 0 && lmo_context_isa(NULL) == LMO_ISA_PORTABLE);
    ck_assert(*lmo_context_message(NULL) && lmo_context_callback_code(NULL) == 0);
    ck_assert(lmo_particles_count(NULL) == 0 && lmo_particles_dimension(NULL) == 0);
    ck_assert(lmo_objective_method(NULL) == LMO_METHOD_NONE && lmo_objective_rank(NULL) == 0);
    ck_assert(lmo_stepper_steps_taken(NULL) == 0 && lmo_stepper_checkpoint_size(NULL) == 0);
    ck_assert(lmo_stepper_outcome(NULL) == LMO_OUTCOME_NONE);
    ck_assert(lmo_call_step(NULL) == -1 && lmo_call_seed(NULL) == 0 &&
              lmo_call_first_row(NULL) == -1);
    ck_assert(lmo_report_step(NULL) == -1 && isnan(lmo_report_value(NULL)));
    ck_assert(isnan(lmo_report_stationarity(NULL)) && isnan(lmo_report_kappa(NULL)));
    ck_assert(isnan(lmo_report_step_size(NULL)) && isnan(lmo_report_temperature(NULL)));
    ck_assert(isnan(lmo_report_lambda(NULL)));
}
END_TEST

START_TEST(sizes_past_any_machine_are_refused_unread)
{
    lmo_view view = lmo_view_f64(&out_number, (int64_t)1 << 61, 8);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "2305843009213693952 x 8",
                 COUNTED(lmo_particles_create(context, view, &made.particles)));
    ck_assert_int_eq(ledger.requests, 0);
    view.rows = (int64_t)1 << 44;
    ASSERT_FAILS(LMO_ERROR_MEMORY, "GB", lmo_particles_create(context, view, &made.particles));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, of_contexts_particles_and_kernels, 0, 2);
    tcase_add_loop_test(tests, of_norms, 0, 2);
    tcase_add_loop_test(tests, of_making_objectives, 0, 2);
    tcase_add_loop_test(tests, of_evaluating_objectives, 0, 2);
    tcase_add_loop_test(tests, of_steppers, 0, 2);
    tcase_add_loop_test(tests, of_checkpoints, 0, 2);
    tcase_add_loop_test(tests, of_tables, 0, 2);
    tcase_add_loop_test(tests, of_tasks_on_tables, 0, 2);
    tcase_add_loop_test(tests, of_maps, 0, 2);
    tcase_add_loop_test(tests, of_models, 0, 2);
    tcase_add_test(tests, queries_and_destructors_accept_null);
    tcase_add_test(tests, sizes_past_any_machine_are_refused_unread);
}
