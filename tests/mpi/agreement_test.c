/* Split particles against the same run in one process. */
#include "ranks.h"
#include "support/potential.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TOLERANCE 1e-10

typedef struct diagnostics {
    double last[5];
    int64_t stop_at;
} diagnostics;

static int record(void *user, const lmo_report *report)
{
    diagnostics *seen = user;
    const double now[] = {lmo_report_value(report), lmo_report_stationarity(report),
                          lmo_report_kappa(report), lmo_report_step_size(report),
                          lmo_report_temperature(report)};
    memcpy(seen->last, now, sizeof now);
    return lmo_report_step(report) == seen->stop_at;
}

/* A scenario twice over: in this process, and on all ranks. */
typedef struct twins {
    lmo_span all, own;
    lmo_particles *whole, *split;
    scenario serial, parallel;
} twins;

static twins make_twins(int index, lmo_dtype dtype)
{
    const start first = scenario_start(index, dtype);
    twins made = {.all = copy_as(dtype, first.positions)};
    made.whole = wrap_particles(made.all);
    ASSERT_OK(lmo_particles_set_weights(made.whole, lmo_view_of(first.weights)));
    made.split = split_particles(first, &made.own);
    made.serial = make_scenario(index, dtype, made.whole);
    made.parallel = make_scenario(index, dtype, made.split);
    return made;
}

static void run_both(const twins *pair, int64_t steps)
{
    ASSERT_OK(lmo_stepper_run(pair->serial.stepper, pair->serial.objective, steps));
    ASSERT_OK(lmo_stepper_run(pair->parallel.stepper, pair->parallel.objective, steps));
}

START_TEST(every_scenario_agrees_with_the_serial_run)
{
    const twins pair = make_twins(_i, LMO_F64);
    diagnostics serial = {.stop_at = -1};
    diagnostics parallel = serial;
    ASSERT_OK(lmo_stepper_set_monitor(pair.serial.stepper, record, &serial, 6));
    if (rank == ranks - 1) /* one rank's monitor is enough */
        ASSERT_OK(lmo_stepper_set_monitor(pair.parallel.stepper, record, &parallel, 6));
    run_both(&pair, SCENARIO_STEPS);
    assert_share(pair.own, pair.all, TOLERANCE);
    ck_assert_int_eq(lmo_objective_method(pair.parallel.objective), pair.parallel.method);
    for (int k = 0; k < 5 && rank == ranks - 1; k++)
        ck_assert(fabs(parallel.last[k] - serial.last[k]) <= 1e-9 * fabs(serial.last[k]));
}
END_TEST

START_TEST(evaluations_agree_in_both_precisions)
{
    const lmo_dtype dtype = _i % 2 ? LMO_F32 : LMO_F64;
    const double tolerance = dtype == LMO_F32 ? 2e-4 : TOLERANCE;
    const twins pair = make_twins(_i / 2, dtype);
    const lmo_span expected = zeros(dtype, pair.all.rows, pair.all.cols);
    const lmo_span own = own_rows(zeros(dtype, pair.all.rows, pair.all.cols));
    double serial;
    double parallel = NAN;
    ASSERT_OK(
        lmo_objective_evaluate_seeded(pair.serial.objective, pair.whole, 3, &serial, expected));
    ASSERT_OK(lmo_objective_evaluate_seeded(pair.parallel.objective, pair.split, 3,
                                            rank == 0 ? &parallel : NULL, own));
    assert_share(own, expected, tolerance);
    ck_assert(rank > 0 || fabs(parallel - serial) <= tolerance * serial);

    /* Each rank asks at points of its own. */
    const lmo_view at = lmo_view_of(normal_matrix(dtype, 2 + rank, pair.all.cols, rank, 1));
    const lmo_span one = zeros(dtype, at.rows, at.cols);
    const lmo_span other = zeros(dtype, at.rows, at.cols);
    ASSERT_OK(lmo_objective_gradient_at(pair.serial.objective, pair.whole, at, one));
    ASSERT_OK(lmo_objective_gradient_at(pair.parallel.objective, pair.split, at, other));
    ck_assert(relative_error(other, one) <= tolerance);
}
END_TEST

START_TEST(the_sinkhorn_divergence_agrees_in_its_steps_and_plan)
{
    const start first = {normal_matrix(LMO_F64, 23, 3, 1, 1), uniform_matrix(LMO_F64, 23, 1, 1, 2)};
    const lmo_span y = normal_matrix(LMO_F64, 17, 3, 0, 1), all = copy_as(LMO_F64, first.positions);
    const lmo_span expected = zeros(LMO_F64, 23, 3), means = own_rows(zeros(LMO_F64, 23, 3));
    lmo_span own;
    lmo_particles *clouds[] = {wrap_particles(all), split_particles(first, &own)};
    ASSERT_OK(lmo_particles_set_weights(clouds[0], lmo_view_of(first.weights)));
    for (int is_split = 0; is_split < 2; is_split++) {
        lmo_objective *objective;
        ASSERT_OK(lmo_objective_create_sinkhorn(context, wrap_particles(y), 0.5, 3, &objective));
        ASSERT_OK(lmo_stepper_run(make_stepper(clouds[is_split], make_lp_norm(2), 1, 0.5),
                                  KEEP(objective), 4));
        ASSERT_OK(lmo_objective_apply_plan(objective, clouds[is_split], lmo_view_of(y),
                                           is_split ? means : expected));
    }
    assert_share(own, all, TOLERANCE);
    assert_share(means, expected, TOLERANCE);
}
END_TEST

