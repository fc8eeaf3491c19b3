/* The clouds and the objective, as the library's handles. */
#ifndef FLOW_PROBLEM_H
#define FLOW_PROBLEM_H

#include "method.h"
#include "units.h"

typedef struct problem {
    const options *given;
    const inputs *clouds;
    unit *units;
    method sums;
    double bandwidth;
    lmo_context *context;
    lmo_particles *particles, *target;
    lmo_objective *objective; /* what the steps descend */
    lmo_objective *gauge;     /* what measures them, where that may need other slices; or NULL */
} problem;

/* `task` starts zeroed, and needs freeing after a failure too. */
bool problem_create(const options *given, const inputs *clouds, problem *task);
void problem_free(problem *task);

/* False, with the library's message as the failure, unless `status` is LMO_OK. */
bool succeeded(const problem *task, lmo_status status);

bool create_energy_mmd(const problem *task, int64_t slices, lmo_objective **out);

/* Moves each coordinate of each particle at random, by up to `reach`. */
bool scatter_particles(const problem *task, double reach);

/* Takes one gradient, after which the objective can tell its method and its rank. */
bool rehearse_step(const problem *task);

/* MMD² or DrMMD where the particles are now. */
bool measure_distance(const problem *task, double *distance);
const char *distance_name(const options *given);

/* The particles in the units of the files. */
bool read_result(const problem *task, table *result);

#endif
