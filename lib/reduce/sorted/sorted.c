/* The energy kernel by slicing and sorting (Hertrich et al., 2024). ‖x‖ is a constant times the
 * mean of |⟨ξ, x⟩| over unit vectors ξ, so the sum is a mean of sums on lines: see simd/line.h.
 * A few slices make a round, which shares one pass over the points. */
#include "reduce/method.h"

#include "base/context.h"
#include "base/integer.h"
#include "base/parallel.h"
#include "linalg/arithmetic.h"
#include "reduce/sorted/directions.h"
#include "simd/line.h"
#include "simd/projection.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAX_ROUND = 32,
    BUCKET_SIZE = 4096,
    CHUNK_SIZE = 32768
};

typedef struct sliced_sum {
    lmo_context *context;
    const lmo_reduction *reduction;
    double *potential; /* of all the sources, with their factors; optional */
    const lmo_line_loops *line_loops;
    const lmo_projection_loops *projection_loops;
    /* The sources, and then `at` unless it is one. */
    lmo_source clouds[LMO_MAX_SOURCES + 1];
    int cloud_count;
    int64_t count, slices, round_size;
    lmo_chunk *chunks;
    lmo_line lines[MAX_ROUND];
    lmo_array sample, origins; /* an origin for each chunk of the sources, and one for them all */
    lmo_projection projection; /* of the round to be scattered */
    lmo_array summed;          /* the directions of the round to be collected */
    double slope_gain, potential_gain;
    lmo_workspaces coordinates, workspaces;
    int64_t capacity;   /* of a workspace, in keys */
    char *overflow;     /* workspaces for the larger buckets of one line */
    int64_t first_line; /* of the buckets being summed */
} sliced_sum;

static void *row_of(lmo_array array, int64_t row)
{
    return (char *)array.data + (size_t)(row * array.cols) * lmo_dtype_size(array.dtype);
}

/* Lists the clouds, and gives the sizes that all the lines share. */
static lmo_line lay_out(sliced_sum *self)
{
    const lmo_reduction *reduction = self->reduction;
    int at = reduction->source_count;
    for (int s = reduction->source_count - 1; s >= 0; s--) {
        self->clouds[s] = reduction->sources[s];
        if (lmo_is_at_source(reduction, s))
            at = s;
    }
    self->clouds[reduction->source_count] = (lmo_source){.points = reduction->at};
    self->cloud_count = reduction->source_count + (at == reduction->source_count);
    for (int c = 0; c < self->cloud_count; c++)
        self->count += self->clouds[c].points.rows;

    lmo_line line = {
        .chunk_size = lmo_round_up(lmo_min(self->count / 16 + 1, CHUNK_SIZE), LMO_PROJECTION_ROWS),
        .bucket_count = lmo_min(lmo_divide_up(self->count, BUCKET_SIZE), LMO_MAX_BUCKETS),
        .integrates = self->potential || reduction->energy,
    };
    for (int c = 0; c < self->cloud_count; c++) {
        const int64_t first = line.chunk_count;
        line.chunk_count += lmo_divide_up(self->clouds[c].points.rows, line.chunk_size);
        if (c == at && (reduction->gradient.data || self->potential)) {
            line.first_wanted = first;
            line.end_wanted = line.chunk_count;
        }
    }
    return line;
}

static int64_t workspace_bytes(const sliced_sum *self, int64_t keys)
{
    return keys * self->line_loops->key_bytes + self->line_loops->fixed_bytes;
}

/* Where the workspace of a bucket over the capacity starts, given the number of keys before it. */
static int64_t overflow_offset(const sliced_sum *self, int64_t keys)
{
    return lmo_round_up(keys * self->line_loops->key_bytes, LMO_ALIGNMENT) +
           keys / self->capacity *
               lmo_round_up(workspace_bytes(self, 0) + LMO_ALIGNMENT, LMO_ALIGNMENT);
}

/* An odd multiple keeps the rows from meeting in one set of the cache. */
static int64_t coordinate_cols(const lmo_line *line)
{
    const int64_t keys = lmo_max(line->chunk_size, line->bucket_count * LMO_SAMPLES_PER_BUCKET);
    return (lmo_divide_up(keys, LMO_PROJECTION_ROWS) | 1) * LMO_PROJECTION_ROWS;
}