START_TEST(predictions_agree)
{
    const twins pair = make_twins(NETWORK_SCENARIO, LMO_F64);
    const lmo_view inputs = lmo_view_of(normal_matrix(LMO_F64, 5 + rank, 3, rank, 1));
    const lmo_span one = zeros(LMO_F64, inputs.rows, 2);
    const lmo_span other = zeros(LMO_F64, inputs.rows, 2);
    ASSERT_OK(lmo_objective_predict(pair.serial.objective, pair.whole, inputs, one));
    ASSERT_OK(lmo_objective_predict(pair.parallel.objective, pair.split, inputs, other));
    ck_assert(relative_error(other, one) <= TOLERANCE);
}
END_TEST

START_TEST(copied_particles_step_from_given_gradients)
{
    const lmo_span all = normal_matrix(LMO_F64, 11, 3, 0, 1);
    const lmo_span gradients = normal_matrix(LMO_F64, 11, 3, 0, 1);
    lmo_particles *split;
    ASSERT_OK(
        lmo_particles_create_mpi(context, MPI_COMM_WORLD, lmo_view_of(own_rows(all)), &split));
    lmo_particles *both[] = {wrap_particles(all), KEEP(split)};
    for (int k = 0; k < 2; k++) {
        lmo_stepper *stepper = make_stepper(both[k], make_lp_norm(INFINITY), 1, 0.1);
        ASSERT_OK(lmo_stepper_set_adaptive(stepper, LMO_ADAPTIVE_GLOBAL, 1));
        ASSERT_OK(lmo_stepper_step(stepper, lmo_view_of(k == 0 ? gradients : own_rows(gradients))));
    }
    const lmo_span own = own_rows(zeros(LMO_F64, 11, 3));
    ASSERT_OK(lmo_particles_read(split, own));
    ASSERT_OK(lmo_particles_write(split, lmo_view_of(own)));
    assert_share(own, all, TOLERANCE);
    ck_assert_int_eq(lmo_particles_count(split), own.rows);
}
END_TEST

START_TEST(all_ranks_end_a_run_together)
{
    const twins pair = make_twins(0, LMO_F64);
    diagnostics seen = {.stop_at = 4};
    if (rank == 0)
        ASSERT_OK(lmo_stepper_set_monitor(pair.parallel.stepper, record, &seen, 1));
    ASSERT_OK(lmo_stepper_run(pair.parallel.stepper, pair.parallel.objective, 50));
    ck_assert_int_eq(lmo_stepper_outcome(pair.parallel.stepper), LMO_OUTCOME_STOPPED);
    ck_assert_int_eq(lmo_stepper_steps_taken(pair.parallel.stepper), 5);

    lmo_stepper *stepper = make_stepper(pair.split, make_lp_norm(2), 1, 0.5);
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, LMO_STOP_ON_VALUE, 1e-6));
    ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), 50));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_CONVERGED);

    const lmo_particles *far = make_particles(MATRIX(LMO_F64, 1, 2, 50, 0), lmo_span_none());
    ASSERT_OK(lmo_stepper_set_stopping_rule(stepper, LMO_STOP_ON_STATIONARITY, 1e-2));
    ASSERT_OK(lmo_stepper_run(stepper,
                              make_discrepancy(make_kernel(LMO_KERNEL_GAUSSIAN, 1), far, 0), 50));
    ck_assert_int_eq(lmo_stepper_outcome(stepper), LMO_OUTCOME_STALLED);
}
END_TEST

/* Each run goes on from the other's checkpoint: all ranks from one process's, and the reverse. */
START_TEST(checkpoints_pass_between_numbers_of_ranks)
{
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    char path[64];
    (void)snprintf(path, sizeof path, P_tmpdir "/lmo-ranks-%d", process);
    const twins first = make_twins(_i, LMO_F64);
    const twins second = make_twins(_i, LMO_F64);
    run_both(&first, 7);
    const int64_t size = lmo_stepper_checkpoint_size(first.parallel.stepper);
    void *bytes = test_allocate(size, 1);
    ASSERT_OK(lmo_stepper_save(first.serial.stepper, bytes, size));
    ASSERT_OK(lmo_stepper_load(second.parallel.stepper, bytes, size));
    ASSERT_OK(lmo_stepper_save_file(first.parallel.stepper, path));
    ASSERT_OK(lmo_stepper_load_file(second.serial.stepper, path));
    ASSERT_OK(lmo_stepper_load_file(first.parallel.stepper, path));
    if (rank == 0)
        unlink(path);
    run_both(&first, SCENARIO_STEPS - 7);
    run_both(&second, SCENARIO_STEPS - 7);
    assert_share(first.own, first.all, TOLERANCE);
    assert_share(second.own, first.all, TOLERANCE);
    ck_assert(relative_error(second.all, first.all) <= TOLERANCE);
}
END_TEST

void add_tests(TCase *tests)
{
    start_ranks();
    tcase_add_loop_test(tests, every_scenario_agrees_with_the_serial_run, 0, SCENARIO_COUNT);
    tcase_add_loop_test(tests, evaluations_agree_in_both_precisions, 0, 2 * OBJECTIVE_SCENARIOS);
    tcase_add_test(tests, the_sinkhorn_divergence_agrees_in_its_steps_and_plan);
    tcase_add_test(tests, predictions_agree);
    tcase_add_test(tests, copied_particles_step_from_given_gradients);
    tcase_add_test(tests, all_ranks_end_a_run_together);
    tcase_add_loop_test(tests, checkpoints_pass_between_numbers_of_ranks, 0, SCENARIO_COUNT);
}
