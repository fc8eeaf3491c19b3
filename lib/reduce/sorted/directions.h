/* Random unit vectors, drawn as orthonormal bases. Each is uniform on the sphere, and
 * a basis covers the sphere more evenly than as many independent vectors would. */
#ifndef LMO_REDUCE_SORTED_DIRECTIONS_H
#define LMO_REDUCE_SORTED_DIRECTIONS_H

#include "base/array.h"
#include "base/random.h"

typedef struct lmo_directions {
    lmo_context *context;
    lmo_stream stream;
    lmo_array basis; /* in f64 */
    int64_t drawn;
} lmo_directions;

/* A source of up to `count` directions. Test the scratch's status before drawing. */
lmo_directions lmo_directions_take(lmo_scratch *scratch, lmo_stream stream, int64_t count,
                                   int64_t dimension);

/* Fills the rows of `out` with the next ones. */
void lmo_directions_draw(lmo_directions *self, lmo_array out);

/* ‖x‖ over the mean of |⟨ξ, x⟩|, which is √π Γ((d + 1)/2)/Γ(d/2). */
double lmo_slicing_constant(int64_t dimension);

#endif
