/* An iteration that takes a matrix's singular values towards 1, and leaves its singular vectors. */
#ifndef LMO_SIMD_QUINTIC_H
#define LMO_SIMD_QUINTIC_H

#include <stdbool.h>

/* σ ← aσ + bσ³ + cσ⁵, which is X ← (aI + bR + cR²)X with R = XXᵀ. */
typedef struct lmo_quintic {
    double a, b, c;
} lmo_quintic;

enum {
    LMO_MAX_QUINTICS = 100
};

typedef struct lmo_iteration {
    bool starts_tight; /* X is first divided by (Σσ⁴)^¼, and otherwise by (Σσ²)^½ */
    int steps;
    lmo_quintic quintics[LMO_MAX_QUINTICS];
} lmo_iteration;

#endif
