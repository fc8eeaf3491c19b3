/* Making and setting matrix norms. */
#include "norm/matrix.h"

#include <inttypes.h>
#include <math.h>

static lmo_status check_shape(lmo_context *context, int64_t rows, const char *rows_name,
                              int64_t cols, const char *cols_name)
{
    LMO_TRY(lmo_check_range(context, rows, 1, LMO_MAX_DIMENSION, rows_name));
    return lmo_check_range(context, cols, 1, LMO_MAX_DIMENSION / rows, cols_name);
}

static void set_shape(lmo_norm *norm, int64_t rows, int64_t cols)
{
    norm->rows = rows;
    norm->cols = cols;
    norm->dimension = rows * cols;
}

lmo_status lmo_norm_create_matrix(lmo_context *context, lmo_matrix_norm kind, int64_t rows,
                                  int64_t cols, lmo_norm **out)
{
    static const lmo_norm_class *const classes[] = {
        [LMO_NORM_SPECTRAL] = &lmo_spectral_norm,
        [LMO_NORM_NUCLEAR] = &lmo_nuclear_norm,
        [LMO_NORM_ROW] = &lmo_row_norm,
        [LMO_NORM_COLUMN] = &lmo_column_norm,
    };
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(LMO_CHECK_CHOICE(context, kind, "kind", LMO_NORM_SPECTRAL, LMO_NORM_NUCLEAR,
                             LMO_NORM_ROW, LMO_NORM_COLUMN));
    LMO_TRY(check_shape(context, rows, "rows", cols, "cols"));
    LMO_TRY(lmo_norm_create(context, classes[kind], out));
    set_shape(*out, rows, cols);
    return LMO_OK;
}

lmo_status lmo_norm_create_scion(lmo_context *context, lmo_scion_norm kind, int64_t outputs,
                                 int64_t inputs, lmo_norm **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(LMO_CHECK_CHOICE(context, kind, "kind", LMO_SCION_SPECTRAL, LMO_SCION_ROW,
                             LMO_SCION_COLUMN, LMO_SCION_SIGN, LMO_SCION_BIAS));
    LMO_TRY(check_shape(context, outputs, "outputs", inputs, "inputs"));
    if (kind == LMO_SCION_BIAS && inputs != 1)
        return LMO_REFUSE(context, "inputs is %" PRId64 "; it must be 1 for a bias", inputs);
    const struct {
        const lmo_norm_class *class;
        double p, scaling;
    } recipes[] = {
        [LMO_SCION_SPECTRAL] = {&lmo_spectral_norm, 0, sqrt((double)outputs / (double)inputs)},
        [LMO_SCION_ROW] = {&lmo_row_norm, 0, 1 / sqrt((double)inputs)},
        [LMO_SCION_COLUMN] = {&lmo_column_norm, 0, sqrt((double)outputs)},
        [LMO_SCION_SIGN] = {&lmo_lp_norm, (double)INFINITY, 1 / (double)inputs},
        [LMO_SCION_BIAS] = {&lmo_lp_norm, 2, sqrt((double)outputs)},
    };
    LMO_TRY(lmo_norm_create(context, recipes[kind].class, out));
    set_shape(*out, outputs, inputs);
    (*out)->p = recipes[kind].p;
    (*out)->scaling = recipes[kind].scaling;
    return LMO_OK;
}

lmo_status lmo_norm_set_polar_method(lmo_norm *norm, lmo_polar_method method, double tolerance)
{
    LMO_TRY(lmo_check_self(norm, "norm"));
    lmo_context *context = lmo_context_of(norm);
    if (norm->class != &lmo_spectral_norm)
        return LMO_REFUSE(context, "norm is not spectral, so it has no polar method");
    LMO_TRY(LMO_CHECK_CHOICE(context, method, "method", LMO_POLAR_EXACT, LMO_POLAR_EXPRESS,
                             LMO_POLAR_MUON));
    const bool is_express = method == LMO_POLAR_EXPRESS;
    if (is_express && !(tolerance > 0 && tolerance < 1))
        return LMO_REFUSE(context, "tolerance is %g; it must lie between 0 and 1", tolerance);
    if (!is_express && tolerance != 0)
        return LMO_REFUSE(context, "tolerance is %g; it must be 0, as only Polar Express has one",
                          tolerance);
    norm->method = method;
    norm->tolerance = is_express ? tolerance : 0; /* and not -0, for the fingerprint */
    norm->iteration = is_express                 ? lmo_express_iteration(tolerance)
                      : method == LMO_POLAR_MUON ? lmo_muon_iteration()
                                                 : (lmo_iteration){0};
    return LMO_OK;
}

lmo_status lmo_norm_set_newton_schulz(lmo_norm *norm, int32_t steps, double a, double b, double c)
{
    LMO_TRY(lmo_check_self(norm, "norm"));
    lmo_context *context = lmo_context_of(norm);
    LMO_TRY(lmo_check_range(context, steps, 1, LMO_MAX_QUINTICS, "steps"));
    LMO_TRY(lmo_check_positive(context, a, "a"));
    const lmo_iteration iteration = lmo_repeated_quintic(steps, (lmo_quintic){a, b, c});
    if (!isfinite(b) || !isfinite(c) || !lmo_iteration_is_bounded(&iteration))
        return LMO_REFUSE(
            context, "a, b and c are %g, %g and %g, with which the iteration diverges", a, b, c);
    LMO_TRY(lmo_norm_set_polar_method(norm, LMO_POLAR_MUON, 0));
    norm->iteration = iteration;
    return LMO_OK;
}
