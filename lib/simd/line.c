#include "simd/line.h"

#include "simd/elementary.h"
#include "simd/radix.h"

/* A workspace, cut up for `count` keys. */
typedef struct sort_space {
    int64_t count;
    double *sums; /* count + 1 */
    real *keys, *weights;
    int32_t *order;
    radix_sort sort;
} sort_space;

enum {
    CURSOR_BYTES = 2 * sizeof(int32_t) << MAX_DIGIT_BITS,
    KEYS_PER_CACHE_LINE = LMO_ALIGNMENT / sizeof(real),
    RUNS_AHEAD = 4, /* that are prefetched */
    GROUP = 8       /* keys that are scattered together */
};

static sort_space cut_workspace(void *workspace, int64_t count)
{
    sort_space self = {.count = count, .sums = (double *)((char *)workspace + CURSOR_BYTES)};
    self.keys = (real *)(self.sums + count + 1);
    self.weights = self.keys + count;
    self.order = (int32_t *)(self.weights + count);
    self.sort = (radix_sort){self.keys, self.order + count, (uint32_t *)self.order + 2 * count,
                             workspace, count};
    return self;
}

INLINE void prefetch(const real *first, int64_t count)
{
    for (int64_t i = 0; i < count; i += KEYS_PER_CACHE_LINE)
        __builtin_prefetch(first + i);
    __builtin_prefetch(first + count);
}

/* Scattered stores that miss the cache wait one by one, so their lines are brought in first.
 * Writing them does that faster than prefetching. */
static real *claim(real *first, int64_t count)
{
    return memset(first, 0, (size_t)count * sizeof *first);
}

static int32_t last_cell(const lmo_line *line)
{
    return (int32_t)(line->bucket_count * LMO_CELLS_PER_BUCKET - 1);
}

/* The grid's end cells take the keys beyond it. */
INLINE int32_t cell_of(real key, real low, real span, int32_t top)
{
    const real offset = (key > low ? key : low) - low;
    return level_of(offset < span ? offset : span, span, top);
}

static void divide(lmo_line *line, const void *sample, void *workspace)
{
    const real *keys = sample;
    sort_space self = cut_workspace(workspace, line->bucket_count * LMO_SAMPLES_PER_BUCKET);
    self.sort.keys = keys;
    sort_keys(self.sort, self.order);
    /* The grid leaves out the tails, so that outliers do not stretch it. */
    const int64_t tail = LMO_SAMPLES_PER_BUCKET / 2;
    const real low = keys[self.order[tail - 1]];
    const real width = keys[self.order[self.count - tail]] - low;
    const real span = width > 0 ? width : 1;
    line->low = (double)low;
    line->span = (double)span;
    int32_t cell = last_cell(line);
    for (int64_t bucket = line->bucket_count - 1; bucket >= 0; bucket--) {
        const real first_key = keys[self.order[bucket * LMO_SAMPLES_PER_BUCKET]];
        for (; cell >= cell_of(first_key, low, span, last_cell(line)); cell--)
            line->bucket_of_cell[cell] = (uint16_t)bucket;
    }
}

/* Writes each key's bucket. */
static void find_buckets(const lmo_line *line, const real *keys, int64_t count,
                         uint16_t *restrict buckets)
{
    const real low = (real)line->low;
    const real span = (real)line->span;
    const int32_t top = last_cell(line);
    INDEPENDENT
    for (int64_t i = 0; i < count; i++)
        buckets[i] = (uint16_t)cell_of(keys[i], low, span, top);
    const uint16_t *bucket_of_cell = line->bucket_of_cell;
    UNROLL
    for (int64_t i = 0; i < count; i++)
        buckets[i] = bucket_of_cell[buckets[i]];
}

/* Turns the buckets of a few keys into their places, and puts them there. All cursors are read
 * first, because a load is slow behind a store whose address is still being looked up. */
INLINE void scatter_group(const real *keys, uint16_t *places, int size, int32_t *cursors,
                          real *scattered)
{
    int64_t slots[GROUP];
    EACH (k, size)
        slots[k] = places[k];
    EACH (k, size)
        slots[k] = cursors[slots[k]]++;
    EACH (k, size)
        places[k] = (uint16_t)slots[k];
    EACH (k, size)
        scattered[slots[k]] = keys[k] + 0; /* -0 becomes +0 */
}

