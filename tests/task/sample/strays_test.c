/* The test of each chain against the others, on chains that are put astray from within. */
#include "task/sample/sampler.h"

#include "laws.h"

enum {
    COLS = 10,
    STRAY = 5
};

static bool is_misplaced;

/* Moves a chain far out in the tail, just before its first draw. */
static int misplace(void *user, double done)
{
    (void)user, (void)done;
    lmo_sampler *self = (lmo_sampler *)task;
    if (is_misplaced || !lmo_mixture_is_frozen(&self->mixture))
        return 0;
    is_misplaced = true;
    const lmo_states chains = self->mixture.chains;
    const double *centre = self->mixture.modes->metric.centre;
    double *x = lmo_row(chains.points, STRAY);
    for (int col = 0; col < COLS; col++)
        x[col] = centre[col] + 300 * (x[col] - centre[col]);
    chains.log_density[STRAY] = student(x, COLS, lmo_row(chains.gradient, STRAY));
    return 0;
}

START_TEST(a_run_recovers_from_a_stray)
{
    is_misplaced = false;
    begin(student, zeros(LMO_F64, 1, COLS));
    ASSERT_OK(lmo_task_set_progress(task, misplace, NULL));
    check_student(converge(COLS));
    ck_assert(is_misplaced);
    assert_says("1 mode");
    end();
}
END_TEST

/* Moves each draw of one chain 25 deviations out. */
static int displace(void *user, double done)
{
    (void)user, (void)done;
    const lmo_sampler *self = (const lmo_sampler *)task;
    if (self->drawn > 0)
        lmo_row(self->draws, STRAY * self->wanted + self->drawn - 1)[1] = 25 + random_normal();
    return 0;
}

START_TEST(a_stray_that_ranks_hide_is_named)
{
    begin(standard, zeros(LMO_F64, 1, 2));
    ASSERT_OK(lmo_task_set_chains(task, 1500));
    ASSERT_OK(lmo_task_set_draws(task, 50));
    ASSERT_OK(lmo_task_set_progress(task, displace, NULL));
    ASSERT_OK(lmo_task_run(task));
    double rhat[2];
    ASSERT_OK(lmo_task_read_diagnostics(task, lmo_span_f64(rhat, 1, 2), lmo_span_none(),
                                        lmo_span_none()));
    ck_assert_double_lt(rhat[1], 1.01);
    ck_assert_int_eq(lmo_task_outcome(task), LMO_OUTCOME_NOT_CONVERGED);
    assert_says("chain 5 stays far from the others in coordinate 1");
    end();
}
END_TEST

START_TEST(independent_draws_with_heavy_tails_have_no_stray)
{
    begin(standard, zeros(LMO_F64, 1, COLS));
    ASSERT_OK(lmo_task_set_chains(task, _i ? 128 : 4));
    converge(COLS);
    const lmo_sampler *self = (const lmo_sampler *)task;
    for (int64_t k = 0; k < lmo_array_count(self->draws); k++)
        lmo_row(self->draws, 0)[k] =
            k % 2 ? random_normal() / random_normal() : exp(3 * random_normal());
    lmo_findings found;
    ASSERT_OK(lmo_sampler_find_strays(self, test_allocate(128, sizeof(bool)), &found));
    ck_assert_int_eq(found.stray, -1);
    end();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_run_recovers_from_a_stray);
    tcase_add_test(tests, a_stray_that_ranks_hide_is_named);
    tcase_add_loop_test(tests, independent_draws_with_heavy_tails_have_no_stray, 0, 2);
}
