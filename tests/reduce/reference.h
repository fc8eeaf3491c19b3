/* The sums of a reduction at one point, straight from their definitions, in long double. */
#ifndef LMO_TESTS_REDUCE_REFERENCE_H
#define LMO_TESTS_REDUCE_REFERENCE_H

#include "reduce/reduce.h"

enum {
    MAX_NUMBERS = 130 /* axes or columns */
};

/* Each `size` is the sum of the terms' sizes, to which rounding is in proportion. */
typedef struct sums {
    double potential, potential_size;
    double gradient[MAX_NUMBERS], gradient_size; /* without the source's factor */
    double columns[MAX_NUMBERS], columns_size;
} sums;

sums reference_sums(const lmo_reduction *reduction, int source, lmo_array at, int64_t row);
double reference_kernel(lmo_radial kernel, lmo_array x, int64_t i, lmo_array y, int64_t j);

static inline lmo_array array_of(lmo_span span)
{
    return (lmo_array){span.data, span.rows, span.cols, (lmo_dtype)span.dtype};
}

#endif
