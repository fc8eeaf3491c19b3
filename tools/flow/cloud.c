#include "cloud.h"

#include "random.h"

#include <math.h>
#include <string.h>

double cloud_weight(const cloud *points, int64_t row)
{
    return points->weights.rows > 0 ? points->weights.values[row] : 1 / (double)points->points.rows;
}

statistics cloud_statistics(const cloud *points, int64_t col)
{
    statistics found = {.least = HUGE_VAL, .most = -HUGE_VAL};
    for (int64_t row = 0; row < points->points.rows; row++) {
        const double value = *table_at(&points->points, row, col);
        if (cloud_weight(points, row) > 0) {
            found.least = fmin(found.least, value);
            found.most = fmax(found.most, value);
        }
    }
    /* Sums over [-1, 1] neither overflow nor lose a column that is far from the origin. */
    const double middle = found.least / 2 + found.most / 2, radius = found.most - middle;
    double sum = 0, squares = 0;
    for (int64_t row = 0; radius > 0 && row < points->points.rows; row++) {
        const double weight = cloud_weight(points, row);
        const double offset =
            weight > 0 ? (*table_at(&points->points, row, col) - middle) / radius : 0;
        sum += weight * offset;
        squares += weight * offset * offset;
    }
    found.mean = middle + radius * sum;
    found.deviation = radius * sqrt(fmax(squares - sum * sum, 0));
    return found;
}

table cloud_sample(const cloud *points, int64_t count, uint64_t seed)
{
    generator draws = seeded(seed);
    const table *all = &points->points;
    const table sample = table_create(count, all->cols, NULL);
    int64_t chosen = 0, next = 0;
    double passed = 0;
    for (int64_t i = 0; i < count; i++) {
        const double quantile = ((double)i + uniform(&draws)) / (double)count;
        for (; next < all->rows && passed <= quantile; next++) {
            passed += cloud_weight(points, next);
            chosen = cloud_weight(points, next) > 0 ? next : chosen;
        }
        memcpy(table_at(&sample, i, 0), table_at(all, chosen, 0),
               (size_t)all->cols * sizeof(double));
    }
    return sample;
}

void cloud_free(cloud *points)
{
    table_free(&points->points);
    table_free(&points->weights);
}