static void take_line(lmo_scratch *scratch, const sliced_sum *self, lmo_line *line)
{
    const int64_t keys = line->chunk_count * line->chunk_size;
    const int64_t buckets = line->bucket_count;
    line->bucket_of_cell =
        lmo_scratch_take(scratch, buckets * LMO_CELLS_PER_BUCKET, sizeof(uint16_t));
    line->buckets = lmo_scratch_take(scratch, buckets, sizeof(lmo_bucket));
    line->starts = lmo_scratch_take(scratch, line->chunk_count * (buckets + 1), sizeof(int32_t));
    line->chunks = self->chunks;
    line->keys = lmo_scratch_take(scratch, keys, lmo_dtype_size(self->reduction->at.dtype));
    line->weights = lmo_scratch_take(scratch, keys, lmo_dtype_size(self->reduction->at.dtype));
    line->places = lmo_scratch_take(scratch, keys, sizeof(uint16_t));
    if (self->potential)
        line->potentials = lmo_scratch_take(scratch, keys, sizeof(double));
}

static lmo_status take_memory(lmo_scratch *scratch, sliced_sum *self, lmo_line model)
{
    const lmo_array at = self->reduction->at;
    /* A round's keys take about as much memory as the points, unless that is little. */
    const int64_t affordable = lmo_max(at.cols, (1 << 16) / lmo_max(self->count, 1));
    self->round_size = lmo_max(1, lmo_min(self->slices, lmo_min(affordable, MAX_ROUND)));
    self->chunks = lmo_scratch_take(scratch, model.chunk_count, sizeof(lmo_chunk));
    for (int64_t s = 0; s < self->round_size; s++) {
        self->lines[s] = model;
        take_line(scratch, self, &self->lines[s]);
    }
    self->sample = lmo_scratch_take_array(scratch, model.bucket_count * LMO_SAMPLES_PER_BUCKET,
                                          at.cols, at.dtype);
    self->origins = lmo_scratch_take_array(scratch, model.chunk_count + 1, at.cols, at.dtype);
    self->projection.directions =
        lmo_scratch_take_array(scratch, self->round_size, at.cols, at.dtype);
    self->summed = lmo_scratch_take_like(scratch, self->projection.directions);
    self->coordinates = lmo_scratch_take_workspaces(
        scratch, self->round_size * coordinate_cols(&model), lmo_dtype_size(at.dtype));
    const int64_t usual = lmo_max(BUCKET_SIZE, self->count / LMO_MAX_BUCKETS);
    self->capacity = lmo_max(lmo_min(self->count, 8 * usual), coordinate_cols(&model));
    self->workspaces =
        lmo_scratch_take_workspaces(scratch, workspace_bytes(self, self->capacity), 1);
    if (self->count > self->capacity)
        self->overflow = lmo_scratch_take(scratch, overflow_offset(self, self->count), 1);
    return scratch->status;
}

/* Cuts the clouds into chunks, and samples their rows evenly. */
static void cut_clouds(sliced_sum *self)
{
    const int64_t size = self->lines[0].chunk_size;
    lmo_chunk *next = self->chunks;
    const size_t row_bytes = (size_t)self->sample.cols * lmo_dtype_size(self->sample.dtype);
    int64_t sampled = 0;
    int64_t passed = 0;
    for (const lmo_source *cloud = self->clouds; cloud < self->clouds + self->cloud_count;
         cloud++) {
        const lmo_array points = cloud->points;
        for (int64_t first = 0; first < points.rows; first += size)
            *next++ = (lmo_chunk){lmo_array_rows(points, first, lmo_min(first + size, points.rows)),
                                  cloud->weights ? cloud->weights + first : NULL, cloud->factor};
        for (;; sampled++) {
            const int64_t row = sampled * self->count / self->sample.rows - passed;
            if (row >= points.rows)
                break;
            memcpy(row_of(self->sample, sampled), row_of(points, row), row_bytes);
        }
        passed += points.rows;
    }
}

/* Finds the origin of each chunk of the sources, and whether its weights are all equal. */
static void inspect_chunks(void *job, lmo_range range)
{
    const sliced_sum *self = job;
    for (int64_t c = range.begin; c < range.end; c++) {
        const lmo_chunk chunk = self->chunks[c];
        const size_t bytes = (size_t)(chunk.points.rows - 1) * sizeof(double);
        if (memcmp(chunk.weights, chunk.weights + 1, bytes) == 0)
            self->chunks[c] = (lmo_chunk){chunk.points, NULL, chunk.factor * chunk.weights[0]};
        self->projection_loops->find_origin(chunk.points, row_of(self->origins, c));
    }
}

static int64_t chunk_grain(const sliced_sum *self)
{
    return lmo_divide_up(lmo_row_grain(self->round_size * self->reduction->at.cols),
                         self->lines[0].chunk_size);
}

/* Scales the points so that keys have room above and below, and moves them near 0, where keys are
 * finest. On a line they are their own keys, and a move could only round them. */
