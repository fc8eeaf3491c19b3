#include "task/sample/density.h"

#include "base/context.h"

#include <math.h>
#include <string.h>

lmo_states lmo_scratch_take_states(lmo_scratch *scratch, int64_t rows, int64_t cols)
{
    lmo_states states;
    states.points = lmo_scratch_take_array(scratch, rows, cols, LMO_F64);
    states.gradient = lmo_scratch_take_array(scratch, rows, cols, LMO_F64);
    states.log_density = lmo_scratch_take(scratch, rows, sizeof(double));
    return states;
}

lmo_status lmo_states_allocate(lmo_context *context, int64_t rows, int64_t cols, lmo_states *out)
{
    LMO_TRY(lmo_array_allocate(context, rows, cols, LMO_F64, &out->points));
    LMO_TRY(lmo_array_allocate(context, rows, cols, LMO_F64, &out->gradient));
    out->log_density = lmo_allocate(context, rows, sizeof(double));
    return out->log_density ? LMO_OK : LMO_ERROR_MEMORY;
}

void lmo_states_free(lmo_states states)
{
    lmo_free(states.points.data);
    lmo_free(states.gradient.data);
    lmo_free(states.log_density);
}

void lmo_states_copy(lmo_states to, int64_t to_row, lmo_states from, int64_t from_row, int64_t rows)
{
    const size_t bytes = (size_t)(rows * to.points.cols) * sizeof(double);
    memmove(lmo_row(to.points, to_row), lmo_row(from.points, from_row), bytes);
    memmove(lmo_row(to.gradient, to_row), lmo_row(from.gradient, from_row), bytes);
    memmove(to.log_density + to_row, from.log_density + from_row, (size_t)rows * sizeof(double));
}

bool lmo_state_is_usable(lmo_states states, int64_t row)
{
    bool is_usable = fabs(states.log_density[row]) < DBL_MAX;
    for (int64_t col = 0; col < states.points.cols; col++)
        is_usable &= isfinite(lmo_row(states.gradient, row)[col]) != 0;
    return is_usable;
}

/* x(u), with dx/du, log |dx/du| up to a constant, and the derivative of that. */
typedef struct change {
    double value, slope, log_slope, log_slope_rate;
} change;

/* Numbers near 0 have digits that their distance from a far bound would lose. */
static bool is_measured_from_zero(double lower, double upper)
{
    return lower < -1 && upper > 1;
}

/* The same curves, moved to pass through 0 with a slope of 1. */
static change change_about_zero(double u, double lower, double upper)
{
    const double rate = 1 / upper - 1 / lower, t = -fabs(u) * rate, odds = exp(t);
    const double near = 1 / (u < 0 ? -lower : upper), far = odds / (u < 0 ? upper : -lower);
    const double sum = near + far, ratio = rate / sum;
    return (change){copysign(expm1(t) / sum, u), odds * ratio * ratio, t + 2 * log(ratio),
                    (u < 0 ? rate : -rate) * (near - far) / sum};
}

/* The exponential for one bound, and the logistic function for two. */
static change change_variable(double u, double lower, double upper)
{
    if (isinf(lower) && isinf(upper))
        return (change){u, 1, 0, 0};
    if (is_measured_from_zero(lower, upper))
        return change_about_zero(u, lower, upper);
    if (isinf(lower) || isinf(upper)) {
        const double slope = isinf(upper) ? exp(u) : -exp(u);
        return (change){(isinf(upper) ? lower : upper) + slope, slope, u, 1};
    }
    /* Measured from the nearer bound, which keeps the digits there. */
    const double odds = exp(-fabs(u)), share = odds / (1 + odds);
    const double gap = share * upper - share * lower;
    return (change){u < 0 ? lower + gap : upper - gap, gap * (1 - share),
                    -fabs(u) - 2 * log1p(odds), copysign(1 - 2 * share, -u)};
}

double lmo_density_to_user(const lmo_density *density, const double *point, int64_t cols,
                           double *out)
{
    double log_jacobian = 0;
    for (int64_t col = 0; col < cols; col++) {
        const change x = change_variable(point[col], density->lower[col], density->upper[col]);
        out[col] = density->dtype == LMO_F32 ? (double)(float)x.value : x.value;
        log_jacobian += x.log_slope;
    }
    return log_jacobian;
}

