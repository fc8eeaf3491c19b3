/* How the tiles look at a reduction's points: their scale, and differences or products. */
#ifndef LMO_REDUCE_DIRECT_GEOMETRY_H
#define LMO_REDUCE_DIRECT_GEOMETRY_H

#include "reduce/method.h"
#include "simd/tile.h"

/* What the sizes alone decide. */
static inline lmo_geometry lmo_shape_of(const lmo_reduction *reduction)
{
    return (lmo_geometry){
        .kind = reduction->kernel.kind,
        .dimension = reduction->at.cols,
        .gradient_rows = reduction->gradient.data ? reduction->at.cols : 0,
        .columns = reduction->column_sums.data ? reduction->columns.cols : 0,
        .in_logarithms = reduction->in_logarithms,
    };
}

/* Fills in all but the width. The centre lives in `scratch`. *needs_f64 tells of f32 points whose
 * squared distances do not all fit that precision's range. */
lmo_status lmo_choose_geometry(lmo_scratch *scratch, const lmo_reduction *reduction,
                               lmo_geometry *geometry, bool *needs_f64);

/* Writes a point amid `at`, and returns whether few pairs are too near for products about it. */
bool lmo_find_centre(const lmo_context *context, const lmo_reduction *reduction,
                     const lmo_geometry *geometry, lmo_array centre);

#endif
