/* The mean-field network, straight from its definition, in long double. */
#ifndef LMO_TESTS_NETWORK_REFERENCE_H
#define LMO_TESTS_NETWORK_REFERENCE_H

#include <lmo/network.h>

typedef struct network_problem {
    lmo_activation activation;
    int32_t bias;
    int64_t outputs;
    lmo_loss loss;
    double ridge;
    lmo_span inputs, labels;
    lmo_span positions, weights; /* the weights need not sum to 1 */
} network_problem;

/* Arrays come back in f64, and are freed when the test ends. */
lmo_span reference_predictions(network_problem problem, lmo_span inputs);
double reference_network_value(network_problem problem);
lmo_span reference_network_gradient(network_problem problem, lmo_span at);

#endif
