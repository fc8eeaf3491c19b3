/* Objectives with known answers, through the gradient callback. */
#ifndef LMO_TESTS_POTENTIAL_H
#define LMO_TESTS_POTENTIAL_H

#include <lmo/callback.h>

/* Reads a view that a callback was given. */
double peek(lmo_view matrix, int64_t row, int64_t col);

/* F = ∫‖x‖₂²/2 dμ. It ignores `user`. */
int quadratic(void *user, const lmo_call *call, lmo_view positions, lmo_view weights, lmo_view at,
              lmo_span gradient, double *value);

/* It is destroyed when the test ends. */
lmo_objective *make_callback(lmo_gradient_fn gradient, void *user);

#endif
