/* Dense products and triangular solves, through CBLAS.
 *
 * The operands are of one precision, f32 or f64, and lie apart from the result. Each has dense rows
 * or dense columns, so lmo_transposed() and lmo_submatrix() apply. Results have dense rows. These
 * run on BLAS's threads, whose number affects the last bits; call them from the calling thread, and
 * not from a parallel loop. They fail only for want of memory, or for a size past 32 bits. */
#ifndef LMO_LINALG_BLAS_H
#define LMO_LINALG_BLAS_H

#include "linalg/strided.h"

/* c = alpha·a·aᵀ + beta·c, in the upper triangle alone. */
lmo_status lmo_syrk(lmo_context *context, double alpha, lmo_span a, double beta, lmo_span c);

typedef enum lmo_triangle {
    LMO_LOWER,
    LMO_UPPER
} lmo_triangle;

/* b = t⁻¹·b, reading one triangle of t. b too may have dense columns, so b·t⁻¹ is the same call on
 * both transposes and the other triangle. */
lmo_status lmo_trsm(lmo_context *context, lmo_span t, lmo_triangle triangle, lmo_span b);

/* Refuses a matrix whose sides or strides are past BLAS's integers. */
lmo_status lmo_check_blas_size(lmo_context *context, lmo_span matrix);

#endif
