/* Whole runs that between them use every objective, method and stepper setting. They serve tests
 * that compare two ways of making the same run. */
#ifndef LMO_TESTS_SCENARIO_H
#define LMO_TESTS_SCENARIO_H

#include <lmo/lmo.h>

enum {
    SCENARIO_COUNT = 24,
    OBJECTIVE_SCENARIOS =
        11, /* the first, which take each objective with noise and adaptive steps */
    NETWORK_SCENARIO = 8,
    SCENARIO_STEPS = 20 /* that the automatic ones plan for */
};

/* The same for the same index. */
typedef struct start {
    lmo_span positions, weights;
} start;

start scenario_start(int index, lmo_dtype dtype);

/* Both are destroyed when the test ends. */
typedef struct scenario {
    lmo_objective *objective;
    lmo_stepper *stepper;
    lmo_method method; /* that the objective must end with */
} scenario;

scenario make_scenario(int index, lmo_dtype dtype, lmo_particles *particles);

#endif