static void scatter(const lmo_line *line, int64_t chunk, const void *keys)
{
    const lmo_chunk own = line->chunks[chunk];
    const int64_t count = own.points.rows;
    uint16_t *restrict places = line->places + chunk * line->chunk_size;
    find_buckets(line, keys, count, places);

    /* Each cursor ends where the next bucket starts. */
    int32_t *starts = lmo_line_starts(line, chunk);
    int32_t *cursors = starts + 1;
    memset(starts, 0, (size_t)(line->bucket_count + 1) * sizeof *starts);
    UNROLL
    for (int64_t i = 0; i < count; i++)
        cursors[places[i]]++;
    accumulate(cursors, line->bucket_count);

    real *scattered = claim((real *)line->keys + chunk * line->chunk_size, count);
    const int64_t in_groups = count - count % GROUP;
    for (int64_t i = 0; i < in_groups; i += GROUP)
        scatter_group((const real *)keys + i, places + i, GROUP, cursors, scattered);
    for (int64_t i = in_groups; i < count; i++)
        scatter_group((const real *)keys + i, places + i, 1, cursors, scattered);
    if (!own.weights)
        return;
    real *weights = claim((real *)line->weights + chunk * line->chunk_size, count);
    for (int64_t i = 0; i < count; i++)
        weights[places[i]] = (real)(own.factor * own.weights[i]);
}

/* The keys that a chunk has in a bucket. */
typedef struct run {
    int64_t first, count;
} run;

INLINE run run_of(const lmo_line *line, int64_t chunk, int64_t bucket)
{
    const int32_t *start = lmo_line_starts(line, chunk) + bucket;
    return (run){chunk * line->chunk_size + start[0], start[1] - start[0]};
}

/* Returns the index of the first key that is wanted. */
static int64_t gather(const lmo_line *line, int64_t bucket, sort_space self)
{
    const real *keys = line->keys;
    const real *weights = line->weights;
    int64_t done = 0;
    int64_t first_wanted = 0;
    for (int64_t chunk = 0; chunk < line->chunk_count; chunk++) {
        if (chunk + RUNS_AHEAD < line->chunk_count) {
            const run later = run_of(line, chunk + RUNS_AHEAD, bucket);
            prefetch(keys + later.first, later.count);
            if (line->chunks[chunk + RUNS_AHEAD].weights)
                prefetch(weights + later.first, later.count);
        }
        if (chunk == line->first_wanted)
            first_wanted = done;
        const run own = run_of(line, chunk, bucket);
        const size_t bytes = (size_t)own.count * sizeof(real);
        memcpy(self.keys + done, keys + own.first, bytes);
        if (line->chunks[chunk].weights) {
            memcpy(self.weights + done, weights + own.first, bytes);
        } else {
            const real weight = (real)line->chunks[chunk].factor;
            for (int64_t i = 0; i < own.count; i++)
                self.weights[done + i] = weight;
        }
        done += own.count;
    }
    return first_wanted;
}

/* Leaves each key's potential in `sums`. The two sides are swept apart, so that nothing cancels. */
static void integrate(sort_space self, lmo_bucket *bucket)
{
    double weight = 0;
    double potential = 0;
    double square = 0;
    double previous = bucket->low;
    for (int64_t k = 0; k < self.count; k++) {
        const int32_t index = self.order[k];
        potential += weight * ((double)self.keys[index] - previous);
        self.sums[index] = potential;
        weight += (double)self.weights[index];
        previous = (double)self.keys[index];
    }
    bucket->own_at_high = potential;
    weight = potential = 0;
    for (int64_t k = self.count - 1; k >= 0; k--) {
        const int32_t index = self.order[k];
        potential += weight * (previous - (double)self.keys[index]);
        square -= (double)self.weights[index] * self.sums[index];
        self.sums[index] += potential;
        weight += (double)self.weights[index];
        previous = (double)self.keys[index];
    }
    bucket->own_at_low = potential;
    bucket->square = square;
}

INLINE real_bits bits_of(const real *key)
{
    real_bits bits;
    memcpy(&bits, key, sizeof bits);
    return bits;
}

/* Numbers the distinct keys in `ranks`, and leaves in sums[r] the weight before rank r. It has no
 * branch, since ties may come and go at random. Returns the whole weight. */
static double rank_keys(sort_space self, int32_t *ranks)
{
    double weight = 0;
    int64_t rank = 0;
    real_bits previous = bits_of(self.keys + self.order[0]);
    self.sums[0] = 0;
    UNROLL
    for (int64_t k = 0; k < self.count; k++) {
        const int32_t index = self.order[k];
        const real_bits key = bits_of(self.keys + index);
        rank += key != previous;
        previous = key;
        weight += (double)self.weights[index];
        self.sums[rank + 1] = weight;
        ranks[index] = (int32_t)rank;
    }
    return weight;
}

