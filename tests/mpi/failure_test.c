/* A failure on one rank is a failure on all: one status, the rank's name, no hang, nothing moved.
 */
#include "base/memory.h"
#include "ranks.h"
#include "support/potential.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library is linked with --wrap, so that its allocations come here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);

static int64_t allocations_left = -1;

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return allocations_left-- == 0 ? NULL : __real_aligned_alloc(alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool is_culprit(void)
{
    return rank == ranks - 1;
}

/* The words of a message that blames the last rank. */
static const char *blame(const char *words)
{
    static char text[200];
    (void)snprintf(text, sizeof text, "rank %d: %s", ranks - 1, words);
    return text;
}

static lmo_particles *some_particles(lmo_span *own)
{
    return split_particles((start){normal_matrix(LMO_F64, 30, 2, 0, 1), lmo_span_none()}, own);
}

START_TEST(a_callback_that_fails_on_one_rank_stops_all_at_the_last_good_step)
{
    const lmo_span start_positions = normal_matrix(LMO_F64, 30, 2, 0, 1);
    lmo_span own;
    lmo_stepper *stepper = make_stepper(
        split_particles((start){start_positions, lmo_span_none()}, &own), make_lp_norm(2), 1, 0.5);
    mishap fault = {.step = is_culprit() ? 3 : -1, .code = _i ? 805 : 0, .row = 1};
    lmo_objective *objective = make_callback(faulty_quadratic, &fault);
    ASSERT_FAILS(_i ? LMO_ERROR_CALLBACK : LMO_ERROR_NUMERICAL,
                 blame(_i ? "the gradient callback returned 805"
                          : "the particles' gradient has a NaN in row 1"),
                 lmo_stepper_run(stepper, objective, 10));
    ck_assert_int_eq(lmo_context_callback_code(context), fault.code);
    ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 3);
    for (int64_t i = 0; i < 60; i++)
        set(start_positions, 0, i, get(start_positions, 0, i) / 8);
    assert_share(own, start_positions, 1e-15);
    fault.step = -1;
    ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
}
END_TEST

START_TEST(each_allocation_of_a_step_may_fail_on_one_rank)
{
    const start first = scenario_start(_i, LMO_F64);
    lmo_span own;
    int64_t failures = 0;
    for (;; failures++) {
        /* Anew each time and with no working memory, so that nothing is cached. */
        const scenario run = make_scenario(_i, LMO_F64, split_particles(first, &own));
        lmo_scratch_trim(context);
        allocations_left = is_culprit() ? failures : -1;
        const lmo_status status = lmo_stepper_run(run.stepper, run.objective, 1);
        allocations_left = -1;
        if (status == LMO_OK)
            break;
        ASSERT_FAILS(LMO_ERROR_MEMORY, blame(""), status);
        assert_share(own, first.positions, 0);
        ck_assert_int_eq(lmo_stepper_steps_taken(run.stepper), 0);
        ASSERT_OK(lmo_stepper_run(run.stepper, run.objective, 1));
    }
    ck_assert_int_gt(failures, 4);
    lmo_particles *whole = make_particles(first.positions, first.weights);
    const scenario serial = make_scenario(_i, LMO_F64, whole);
    ASSERT_OK(lmo_stepper_run(serial.stepper, serial.objective, 1));
    ASSERT_OK(lmo_particles_read(whole, first.positions));
    assert_share(own, first.positions, 1e-10);
}
END_TEST

