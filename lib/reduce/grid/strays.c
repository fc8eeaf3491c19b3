#include "reduce/grid/strays.h"

#include "reduce/method.h"

#include <math.h>

enum {
    SAMPLE = 1024,
    MOST_TRIMMED = 64
};

/* The sampled coordinates that each box leaves out at each end. */
static const int trimmed[LMO_BULK_SIZES] = {0, 3, 10, 28, MOST_TRIMMED};

/* Keeps the least numbers that it is given, in rising order. */
static void keep_least(double least[MOST_TRIMMED + 1], double x)
{
    int place = MOST_TRIMMED;
    if (x >= least[place])
        return;
    for (; place > 0 && least[place - 1] > x; place--)
        least[place] = least[place - 1];
    least[place] = x;
}

void lmo_find_bulks(lmo_array points, lmo_box all, lmo_bulk bulks[LMO_BULK_SIZES])
{
    for (int b = 0; b < LMO_BULK_SIZES; b++)
        bulks[b] = (lmo_bulk){all, 0.5 / SAMPLE};
    for (int axis = 0; axis < points.cols; axis++) {
        double ends[2][MOST_TRIMMED + 1];
        for (int k = 0; k <= MOST_TRIMMED; k++)
            ends[0][k] = ends[1][k] = INFINITY;
        for (int i = 0; i < SAMPLE; i++) {
            const double x = lmo_array_get(lmo_sample_row(points, i), 0, axis);
            keep_least(ends[0], x);
            keep_least(ends[1], -x);
        }
        /* The margin takes in a side where the points stop short. */
        for (int b = 0; b < LMO_BULK_SIZES; b++) {
            const double low = ends[0][trimmed[b]];
            const double high = -ends[1][trimmed[b]];
            bulks[b].box.low[axis] = fmax(all.low[axis], low - (high - low) / 4);
            bulks[b].box.high[axis] = fmin(all.high[axis], high + (high - low) / 4);
        }
    }
    for (int i = 0; i < SAMPLE; i++) {
        const lmo_array point = lmo_sample_row(points, i);
        for (int b = LMO_BULK_SIZES - 1;
             b >= 0 && !lmo_box_holds(&bulks[b].box, (int)points.cols, point, 0); b--)
            bulks[b].strays += 1.0 / SAMPLE;
    }
}
