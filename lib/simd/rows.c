#include "simd/rows.h"

#include "simd/rowwise.h"

static double largest(lmo_array x)
{
    return (double)row_largest(x.data, lmo_array_count(x));
}

static void blend(lmo_array out, double a, lmo_array x, double b, lmo_array y)
{
    const int64_t count = lmo_array_count(out);
    for (int64_t i = 0; i < count; i++)
        ((real *)out.data)[i] =
            (real)a * ((const real *)x.data)[i] + (real)b * ((const real *)y.data)[i];
}

INLINE void scale_rows(int64_t cols, int64_t rows, real *out, const real *base,
                       const double *factors, const real *x, bool has_base)
{
    INDEPENDENT
    for (int64_t row = 0; row < rows; row++) {
        const real factor = (real)factors[row];
        INDEPENDENT
        for (int64_t i = row * cols; i < (row + 1) * cols; i++)
            out[i] = has_base ? base[i] + factor * x[i] : factor * x[i];
    }
}

static void scale(lmo_array out, const double *factors, lmo_array x)
{
    WITH_ROW_LENGTH(scale_rows, out.cols, out.rows, out.data, NULL, factors, x.data, false);
}

static void add_scaled(lmo_array out, lmo_array base, const double *factors, lmo_array x)
{
    WITH_ROW_LENGTH(scale_rows, out.cols, out.rows, out.data, base.data, factors, x.data, true);
}

static void add_projections(void *out, lmo_array x, const double *gains, const void *vector)
{
    enum {
        ROWS = 4
    }; /* that share a pass over the output */
    for (int64_t first = 0; first < x.rows; first += ROWS) {
        const real *rows[ROWS];
        real amounts[ROWS] = {0};
        for (int k = 0; k < ROWS; k++) {
            rows[k] = (const real *)x.data + lmo_min(first + k, x.rows - 1) * x.cols;
            if (first + k < x.rows)
                amounts[k] = (real)(gains[first + k] * row_dot(rows[k], vector, x.cols));
        }
        INDEPENDENT
        for (int64_t i = 0; i < x.cols; i++) {
            UNROLL
            for (int k = 0; k < ROWS; k++)
                ((real *)out)[i] += amounts[k] * rows[k][i];
        }
    }
}

const lmo_rows_loops LMO_VARIANT(lmo_rows_loops) = {
    .largest = largest,
    .blend = blend,
    .scale = scale,
    .add_scaled = add_scaled,
    .add_projections = add_projections,
};