static void choose_origin(sliced_sum *self)
{
    const lmo_array at = self->reduction->at;
    const double magnitude = fmax(lmo_reduction_magnitude(self->context, self->reduction),
                                  at.dtype == LMO_F32 ? 0x1p-90 : DBL_MIN);
    self->projection.scale = lmo_inverse_power_of_two(magnitude * 0x1p-32);

    int64_t chunks = self->lines[0].chunk_count;
    while (!self->chunks[chunks - 1].weights)
        chunks--;
    const lmo_array origin = {row_of(self->origins, chunks), 1, at.cols, at.dtype};
    self->projection.origin = memset(origin.data, 0, lmo_array_bytes(origin));
    lmo_parallel_for(self->context, chunks, chunk_grain(self), inspect_chunks, self);
    if (at.cols > 1)
        self->projection_loops->find_origin(lmo_array_rows(self->origins, 0, chunks), origin.data);
    const double share = lmo_slicing_constant(at.cols) / (double)self->slices;
    self->slope_gain = -share / self->reduction->kernel.bandwidth;
    self->potential_gain = -share / self->projection.scale / self->reduction->kernel.bandwidth;
}

/* A row for each slice of the round. */
static lmo_array coordinates_of(const sliced_sum *self, int worker)
{
    return (lmo_array){lmo_workspace(self->coordinates, worker), self->round_size,
                       coordinate_cols(self->lines), self->reduction->at.dtype};
}

static void divide_lines(sliced_sum *self)
{
    const lmo_array keys = coordinates_of(self, 0);
    self->projection_loops->project(self->projection, self->sample, keys);
    for (int64_t s = 0; s < self->projection.directions.rows; s++)
        self->line_loops->divide(&self->lines[s], row_of(keys, s),
                                 lmo_workspace(self->workspaces, 0));
}

static void scatter_chunk(const sliced_sum *self, int64_t index, int worker)
{
    const lmo_array keys = coordinates_of(self, worker);
    self->projection_loops->project(self->projection, self->chunks[index].points, keys);
    for (int64_t s = 0; s < self->projection.directions.rows; s++)
        self->line_loops->scatter(&self->lines[s], index, row_of(keys, s));
}

static void collect_chunk(const sliced_sum *self, int64_t index, int worker)
{
    const int64_t first = (index - self->lines[0].first_wanted) * self->lines[0].chunk_size;
    const int64_t count = self->chunks[index].points.rows;
    const lmo_array gradient = lmo_array_rows(self->reduction->gradient, first, first + count);
    double *potential = self->potential ? self->potential + first : NULL;
    if (self->summed.rows == 0 && gradient.data)
        memset(gradient.data, 0, lmo_array_bytes(gradient));
    if (self->summed.rows == 0 && potential)
        memset(potential, 0, (size_t)count * sizeof *potential);

    const lmo_array slopes = coordinates_of(self, worker);
    for (int64_t s = 0; s < self->summed.rows; s++) {
        if (potential)
            self->line_loops->collect_potentials(&self->lines[s], index, self->potential_gain,
                                                 potential);
        if (gradient.data)
            self->line_loops->collect_slopes(&self->lines[s], index, row_of(slopes, s));
    }
    if (gradient.data && self->summed.rows > 0)
        self->projection_loops->add_back(self->summed, self->slope_gain, slopes, gradient);
}

/* One round ends and the next begins in one visit, while the chunk's keys are in the cache. */
static void visit_chunks(void *job, lmo_range range)
{
    const sliced_sum *self = job;
    for (int64_t index = range.begin; index < range.end; index++) {
        if (index >= self->lines[0].first_wanted && index < self->lines[0].end_wanted)
            collect_chunk(self, index, range.worker);
        if (self->projection.directions.rows > 0)
            scatter_chunk(self, index, range.worker);
    }
}

static void sum_buckets(void *job, lmo_range range)
{
    const sliced_sum *self = job;
    for (int64_t serial = range.begin; serial < range.end; serial++) {
        const lmo_line *line = &self->lines[self->first_line + serial / self->lines->bucket_count];
        const int64_t index = serial % line->bucket_count;
        int64_t begin = 0;
        int64_t end = 0;
        for (int64_t c = 0; c < line->chunk_count; c++) {
            begin += lmo_line_starts(line, c)[index];
            end += lmo_line_starts(line, c)[index + 1];
        }
        line->buckets[index] = (lmo_bucket){.count = end - begin};
        void *workspace = lmo_workspace(self->workspaces, range.worker);
        if (end - begin > self->capacity)
            workspace = self->overflow + overflow_offset(self, begin);
        if (end > begin)
            self->line_loops->sum_bucket(line, index, workspace);
    }
}

