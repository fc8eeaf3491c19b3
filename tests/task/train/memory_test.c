/* Each request for memory fails in turn, from making a task to predicting with its saved model. */
#include "faults/ledger.h"
#include "training.h"

typedef struct handles {
    lmo_context *context;
    lmo_particles *inputs;
    lmo_task *task;
    lmo_model *model, *loaded;
} handles;

/* A call that fails for want of memory must succeed when it is made again. */
#define ATTEMPT(call)                      \
    do {                                   \
        lmo_status status = COUNTED(call); \
        if (status == LMO_ERROR_MEMORY)    \
            status = COUNTED(call);        \
        ck_assert_int_eq(status, LMO_OK);  \
    } while (0)

static lmo_status destroy_all(const handles *all)
{
    lmo_context_destroy(all->context);
    lmo_particles_destroy(all->inputs);
    lmo_task_destroy(all->task);
    lmo_model_destroy(all->model);
    lmo_model_destroy(all->loaded);
    return LMO_OK;
}

static lmo_span train(examples data, lmo_span weights, int kind)
{
    const bool classifies = kind % 2;
    const lmo_span predictions = zeros(LMO_F64, data.labels.rows, 1);
    unsigned char saved[16384];
    handles all = {0};
    ATTEMPT(lmo_context_create(&all.context));
    ATTEMPT(lmo_context_set_threads(all.context, 1));
    ATTEMPT(lmo_particles_wrap(all.context, data.inputs, &all.inputs));
    ATTEMPT(lmo_particles_set_weights(all.inputs, lmo_view_of(weights)));
    ATTEMPT((classifies ? lmo_task_create_classification : lmo_task_create_regression)(
        all.context, all.inputs, lmo_view_of(data.labels), &all.task));
    ATTEMPT(lmo_task_set_steps(all.task, 2));
    ATTEMPT(lmo_task_set_width(all.task, 4));
    ATTEMPT(lmo_task_set_two_layer(all.task, kind / 2));
    ATTEMPT(lmo_task_set_members(all.task, 2 - kind / 2));
    ATTEMPT(lmo_task_run(all.task));
    ATTEMPT(lmo_model_create(all.context, all.task, &all.model));
    ATTEMPT(lmo_model_save(all.model, saved, sizeof saved));
    ATTEMPT(lmo_model_load(all.context, saved, lmo_model_saved_size(all.model), &all.loaded));
    ATTEMPT(lmo_model_predict(all.loaded, lmo_view_of(data.inputs), predictions));
    ASSERT_OK(COUNTED(destroy_all(&all)));
    ck_assert_int_eq(ledger.bytes, 0);
    return predictions;
}

START_TEST(a_failure_loses_nothing)
{
    const examples data = rings(LMO_F64, 12);
    const lmo_span weights = uniform_matrix(LMO_F64, 12, 1, 1, 2);
    ledger = (resource_ledger){0};
    const lmo_span expected = train(data, weights, _i);
    const int64_t requests = ledger.requests;
    ck_assert_int_gt(requests, 20);
    for (int64_t doomed = 1; doomed <= requests; doomed++) {
        ledger = (resource_ledger){.doomed = doomed};
        ck_assert(same_bits(train(data, weights, _i), expected));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_failure_loses_nothing, 0, 4);
}
