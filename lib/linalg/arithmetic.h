/* Elementwise work on whole arrays, on the context's threads. An output may be one of the inputs.
 */
#ifndef LMO_LINALG_ARITHMETIC_H
#define LMO_LINALG_ARITHMETIC_H

#include "base/array.h"
#include "base/random.h"

#include <math.h>

/* fmax(largest, |x|), for a `largest` that is not NaN. GCC 12 for aarch64 can crash as it
 * vectorises a loop that accumulates by fmax() itself. */
static inline double lmo_max_abs(double largest, double x)
{
    return fabs(x) > largest ? fabs(x) : largest;
}

/* max |x|, of finite numbers. */
double lmo_largest(lmo_context *context, lmo_array x);

/* out = a·x + b·y */
void lmo_blend(lmo_context *context, lmo_array out, double a, lmo_array x, double b, lmo_array y);

/* outᵢ = factorsᵢ·xᵢ, for each row i. */
void lmo_scale_rows(lmo_context *context, lmo_array out, const double *factors, lmo_array x);

/* Standard normal numbers: the rows from `first_row` on of the stream's endless matrix. */
void lmo_fill_normal(lmo_context *context, lmo_array out, lmo_stream stream, int64_t first_row);

/* The power of two that takes a positive number into [1, 2), as far as that power and its inverse
 * are normal doubles. Multiplying by it rounds nothing. */
double lmo_inverse_power_of_two(double x);

#endif
