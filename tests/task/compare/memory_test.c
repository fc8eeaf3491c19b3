/* Each of a comparison's requests for memory fails in turn. */
#include "faults/ledger.h"
#include "support/harness.h"
#include "support/matrix.h"

/* The call succeeds, or else it lacked memory and succeeds the next time. */
#define ATTEMPT(call)                                      \
    do {                                                   \
        const lmo_status first_try = COUNTED(call);        \
        if (first_try != LMO_OK) {                         \
            ck_assert_int_eq(first_try, LMO_ERROR_MEMORY); \
            ck_assert_int_eq(COUNTED(call), LMO_OK);       \
        }                                                  \
    } while (0)

static lmo_status destroy(lmo_context *own, lmo_particles *samples[2], lmo_task *task)
{
    lmo_particles_destroy(samples[0]);
    lmo_particles_destroy(samples[1]);
    lmo_task_destroy(task);
    lmo_context_destroy(own);
    return LMO_OK;
}

static lmo_view first_column(lmo_span rows)
{
    rows.cols = 1;
    return lmo_view_of(rows);
}

static lmo_span play(lmo_span x, lmo_span y, lmo_task_objective objective)
{
    const lmo_span results = zeros(LMO_F64, x.rows + y.rows + 4, 1);
    double *values = results.data;
    lmo_context *own;
    lmo_particles *samples[2];
    lmo_task *task;
    int64_t index;
    ATTEMPT(lmo_context_create(&own));
    ATTEMPT(lmo_context_set_threads(own, 1));
    ATTEMPT(lmo_particles_wrap(own, x, &samples[0]));
    ATTEMPT(lmo_particles_wrap(own, y, &samples[1]));
    ATTEMPT(lmo_task_create_comparison(own, samples[0], samples[1], &task));
    ATTEMPT(lmo_task_set_objective(task, objective));
    if (objective == LMO_TASK_DRMMD)
        ATTEMPT(lmo_task_set_groups(task, first_column(x), first_column(y)));
    ATTEMPT(lmo_task_run(task));
    ATTEMPT(lmo_task_explain(task));
    ATTEMPT(lmo_task_measure(task, LMO_FIGURE_EFFECT_HIGH, values + 3 + x.rows + y.rows));
    ATTEMPT(lmo_task_measure(task, LMO_FIGURE_P_VALUE, values));
    ATTEMPT(lmo_task_read_differing_columns(task, &index, values + 1, values + 2, 1));
    ATTEMPT(lmo_task_read_excess_rows(task, 0, &index, 1));
    ATTEMPT(lmo_task_read_witness(task, lmo_span_f64(values + 3, x.rows, 1),
                                  lmo_span_f64(values + 3 + x.rows, y.rows, 1)));
    ATTEMPT(destroy(own, samples, task));
    ck_assert_int_eq(ledger.bytes, 0);
    return results;
}

START_TEST(a_refused_request_changes_nothing_and_leaks_nothing)
{
    const lmo_span x = normal_matrix(LMO_F64, 5, 2, 0, 1), y = normal_matrix(LMO_F64, 30, 2, 9, 1);
    for (int64_t row = 0; row < y.rows; row++) /* a sorted file, which is looked at closely */
        set(y, row, 1, (double)row);
    ledger = (resource_ledger){0};
    const lmo_span expected = play(x, y, (lmo_task_objective)_i);
    const int64_t requests = ledger.requests;
    ck_assert_int_gt(requests, 10);
    for (int64_t doomed = 1; doomed <= requests; doomed++) {
        ledger = (resource_ledger){.doomed = doomed};
        ck_assert(same_bits(play(x, y, (lmo_task_objective)_i), expected));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_refused_request_changes_nothing_and_leaks_nothing, LMO_TASK_MMD,
                        LMO_TASK_DRMMD + 1);
}
