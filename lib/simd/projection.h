/* Between points and their coordinates along a few directions. */
#ifndef LMO_SIMD_PROJECTION_H
#define LMO_SIMD_PROJECTION_H

#include "base/array.h"
#include "simd/variants.h"

/* Coordinates have a row for each direction, whose length is a multiple of this. */
enum {
    LMO_PROJECTION_ROWS = 64
};

/* A point x has the coordinate ⟨ξ, scale·x - scale·origin⟩ along each row ξ of `directions`. */
typedef struct lmo_projection {
    lmo_array directions;
    const void *origin;
    double scale; /* a power of two */
} lmo_projection;

typedef struct lmo_projection_loops {
    /* Writes the point of the bounding box that is nearest to 0. No coordinate grows in size when
     * that is the origin. */
    void (*find_origin)(lmo_array points, void *origin);
    /* Equal points get equal coordinates, wherever they stand in whichever array. */
    void (*project)(lmo_projection projection, lmo_array points, lmo_array coordinates);
    /* vectorsᵢ += gain·Σ coordinatesᵢ·ξ. It reads the padding of the coordinates too. */
    void (*add_back)(lmo_array directions, double gain, lmo_array coordinates, lmo_array vectors);
} lmo_projection_loops;

LMO_DECLARE_VARIANTS(lmo_projection_loops);

#endif
