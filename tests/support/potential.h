/* Objectives with known answers, through the gradient callback. */
#ifndef LMO_TESTS_POTENTIAL_H
#define LMO_TESTS_POTENTIAL_H

#include <lmo/callback.h>

/* Reads a view that a callback was given. */
double peek(lmo_view matrix, int64_t row, int64_t col);

/* F = ∫‖x‖₂²/2 dμ. It ignores `user`. */
int quadratic(void *user, const lmo_call *call, lmo_view positions, lmo_view weights, lmo_view at,
              lmo_span gradient, double *value);

/* At `step` it returns `code`, or if that is 0 writes a NaN at the start of row `row`. */
typedef struct mishap {
    int64_t step;
    int code;
    int64_t row;
    int64_t calls; /* counts them */
} mishap;

/* `quadratic`, with a mishap for `user`. */
int faulty_quadratic(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                     lmo_view at, lmo_span gradient, double *value);

/* It is destroyed when the test ends. */
lmo_objective *make_callback(lmo_gradient_fn gradient, void *user);

#endif
