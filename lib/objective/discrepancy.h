/* What MMD and DrMMD share. Both have the field of the particles less that of a weighted target. */
#ifndef LMO_OBJECTIVE_DISCREPANCY_H
#define LMO_OBJECTIVE_DISCREPANCY_H

#include "objective/objective.h"
#include "particles/draw.h"
#include "reduce/reduce.h"

#include <lmo/discrepancy.h>

typedef struct lmo_discrepancy {
    lmo_objective objective;
    lmo_radial kernel;
    lmo_measure target;
    lmo_source_cache target_cache;
    double lambda; /* 0 for MMD */
    int64_t slices;
    lmo_method method;
    struct lmo_discrepancy *surrogate; /* made at first need */
    struct lmo_discrepancy *parent;    /* of a surrogate, which borrows its target */
    int64_t minibatch;                 /* 0 for the whole target */
    lmo_row_order order;               /* of the minibatches; a surrogate borrows it */
} lmo_discrepancy;

extern const lmo_objective_class lmo_mmd_class, lmo_drmmd_class;

/* NULL for an objective of another class. */
static inline lmo_discrepancy *lmo_as_discrepancy(const lmo_objective *objective)
{
    const bool is_one = objective->class == &lmo_mmd_class || objective->class == &lmo_drmmd_class;
    return is_one ? (lmo_discrepancy *)objective : NULL;
}

/* Checks the arguments, and makes a zeroed struct of `size` bytes that starts with a discrepancy.
 * `dispose` ends by calling lmo_discrepancy_dispose(). */
lmo_status lmo_discrepancy_create(lmo_context *context, const lmo_kernel *kernel,
                                  const lmo_particles *target, const lmo_objective_class *class,
                                  size_t size, void (*dispose)(void *self), lmo_objective **out);
void lmo_discrepancy_dispose(void *self);

/* Entries of both classes. */
lmo_status lmo_discrepancy_check_points(const lmo_objective *objective, lmo_array points);
lmo_status lmo_discrepancy_surrogate(lmo_objective *objective, lmo_objective **out);

/* The sums of k over pairs of particles, and between particles and target, with their weights. */
typedef struct lmo_energies {
    double repulsion, attraction;
    double error; /* of each, beyond rounding */
} lmo_energies;

/* The field factor·(Σ aᵢk(·, xᵢ) - Σ cⱼk(·, yⱼ)), where c is `target_weights`. */
typedef struct lmo_field {
    const double *target_weights;
    double factor;
    bool in_f64;
    bool gives_value;       /* MMD's, for the evaluation */
    lmo_energies *energies; /* optional */
    lmo_array batch;        /* stands in for the target's points; optional */
} lmo_field;

/* Fills the evaluation's variation and gradient. */
lmo_status lmo_discrepancy_sum(lmo_discrepancy *self, lmo_evaluation *evaluation, lmo_field field);

#endif
