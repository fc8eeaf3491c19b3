/* The stepper's update rule in long double, straight from its definition, for ℓp norms. */
#ifndef LMO_TESTS_UPDATE_RULE_H
#define LMO_TESTS_UPDATE_RULE_H

#include <lmo/lmo.h>
#include <stdbool.h>

typedef struct rule_course {
    lmo_schedule schedule;
    double first, last;
    int64_t steps;
} rule_course;

typedef struct rule_settings {
    double p;
    int32_t tau;
    rule_course step_size, temperature, injection;
    double momentum, decay, s_init;
    bool nesterov, annealing;
    lmo_adaptivity adaptivity;
    lmo_drift drift;
    uint64_t seed;
} rule_settings;

typedef struct rule_state {
    int64_t step;
    long double clock;
    long double *momenta, *growth; /* N x d, and N values of S - s_init; zeros at first */
} rule_state;

/* All are N x d but the weights, which need not sum to 1. */
typedef struct rule_inputs {
    lmo_span positions, weights, gradient, score, noise;
} rule_inputs;

typedef struct rule_result {
    lmo_span positions;
    double stationarity, kappa, step_size, temperature;
} rule_result;

double rule_course_at(rule_course course, int64_t step);
rule_result follow_rule(const rule_settings *settings, rule_state *state, rule_inputs inputs);

#endif
