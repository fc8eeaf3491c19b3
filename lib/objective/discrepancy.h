/* What MMD and DrMMD share. Both have the field of the particles less that of a weighted target. */
#ifndef LMO_OBJECTIVE_DISCREPANCY_H
#define LMO_OBJECTIVE_DISCREPANCY_H

#include "kernel/kernel.h"
#include "objective/objective.h"

#include <lmo/approximation.h>
#include <lmo/discrepancy.h>

typedef struct lmo_discrepancy lmo_discrepancy;
typedef lmo_status lmo_discrepancy_fn(lmo_discrepancy *self, lmo_evaluation *evaluation);

struct lmo_discrepancy {
    lmo_objective objective;
    lmo_discrepancy_fn *evaluate;
    lmo_radial kernel;
    lmo_measure target;
    double lambda; /* 0 for MMD */
    int64_t slices;
    lmo_method method;
    /* Found at first need, by lmo_discrepancy_know_target(). */
    bool knows_target;
    double known_tolerance;
    double *target_potential; /* Kb */
    double target_energy;     /* bᵀKb */
};

/* The sums of k over pairs of particles, and between particles and target, with their weights. */
typedef struct lmo_energies {
    double repulsion, attraction;
} lmo_energies;

/* Checks the arguments, and makes a zeroed struct of `size` bytes that starts with a discrepancy.
 * `dispose` ends by calling lmo_discrepancy_dispose(). */
lmo_status lmo_discrepancy_create(lmo_context *context, const lmo_kernel *kernel,
                                  const lmo_particles *target, lmo_discrepancy_fn *own_evaluate,
                                  size_t size, void (*dispose)(void *self), lmo_objective **out);
void lmo_discrepancy_dispose(void *self);

/* NULL for an objective of another class. */
lmo_discrepancy *lmo_as_discrepancy(lmo_objective *objective);

lmo_status lmo_discrepancy_know_target(lmo_discrepancy *self);

/* Whether the field is summed by sorting, which gives MMD's value along with it. */
bool lmo_discrepancy_sorts(const lmo_discrepancy *self, const lmo_evaluation *evaluation);

/* Fills the evaluation's variation and gradient with factor·(Σ aᵢk(·, xᵢ) - Σ cⱼk(·, yⱼ)), where c
 * is `target_weights`. `energies` is optional. If it sorts, it fills the value too. */
lmo_status lmo_discrepancy_field(lmo_discrepancy *self, const lmo_evaluation *evaluation,
                                 const double *target_weights, double factor,
                                 lmo_energies *energies);

#endif
