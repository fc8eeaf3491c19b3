/* Several threads, and forks, around the calls of LAPACK. */
#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#if HAS_POSIX
#include <sys/wait.h>
#include <unistd.h>
#endif

enum {
    SIDE = 200,
    CALLERS = 8
};

/* Calls the exact spectral oracle, at least `rounds` times and until it is no longer `wanted`. */
typedef struct caller {
    lmo_span gradient, expected, direction;
    atomic_int rounds;
    atomic_bool is_wanted;
} caller;

/* Without Check's assertions, whose lock a forked child may find held. */
static bool has_polar_factor(const caller *self)
{
    for (int64_t i = 0; i < self->expected.cols; i++)
        if (!(fabs(get(self->direction, 0, i) - get(self->expected, 0, i)) < 1e-5))
            return false;
    return true;
}

static void *call_oracle(void *argument)
{
    caller *self = argument;
    lmo_context *own = NULL;
    lmo_norm *norm = NULL;
    bool is_right = !lmo_context_create(&own) && !lmo_context_set_threads(own, 1) &&
                    !lmo_norm_create_matrix(own, LMO_NORM_SPECTRAL, SIDE, SIDE, &norm);
    for (; is_right && (self->rounds > 0 || self->is_wanted); self->rounds--)
        is_right = !lmo_norm_oracle(norm, 0, lmo_view_of(self->gradient), self->direction,
                                    lmo_span_none()) &&
                   has_polar_factor(self);
    self->rounds = 0;
    lmo_norm_destroy(norm);
    lmo_context_destroy(own);
    return is_right ? self : NULL;
}

/* G = HD, for a reflection H and a positive diagonal D, has the polar factor H. */
static caller make_caller(lmo_dtype dtype, int rounds)
{
    const lmo_span axis = normal_matrix(LMO_F64, SIDE, 1, 0, 1);
    const lmo_span scales = uniform_matrix(LMO_F64, SIDE, 1, 1, 2);
    double square = 0;
    for (int64_t i = 0; i < SIDE; i++)
        square += get(axis, i, 0) * get(axis, i, 0);
    const int64_t entries = (int64_t)SIDE * SIDE;
    caller made = {zeros(dtype, 1, entries), zeros(dtype, 1, entries), zeros(dtype, 1, entries),
                   rounds, false};
    for (int64_t i = 0; i < SIDE; i++)
        for (int64_t j = 0; j < SIDE; j++) {
            const double reflection = (i == j) - 2 * get(axis, i, 0) * get(axis, j, 0) / square;
            set(made.gradient, 0, i * SIDE + j, reflection * get(scales, j, 0));
            set(made.expected, 0, i * SIDE + j, -reflection);
        }
    return made;
}

static void assert_ends_well(pthread_t thread)
{
    void *result;
    ck_assert_int_eq(pthread_join(thread, &result), 0);
    ck_assert_ptr_nonnull(result);
}

START_TEST(contexts_at_once_get_right_answers)
{
    caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (int k = 0; k < CALLERS; k++)
        callers[k] = make_caller(k % 2 ? LMO_F32 : LMO_F64, 6);
    for (int k = 0; k < CALLERS; k++)
        ck_assert_int_eq(pthread_create(&threads[k], NULL, call_oracle, &callers[k]), 0);
    for (int k = 0; k < CALLERS; k++)
        assert_ends_well(threads[k]);
}
END_TEST

#if HAS_POSIX
START_TEST(a_fork_during_lapack_leaves_both_sides_working)
{
    caller busy = make_caller(LMO_F64, 1);
    caller forked = make_caller(LMO_F64, 1);
    busy.is_wanted = true;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, call_oracle, &busy), 0);
    while (busy.rounds > 0)
        usleep(1000);
    for (unsigned round = 0; round < 8; round++) {
        usleep(700 * round);
        const pid_t child = fork();
        if (child == 0) {
            alarm(100);
/* A sanitizer's own locks may be held by the thread that the child lacks. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
            _exit(!forked.gradient.data);
#else
            _exit(!call_oracle(&forked));
#endif
        }
        int status;
        ck_assert_int_eq(waitpid(child, &status, 0), child);
        ck_assert_int_eq(status, 0);
    }
    busy.is_wanted = false;
    assert_ends_well(thread);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    tcase_add_test(tests, contexts_at_once_get_right_answers);
#if HAS_POSIX
    tcase_add_test(tests, a_fork_during_lapack_leaves_both_sides_working);
#endif
}
