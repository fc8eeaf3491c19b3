/* The distribution of one column as its quantiles, and the monotone curve between two of those. */
#ifndef LMO_TASK_MATCH_CURVES_H
#define LMO_TASK_MATCH_CURVES_H

#include "particles/measure.h"

enum {
    LMO_KNOTS = 257
};

typedef struct lmo_quantiles {
    double knots[LMO_KNOTS]; /* at shares of the weight that lie closer together in the tails */
    double noise;            /* 1 over the effective number of cells */
} lmo_quantiles;

/* Of each column that is `wanted`, or of all if that is NULL. NaN is a missing cell. */
lmo_status lmo_find_quantiles(lmo_context *context, lmo_measure cloud, const bool *wanted,
                              lmo_quantiles *out);

/* The knot that has about this share below it, and the share of the knots under `value`. */
int lmo_knot_at(double share);
double lmo_share_under(const double *knots, double value);

/* The share of the heaviest value. */
double lmo_largest_atom(const double *knots);

/* The Kolmogorov-Smirnov distance, to which values within `slack` of each other are equal. */
double lmo_knots_gap(const double *a, const double *b, double slack);

/* A stored curve's kind says where a value goes that several of its knots have: to the middle of
 * their images, or to a place among those that a hash of the whole row decides. */
enum {
    LMO_CURVE_NONE,
    LMO_CURVE_JOINS,
    LMO_CURVE_SPLITS,
    LMO_CURVE_SCORES /* it splits, and leads to a bell shape in place of the target */
};

typedef struct lmo_curve {
    double kind, from[LMO_KNOTS], to[LMO_KNOTS];
} lmo_curve;

enum {
    LMO_CURVE_WORDS = sizeof(lmo_curve) / sizeof(double)
};

/* The image of x. One that is split goes this `part` of the way through its images' weight. */
double lmo_follow_curve(const lmo_curve *self, double x, double part);

uint64_t lmo_hash_row(lmo_array rows, int64_t row);

static inline uint64_t lmo_mix_hash(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 32;
}

static inline double lmo_clip(double x, double low, double high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

#endif
