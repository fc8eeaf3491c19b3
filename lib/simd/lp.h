/* The oracles of the ℓp norms. */
#ifndef LMO_SIMD_LP_H
#define LMO_SIMD_LP_H

#include "base/array.h"
#include "simd/variants.h"

typedef struct lmo_lp_loops {
    /* For each finite row g, writes ‖g‖* and the unit vector s with ⟨g, s⟩ = ‖g‖*, which is 0 for
     * g = 0. `units` may be `gradients`. Only a dual norm past the range of a double overflows. */
    void (*steepest)(double p, lmo_array gradients, lmo_array units, double *duals);
    /* The same under ℓ2 for columns [begin, end) of a stack of matrices with `rows` rows each,
     * counted through the stack. `lengths` is indexed likewise. */
    void (*normalize_columns)(int64_t rows, lmo_array stack, lmo_array units, double *lengths,
                              int64_t begin, int64_t end);
} lmo_lp_loops;

LMO_DECLARE_VARIANTS(lmo_lp_loops);

#endif
