#include "reference.h"

#include <math.h>

static long double distance(lmo_array x, int64_t i, lmo_array y, int64_t j)
{
    long double square = 0;
    for (int64_t axis = 0; axis < x.cols; axis++) {
        const long double difference =
            (long double)lmo_array_get(x, i, axis) - lmo_array_get(y, j, axis);
        square += difference * difference;
    }
    return sqrtl(square);
}

/* The kernel as a function of t, and its derivative. */
static long double profile(lmo_kernel_kind kind, long double t, long double *slope)
{
    const long double root = sqrtl(kind == LMO_KERNEL_MATERN32 ? 3 : 5);
    const long double u = root * t;
    switch (kind) {
    case LMO_KERNEL_ENERGY:
        *slope = -1;
        return -t;
    case LMO_KERNEL_GAUSSIAN: {
        const long double value = exp((double)(-t * t / 2));
        *slope = -t * value;
        return value;
    }
    case LMO_KERNEL_IMQ:
        *slope = -t / ((1 + t * t) * sqrtl(1 + t * t));
        return 1 / sqrtl(1 + t * t);
    case LMO_KERNEL_LAPLACE:
        *slope = -exp((double)-t);
        return -*slope;
    case LMO_KERNEL_MATERN32:
        *slope = -root * u * exp((double)-u);
        return (1 + u) * exp((double)-u);
    default:
        *slope = -root * u * (1 + u) / 3 * exp((double)-u);
        return (1 + u + u * u / 3) * exp((double)-u);
    }
}

double reference_kernel(lmo_radial kernel, lmo_array x, int64_t i, lmo_array y, int64_t j)
{
    long double slope;
    return (double)profile(kernel.kind, distance(x, i, y, j) / kernel.bandwidth, &slope);
}

static long double exponent(const lmo_reduction *reduction, lmo_array at, int64_t row, int64_t j)
{
    const long double t =
        distance(at, row, reduction->sources[0].points, j) / reduction->kernel.bandwidth;
    return reduction->sources[0].weights[j] - t * t / 2;
}

sums reference_sums(const lmo_reduction *reduction, int source, lmo_array at, int64_t row)
{
    const lmo_source from = reduction->sources[source];
    const double bandwidth = reduction->kernel.bandwidth;
    const int64_t columns = reduction->columns.cols;
    long double top = -HUGE_VALL;
    long double total = 0;
    for (int64_t j = 0; reduction->in_logarithms && j < from.points.rows; j++)
        top = fmaxl(top, exponent(reduction, at, row, j));
    for (int64_t j = 0; reduction->in_logarithms && j < from.points.rows; j++)
        total += exp((double)(exponent(reduction, at, row, j) - top));

    sums found = {0};
    long double potential = 0;
    long double gradient[MAX_NUMBERS] = {0};
    for (int64_t j = 0; j < from.points.rows; j++) {
        const long double r = distance(at, row, from.points, j);
        long double slope;
        long double value;
        if (reduction->in_logarithms) {
            value = exp((double)(exponent(reduction, at, row, j) - top)) / total;
            slope = -r / bandwidth * value;
        } else {
            value = from.weights[j] * profile(reduction->kernel.kind, r / bandwidth, &slope);
            slope *= from.weights[j];
        }
        potential += value;
        found.potential_size += fabs((double)value);
        found.gradient_size += fabs((double)slope) / bandwidth;
        for (int64_t axis = 0; axis < at.cols && r > 0; axis++)
            gradient[axis] +=
                slope / bandwidth / r *
                ((long double)lmo_array_get(at, row, axis) - lmo_array_get(from.points, j, axis));
        for (int64_t c = 0; c < columns; c++) {
            const double term = (double)value * lmo_array_get(reduction->columns, j, c);
            found.columns[c] += term;
            found.columns_size += fabs(term) / (double)columns;
        }
    }
    found.potential = (double)(reduction->in_logarithms ? top + logl(total) : potential);
    if (reduction->in_logarithms)
        found.potential_size = 1 + fabs(found.potential);
    for (int64_t axis = 0; axis < at.cols; axis++)
        found.gradient[axis] = (double)gradient[axis];
    return found;
}
