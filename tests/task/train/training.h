/* What the suites of the training task share. */
#ifndef LMO_TESTS_TRAINING_H
#define LMO_TESTS_TRAINING_H

#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

typedef struct examples {
    lmo_span inputs, labels;
} examples;

/* The label is 5000 + 1000·(ab + c), for normal a, b and c that come in very different units. A
 * fourth column is constant. */
static inline examples mixed_units(int64_t rows)
{
    const examples made = {zeros(LMO_F64, rows, 4), zeros(LMO_F64, rows, 1)};
    for (int64_t i = 0; i < rows; i++) {
        const double a = random_normal(), b = random_normal(), c = random_normal();
        const double row[] = {1.7e9 + 60 * a, 1e-7 * b, c, 42};
        for (int k = 0; k < 4; k++)
            set(made.inputs, i, k, row[k]);
        set(made.labels, i, 0, 5000 + 1000 * (a * b + c));
    }
    return made;
}

/* Rings of radius 100, 200 and 300, which are the classes 1000, -3 and 7. */
static inline examples rings(lmo_dtype dtype, int64_t rows)
{
    const examples made = {zeros(dtype, rows, 2), zeros(LMO_F64, rows, 1)};
    for (int64_t i = 0; i < rows; i++) {
        const double radius = 100 * (double)(1 + i % 3) + random_uniform(-15, 15);
        const double angle = random_uniform(0, 2 * M_PI);
        set(made.inputs, i, 0, radius * cos(angle));
        set(made.inputs, i, 1, radius * sin(angle));
        set(made.labels, i, 0, (double[]){1000, -3, 7}[i % 3]);
    }
    return made;
}

static inline lmo_task *make_regression(examples data, lmo_span weights)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_regression(context, make_particles(data.inputs, weights),
                                         lmo_view_of(data.labels), &task));
    return KEEP(task);
}

static inline lmo_task *make_classification(examples data)
{
    lmo_task *task;
    ASSERT_OK(lmo_task_create_classification(context, wrap_particles(data.inputs),
                                             lmo_view_of(data.labels), &task));
    return KEEP(task);
}

/* Runs the task, and predicts with its model. */
static inline lmo_span run_and_predict(lmo_task *task, lmo_span inputs)
{
    lmo_model *model;
    ASSERT_OK(lmo_task_run(task));
    ASSERT_OK(lmo_model_create(context, task, &model));
    const lmo_span predictions = zeros(LMO_F64, inputs.rows, lmo_model_label_count(model));
    ASSERT_OK(lmo_model_predict(model, lmo_view_of(inputs), predictions));
    lmo_model_destroy(model);
    return predictions;
}

#endif
