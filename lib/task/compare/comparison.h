/* The inside of a comparison. Every method ends in one matrix of sums over pairs of bins, from
 * which the statistic of any split is a short sum. */
#ifndef LMO_TASK_COMPARE_COMPARISON_H
#define LMO_TASK_COMPARE_COMPARISON_H

#include "task/compare/bins.h"
#include "task/task.h"

#include <lmo/compare.h>
#include <math.h>

/* The rows of both samples, in the order of their bins. */
typedef struct lmo_pooled_sample {
    lmo_array rows;
    double unit;   /* the rows' unit of length, in the task's: a power of two near their spread */
    double median; /* distance between two of them that differ */
} lmo_pooled_sample;

typedef struct lmo_column_test {
    double p_value, gap;
    int64_t place;
} lmo_column_test;

typedef struct lmo_comparison {
    lmo_task task;
    lmo_bins bins;
    lmo_pooled_sample pool;
    lmo_radial kernel; /* the widest, in the pool's unit */
    int bandwidths;    /* 1 or LMO_SQUARES */
    double value_unit; /* of MMD² and the witness; it is 1 but for the energy kernel */
    double lambda;     /* 0 but for DrMMD */
    bool is_linear;    /* MMD² comes from features, as DrMMD always does */
    int64_t rank;      /* of the features, or 0 for none */

    bool has_run;
    double p_value, statistic, objective, unbiased;
    int strongest;            /* the bandwidth that saw most */
    double *coefficients;     /* bandwidths x rank: each witness, as weights on the landmarks */
    double *witness;          /* at x's rows and then y's, once it has been read */
    lmo_column_test *columns; /* those that differ most first, once they have been read */
} lmo_comparison;

extern const lmo_task_class lmo_comparison_class;

static inline lmo_radial lmo_comparison_kernel(const lmo_comparison *self, int bandwidth)
{
    return (lmo_radial){self->kernel.kind, self->kernel.bandwidth * exp2(-0.5 * bandwidth)};
}

/* Refuses a comparison that has not been run to its end. */
lmo_status lmo_comparison_check_run(const lmo_comparison *self);

/* pool.c: chooses the units and the precision, and fills the pool from the shuffled bins. */
lmo_status lmo_comparison_pool(lmo_comparison *self);

/* `count` rows, evenly spaced, in working memory. Landmarks come from the bins that move, as far as
 * those reach: there the smaller sample has a fair share, however large the other is. */
lmo_array lmo_take_spaced_rows(lmo_scratch *scratch, lmo_array all, int64_t count);
lmo_array lmo_take_landmarks(lmo_scratch *scratch, const lmo_comparison *self, int64_t count);

/* Σ k(z, z′) over the rows of each pair of bins, as bins x bins x bandwidths numbers. */
typedef struct lmo_bin_sums {
    double *values;
    double own;      /* k(z, z), if those terms are left out; or 0 */
    bool is_by_rank; /* the kernel is a product of features, whose terms k(z, z) are not known */
} lmo_bin_sums;

static inline lmo_grouping lmo_comparison_grouping(lmo_comparison *self)
{
    return (lmo_grouping){self->pool.rows, self->bins.count, self->bins.starts,
                          self->kernel,    self->bandwidths, lmo_task_reporter(&self->task)};
}

/* features.c: fills sums whose values start as zeros, and reports progress. */
lmo_status lmo_multiply_bin_features(lmo_comparison *self, double lambda, lmo_bin_sums *sums);

/* statistic.c: MMD² for the given split, at one bandwidth. */
double lmo_given_mmd(const lmo_comparison *self, lmo_bin_sums sums, int bandwidth, bool unbiased);

/* Sets the p-value and the strongest bandwidth, and gives the largest standardised statistic. */
lmo_status lmo_test_splits(lmo_comparison *self, lmo_bin_sums sums, double *largest);

/* Westfall and Young's largest statistic. Standardises one statistic over all the splits, whose
 * values lie `stride` apart, and raises each split's entry in `largest` to it. Returns the given
 * split's, lowered by `rounding` so that its ties count against it. One that does not vary raises
 * nothing, and returns -∞. */
double lmo_raise_largest(const double *values, int64_t stride, int64_t count, double rounding,
                         double *largest);

/* The share of the splits whose largest statistic is at least `given`. */
double lmo_share_at_least(const double *largest, int64_t count, double given);

/* columns.c: writes each coordinate's adjusted p-value and its gap. */
lmo_status lmo_test_coordinates(const lmo_comparison *self, lmo_column_test *columns);

#endif
