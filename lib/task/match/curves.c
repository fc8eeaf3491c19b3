#include "task/match/curves.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

enum {
    LAST = LMO_KNOTS - 1,
    COLUMN_GRAIN = 2048 /* cells that repay a thread */
};

/* The share of the weight below a place among the knots, and its inverse. */
static double share_at(double place)
{
    const double t = lmo_clip(place / LAST, 0, 1);
    return t < 0.5 ? 2 * t * t : 1 - 2 * (1 - t) * (1 - t);
}

static double place_at(double share)
{
    return LAST * (share < 0.5 ? sqrt(share / 2) : 1 - sqrt((1 - share) / 2));
}

int lmo_knot_at(double share)
{
    return (int)(place_at(fmin(share, 1)) + 0.5);
}

static int count_under(const double *knots, double value)
{
    int count = 0;
    for (int step = LAST / 2; step > 0; step /= 2)
        count += knots[count + step - 1] < value ? step : 0;
    count += knots[count] < value;
    return count + (count == LAST && knots[LAST] < value);
}

double lmo_share_under(const double *knots, double value)
{
    return share_at(count_under(knots, value) - 1);
}

typedef struct sorting {
    lmo_measure cloud;
    const bool *wanted;
    lmo_workspaces spaces;
    lmo_quantiles *out;
} sorting;

/* Each cell stands at the middle of its weight, with lines between them. A value that repeats is
 * an atom, to which no line leads. */
static void read_knots(const lmo_keyed *cells, int64_t count, const double *weights, double total,
                       double *knots)
{
    int64_t i = 0;
    double through = weights[cells[0].index]; /* the weight up to and with cell i */
    for (int k = 0; k <= LAST; k++) {
        const double aim = total * share_at(k);
        while (i + 1 < count && through + weights[cells[i + 1].index] / 2 <= aim)
            through += weights[cells[++i].index];
        const int64_t next = i + (i + 1 < count);
        const double low = cells[i].key, high = cells[next].key;
        const double before = weights[cells[i].index] / 2, after = weights[cells[next].index] / 2;
        const bool has_atom =
            (i > 0 && cells[i - 1].key == low) || (next + 1 < count && cells[next + 1].key == high);
        const double part = (aim - through + before) / (before + after);
        knots[k] = has_atom ? (aim < through ? low : high)
                            : lmo_clip(low + part * (high - low), low, high);
    }
}

static void sort_columns(void *job, lmo_range range)
{
    const sorting *self = job;
    const lmo_array rows = self->cloud.positions;
    const double *weights = self->cloud.weights;
    lmo_keyed *cells = lmo_workspace(self->spaces, range.worker);
    for (int64_t col = range.begin; col < range.end; col++) {
        if (self->wanted && !self->wanted[col])
            continue;
        int64_t count = 0;
        double total = 0, squares = 0;
        for (int64_t i = 0; i < rows.rows; i++) {
            const double x = lmo_array_get(rows, i, col);
            if (weights[i] > 0 && !isnan(x)) {
                cells[count++] = (lmo_keyed){x, i};
                total += weights[i];
                squares += weights[i] * weights[i];
            }
        }
        lmo_sort_keyed(cells, cells + rows.rows, count);
        self->out[col] = (lmo_quantiles){.noise = squares > 0 ? squares / total / total : 1};
        if (count > 0)
            read_knots(cells, count, weights, total, self->out[col].knots);
    }
}

lmo_status lmo_find_quantiles(lmo_context *context, lmo_measure cloud, const bool *wanted,
                              lmo_quantiles *out)
{
    LMO_SCRATCH(scratch, context);
    const int64_t rows = cloud.positions.rows;
    sorting job = {cloud, wanted,
                   lmo_scratch_take_workspaces(&scratch, 2 * rows, sizeof(lmo_keyed)), out};
    LMO_TRY(scratch.status);
    return lmo_parallel_for_interruptible(context, cloud.positions.cols, 1 + COLUMN_GRAIN / rows,
                                          sort_columns, &job);
}

double lmo_largest_atom(const double *knots)
{
    double most = 0;
    for (int first = 0, k = 1; k <= LAST; k++) {
        first = knots[k] == knots[first] ? first : k;
        most = first < k ? fmax(most, share_at(k) - share_at(first)) : most;
    }
    return most;
}

static double lead(const double *a, const double *b, double slack)
{
    double most = 0;
    for (int k = 0, above = 0; k <= LAST; k++) {
        while (above <= LAST && b[above] <= a[k] + slack)
            above++;
        most = lmo_clip(share_at(k) - share_at(above), most, 1);
    }
    return most;
}

double lmo_knots_gap(const double *a, const double *b, double slack)
{
    return fmax(lead(a, b, slack), lead(b, a, slack));
}

/* Of the cells in f32, so that a row has one hash in both precisions. */
uint64_t lmo_hash_row(lmo_array rows, int64_t row)
{
    uint64_t hash = 1;
    for (int64_t col = 0; col < rows.cols; col++) {
        const float cell = (float)lmo_array_get(rows, row, col) + 0.0F;
        uint32_t bits;
        memcpy(&bits, &cell, sizeof bits);
        hash = lmo_mix_hash(hash, isnan(cell) ? UINT32_MAX : bits);
    }
    return hash;
}

double lmo_follow_curve(const lmo_curve *self, double x, double part)
{
    const double *from = self->from, *to = self->to;
    if (x < from[0] || x > from[LAST]) {
        const int end = x < from[0] ? 0 : LAST, low = LAST / 8, high = LAST - low;
        const double slope = (to[high] - to[low]) / (from[high] - from[low]);
        return to[end] + (isfinite(slope) ? slope : 1) * (x - from[end]);
    }
    const int first = count_under(from, x);
    double place;
    if (from[first] > x) {
        place = first - (from[first] - x) / (from[first] - from[first - 1]);
    } else {
        const int last = count_under(from, nextafter(x, HUGE_VAL)) - 1;
        const double low = share_at(first - 0.5), high = share_at(last + 0.5);
        part = self->kind == LMO_CURVE_JOINS ? 0.5 : part;
        place = lmo_clip(place_at(low + part * (high - low)), first, last);
    }
    const int k = (int)lmo_clip(place, 0, LAST - 1);
    const bool has_atom = (k > 0 && to[k - 1] == to[k]) || (k + 1 < LAST && to[k + 1] == to[k + 2]);
    return has_atom ? to[k + (place - k > 0.5)]
                    : lmo_clip(to[k] + (place - k) * (to[k + 1] - to[k]), to[k], to[k + 1]);
}
