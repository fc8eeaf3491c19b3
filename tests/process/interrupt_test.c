/* Stopping a long call, as Ctrl-C does. */
#include "support/harness.h"
#include "support/matrix.h"

#include <pthread.h>

typedef struct asker {
    pthread_t thread;
    int code, calls;
    lmo_norm *other;
    lmo_span gradients, expected, directions;
} asker;

/* Like a signal handler in Python, it does work of its own on the same context. */
static int ask(void *user)
{
    asker *self = user;
    self->calls++;
    ck_assert(pthread_equal(pthread_self(), self->thread));
    ASSERT_FAILS(LMO_ERROR_ARGUMENT, "from a callback", lmo_context_set_threads(context, 1));
    ASSERT_OK(lmo_norm_oracle(self->other, 0, lmo_view_of(self->gradients), self->directions,
                              lmo_span_none()));
    ck_assert(same_bits(self->directions, self->expected));
    return self->code;
}

/* Each way through the spectral oracle: small or large matrices, decomposed or iterated. */
START_TEST(an_interrupted_oracle_fails_and_then_works)
{
    const int64_t side = _i & 1 ? 40 : 3;
    const int64_t count = _i & 1 ? 2 : 4000;
    /* A loop that other threads finish first would never ask. */
    ASSERT_OK(lmo_context_set_threads(context, _i < 4 ? 1 : 3));
    lmo_norm *norm;
    ASSERT_OK(lmo_norm_create_matrix(context, LMO_NORM_SPECTRAL, side, side, &norm));
    ASSERT_OK(lmo_norm_set_polar_method(KEEP(norm), _i & 2 ? LMO_POLAR_MUON : LMO_POLAR_EXACT, 0));
    const lmo_view gradients = lmo_view_of(normal_matrix(LMO_F64, count, side * side, 0, 1));
    const lmo_span expected = zeros(LMO_F64, count, side * side);
    const lmo_span directions = copy_as(LMO_F64, expected);
    ASSERT_OK(lmo_norm_oracle(norm, 0, gradients, expected, lmo_span_none()));
    asker self = {pthread_self(),
                  1,
                  0,
                  make_lp_norm(2),
                  normal_matrix(LMO_F64, 9000, 4, 0, 1),
                  zeros(LMO_F64, 9000, 4),
                  zeros(LMO_F64, 9000, 4)};
    ASSERT_OK(lmo_norm_oracle(self.other, 0, lmo_view_of(self.gradients), self.expected,
                              lmo_span_none()));

    ASSERT_OK(lmo_context_set_interrupt(context, ask, &self));
    lmo_status status = LMO_OK;
    for (int round = 0; round < 1000 && self.calls == 0; round++) {
        scale_by(directions, 0);
        status = lmo_norm_oracle(norm, 0, gradients, directions, lmo_span_none());
    }
    ASSERT_FAILS(LMO_ERROR_INTERRUPTED, "interrupted", status);
    ck_assert_int_eq(self.calls, 1);
    ck_assert(relative_error(directions, expected) == 1); /* still zeros */

    self.code = 0;
    ASSERT_OK(lmo_context_set_interrupt(context, ask, &self));
    ASSERT_OK(lmo_norm_oracle(norm, 0, gradients, directions, lmo_span_none()));
    ck_assert(same_bits(directions, expected));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_interrupted_oracle_fails_and_then_works, 0, 8);
}