/* Returns the round's total of -Σ wᵢwⱼ|tᵢ - tⱼ| over i < j. */
static double sum_lines(sliced_sum *self)
{
    const int64_t lines = self->projection.directions.rows;
    const int64_t buckets = self->lines[0].bucket_count;
    const int64_t at_once = self->overflow ? 1 : lines;
    /* Neighbours share cache lines in every chunk, so a thread takes a long row of buckets. */
    const int64_t grain = lmo_max(lmo_divide_up(BUCKET_SIZE / 4 * buckets, self->count),
                                  buckets / 16 / self->context->threads);
    for (self->first_line = 0; self->first_line < lines; self->first_line += at_once)
        lmo_parallel_for(self->context, at_once * buckets, grain, sum_buckets, self);
    double square = 0;
    for (int64_t s = 0; s < lines; s++)
        square += self->line_loops->link_buckets(&self->lines[s]);
    return square;
}

static lmo_status run_rounds(sliced_sum *self, lmo_directions *directions)
{
    double square = 0;
    self->summed.rows = 0;
    do {
        LMO_TRY(lmo_check_interrupt(self->context));
        lmo_array next = self->projection.directions;
        next.rows = lmo_min(self->round_size, self->slices - directions->drawn);
        self->projection.directions = next;
        lmo_directions_draw(directions, next);
        divide_lines(self);
        lmo_parallel_for(self->context, self->lines[0].chunk_count, chunk_grain(self), visit_chunks,
                         self);
        square += sum_lines(self);
        self->projection.directions = self->summed;
        self->summed = next;
    } while (self->summed.rows > 0);
    if (self->reduction->energy)
        *self->reduction->energy = -self->potential_gain * fmax(square, 0);
    return LMO_OK;
}

/* It merges the sources, so it gives their joint potential and none of their own. */
static lmo_status sum_merged(lmo_context *context, const lmo_reduction *reduction,
                             double *potential)
{
    sliced_sum self = {
        .context = context,
        .reduction = reduction,
        .potential = potential,
        .line_loops = LMO_LOOPS(lmo_line_loops, context, reduction->at.dtype),
        .projection_loops = LMO_LOOPS(lmo_projection_loops, context, reduction->at.dtype),
        .slices = reduction->at.cols == 1 ? 1 : reduction->accuracy.slices,
    };
    const lmo_line model = lay_out(&self);
    if (self.count > INT32_MAX)
        return LMO_REFUSE(context, "there are %" PRId64 " points to sort, and the limit is %d",
                          self.count, INT32_MAX);
    LMO_SCRATCH(scratch, context);
    const lmo_stream stream = {reduction->accuracy.seed, LMO_PURPOSE_SLICES,
                               reduction->accuracy.step};
    lmo_directions directions =
        lmo_directions_take(&scratch, stream, self.slices, reduction->at.cols);
    LMO_TRY(take_memory(&scratch, &self, model));
    cut_clouds(&self);
    choose_origin(&self);
    return run_rounds(&self, &directions);
}

static double cost(const lmo_context *context, const lmo_reduction *reduction)
{
    (void)context;
    const lmo_accuracy accuracy = reduction->accuracy;
    const int64_t slices = reduction->at.cols == 1 ? 1 : accuracy.slices;
    if (reduction->kernel.kind != LMO_KERNEL_ENERGY || !lmo_is_plain(reduction) || slices == 0)
        return INFINITY;
    if (accuracy.slices > 0 && !accuracy.prefers_speed)
        return 0;
    const double keys = (double)slices * (double)(reduction->at.rows + lmo_source_rows(reduction));
    return keys * (28 + (double)reduction->at.cols / 4);
}

static lmo_status apply(lmo_context *context, const lmo_reduction *reduction, double budget,
                        lmo_reduction_report *report)
{
    (void)budget;
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_source source = reduction->sources[s];
        const lmo_reduction alone = {
            .kernel = reduction->kernel,
            .accuracy = reduction->accuracy,
            .at = reduction->at,
            .sources = {{source.points, source.weights, 1, NULL, source.cache}},
            .source_count = 1,
        };
        if (source.potential)
            LMO_TRY(sum_merged(context, &alone, source.potential));
    }
    if (reduction->gradient.data || reduction->energy)
        LMO_TRY(sum_merged(context, reduction, NULL));
    *report = (lmo_reduction_report){
        .method = reduction->at.cols == 1 ? LMO_METHOD_SORTED : LMO_METHOD_SLICED,
        /* The sources are merged, so their weights cancel before they meet a distance. */
        .energy_error = reduction->energy ? 4 * sqrt((double)lmo_source_rows(reduction)) *
                                                lmo_rounding_of(reduction) * *reduction->energy
                                          : 0,
        .is_stochastic = reduction->at.cols > 1,
    };
    return LMO_OK;
}

const lmo_method_class lmo_sorted_method = {.cost = cost, .apply = apply, .finds_energy = true};
