/* The inside of a norm, and the interface that each kind of norm fills. */
#ifndef LMO_NORM_NORM_H
#define LMO_NORM_NORM_H

#include "base/array.h"
#include "base/handle.h"

#include <lmo/norm.h>

typedef struct lmo_norm_class {
    /* See lmo_norm_steepest(). */
    lmo_status (*steepest)(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                           double *duals);
} lmo_norm_class;

struct lmo_norm {
    lmo_handle handle;
    const lmo_norm_class *class;
    int64_t dimension; /* of the particles that it measures, or 0 for any */
    double p;
};

/* A copy that later changes to the original do not reach. */
lmo_status lmo_norm_clone(const lmo_norm *norm, lmo_norm **out);

lmo_status lmo_norm_check_dimension(const lmo_norm *norm, int64_t dimension);

/* For each finite row g, writes ‖g‖* and the unit vector s with ⟨g, s⟩ = ‖g‖*, which is 0 for g =
 * 0. `units` may be `gradients`. A dual norm past the range of a double is infinite, and no error.
 */
lmo_status lmo_norm_steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                             double *duals);

#endif
