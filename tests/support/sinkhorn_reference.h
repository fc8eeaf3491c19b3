/* The Sinkhorn divergence of small clouds in long double, by Newton's method on the whole dual. */
#ifndef LMO_TESTS_SINKHORN_REFERENCE_H
#define LMO_TESTS_SINKHORN_REFERENCE_H

#include <lmo/lmo.h>

enum {
    MOST_POINTS = 12
};

/* The weights need not sum to 1. */
typedef struct transport_problem {
    lmo_span x, a, y, b;
    double blur, reach;
} transport_problem;

typedef struct transport_answer {
    double value;
    lmo_span gradient; /* at `at`, in f64 */
    lmo_span plan;     /* from x to y, with rows that sum to 1 */
} transport_answer;

transport_answer reference_divergence(transport_problem problem, lmo_span at);

#endif
