/* A grade: a smooth shift of the colour cube, fitted to where some colours went.
 *
 * Matching two palettes exactly must tear some close colours far apart, which turns a photograph's
 * noise into speckle. A mean of the shifts of the colours nearby keeps close colours close. */
#ifndef COLOUR_GRADE_H
#define COLOUR_GRADE_H

#include <stdint.h>

enum {
    GRADE_SPACING = 8,
    GRADE_SIDE = 256 / GRADE_SPACING + 1
};

/* At each node of a lattice, a weighted sum of shifts, and then the weight. It starts as zeros. */
typedef struct grade {
    double nodes[GRADE_SIDE * GRADE_SIDE * GRADE_SIDE][4];
} grade;

void add_to_grade(grade *self, const uint8_t from[3], const float to[3], double weight);

/* Call it once, between adding and applying. */
void smooth_grade(grade *self);

/* `lightness` is the share to take of the shift in lightness. */
void apply_grade(const grade *self, double lightness, uint8_t colour[3]);

#endif
