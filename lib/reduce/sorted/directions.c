#include "reduce/sorted/directions.h"

#include "base/integer.h"
#include "linalg/arithmetic.h"

#include <math.h>

/* Each member costs a pass over those before it, so bases in high dimension are partial. */
enum {
    MAX_BASIS = 128
};

lmo_directions lmo_directions_take(lmo_scratch *scratch, lmo_stream stream, int64_t count,
                                   int64_t dimension)
{
    const int64_t rows = lmo_min(lmo_min(count, dimension), MAX_BASIS);
    return (lmo_directions){scratch->context, stream,
                            lmo_scratch_take_array(scratch, rows, dimension, LMO_F64), 0};
}

/* Gram-Schmidt on normal vectors. */
static void draw_basis(lmo_directions *self)
{
    const int64_t dimension = self->basis.cols;
    double *first = self->basis.data;
    lmo_fill_normal(self->context, self->basis, self->stream, self->drawn);
    for (double *row = first; row < first + lmo_array_count(self->basis); row += dimension) {
        for (const double *earlier = first; earlier < row; earlier += dimension) {
            const double overlap = lmo_dot(self->context, row, earlier, dimension);
            for (int64_t axis = 0; axis < dimension; axis++)
                row[axis] -= overlap * earlier[axis];
        }
        const double length = sqrt(lmo_dot(self->context, row, row, dimension));
        for (int64_t axis = 0; axis < dimension && length > 0; axis++)
            row[axis] /= length;
    }
}

void lmo_directions_draw(lmo_directions *self, lmo_array out)
{
    for (int64_t row = 0; row < out.rows; row++, self->drawn++) {
        const int64_t member = self->drawn % self->basis.rows;
        if (member == 0)
            draw_basis(self);
        /* A line has one direction, and its exact sum must not depend on the seed. */
        for (int64_t axis = 0; axis < out.cols; axis++)
            lmo_array_set(out, row, axis,
                          out.cols == 1 ? 1 : lmo_array_get(self->basis, member, axis));
    }
}

double lmo_slicing_constant(int64_t dimension)
{
    double constant = dimension % 2 == 1 ? 1 : M_PI / 2;
    for (int64_t d = 2 - dimension % 2; d < dimension; d += 2)
        constant *= (double)(d + 1) / (double)d;
    return constant;
}
