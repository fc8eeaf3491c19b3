/* DrMMD's linear system, (λ/b + K)α = r with r = K(a - b) at the target's points, and a bound on
 * what a tolerance costs its solution. */
#ifndef LMO_OBJECTIVE_DRMMD_SYSTEM_H
#define LMO_OBJECTIVE_DRMMD_SYSTEM_H

#include "kernel/spectrum.h"
#include "reduce/reduce.h"

/* Everything that a factorisation depends on, apart from the kernel and the target. */
typedef struct lmo_drmmd_terms {
    double tolerance, least_lambda;
    int64_t max_rank;
} lmo_drmmd_terms;

/* A cache: it starts with the first four members and zeros. */
typedef struct lmo_drmmd_system {
    lmo_context *context;
    lmo_radial kernel;
    lmo_measure target; /* borrowed, like its cache */
    lmo_source_cache *target_cache;
    bool is_ready;
    lmo_drmmd_terms terms;
    lmo_spectrum spectrum;
    double *potential; /* Kb */
    double potential_error;
    double energy; /* bᵀKb */
} lmo_drmmd_system;

typedef struct lmo_drmmd_solution {
    double lambda;
    bool in_f64;     /* the precision of its sums, whatever that of the points */
    double *weights; /* b + α, in the caller's memory */
    double error;    /* bounds that of ∇ Σ αⱼ k(·, yⱼ), everywhere and but for rounding */
    double attraction; /* bᵀKa */
    double explained;  /* rᵀα */
} lmo_drmmd_solution;

/* Factors the target, unless that was done on these terms. */
lmo_status lmo_drmmd_prepare(lmo_drmmd_system *self, lmo_drmmd_terms terms);
void lmo_drmmd_free(lmo_drmmd_system *self);

/* Fills in a solution that has its first three members. The last two members cost extra. */
lmo_status lmo_drmmd_solve(const lmo_drmmd_system *self, lmo_measure particles, bool with_energies,
                           lmo_drmmd_solution *solution);

/* MMD² - rᵀα, with its error, as the minimum over α of (a - b - α)ᵀK(a - b - α) + λ Σ α²/b. That
 * takes three more sums, in f64, but an error in α counts only by its square. */
lmo_status lmo_drmmd_minimum(const lmo_drmmd_system *self, lmo_measure particles,
                             const lmo_drmmd_solution *solution, double *minimum, double *error);

/* A step of iterative refinement. It cuts the error by at least 8, or to about half of `wanted`,
 * until rounding stops it. */
lmo_status lmo_drmmd_refine(const lmo_drmmd_system *self, lmo_measure particles, double wanted,
                            lmo_drmmd_solution *solution);

#endif
