/* Entropic optimal transport for the cost ½‖x - y‖², in the dual and in logarithms.
 *
 * Potentials and values are in units of ε = blur². A potential is the soft minimum of the other
 * side's: u(z) = -λ log Σ bⱼ exp(vⱼ - ‖z - yⱼ‖²/2ε), where λ = 1 unless there is a reach. */
#ifndef LMO_OBJECTIVE_SINKHORN_TRANSPORT_H
#define LMO_OBJECTIVE_SINKHORN_TRANSPORT_H

#include "reduce/reduce.h"

typedef struct lmo_transport {
    lmo_context *context;
    double blur;
    double reach;         /* infinite for balanced transport */
    double radius;        /* about 0, which holds all the points of positive weight */
    double sum_tolerance; /* 0 for exact sums */
    lmo_team *team;

    /* The error is the mass that a plan misplaces, as a share of all. A solver aims for the first
     * while that is cheap, and then for the second, in at most so many evaluations. */
    double aim, need;
    int64_t most_evaluations;
} lmo_transport;

/* One side of a plan. All is borrowed. */
typedef struct lmo_marginal {
    lmo_array points;
    const double *weights;
    double *log_weights;
    double *potential;
    double *earlier; /* room for another, so that a start from larger blurs needs no new memory */
    lmo_source_cache *cache; /* optional */
} lmo_marginal;

/* Its logarithms are in working memory, and so is its potential unless one is given. */
lmo_status lmo_marginal_take(lmo_scratch *scratch, lmo_measure measure, double *potential,
                             lmo_marginal *out);

/* What a side tells of each point z, in optional outputs. T(z) is where the plan takes z on
 * average.
 */
typedef struct lmo_extension {
    lmo_array at;
    double *potential;
    lmo_array pull;           /* (T(z) - z)/ε */
    lmo_array columns, means; /* a row for each point of the side, and their like average */
    lmo_method *method;
    lmo_source_cache *at_cache;
} lmo_extension;

lmo_status lmo_transport_extend(const lmo_transport *self, lmo_marginal side, lmo_extension wanted);

/* The cost of transport, given a target's potential and the source's that is its extension. */
double lmo_transport_value(const lmo_transport *self, lmo_marginal source, lmo_marginal target);

typedef struct lmo_solution {
    double value, error;
} lmo_solution;

/* These improve the potential of the target, or of a cloud's transport onto itself. The first
 * spoils the source's. `baseline` is the value at which the clouds would be equal, or -∞. Near that
 * the map is short, so the solver works on until its error is small beside it. */
lmo_status lmo_transport_refine(const lmo_transport *self, lmo_marginal source, lmo_marginal target,
                                double baseline, lmo_solution *out);
lmo_status lmo_transport_refine_own(const lmo_transport *self, lmo_marginal cloud,
                                    lmo_solution *out);

/* The factor, up to 1, by which that lowers the error. */
double lmo_transport_closeness(const lmo_transport *self, double excess);

/* About the least error that the precision allows. */
double lmo_transport_rounding(const lmo_transport *self, lmo_dtype dtype);

/* These write a good potential to refine, from subsets and from larger blurs. */
lmo_status lmo_transport_start(const lmo_transport *self, lmo_marginal source, lmo_marginal target);
lmo_status lmo_transport_start_own(const lmo_transport *self, lmo_marginal cloud);

#endif
