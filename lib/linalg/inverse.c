#include "linalg/inverse.h"

#include <math.h>

/* Gauss-Jordan elimination, which needs no pivoting on such a matrix. */
double lmo_invert_positive_definite(lmo_array matrix)
{
    const int64_t order = matrix.rows;
    double log_determinant = 0;
    for (int64_t k = 0; k < order; k++) {
        double *pivot_row = (double *)matrix.data + k * order;
        const double pivot = pivot_row[k];
        if (!(pivot > 0))
            return NAN;
        log_determinant += log(pivot);
        pivot_row[k] = 1;
        for (int64_t j = 0; j < order; j++)
            pivot_row[j] /= pivot;
        for (int64_t i = 0; i < order; i++) {
            if (i == k)
                continue;
            double *row = (double *)matrix.data + i * order;
            const double multiple = row[k];
            row[k] = 0;
            for (int64_t j = 0; j < order; j++)
                row[j] -= multiple * pivot_row[j];
        }
    }
    return log_determinant;
}
