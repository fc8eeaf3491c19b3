/* Sums over weighted keys on a line: the slope Σ wⱼ sign(t - tⱼ), and the potential Σ wⱼ|t - tⱼ|.
 *
 * The keys come in chunks. Each chunk is scattered into buckets, which are intervals of the line;
 * each bucket is sorted and summed alone; and each chunk collects its sums, with the share of the
 * other buckets. So only a chunk or a bucket is ever read out of order, and both fit the cache. */
#ifndef LMO_SIMD_LINE_H
#define LMO_SIMD_LINE_H

#include "base/array.h"
#include "simd/variants.h"

enum {
    LMO_MAX_CHUNK = 1 << 16,
    LMO_MAX_BUCKETS = 1 << 10,
    LMO_SAMPLES_PER_BUCKET = 8,
    LMO_CELLS_PER_BUCKET = 16
};

/* Points whose weights are factor·weights. NULL stands for ones, which spares scattering them. */
typedef struct lmo_chunk {
    lmo_array points;
    const double *weights;
    double factor;
} lmo_chunk;

/* A bucket that is empty has only a count. */
typedef struct lmo_bucket {
    int64_t count;
    double low, high, weight;
    /* Of its own keys, if `integrates`: the potential at each end, and -Σ wᵢwⱼ|tᵢ - tⱼ| over i < j.
     */
    double own_at_low, own_at_high, square;
    /* Of the other buckets: the weight on each side, and its potential at the nearer end. */
    double below, above, from_below, from_above;
} lmo_bucket;

typedef struct lmo_line {
    int64_t chunk_count, chunk_size, bucket_count;
    int64_t first_wanted, end_wanted; /* the chunks that collect sums */
    bool integrates;
    /* An even grid of cells, each of which lies in one bucket. */
    double low, span;
    uint16_t *bucket_of_cell;
    lmo_bucket *buckets;
    const lmo_chunk *chunks;
    /* For each chunk, where each bucket's run of keys starts, and where the last ends. */
    int32_t *starts;
    /* These have `chunk_size` entries for each chunk. All but the first are in bucket order. */
    uint16_t *places;
    void *keys; /* they give way to their slopes, unless there are potentials */
    void *weights;
    double *potentials; /* optional, and needs `integrates` */
} lmo_line;

/* Keys, weights and slopes are in the table's precision. */
typedef struct lmo_line_loops {
    /* The workspace of any call on so many keys is count·key_bytes + fixed_bytes. */
    int64_t key_bytes, fixed_bytes;
    /* Chooses buckets of about equal counts, from a sample of the keys. */
    void (*divide)(lmo_line *line, const void *sample, void *workspace);
    void (*scatter)(const lmo_line *line, int64_t chunk, const void *keys);
    /* The bucket has its count, and gains all else that is its own. */
    void (*sum_bucket)(const lmo_line *line, int64_t bucket, void *workspace);
    /* Tells each bucket of the others. Returns that sum over all the keys, if `integrates`. */
    double (*link_buckets)(const lmo_line *line);
    /* Writes the slopes, and adds `gain` times the potentials. */
    void (*collect_slopes)(const lmo_line *line, int64_t chunk, void *slopes);
    void (*collect_potentials)(const lmo_line *line, int64_t chunk, double gain,
                               double *potentials);
} lmo_line_loops;

LMO_DECLARE_VARIANTS(lmo_line_loops);

static inline int32_t *lmo_line_starts(const lmo_line *line, int64_t chunk)
{
    return line->starts + chunk * (line->bucket_count + 1);
}

#endif
