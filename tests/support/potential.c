#include "potential.h"

#include "harness.h"
#include "matrix.h"

#include <math.h>
#include <string.h>

double peek(lmo_view matrix, int64_t row, int64_t col)
{
    return get((lmo_span){(void *)matrix.data, matrix.rows, matrix.cols, matrix.row_stride,
                          matrix.col_stride, matrix.dtype, matrix.memory},
               row, col);
}

int quadratic(void *user, const lmo_call *call, lmo_view positions, lmo_view weights, lmo_view at,
              lmo_span gradient, double *value)
{
    (void)user;
    (void)call;
    memcpy(gradient.data, at.data,
           (size_t)(at.rows * at.cols) * (at.dtype == LMO_F32 ? sizeof(float) : sizeof(double)));
    if (!value)
        return 0;
    *value = 0;
    for (int64_t i = 0; i < positions.rows; i++)
        for (int64_t j = 0; j < positions.cols; j++)
            *value += peek(weights, i, 0) * peek(positions, i, j) * peek(positions, i, j) / 2;
    return 0;
}

int faulty_quadratic(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                     lmo_view at, lmo_span gradient, double *value)
{
    mishap *fault = user;
    fault->calls++;
    quadratic(NULL, call, positions, weights, at, gradient, value);
    if (lmo_call_step(call) != fault->step)
        return 0;
    if (fault->code == 0)
        set(gradient, fault->row, 0, NAN);
    return fault->code;
}

lmo_objective *make_callback(lmo_gradient_fn gradient, void *user)
{
    lmo_objective *objective;
    ASSERT_OK(lmo_objective_create_callback(context, gradient, user, &objective));
    return KEEP(objective);
}
