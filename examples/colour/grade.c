#include "grade.h"

#include <math.h>
#include <stdlib.h>

#define DEVIATION 32.0 /* of the smoothing, in levels of 255 */

static const int strides[3] = {1, GRADE_SIDE, (GRADE_SIDE * GRADE_SIDE)};
static const double luma[3] = {0.299, 0.587, 0.114};

/* The node at one of the eight corners around a colour, and its share in linear interpolation. */
static int find_corner(const uint8_t colour[3], int corner, double *share)
{
    int node = 0;
    *share = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int is_upper = corner >> axis & 1;
        const double fraction = (double)(colour[axis] % GRADE_SPACING) / GRADE_SPACING;
        node += (colour[axis] / GRADE_SPACING + is_upper) * strides[axis];
        *share *= is_upper ? fraction : 1 - fraction;
    }
    return node;
}

void add_to_grade(grade *self, const uint8_t from[3], const float to[3], double weight)
{
    for (int corner = 0; corner < 8; corner++) {
        double share;
        double *node = self->nodes[find_corner(from, corner, &share)];
        for (int k = 0; k < 3; k++)
            node[k] += share * weight * ((double)to[k] - from[k]);
        node[3] += share * weight;
    }
}

static void smooth_line(double (*first)[4], int64_t stride, const double *bell)
{
    for (int k = 0; k < 4; k++) {
        double sums[GRADE_SIDE] = {0};
        for (int i = 0; i < GRADE_SIDE; i++)
            for (int j = 0; j < GRADE_SIDE; j++)
                sums[i] += bell[abs(i - j)] * first[j * stride][k];
        for (int i = 0; i < GRADE_SIDE; i++)
            first[i * stride][k] = sums[i];
    }
}

/* The bell is not cut off, so every node gains some weight. */
void smooth_grade(grade *self)
{
    double bell[GRADE_SIDE];
    for (int i = 0; i < GRADE_SIDE; i++)
        bell[i] = exp(-pow(i * GRADE_SPACING / DEVIATION, 2) / 2);
    for (int axis = 0; axis < 3; axis++)
        for (int node = 0; node < GRADE_SIDE * strides[2]; node++)
            if (node / strides[axis] % GRADE_SIDE == 0)
                smooth_line(self->nodes + node, strides[axis], bell);
}

void apply_grade(const grade *self, double lightness, uint8_t colour[3])
{
    double sums[4] = {0};
    for (int corner = 0; corner < 8; corner++) {
        double share;
        const double *node = self->nodes[find_corner(colour, corner, &share)];
        for (int k = 0; k < 4; k++)
            sums[k] += share * node[k];
    }
    const double withheld =
        (1 - lightness) * (luma[0] * sums[0] + luma[1] * sums[1] + luma[2] * sums[2]);
    for (int k = 0; k < 3; k++)
        colour[k] = (uint8_t)lround(fmin(fmax(colour[k] + (sums[k] - withheld) / sums[3], 0), 255));
}
