#include "experiment.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

lmo_context *context;

int64_t begin_experiment(int argc, char **argv, int64_t usual)
{
    char *rest = "";
    const int64_t steps = argc > 1 ? strtol(argv[1], &rest, 10) : usual;
    if (argc > 2 || *rest || steps < 2 || steps > 1000000000) {
        fprintf(stderr, "usage: %s [STEPS], from 2 to 1000000000\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    require(lmo_context_create(&context));
    return steps;
}

int end_experiment(void)
{
    lmo_context_destroy(context);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    perror("standard output");
    return EXIT_FAILURE;
}

void require(lmo_status status)
{
    if (status == LMO_OK)
        return;
    fprintf(stderr, "%s: %s\n", lmo_status_name(status), lmo_context_message(context));
    exit(EXIT_FAILURE);
}

lmo_stepper *create_stepper(lmo_particles *particles, double p, int32_t tau, double step_size)
{
    lmo_norm *norm;
    lmo_stepper *stepper;
    require(lmo_norm_create_lp(context, p, &norm));
    require(lmo_stepper_create(context, particles, norm, tau, step_size, &stepper));
    lmo_norm_destroy(norm);
    return stepper;
}

int64_t run_to_next_look(lmo_stepper *stepper, lmo_objective *objective, int64_t last)
{
    static const int64_t after[] = {1, 2, 3, 5, 5, 7, 7, 10, 10, 10};
    const int64_t done = lmo_stepper_steps_taken(stepper);
    int64_t unit = 1;
    while (done / unit >= 10)
        unit *= 10;
    const int64_t next = unit * after[done / unit];
    require(lmo_stepper_run(stepper, objective, (next < last ? next : last) - done));
    return lmo_stepper_steps_taken(stepper);
}

double value_of(lmo_objective *objective, const lmo_particles *particles)
{
    double value;
    require(lmo_objective_evaluate(objective, particles, &value, lmo_span_none()));
    return value;
}

void seed_normals(long seed)
{
    srand48(seed);
}

double next_normal(void)
{
    const double radius = sqrt(-2 * log(1 - drand48()));
    return radius * cos(2 * M_PI * drand48());
}
