/* The assignment problem by shortest augmenting paths (Tomizawa, 1971; Edmonds and Karp, 1972). */
#include "transport.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    NOBODY = -1
};

/* Each matched row has the column of its least cost plus price, so a full matching is the best. */
typedef struct assignment {
    int64_t count;
    double *costs;
    double *prices;    /* by column, like all below */
    int64_t *rows;     /* the matched row, or NOBODY */
    double *distances; /* of the search, from the row being added */
    int64_t *previous; /* the column before this one on the shortest path, or NOBODY */
    bool *settled;
} assignment;

static double entry(lmo_span matrix, int64_t row, int64_t col)
{
    const int64_t index = row * matrix.row_stride + col * matrix.col_stride;
    return matrix.dtype == LMO_F32 ? (double)((float *)matrix.data)[index]
                                   : ((double *)matrix.data)[index];
}

/* Adds them to `costs`, and says whether all are finite. */
static bool add_squared_distances(lmo_span x, lmo_span y, double *costs)
{
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < y.rows; j++) {
            for (int64_t k = 0; k < x.cols; k++) {
                const double difference = entry(x, i, k) - entry(y, j, k);
                costs[i * y.rows + j] += difference * difference;
            }
            if (!isfinite(costs[i * y.rows + j]))
                return false;
        }
    }
    return true;
}

/* Offers each open column a path through `row`, and settles and returns the nearest. */
static int64_t settle_nearest(const assignment *a, int64_t row, int64_t column)
{
    const double *costs = a->costs + row * a->count;
    const double base =
        column == NOBODY ? 0 : a->distances[column] - costs[column] - a->prices[column];
    int64_t nearest = NOBODY;
    for (int64_t j = 0; j < a->count; j++) {
        if (a->settled[j])
            continue;
        const double distance = base + costs[j] + a->prices[j];
        if (distance < a->distances[j]) {
            a->distances[j] = distance;
            a->previous[j] = column;
        }
        if (nearest == NOBODY || a->distances[j] < a->distances[nearest])
            nearest = j;
    }
    a->settled[nearest] = true;
    return nearest;
}

static void add_row(const assignment *a, int64_t row)
{
    for (int64_t j = 0; j < a->count; j++) {
        a->distances[j] = INFINITY;
        a->settled[j] = false;
    }
    int64_t end = settle_nearest(a, row, NOBODY);
    while (a->rows[end] != NOBODY)
        end = settle_nearest(a, a->rows[end], end);
    for (int64_t j = 0; j < a->count; j++)
        if (a->settled[j])
            a->prices[j] += a->distances[end] - a->distances[j];
    for (int64_t j = end; j != NOBODY; j = a->previous[j])
        a->rows[j] = a->previous[j] == NOBODY ? row : a->rows[a->previous[j]];
}

static double least_mean_cost(const assignment *a)
{
    for (int64_t j = 0; j < a->count; j++)
        a->rows[j] = NOBODY;
    for (int64_t i = 0; i < a->count; i++)
        add_row(a, i);
    double total = 0;
    for (int64_t j = 0; j < a->count; j++)
        total += a->costs[a->rows[j] * a->count + j];
    return total / (double)a->count;
}

double wasserstein2(lmo_span x, lmo_span y)
{
    const size_t n = (size_t)x.rows;
    const assignment a = {
        .count = x.rows,
        .costs = calloc(n * n, sizeof *a.costs),
        .prices = calloc(n, sizeof *a.prices),
        .rows = calloc(n, sizeof *a.rows),
        .distances = calloc(n, sizeof *a.distances),
        .previous = calloc(n, sizeof *a.previous),
        .settled = calloc(n, sizeof *a.settled),
    };
    if (x.rows != y.rows || x.cols != y.cols ||
        !(a.costs && a.prices && a.rows && a.distances && a.previous && a.settled))
        abort();
    const double cost = add_squared_distances(x, y, a.costs) ? least_mean_cost(&a) : HUGE_VAL;
    free(a.costs);
    free(a.prices);
    free(a.rows);
    free(a.distances);
    free(a.previous);
    free(a.settled);
    return sqrt(cost);
}
