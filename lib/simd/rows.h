/* Arithmetic on whole arrays and on their rows. An output may be one of the inputs. */
#ifndef LMO_SIMD_ROWS_H
#define LMO_SIMD_ROWS_H

#include "base/array.h"
#include "simd/variants.h"

typedef struct lmo_rows_loops {
    /* max |x|, of finite numbers. */
    double (*largest)(lmo_array x);
    /* out = a·x + b·y */
    void (*blend)(lmo_array out, double a, lmo_array x, double b, lmo_array y);
    /* outᵢ = factorsᵢ·xᵢ, and outᵢ = baseᵢ + factorsᵢ·xᵢ, for each row i. */
    void (*scale)(lmo_array out, const double *factors, lmo_array x);
    void (*add_scaled)(lmo_array out, lmo_array base, const double *factors, lmo_array x);
    /* The gradients without the parts that lead out of the bounds from x; or, if they are left out,
     * x clipped. The bounds are two rows in f64, the lower and the upper, and are rounded to x's
     * precision. */
    void (*confine)(lmo_array out, lmo_array bounds, lmo_array x, lmo_array gradients);
    /* outᵢ = xᵢ·vector, for each row i. */
    void (*dots)(double *out, lmo_array x, const void *vector);
    /* out += Σᵢ gainsᵢ·(xᵢ·vector)·xᵢ, in one pass over the rows xᵢ; without a vector, Σᵢ
     * gainsᵢ·xᵢ. */
    void (*add_projections)(void *out, lmo_array x, const double *gains, const void *vector);
} lmo_rows_loops;

LMO_DECLARE_VARIANTS(lmo_rows_loops);

#endif
