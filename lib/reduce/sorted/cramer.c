/* On a line the energy distance is twice Cramér's, ∫(F - G)² for the two distribution functions,
 * and slicing takes that to any dimension. F is constant between two of the points, so three
 * moments of the data in each such gap give the integral nearly, with no sort of the data. */
#include "reduce/sorted/cramer.h"

#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "linalg/strided.h"
#include "reduce/sorted/directions.h"

#include <math.h>

enum {
    CELLS_A_KNOT = 8,
    LEAST_CELLS = 4096
};

typedef struct knot {
    double place, weight;
} knot;

/* Of the offsets from the gap's left end; or from its right, for the gap before the first point. */
typedef struct moments {
    double mass, first, second;
} moments;

typedef struct slicing {
    int64_t count;         /* of the points */
    int32_t *starts;       /* for each cell of each slice, the number of knots in earlier cells */
    knot *knots;           /* `count` for each slice, sorted */
    moments *gaps;         /* `count` + 1 for each slice */
    lmo_array projections; /* a row for each slice */
    const double *weights;
} slicing;

/* Equal cells between a slice's first and last knot, which spare most searches. */
typedef struct cells {
    double first, density;
    int64_t count;
} cells;

static int64_t count_cells(int64_t knots)
{
    return lmo_max(CELLS_A_KNOT * knots, LEAST_CELLS);
}

static cells cells_of(const knot *knots, int64_t count)
{
    const double width = knots[count - 1].place - knots[0].place;
    return (cells){knots[0].place, width > 1e-290 ? (double)count_cells(count) / width : 0,
                   count_cells(count)};
}

static inline int64_t cell_of(cells self, double place)
{
    double cell = (place - self.first) * self.density;
    cell = cell > 0 ? cell : 0;
    return (int64_t)(cell < (double)(self.count - 1) ? cell : (double)(self.count - 1));
}

static void index_knots(const knot *knots, int64_t count, int32_t *starts)
{
    const cells line = cells_of(knots, count);
    for (int64_t cell = 0, k = 0; cell < line.count; cell++) {
        while (k < count - 1 && cell_of(line, knots[k].place) < cell)
            k++;
        starts[cell] = (int32_t)k;
    }
}

/* The number of knots at or before a place, which is at least `low`. */
static int64_t search(const knot *knots, int64_t low, int64_t high, double place)
{
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (knots[middle].place <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void bin_slice(void *job, lmo_range range)
{
    const slicing self = *(const slicing *)job;
    const knot *knots = self.knots + range.begin * self.count;
    const cells line = cells_of(knots, self.count);
    const int32_t *starts = self.starts + range.begin * line.count;
    moments *gaps = self.gaps + range.begin * (self.count + 1);
    for (int64_t j = 0; j < self.projections.cols; j++) {
        const double place = lmo_array_get(self.projections, range.begin, j);
        int64_t k = starts[cell_of(line, place)];
        k += knots[k].place <= place;
        if (__builtin_expect(k < self.count && knots[k].place <= place, 0))
            k = search(knots, k + 1, self.count, place);
        const double offset = fabs(place - knots[k - (k > 0)].place), weight = self.weights[j];
        gaps[k].mass += weight;
        gaps[k].first += weight * offset;
        gaps[k].second += weight * offset * offset;
    }
}

/* mass²·E min(T, T′), by a formula that is exact for an exponential tail and for a lone far value.
 */
static double integrate_tail(moments gap)
{
    return gap.second > 0 ? gap.first * gap.first / gap.second * gap.first : 0;
}

/* `excess` is F - G at the left end. Only the mean difference E|T - T′| within the gap is guessed.
 */
static double integrate_gap(moments gap, double width, double excess)
{
    if (gap.mass == 0 || width == 0)
        return excess * excess * width;
    const double mean = gap.first / gap.mass, rest = width - mean;
    const double deviation = sqrt(fmax(gap.second / gap.mass - mean * mean, 0));
    const double difference = fmin(1.15 * deviation, 2 * mean * (rest / width));
    const double after = excess - gap.mass;
    return excess * excess * mean + after * after * rest - gap.mass * gap.mass * difference / 2;
}

static double integrate(const knot *knots, const moments *gaps, int64_t count)
{
    double sum = integrate_tail(gaps[0]) + integrate_tail(gaps[count]), excess = 0;
    for (int64_t k = 1; k < count; k++) {
        excess += knots[k - 1].weight - gaps[k - 1].mass;
        sum += fmax(0, integrate_gap(gaps[k], knots[k].place - knots[k - 1].place, excess));
    }
    return sum;
}

static void project(lmo_context *context, slicing *self, lmo_array directions, lmo_array points)
{
    self->projections.cols = points.rows;
    lmo_multiply(context, lmo_array_span(self->projections), lmo_array_span(directions),
                 lmo_transposed(lmo_array_span(points)));
}

lmo_status lmo_estimate_energy_distance(lmo_context *context, lmo_measure points,
                                        const lmo_dataset *data, int64_t slices, double *distance)
{
    const int64_t count = points.positions.rows, dimension = points.positions.cols;
    const int64_t rows = data->measure.positions.rows;
    LMO_SCRATCH(scratch, context);
    lmo_array block = lmo_dataset_take_block(&scratch, data);
    /* The projections stay in cache, unless it pays more to keep a slice's knots there. */
    block.rows = lmo_min(block.rows, lmo_max(8192, 8 * count));
    const lmo_array directions = lmo_scratch_take_array(&scratch, slices, dimension, data->dtype);
    lmo_directions source = lmo_directions_take(
        &scratch, (lmo_stream){.purpose = LMO_PURPOSE_DISTANCE}, slices, dimension);
    slicing self = {
        count,
        lmo_scratch_take(&scratch, slices * count_cells(count), sizeof *self.starts),
        lmo_scratch_take(&scratch, slices * count, sizeof *self.knots),
        lmo_scratch_take_zeros(&scratch, slices * (count + 1), sizeof *self.gaps),
        lmo_scratch_take_array(&scratch, slices, lmo_max(count, block.rows), data->dtype),
        NULL};
    lmo_keyed *order = lmo_scratch_take(&scratch, 2 * count, sizeof *order);
    LMO_TRY(scratch.status);
    lmo_directions_draw(&source, directions);
    project(context, &self, directions, points.positions);
    for (int64_t slice = 0; slice < slices; slice++) {
        knot *knots = self.knots + slice * count;
        for (int64_t i = 0; i < count; i++)
            order[i] = (lmo_keyed){lmo_array_get(self.projections, slice, i), i};
        lmo_sort_keyed(order, order + count, count);
        for (int64_t i = 0; i < count; i++)
            knots[i] = (knot){order[i].key, points.weights[order[i].index]};
        index_knots(knots, count, self.starts + slice * count_cells(count));
    }
    for (int64_t first = 0; first < rows; first += block.rows) {
        LMO_TRY(lmo_check_interrupt(context));
        const lmo_array part = lmo_array_rows(block, 0, lmo_min(block.rows, rows - first));
        lmo_dataset_read(context, data, NULL, first, part);
        project(context, &self, directions, part);
        self.weights = data->measure.weights + first;
        lmo_parallel_for(context, slices, 1, bin_slice, &self);
    }
    LMO_TRY(lmo_team_sum(data->measure.team, (double *)self.gaps, 3 * slices * (count + 1)));
    double sum = 0;
    for (int64_t slice = 0; slice < slices; slice++)
        sum += integrate(self.knots + slice * count, self.gaps + slice * (count + 1), count);
    *distance = 2 * lmo_slicing_constant(dimension) * sum / (double)slices;
    return LMO_OK;
}