START_TEST(a_constructor_fails_on_all_ranks)
{
    const lmo_span rows = normal_matrix(LMO_F64, 3, 2, 0, 1);
    const lmo_view view = lmo_view_of(rows);
    lmo_particles *particles;
    lmo_status status = LMO_ERROR_MEMORY;
    for (int64_t allowed = 0; status != LMO_OK; allowed++) {
        allocations_left = is_culprit() ? allowed : -1;
        status = lmo_particles_create_mpi(context, MPI_COMM_WORLD, view, &particles);
        allocations_left = -1;
        ck_assert(status == LMO_OK ? allowed > 2 : status == LMO_ERROR_MEMORY && !particles);
    }
    KEEP(particles);

    const lmo_status refused = LMO_ERROR_ARGUMENT;
    ASSERT_FAILS(refused, "MPI_COMM_NULL",
                 lmo_particles_create_mpi(context, MPI_COMM_NULL, view, &particles));
    ASSERT_FAILS(
        refused, "on all ranks is 0",
        lmo_particles_create_mpi(context, MPI_COMM_WORLD, lmo_view_f64(NULL, 0, 2), &particles));
    ASSERT_FAILS(
        refused, blame("out is NULL"),
        lmo_particles_create_mpi(context, MPI_COMM_WORLD, view, is_culprit() ? NULL : &particles));
    ASSERT_FAILS(
        refused, "",
        lmo_particles_create_mpi(is_culprit() ? NULL : context, MPI_COMM_WORLD, view, &particles));
    if (ranks > 1)
        ASSERT_FAILS(refused, "dimension",
                     lmo_particles_create_mpi(context, MPI_COMM_WORLD,
                                              lmo_view_f64(rows.data, 1, 1 + is_culprit()),
                                              &particles));
    set(rows, 2, 1, is_culprit() ? (double)NAN : 0);
    ASSERT_FAILS(refused, blame("positions has a NaN in row 2"),
                 lmo_particles_wrap_mpi(context, MPI_COMM_WORLD, rows, &particles));
    ck_assert_ptr_null(particles);
}
END_TEST

START_TEST(a_bad_argument_on_one_rank_fails_the_call_on_all)
{
    const lmo_status refused = LMO_ERROR_ARGUMENT;
    lmo_span own;
    lmo_particles *particles = some_particles(&own);
    const lmo_particles *target =
        make_particles(normal_matrix(LMO_F64, 9, 2, 1, 1), lmo_span_none());
    lmo_objective *mmd = make_discrepancy(make_kernel(LMO_KERNEL_IMQ, 1), target, 0);
    lmo_stepper *stepper = make_stepper(particles, make_lp_norm(2), 1, 0.5);
    const lmo_span wrong = zeros(LMO_F64, own.rows + is_culprit(), 2);
    const lmo_span weights =
        uniform_matrix(LMO_F64, own.rows, 1, is_culprit() ? -1 : 1, is_culprit() ? -1 : 1);
    lmo_stepper *automatic;
    ASSERT_FAILS(refused, blame("weights has the negative"),
                 lmo_particles_set_weights(particles, lmo_view_of(weights)));
    ASSERT_FAILS(refused, blame("gradient is"),
                 lmo_objective_evaluate(mmd, particles, NULL, wrong));
    ASSERT_FAILS(refused, blame("gradients is"), lmo_stepper_step(stepper, lmo_view_of(wrong)));
    ASSERT_FAILS(refused, blame("objective is NULL"),
                 lmo_stepper_run(stepper, is_culprit() ? NULL : mmd, 1));
    ASSERT_FAILS(refused, blame("steps is 0"),
                 lmo_stepper_create_auto(context, particles, mmd, !is_culprit(), &automatic));
    ASSERT_FAILS(refused, blame("path is NULL"),
                 lmo_stepper_save_file(stepper, is_culprit() ? NULL : "unused"));
    ASSERT_FAILS(LMO_ERROR_IO, "rank 0: could not write",
                 lmo_stepper_save_file(stepper, "no/such/folder"));

    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    unsigned char *bytes = test_allocate(size, 1);
    ASSERT_OK(lmo_stepper_save(stepper, bytes, size));
    ASSERT_OK(lmo_stepper_run(stepper, mmd, 2));
    bytes[size / 2] ^= is_culprit();
    ASSERT_FAILS(LMO_ERROR_FORMAT, blame("the checkpoint is damaged"),
                 lmo_stepper_load(stepper, bytes, size));
    ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 2);

    if (is_culprit())
        set(own, 0, 0, INFINITY);
    ASSERT_FAILS(refused, blame("the wrapped array"), lmo_stepper_run(stepper, mmd, 1));
}
END_TEST

