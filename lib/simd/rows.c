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

/* Without a base, it only scales. */
static void scale_rows(lmo_array out, const real *base, const double *factors, const real *x)
{
    enum {
        BATCH_ROWS = 256,
        BATCH_ENTRIES = 1024
    };
    const int64_t cols = out.cols;
    const bool is_short = cols <= SHORT_ROW;
    const int64_t batch_rows = is_short ? lmo_min(BATCH_ROWS, BATCH_ENTRIES / cols) : 1;
    real values[BATCH_ROWS], entries[BATCH_ENTRIES + LANES];
    for (int64_t first = 0; first < out.rows; first += batch_rows) {
        const int64_t rows = lmo_min(batch_rows, out.rows - first), begin = first * cols;
        if (is_short) {
            for (int64_t row = 0; row < rows; row++)
                values[row] = (real)factors[first + row];
            WITH_ROW_LENGTH(spread_values, cols, rows, values, entries);
        }
        const real only = (real)factors[first];
        INDEPENDENT
        for (int64_t i = begin; i < begin + rows * cols; i++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): they were spread above */
            const real factor = is_short ? entries[i - begin] : only;
            ((real *)out.data)[i] = base ? base[i] + factor * x[i] : factor * x[i];
        }
    }
}

static void scale(lmo_array out, const double *factors, lmo_array x)
{
    scale_rows(out, NULL, factors, x.data);
}

static void add_scaled(lmo_array out, lmo_array base, const double *factors, lmo_array x)
{
    scale_rows(out, base.data, factors, x.data);
}

/* Without `g` it clips x. */
static void confine_line(int64_t count, const real *least, const real *most, const real *x,
                         const real *g, real *out)
{
    INDEPENDENT
    for (int64_t i = 0; i < count; i++) {
        const real at = x[i], low = least[i], high = most[i];
        if (g) {
            const real slope = g[i];
            out[i] = ((at <= low) & (slope > 0)) | ((at >= high) & (slope < 0)) ? 0 : slope;
        } else {
            const real raised = at < low ? low : at;
            out[i] = raised > high ? high : raised;
        }
    }
}

/* Long rows go in strips. Short ones are joined into lines, with their bounds repeated. */
static void confine(lmo_array out, lmo_array bounds, lmo_array x, lmo_array gradients)
{
    enum {
        LINE = 1024
    };
    const int64_t cols = x.cols, count = lmo_array_count(x);
    const double *lower = bounds.data, *upper = lower + cols;
    for (int64_t first = 0; first < cols; first += LINE) {
        real least[LINE], most[LINE];
        int64_t width = lmo_min(LINE, cols - first), stride = cols;
        for (int64_t i = 0; i < width; i++) {
            least[i] = (real)lower[first + i];
            most[i] = (real)upper[first + i];
        }
        for (; 2 * stride <= lmo_min(LINE, count); stride *= 2, width *= 2) {
            memcpy(least + width, least, (size_t)width * sizeof(real));
            memcpy(most + width, most, (size_t)width * sizeof(real));
        }
        for (int64_t i = first; i < count; i += stride)
            confine_line(lmo_min(width, count - i), least, most, (const real *)x.data + i,
                         gradients.data ? (const real *)gradients.data + i : NULL,
                         (real *)out.data + i);
    }
}

static void dots(double *out, lmo_array x, const void *vector)
{
    for (int64_t row = 0; row < x.rows; row++)
        out[row] = row_dot((const real *)x.data + row * x.cols, vector, x.cols);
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
                amounts[k] =
                    (real)(gains[first + k] * (vector ? row_dot(rows[k], vector, x.cols) : 1));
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
    .confine = confine,
    .dots = dots,
    .add_projections = add_projections,
};