void lmo_density_from_user(const lmo_density *density, const double *point, int64_t cols,
                           double *out)
{
    for (int64_t col = 0; col < cols; col++) {
        const double x = point[col], lower = density->lower[col], upper = density->upper[col];
        if (isinf(lower) && isinf(upper))
            out[col] = x;
        else if (is_measured_from_zero(lower, upper))
            out[col] = (log1p(-x / lower) - log1p(-x / upper)) / (1 / upper - 1 / lower);
        else if (isinf(lower))
            out[col] = log(upper - x);
        else
            out[col] = log(x - lower) - (isinf(upper) ? 0 : log(upper - x));
    }
}

bool lmo_density_contains(const lmo_density *density, const double *user_point, int64_t cols)
{
    for (int64_t col = 0; col < cols; col++)
        if (!(density->lower[col] < user_point[col] && user_point[col] < density->upper[col]))
            return false;
    return true;
}

/* The array itself if the callback can take it, and otherwise room for a copy. */
static lmo_array in_precision(lmo_scratch *scratch, lmo_array array, lmo_dtype dtype)
{
    return dtype == LMO_F64 ? array
                            : lmo_scratch_take_array(scratch, array.rows, array.cols, dtype);
}

static void convert(lmo_context *context, lmo_array to, lmo_array from)
{
    if (to.data != from.data)
        lmo_array_copy(context, to, from);
}

lmo_status lmo_density_ask(lmo_density *density, lmo_states states)
{
    lmo_context *context = density->context;
    LMO_TRY(lmo_check_interrupt(context));
    const int64_t rows = states.points.rows, cols = states.points.cols;
    const lmo_array wide_values = lmo_vector_f64(states.log_density, rows);
    LMO_SCRATCH(scratch, context);
    const lmo_array points = in_precision(&scratch, states.points, density->dtype);
    const lmo_array gradient = in_precision(&scratch, states.gradient, density->dtype);
    const lmo_array values = in_precision(&scratch, wide_values, density->dtype);
    bool *is_outside = lmo_scratch_take(&scratch, rows, sizeof *is_outside);
    LMO_TRY(scratch.status);

    convert(context, points, states.points);
    convert(context, states.points, points);
    for (int64_t row = 0; row < rows; row++) {
        is_outside[row] = !lmo_density_contains(density, lmo_row(states.points, row), cols);
        for (int64_t col = 0; is_outside[row] && col < cols; col++)
            lmo_array_set(points, row, col, density->stand_in[col]);
    }
    /* All ones is a NaN in both precisions, so an entry that the callback forgets is noticed. */
    memset(gradient.data, 0xff, lmo_array_bytes(gradient));
    memset(values.data, 0xff, lmo_array_bytes(values));
    density->calls++;
    const int code = density->call(density->user, lmo_array_view(points), lmo_array_span(values),
                                   lmo_array_span(gradient));
    if (code != 0)
        return lmo_fail_callback(context, "log density", code);
    convert(context, states.gradient, gradient);
    convert(context, wide_values, values);
    for (int64_t row = 0; row < rows; row++)
        if (is_outside[row])
            states.log_density[row] = LMO_UNREACHABLE;
    return LMO_OK;
}

lmo_status lmo_density_evaluate(lmo_density *density, lmo_states states)
{
    if (!density->has_bounds)
        return lmo_density_ask(density, states);
    const int64_t rows = states.points.rows, cols = states.points.cols;
    LMO_SCRATCH(scratch, density->context);
    lmo_states asked = states;
    asked.points = lmo_scratch_take_like(&scratch, states.points);
    change *changes = lmo_scratch_take(&scratch, rows * cols, sizeof *changes);
    LMO_TRY(scratch.status);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++) {
            changes[row * cols + col] = change_variable(lmo_row(states.points, row)[col],
                                                        density->lower[col], density->upper[col]);
            lmo_row(asked.points, row)[col] = changes[row * cols + col].value;
        }
    LMO_TRY(lmo_density_ask(density, asked));
    for (int64_t row = 0; row < rows; row++) {
        double *gradient = lmo_row(states.gradient, row), log_jacobian = 0;
        for (int64_t col = 0; col < cols; col++) {
            const change each = changes[row * cols + col];
            gradient[col] = gradient[col] * each.slope + each.log_slope_rate;
            log_jacobian += each.log_slope;
        }
        if (states.log_density[row] != LMO_UNREACHABLE)
            states.log_density[row] += log_jacobian;
    }
    return LMO_OK;
}
