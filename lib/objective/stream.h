/* Kernel sums over data that is read a block at a time, so that it is never copied whole. Ranks
 * that share the data exchange only the sums. */
#ifndef LMO_OBJECTIVE_STREAM_H
#define LMO_OBJECTIVE_STREAM_H

#include "base/reporter.h"
#include "objective/scales.h"
#include "particles/dataset.h"

#include <lmo/approximation.h>

/* Writes Σ bⱼ k(z, yⱼ) over all the data, for each row z of `at`. `method` is optional. */
lmo_status lmo_stream_means(lmo_reporter reporter, const lmo_dataset *data, lmo_radial kernel,
                            lmo_array at, double *means, lmo_method *method);

/* All that it points to is borrowed. */
typedef struct lmo_streaming {
    lmo_dataset data;
    lmo_radial kernel;
    int64_t slices, steps;
    double passes; /* over the data, in all the steps */
    lmo_spread spread;
    const double *extent; /* as the class's `scales` gives it */
} lmo_streaming;

/* MMD to the data, by minibatches that grow along a run. Its value leaves out the data's own
 * energy. */
lmo_status lmo_streamed_mmd_create(lmo_context *context, lmo_streaming plan, lmo_objective **out);

/* The method of its last sum over the data. */
lmo_method lmo_streamed_mmd_method(const lmo_objective *objective);

#endif
