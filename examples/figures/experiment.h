/* What the experiments share. Each prints tables for gnuplot, two empty lines apart, whose first
 * lines name the columns. */
#ifndef FIGURES_EXPERIMENT_H
#define FIGURES_EXPERIMENT_H

#include <lmo/lmo.h>

extern lmo_context *context;

/* Makes the context, and returns the number of steps: the program's one argument, or `usual`. */
int64_t begin_experiment(int argc, char **argv, int64_t usual);

/* Returns the program's exit status. */
int end_experiment(void);

/* Ends the program if a call failed. */
void require(lmo_status status);

/* A stepper in the ℓp norm. */
lmo_stepper *create_stepper(lmo_particles *particles, double p, int32_t tau, double step_size);

/* Runs on to the next of steps 1, 2, 3, 5, 7, 10, 20, …, which suit a logarithmic axis, or to the
 * last. Returns that step. */
int64_t run_to_next_look(lmo_stepper *stepper, lmo_objective *objective, int64_t last);

/* F, at the particles' present positions. */
double value_of(lmo_objective *objective, const lmo_particles *particles);

/* Standard normal numbers that are the same on every POSIX system. */
void seed_normals(long seed);
double next_normal(void);

#endif
