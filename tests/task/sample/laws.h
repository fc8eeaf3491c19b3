/* One sampling task at a time, on a density that is given point by point. */
#ifndef LMO_TESTS_SAMPLE_LAWS_H
#define LMO_TESTS_SAMPLE_LAWS_H

#include "support/harness.h"
#include "support/matrix.h"

#include <math.h>

enum {
    MAX_COLS = 300,
    DRAWS = 200
};

/* The log density of one point, and its gradient. */
typedef double law_fn(const double *x, int64_t cols, double *slope);

typedef struct caller {
    law_fn *law;
    int64_t calls, failing_call;
    double least, most; /* of all that it was given */
} caller;

extern caller asked;
extern lmo_task *task;

int ask(void *user, lmo_view points, lmo_span log_density, lmo_span gradient);

/* The standard normal law; and Student's with 12 degrees, turned, far from the origin, and with
 * scales from 0.01 to 10. */
law_fn standard, student;

void begin(law_fn *law, lmo_span start);
void end(void);

double figure(lmo_figure which);
void assert_says(const char *words);
lmo_span read_draws(int64_t cols);

/* Runs the task, which must converge, and reads its draws. */
lmo_span converge(int64_t cols);

/* Frozen chains are independent, so the spread of their own means gives the Monte Carlo error. */
void check_moments(lmo_span draws, int64_t col, double mean, double variance);
void check_student(lmo_span draws);

#endif
