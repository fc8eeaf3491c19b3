/* What a garbage collector needs: destructors for `user`, and destruction from any thread. */
#include "support/harness.h"
#include "support/matrix.h"
#include "support/potential.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum {
    GARBAGE = 400
};

static void count(void *user)
{
    ++*(atomic_int *)user;
}

static int identity(void *user, lmo_view in, lmo_span out)
{
    (void)user;
    memcpy(out.data, in.data, (size_t)(in.rows * in.cols) * sizeof(double));
    return 0;
}

static lmo_particles *some_particles(void)
{
    return make_particles(normal_matrix(LMO_F64, 20, 2, 0, 1), lmo_span_none());
}

START_TEST(a_norms_user_goes_with_its_last_copy)
{
    atomic_int freed = 0;
    lmo_norm *norm;
    lmo_norm *blocks;
    lmo_stepper *stepper;
    ASSERT_OK(lmo_norm_create_callback(context, identity, NULL, &freed, &norm));
    ASSERT_OK(
        lmo_norm_create_blocks(context, (lmo_norm_block[]){{norm, 1}, {norm, 1}}, 2, &blocks));
    ASSERT_OK(lmo_norm_set_destructor(norm, count));
    ASSERT_OK(lmo_stepper_create(context, some_particles(), _i ? blocks : norm, 1, 0.1, &stepper));
    lmo_norm_destroy(norm);
    lmo_norm_destroy(blocks);
    ASSERT_OK(lmo_stepper_run(stepper, make_callback(quadratic, NULL), 1));
    ck_assert_int_eq(freed, 0);
    lmo_stepper_destroy(stepper);
    ck_assert_int_eq(freed, 1);
}
END_TEST

START_TEST(an_objectives_user_goes_with_the_last_sum)
{
    atomic_int freed = 0;
    lmo_objective *term;
    lmo_objective *sum;
    ASSERT_OK(lmo_objective_create_callback(context, quadratic, &freed, &term));
    ASSERT_OK(lmo_objective_set_destructor(term, count));
    if (_i)
        ASSERT_OK(lmo_objective_set_destructor(term, NULL));
    ASSERT_OK(lmo_objective_create_sum(context, &term, &(double){2}, 1, &sum));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "no callback", lmo_objective_set_destructor(sum, count));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "no callback",
                 lmo_norm_set_destructor(make_lp_norm(2), count));
    lmo_objective_destroy(term);
    ck_assert_int_eq(freed, 0);
    lmo_objective_destroy(sum);
    ck_assert_int_eq(freed, !_i);
}
END_TEST

typedef struct garbage {
    lmo_stepper *steppers[GARBAGE];
    lmo_objective *objectives[GARBAGE];
    atomic_int made, freed;
} garbage;

static void *collect(void *argument)
{
    garbage *self = argument;
    for (int k = 0; k < GARBAGE; k++) {
        while (self->made <= k)
            sched_yield();
        lmo_stepper_destroy(self->steppers[k]);
        lmo_objective_destroy(self->objectives[k]);
    }
    return NULL;
}

/* The garbage shares particles and a norm's `user` with the calls that go on meanwhile. */
START_TEST(any_thread_may_destroy_handles_during_calls)
{
    garbage *heap = test_allocate(1, sizeof *heap);
    lmo_particles *particles = some_particles();
    lmo_objective *mmd = make_discrepancy(make_kernel(LMO_KERNEL_IMQ, 1), some_particles(), 0);
    const lmo_span expected = zeros(LMO_F64, 20, 2);
    const lmo_span gradient = zeros(LMO_F64, 20, 2);
    const lmo_span positions = zeros(LMO_F64, 20, 2);
    ASSERT_OK(lmo_objective_evaluate(mmd, particles, NULL, expected));
    lmo_norm *norm;
    ASSERT_OK(lmo_norm_create_callback(context, identity, NULL, &heap->freed, &norm));
    ASSERT_OK(lmo_norm_set_destructor(norm, count));
    pthread_t collector;
    ck_assert_int_eq(pthread_create(&collector, NULL, collect, heap), 0);
    for (int k = 0; k < GARBAGE; k++) {
        ASSERT_OK(lmo_stepper_create(context, particles, norm, 1, 0.1, &heap->steppers[k]));
        ASSERT_OK(
            lmo_objective_create_callback(context, quadratic, &heap->freed, &heap->objectives[k]));
        ASSERT_OK(lmo_objective_set_destructor(heap->objectives[k], count));
        heap->made++;
        ASSERT_OK(lmo_particles_read(particles, positions));
        ASSERT_OK(lmo_particles_write(particles, lmo_view_of(positions)));
        ASSERT_OK(lmo_objective_evaluate(mmd, particles, NULL, gradient));
        if (!same_bits(gradient, expected))
            ck_abort_msg("the gradient changed in round %d", k);
    }
    lmo_norm_destroy(norm);
    ck_assert_int_eq(pthread_join(collector, NULL), 0);
    ck_assert_int_eq(heap->freed, GARBAGE + 1);
}
END_TEST

START_TEST(particles_tell_their_precision_and_weights)
{
    const lmo_dtype dtype = _i & 1 ? LMO_F32 : LMO_F64;
    const lmo_particles *particles =
        make_particles(zeros(dtype, 3, 2), MATRIX(dtype, 3, 1, 2, 0, 6));
    ck_assert_int_eq(lmo_particles_dtype(particles), dtype);
    const lmo_span table = zeros(_i & 2 ? LMO_F32 : LMO_F64, 3, 2);
    lmo_span column = table;
    column.cols = 1;
    ASSERT_OK(lmo_particles_read_weights(particles, column));
    ck_assert_double_le(relative_error(table, MATRIX(LMO_F64, 3, 2, 0.25, 0, 0, 0, 0.75, 0)),
                        1e-15);
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "weights", lmo_particles_read_weights(particles, table));
    ck_assert_int_eq(lmo_particles_read_weights(NULL, column), LMO_ERROR_ARGUMENT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_norms_user_goes_with_its_last_copy, 0, 2);
    tcase_add_loop_test(tests, an_objectives_user_goes_with_the_last_sum, 0, 2);
    tcase_add_test(tests, any_thread_may_destroy_handles_during_calls);
    tcase_add_loop_test(tests, particles_tell_their_precision_and_weights, 0, 4);
}
