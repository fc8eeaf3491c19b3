/* An entry in the table of methods, and what the methods share. To add one, give it a folder and a
 * line in reduce.c. tests/reduce/ then holds it to the contract in reduce.h. */
#ifndef LMO_REDUCE_METHOD_H
#define LMO_REDUCE_METHOD_H

#include "reduce/reduce.h"

typedef struct lmo_method_class {
    /* In rough cycles, or infinite if it declines. That depends on the sizes, the settings and the
     * context's device alone; a finite cost may look at the points too. Neither depends on the
     * processor or the threads, so those never change the method. */
    double (*cost)(const lmo_context *context, const lmo_reduction *reduction);

    /* Makes what it keeps for a fixed source, such as an index or a copy on a device, and frees
     * that. Both are optional. lmo_prepared() finds it again. */
    lmo_status (*prepare)(lmo_context *context, lmo_array points, void **prepared);
    void (*release)(void *prepared);

    /* Takes and returns its working memory, whose size depends on the counts alone. Optional. */
    lmo_status (*reserve)(lmo_context *context, const lmo_reduction *reduction);

    /* Writes the outputs and the report. One that is adaptive may instead leave the report's method
     * LMO_METHOD_NONE, once the points show that it would cost over `budget`, the next one's. */
    lmo_status (*apply)(lmo_context *context, const lmo_reduction *reduction, double budget,
                        lmo_reduction_report *report);
    bool is_adaptive;
    bool finds_energy; /* if not, that is made from its potentials */
} lmo_method_class;

extern const lmo_method_class lmo_direct_method, lmo_sorted_method, lmo_grid_method,
    lmo_nearby_method, lmo_positive_method, lmo_device_method;

/* A direct sum that costs less is not worth an adaptive method's look at the points. */
#define LMO_LEAST_COST_TO_ADAPT 8e5

/* The table, which ends with NULL. */
extern const lmo_method_class *const lmo_methods[];

/* lmo_reduce() by one method that does not decline, whatever it costs. */
lmo_status lmo_reduce_by(lmo_context *context, const lmo_method_class *method,
                         const lmo_reduction *reduction, double budget,
                         lmo_reduction_report *report);

/* What a method has prepared for a source, or NULL if that has no cache. */
void *lmo_prepared(const lmo_method_class *method, lmo_source source);

/* The largest coordinate in size, of `at` and the sources. */
double lmo_reduction_magnitude(lmo_context *context, const lmo_reduction *reduction);

/* A source's largest weight: in size, or in logarithms as it is. It is finite, and can divide. */
double lmo_weight_unit(lmo_context *context, const lmo_reduction *reduction, int source);

/* What the weights come to in the promise of a tolerance. */
typedef struct lmo_strengths {
    double total;             /* Σ |factor·weight| over all sources */
    const double *at_weights; /* those of the source that `at` is, or NULL for ones */
    double at_mass;           /* Σ of their sizes */
} lmo_strengths;

lmo_strengths lmo_find_strengths(lmo_context *context, const lmo_reduction *reduction);

/* A fixed sample of rows, and a row of the sources to pair with each. */
int64_t lmo_sample_index(int64_t count, int index);
lmo_array lmo_sample_row(lmo_array points, int index);
lmo_array lmo_sample_partner(const lmo_reduction *reduction, int index);

/* The points of all the sources. */
static inline int64_t lmo_source_rows(const lmo_reduction *reduction)
{
    int64_t rows = 0;
    for (int s = 0; s < reduction->source_count; s++)
        rows += reduction->sources[s].points.rows;
    return rows;
}

/* A source, or `at` for the index after the last. */
static inline lmo_source lmo_cloud_of(const lmo_reduction *reduction, int index)
{
    return index < reduction->source_count
               ? reduction->sources[index]
               : (lmo_source){reduction->at, .cache = reduction->at_cache};
}

/* Whether it asks only for potentials, a gradient and the energy, with ordinary weights. */
static inline bool lmo_is_plain(const lmo_reduction *reduction)
{
    return !reduction->column_sums.data && !reduction->in_logarithms;
}

/* The two steps that wrap a method: summing f32 points in f64, and the energy from potentials. */
lmo_status lmo_reduce_in_f64(lmo_context *context, const lmo_method_class *method,
                             const lmo_reduction *reduction, double budget,
                             lmo_reduction_report *report);
lmo_status lmo_reduce_with_energy(lmo_context *context, const lmo_method_class *method,
                                  const lmo_reduction *reduction, double budget,
                                  lmo_reduction_report *report);

/* A copy in working memory. Test the scratch's status before using it. */
lmo_array lmo_take_in_f64(lmo_scratch *scratch, lmo_array array);

#endif
