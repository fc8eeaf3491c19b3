/* Handles are destroyed in any order, and from the callbacks of a run that uses them. */
#include "ledger.h"
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <math.h>

enum {
    HANDLE_COUNT = 11,
    RUN_HANDLES = 2, /* the first ones, which are the arguments of a run */
    STEPS = 3
};

typedef enum hook {
    NO_HOOK,
    GRADIENT_HOOK,
    NORM_HOOK,
    MONITOR_HOOK
} hook;

typedef struct cast {
    lmo_context *context;
    lmo_particles *particles, *target;
    lmo_kernel *kernel;
    lmo_objective *terms[2], *sum, *score;
    lmo_norm *block, *norm;
    lmo_stepper *stepper;
    int order[HANDLE_COUNT];
    int destroyed;
    hook destroyer;
} cast;

#define DESTROY(noun, handle)                         \
    (void)(index++ == self->order[self->destroyed] && \
           (lmo_##noun##_destroy(handle), (handle) = NULL))

static void destroy_next(cast *self)
{
    int index = 0;
    DESTROY(stepper, self->stepper);
    DESTROY(objective, self->sum);
    DESTROY(context, self->context);
    DESTROY(particles, self->particles);
    DESTROY(particles, self->target);
    DESTROY(kernel, self->kernel);
    DESTROY(objective, self->terms[0]);
    DESTROY(objective, self->terms[1]);
    DESTROY(objective, self->score);
    DESTROY(norm, self->block);
    DESTROY(norm, self->norm);
    self->destroyed++;
}

static void reach_hook(cast *self, hook here)
{
    while (self->destroyer == here && self->destroyed < HANDLE_COUNT)
        destroy_next(self);
}

static int gradient_hook(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                         lmo_view at, lmo_span gradient, double *value)
{
    reach_hook(user, GRADIENT_HOOK);
    return quadratic(NULL, call, positions, weights, at, gradient, value);
}

static int norm_hook(void *user, lmo_view in, lmo_span out)
{
    reach_hook(user, NORM_HOOK);
    for (int64_t i = 0; i < in.rows * in.cols; i++)
        set(out, 0, i, copysign(1, peek(in, 0, i)));
    return 0;
}

static int monitor_hook(void *user, const lmo_report *report)
{
    reach_hook(user, MONITOR_HOOK);
    return lmo_report_step(report) < 0;
}

static bool assemble(cast *self, lmo_span x, lmo_span y)
{
    if (lmo_context_create(&self->context))
        return false;
    lmo_context *own = self->context;
    return !(lmo_particles_wrap(own, x, &self->particles) ||
             lmo_particles_create(own, lmo_view_of(y), &self->target) ||
             lmo_kernel_create(own, LMO_KERNEL_IMQ, 1, &self->kernel) ||
             lmo_objective_create_callback(own, gradient_hook, self, &self->terms[0]) ||
             lmo_objective_create_drmmd(own, self->kernel, self->target, 1, &self->terms[1]) ||
             lmo_objective_create_sum(own, self->terms, (double[]){1, 2}, 2, &self->sum) ||
             lmo_objective_create_kde_score(own, 1, &self->score) ||
             lmo_norm_create_callback(own, norm_hook, NULL, self, &self->block) ||
             lmo_norm_create_blocks(own, &(lmo_norm_block){self->block, x.cols}, 1, &self->norm) ||
             lmo_stepper_create(own, self->particles, self->norm, 1, 0.1, &self->stepper) ||
             lmo_stepper_set_temperature(self->stepper, 0.1) ||
             lmo_stepper_set_drift(self->stepper, LMO_DRIFT_DETERMINISTIC, self->score) ||
             lmo_stepper_set_monitor(self->stepper, monitor_hook, self, 1));
}

static void shuffle(int *order)
{
    for (int i = 0; i < HANDLE_COUNT; i++) {
        const int64_t j = random_below(i + 1);
        order[i] = order[j];
        order[j] = i;
    }
}

/* Destroys handles for as long as a run is possible, runs, and destroys the rest. */
static lmo_status perform(cast *self, lmo_span x, lmo_span y, bool early)
{
    if (!assemble(self, x, y))
        return LMO_ERROR_ARGUMENT;
    while (early && self->order[self->destroyed] >= RUN_HANDLES)
        destroy_next(self);
    const lmo_status status = lmo_stepper_run(self->stepper, self->sum, STEPS);
    reach_hook(self, NO_HOOK);
    return status;
}

START_TEST(no_order_or_moment_of_destruction_changes_a_run)
{
    const lmo_span start = normal_matrix(LMO_F64, 5, 2, 0, 1);
    const lmo_span y = normal_matrix(LMO_F64, 4, 2, 1, 1);
    const lmo_span expected = copy_as(LMO_F64, start);
    for (int trial = 0; trial < 60; trial++) {
        cast self = {.destroyer = trial == 0 ? NO_HOOK : (hook)_i};
        shuffle(self.order);
        const lmo_span x = trial == 0 ? expected : copy_as(LMO_F64, start);
        ck_assert_int_eq(COUNTED(perform(&self, x, y, trial % 2 == 1)), LMO_OK);
        ck_assert(self.destroyed == HANDLE_COUNT && ledger.bytes == 0);
        ck_assert(same_bits(x, expected) && !same_bits(x, start));
    }
}
END_TEST

/* The calls outside a run that reach a callback. */
static lmo_status ask(cast *self, lmo_span x, int question)
{
    if (!assemble(self, x, x))
        return LMO_ERROR_ARGUMENT;
    self->destroyer = question < 3 ? GRADIENT_HOOK : NORM_HOOK;
    double out[2];
    const lmo_span row = lmo_span_f64(out, 1, 2);
    const lmo_view at = lmo_view_f64(x.data, 1, 2);
    switch (question) {
    case 0:
        return lmo_objective_evaluate(self->sum, self->particles, out, lmo_span_none());
    case 1:
        return lmo_objective_gradient_at(self->terms[0], self->particles, at, row);
    case 2:
        return lmo_objective_check_gradient(self->sum, self->particles, 0, out, NULL, NULL);
    case 3:
        return lmo_norm_oracle(self->norm, 1, at, row, lmo_span_none());
    case 4:
        return lmo_norm_dual(self->block, at, lmo_span_f64(out, 1, 1));
    default:
        return lmo_stepper_step(self->stepper, lmo_view_of(x));
    }
}

START_TEST(a_single_call_outlives_its_handles)
{
    cast self = {0};
    shuffle(self.order);
    const lmo_span x = normal_matrix(LMO_F64, 5, 2, 0, 1);
    ck_assert_int_eq(COUNTED(ask(&self, x, _i)), LMO_OK);
    ck_assert(self.destroyed == HANDLE_COUNT && ledger.bytes == 0);
}
END_TEST

/* Each is destroyed as soon as no later call is given it, or else at the end in reverse. */
static lmo_status use_tables(lmo_span x, lmo_span y, bool is_early, lmo_span moved,
                             lmo_span guesses)
{
    static const char *const levels[] = {"u", "v"};
    static const double codes[] = {0, 1, 1, 0, 1};
    const lmo_view labels = lmo_view_f64(codes, x.rows, 1);
    lmo_context *own = NULL;
    lmo_table *tables[3] = {0};
    lmo_task *match = NULL, *training = NULL;
    lmo_map *map = NULL;
    lmo_model *model = NULL;
    bool failed = lmo_context_create(&own);
    for (int t = 0; t < 3; t++)
        failed = failed || lmo_table_create(own, "t", x.rows, &tables[t]) ||
                 lmo_table_add_numbers(tables[t], "x", lmo_view_of(t == 1 ? y : x)) ||
                 lmo_table_add_text(tables[t], "c", labels, levels, 2);
    failed = failed || lmo_task_create_table_match(own, tables[0], tables[1], &match) ||
             lmo_task_create_table_regression(own, tables[0], labels, &training) ||
             lmo_task_set_steps(training, STEPS);
    for (int t = 0; is_early && t < 2; t++)
        lmo_table_destroy(tables[t]);
    failed = failed || lmo_task_run(match) || lmo_task_run(training) ||
             lmo_map_create(own, match, &map) || lmo_model_create(own, training, &model);
    if (is_early) {
        lmo_context_destroy(own);
        lmo_task_destroy(match);
        lmo_task_destroy(training);
    }
    failed = failed || lmo_map_apply_table(map, tables[2], moved, (int64_t[2]){0}, 2) ||
             lmo_model_predict_table(model, tables[2], guesses);
    lmo_model_destroy(model);
    lmo_map_destroy(map);
    lmo_table_destroy(tables[2]);
    if (!is_early) {
        lmo_task_destroy(training);
        lmo_task_destroy(match);
        lmo_table_destroy(tables[1]);
        lmo_table_destroy(tables[0]);
        lmo_context_destroy(own);
    }
    return failed ? LMO_ERROR_ARGUMENT : LMO_OK;
}

START_TEST(tasks_outlive_their_tables_and_maps_and_models_their_tasks)
{
    const lmo_span x = normal_matrix(LMO_F64, 5, 2, 0, 1), y = normal_matrix(LMO_F64, 5, 2, 1, 1);
    lmo_span moved[2], guesses[2];
    for (int k = 0; k < 2; k++) {
        moved[k] = zeros(LMO_F64, 5, 2);
        guesses[k] = zeros(LMO_F64, 5, 1);
        ck_assert_int_eq(COUNTED(use_tables(x, y, k, moved[k], guesses[k])), LMO_OK);
        ck_assert_int_eq(ledger.bytes, 0);
    }
    ck_assert(same_bits(moved[0], moved[1]) && same_bits(guesses[0], guesses[1]));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_order_or_moment_of_destruction_changes_a_run, NO_HOOK,
                        MONITOR_HOOK + 1);
    tcase_add_loop_test(tests, a_single_call_outlives_its_handles, 0, 6);
    tcase_add_test(tests, tasks_outlive_their_tables_and_maps_and_models_their_tasks);
}
