/* The assignment problem by shortest augmenting paths (Tomizawa, 1971; Edmonds and Karp, 1972). */
#include "transport.h"

#include "harness.h"
#include "matrix.h"

#include <math.h>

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

static double *squared_distances(lmo_span x, lmo_span y)
{
    double *costs = test_allocate(x.rows * y.rows, sizeof *costs);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < y.rows; j++) {
            for (int64_t k = 0; k < x.cols; k++) {
                const double difference = get(x, i, k) - get(y, j, k);
                costs[i * y.rows + j] += difference * difference;
            }
            if (!isfinite(costs[i * y.rows + j]))
                return NULL;
        }
    }
    return costs;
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

double wasserstein2(lmo_span x, lmo_span y)
{
    ck_assert(x.rows == y.rows && x.cols == y.cols);
    const int64_t n = x.rows;
    const assignment a = {
        .count = n,
        .costs = squared_distances(x, y),
        .prices = test_allocate(n, sizeof *a.prices),
        .rows = test_allocate(n, sizeof *a.rows),
        .distances = test_allocate(n, sizeof *a.distances),
        .previous = test_allocate(n, sizeof *a.previous),
        .settled = test_allocate(n, sizeof *a.settled),
    };
    if (!a.costs)
        return INFINITY;
    for (int64_t j = 0; j < n; j++)
        a.rows[j] = NOBODY;
    for (int64_t i = 0; i < n; i++)
        add_row(&a, i);
    double total = 0;
    for (int64_t j = 0; j < n; j++)
        total += a.costs[a.rows[j] * n + j];
    return sqrt(total / (double)n);
}
