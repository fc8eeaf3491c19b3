/* Making and reading comparisons in tests. */
#ifndef LMO_TESTS_COMPARING_H
#define LMO_TESTS_COMPARING_H

#include "support/harness.h"
#include "support/matrix.h"

/* Zeros leave a setting alone. */
typedef struct method {
    lmo_kernel_kind kind;
    double bandwidth, lambda;
    int64_t rank, permutations;
    uint64_t seed;
    lmo_units units;
    lmo_dtype precision;
} method;

/* The caller destroys the task. The second also runs it. */
lmo_task *create_comparison(lmo_span x, lmo_span y, method how);
lmo_task *compared(lmo_span x, lmo_span y, method how);

double figure(lmo_task *task, lmo_figure which);

/* One figure of a comparison that is then destroyed. */
double compared_figure(lmo_span x, lmo_span y, method how, lmo_figure which);

#endif