static void return_potentials(const lmo_line *line, int64_t bucket, const double *potentials)
{
    for (int64_t chunk = line->first_wanted; chunk < line->end_wanted; chunk++) {
        const run own = run_of(line, chunk, bucket);
        memcpy(line->potentials + own.first, potentials, (size_t)own.count * sizeof(double));
        potentials += own.count;
    }
}

static void return_slopes(const lmo_line *line, int64_t bucket, const double *before,
                          const int32_t *ranks)
{
    real *slopes = line->keys;
    const double weight = line->buckets[bucket].weight;
    for (int64_t chunk = line->first_wanted; chunk < line->end_wanted; chunk++) {
        const run own = run_of(line, chunk, bucket);
        for (int64_t i = 0; i < own.count; i++)
            slopes[own.first + i] = (real)(before[ranks[i]] - (weight - before[ranks[i] + 1]));
        ranks += own.count;
    }
}

static void sum_bucket(const lmo_line *line, int64_t index, void *workspace)
{
    lmo_bucket *bucket = &line->buckets[index];
    const sort_space self = cut_workspace(workspace, bucket->count);
    const int64_t first_wanted = gather(line, index, self);
    sort_keys(self.sort, self.order);
    bucket->low = (double)self.keys[self.order[0]];
    bucket->high = (double)self.keys[self.order[self.count - 1]];
    if (line->integrates)
        integrate(self, bucket);
    if (line->potentials)
        return_potentials(line, index, self.sums + first_wanted);
    int32_t *ranks = self.sort.levels;
    bucket->weight = rank_keys(self, ranks);
    if (!line->potentials)
        return_slopes(line, index, self.sums, ranks + first_wanted);
}

static double link_buckets(const lmo_line *line)
{
    lmo_bucket *end = line->buckets + line->bucket_count;
    double weight = 0;
    double potential = 0;
    double square = 0;
    double previous = 0;
    for (lmo_bucket *bucket = line->buckets; bucket < end; bucket++) {
        if (bucket->count == 0)
            continue;
        bucket->below = weight;
        bucket->from_below = potential + weight * (bucket->low - previous);
        potential += weight * (bucket->high - previous) + bucket->own_at_high;
        weight += bucket->weight;
        previous = bucket->high;
    }
    weight = potential = 0;
    for (lmo_bucket *bucket = end; bucket-- > line->buckets;) {
        if (bucket->count == 0)
            continue;
        bucket->above = weight;
        square += bucket->square - bucket->weight * bucket->from_below -
                  bucket->below * bucket->own_at_low;
        bucket->from_above = potential + weight * (previous - bucket->high);
        potential += weight * (previous - bucket->low) + bucket->own_at_low;
        weight += bucket->weight;
        previous = bucket->low;
    }
    return square;
}

static void collect_slopes(const lmo_line *line, int64_t chunk, void *slopes)
{
    const int32_t *starts = lmo_line_starts(line, chunk);
    real *whole = (real *)line->keys + chunk * line->chunk_size;
    for (int64_t b = 0; b < line->bucket_count; b++) {
        const real others = (real)(line->buckets[b].below - line->buckets[b].above);
        for (int64_t i = starts[b]; i < starts[b + 1]; i++)
            whole[i] += others;
    }
    const uint16_t *places = line->places + chunk * line->chunk_size;
    const int64_t count = starts[line->bucket_count];
    UNROLL
    for (int64_t i = 0; i < count; i++)
        ((real *)slopes)[i] = whole[places[i]];
}

static void collect_potentials(const lmo_line *line, int64_t chunk, double gain, double *potentials)
{
    const real *keys = (const real *)line->keys + chunk * line->chunk_size;
    const int32_t *starts = lmo_line_starts(line, chunk);
    double *whole = line->potentials + chunk * line->chunk_size;
    for (int64_t b = 0; b < line->bucket_count; b++) {
        const lmo_bucket bucket = line->buckets[b];
        for (int64_t i = starts[b]; i < starts[b + 1]; i++)
            whole[i] += bucket.from_below + bucket.below * ((double)keys[i] - bucket.low) +
                        bucket.from_above + bucket.above * (bucket.high - (double)keys[i]);
    }
    const uint16_t *places = line->places + chunk * line->chunk_size;
    for (int64_t i = 0; i < starts[line->bucket_count]; i++)
        potentials[i] += gain * whole[places[i]];
}

const lmo_line_loops LMO_VARIANT(lmo_line_loops) = {
    .key_bytes = sizeof(double) + 2 * sizeof(real) + 3 * sizeof(int32_t),
    .fixed_bytes = CURSOR_BYTES + sizeof(double),
    .divide = divide,
    .scatter = scatter,
    .sum_bucket = sum_bucket,
    .link_buckets = link_buckets,
    .collect_slopes = collect_slopes,
    .collect_potentials = collect_potentials,
};
