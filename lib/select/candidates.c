/* Sequential Poisson sampling (Ohlsson, 1998): each row's key is a uniform number over its
 * importance, and those under a threshold are drawn. */
#include "select/candidates.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <float.h>
#include <math.h>

/* Past this many spreads, being farther makes a row no more likely. */
#define MOST_DISTANCE 1e3
#define SLACK 1.05

typedef struct keying {
    lmo_array block;
    const double *centre, *weights;
    double per_spread, per_mean;
    lmo_stream stream;
    int64_t first_row;
    double *keys; /* which first hold the distances from the centre */
} keying;

/* Returns their weighted sum. */
static double find_distances(void *job, lmo_range range)
{
    const keying *self = job;
    double total = 0;
    for (int64_t i = range.begin; i < range.end; i++) {
        double square = 0;
        for (int64_t col = 0; col < self->block.cols; col++) {
            const double offset =
                (lmo_array_get(self->block, i, col) - self->centre[col]) * self->per_spread;
            square += offset * offset;
        }
        self->keys[i] = square < MOST_DISTANCE * MOST_DISTANCE ? sqrt(square) : MOST_DISTANCE;
        total += self->weights[i] * self->keys[i];
    }
    return total;
}

/* Half of the importance goes by weight alone, so that far rows never crowd out the near ones. */
static void find_keys(void *job, lmo_range range)
{
    const keying *self = job;
    for (int64_t i = range.begin; i < range.end; i++) {
        const double importance = self->weights[i] * (1 + self->keys[i] * self->per_mean) / 2;
        const double key =
            lmo_random_uniform(self->stream, (uint64_t)(self->first_row + i)) / importance;
        self->keys[i] = self->weights[i] == 0 ? HUGE_VAL : key < DBL_MAX ? key : DBL_MAX;
    }
}

static lmo_status key_rows(lmo_context *context, const lmo_dataset *data, keying all)
{
    LMO_SCRATCH(scratch, context);
    const lmo_array block = lmo_dataset_take_block(&scratch, data);
    LMO_TRY(scratch.status);
    const int64_t rows = data->measure.positions.rows;
    double mean = 0;
    for (int64_t first = 0; first < rows; first += block.rows) {
        keying job = all;
        job.block = lmo_array_rows(block, 0, lmo_min(block.rows, rows - first));
        job.weights += first;
        job.keys += first;
        lmo_dataset_read(context, data, NULL, first, job.block);
        mean += lmo_parallel_sum(context, job.block.rows, lmo_row_grain(block.cols), find_distances,
                                 &job);
    }
    LMO_TRY(lmo_team_sum(data->measure.team, &mean, 1));
    all.per_mean = 1 / fmax(mean, DBL_EPSILON);
    lmo_parallel_for(context, rows, lmo_row_grain(8), find_keys, &all);
    return LMO_OK;
}

static lmo_status count_under(lmo_measure measure, const double *keys, double threshold,
                              double *count)
{
    int64_t own = 0;
    for (int64_t i = 0; i < measure.positions.rows; i++)
        own += keys[i] <= threshold;
    *count = (double)own;
    return lmo_team_sum(measure.team, count, 1);
}

/* The count is about proportional to the threshold. Bisection takes over where it is not. */
static lmo_status find_threshold(lmo_measure measure, const double *keys, double size,
                                 double *threshold)
{
    double low = DBL_MIN, count, trial = size;
    *threshold = DBL_MAX;
    LMO_TRY(count_under(measure, keys, *threshold, &count));
    for (int round = 0; round < 80 && count > SLACK * size; round++) {
        double found;
        LMO_TRY(count_under(measure, keys, trial, &found));
        if (found >= size) {
            *threshold = trial;
            count = found;
        } else {
            low = trial;
        }
        trial *= (1 + SLACK) / 2 * size / fmax(found, 1);
        if (round >= 4 || !(trial > low && trial < *threshold))
            trial = sqrt(low) * sqrt(*threshold);
    }
    return LMO_OK;
}

lmo_status lmo_draw_candidates(lmo_scratch *scratch, const lmo_dataset *data, const bool *is_kept,
                               const double *centre, double spread, uint64_t seed, int64_t size,
                               lmo_candidates *out)
{
    lmo_context *context = scratch->context;
    const lmo_measure measure = data->measure;
    const int ranks = measure.team ? measure.team->collectives.size : 1;
    const int rank = measure.team ? measure.team->collectives.rank : 0;
    const int64_t first_row = lmo_team_first_row(measure.team);
    LMO_SCRATCH(own, context);
    double *keys = lmo_scratch_take(&own, measure.positions.rows, sizeof *keys);
    double *counts = lmo_scratch_take_zeros(&own, ranks, sizeof *counts);
    LMO_TRY(own.status);
    double threshold;
    LMO_TRY(key_rows(context, data,
                     (keying){.centre = centre,
                              .weights = measure.weights,
                              .per_spread = 1 / spread,
                              .stream = {seed, LMO_PURPOSE_POOL, 0},
                              .first_row = first_row,
                              .keys = keys}));
    for (int64_t i = 0; is_kept && i < measure.positions.rows; i++)
        keys[i] = is_kept[first_row + i] ? 0 : keys[i];
    LMO_TRY(find_threshold(measure, keys, (double)size, &threshold));
    LMO_TRY(
        count_under((lmo_measure){.positions = measure.positions}, keys, threshold, &counts[rank]));
    LMO_TRY(lmo_team_sum(measure.team, counts, ranks));

    const int64_t all = (int64_t)lmo_total(context, counts, ranks);
    const int64_t before = (int64_t)lmo_total(context, counts, rank);
    *out =
        (lmo_candidates){lmo_scratch_take_array(scratch, all, lmo_dataset_width(data), data->dtype),
                         lmo_scratch_take_zeros(scratch, all, sizeof *out->rows),
                         lmo_scratch_take(scratch, all, sizeof *out->means)};
    LMO_TRY(scratch->status);
    int64_t *rows = lmo_scratch_take(&own, all, sizeof *rows), drawn = 0;
    LMO_TRY(own.status);
    for (int64_t i = 0; i < measure.positions.rows; i++) {
        if (keys[i] <= threshold) {
            out->rows[before + drawn] = (double)(first_row + i);
            rows[drawn++] = i;
        }
    }
    LMO_TRY(lmo_team_sum(measure.team, out->rows, all));
    return lmo_dataset_share_rows(context, data, rows, before, drawn, out->points);
}