START_TEST(ranks_that_disagree_are_refused)
{
    lmo_span own;
    lmo_particles *particles = some_particles(&own);
    lmo_objective *objective = make_callback(quadratic, NULL);
    lmo_stepper *stepper = make_stepper(particles, make_lp_norm(2), 1, 0.5);
    const lmo_status expected = ranks > 1 ? LMO_ERROR_ARGUMENT : LMO_OK;
    const bool differ = ranks > 1;
    ASSERT_FAILS(expected, differ ? "numbers of steps" : "",
                 lmo_stepper_run(stepper, objective, 1 + rank));
    ASSERT_FAILS(expected, differ ? "not making the same call" : "",
                 rank == 0 ? lmo_stepper_run(stepper, objective, 1)
                           : lmo_objective_evaluate(objective, particles, NULL, lmo_span_none()));
    ASSERT_OK(lmo_stepper_set_seed(stepper, (uint64_t)rank));
    ASSERT_FAILS(expected, differ ? "seed" : "", lmo_stepper_run(stepper, objective, 1));
    ASSERT_OK(lmo_stepper_set_seed(stepper, 0));
    ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
}
END_TEST

START_TEST(split_particles_are_refused_where_all_are_needed)
{
    lmo_span own;
    const lmo_particles *particles = some_particles(&own);
    lmo_objective *objective;
    double number;
    ASSERT_FAILS(
        LMO_ERROR_UNSUPPORTED, "target is split",
        lmo_objective_create_mmd(context, make_kernel(LMO_KERNEL_IMQ, 1), particles, &objective));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "cloud is split",
                 lmo_median_bandwidth(particles, NULL, 0, &number));
    ASSERT_FAILS(LMO_ERROR_UNSUPPORTED, "split",
                 lmo_objective_check_gradient(make_callback(quadratic, NULL), particles, 0, &number,
                                              NULL, NULL));
}
END_TEST

/* It must be the last. */
START_TEST(collective_calls_fail_once_mpi_has_ended)
{
    lmo_span own;
    lmo_particles *particles = some_particles(&own);
    lmo_objective *objective = make_callback(quadratic, NULL);
    lmo_stepper *stepper = make_stepper(particles, make_lp_norm(2), 1, 0.5);
    ASSERT_OK(lmo_stepper_run(stepper, objective, 1));
    const int64_t size = lmo_stepper_checkpoint_size(stepper);
    void *buffer = test_allocate(size, 1);
    ASSERT_OK(lmo_stepper_save(stepper, buffer, size));
    MPI_Finalize();
    const char *cause = "MPI_Finalize() has been called";
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, cause, lmo_stepper_load(stepper, buffer, size));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, cause, lmo_stepper_save(stepper, buffer, size));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, cause, lmo_stepper_save_file(stepper, "never-written"));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, cause, lmo_stepper_run(stepper, objective, 1));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, cause, lmo_particles_set_weights(particles, lmo_view_none()));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, cause,
                 lmo_objective_evaluate(objective, particles, &(double){0}, lmo_span_none()));
    ck_assert_int_eq(lmo_stepper_steps_taken(stepper), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    start_ranks();
    tcase_add_loop_test(tests, a_callback_that_fails_on_one_rank_stops_all_at_the_last_good_step, 0,
                        2);
    tcase_add_loop_test(tests, each_allocation_of_a_step_may_fail_on_one_rank, 0, SCENARIO_COUNT);
    tcase_add_test(tests, a_constructor_fails_on_all_ranks);
    tcase_add_test(tests, a_bad_argument_on_one_rank_fails_the_call_on_all);
    tcase_add_test(tests, ranks_that_disagree_are_refused);
    tcase_add_test(tests, split_particles_are_refused_where_all_are_needed);
    tcase_add_test(tests, collective_calls_fail_once_mpi_has_ended);
}
