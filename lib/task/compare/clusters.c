/* Whether the neighbours of some row are nearly all of one sample. */
#include "task/compare/comparison.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "reduce/gram.h"

enum {
    MOST_CENTRES = 192,
    MOST_ROWS = 4096,
    BALLS = 2,
    SMALLEST = 12, /* rows in a ball; the next has twice as many */
    LARGEST = SMALLEST << (BALLS - 1)
};

typedef struct balls {
    const lmo_bins *bins;
    lmo_array nearness; /* centres x rows */
    int32_t *owners;    /* the bin of each row */
    float sizes[LMO_MOST_BINS];
    lmo_feature *features;
    lmo_variable *variable;
    struct ball {
        int32_t rows[2];
        double statistic;
    } * found;
} balls;

/* Rows as near as a ball's farthest are in it, so that their order does not matter. */
static void fill_balls(void *job, lmo_range range)
{
    const balls *self = job;
    const lmo_bins *bins = self->bins;
    const int64_t count = self->nearness.cols, centre = range.begin;
    double nearest[LARGEST];
    int32_t candidates[MOST_ROWS], held = 0;
    for (int k = 0; k < LARGEST; k++)
        nearest[k] = -HUGE_VAL;
    for (int32_t i = 0; i < count; i++) {
        const double own = lmo_array_get(self->nearness, centre, i);
        if (own < nearest[LARGEST - 1])
            continue;
        int k = LARGEST - 1;
        for (; k > 0 && nearest[k - 1] < own; k--)
            nearest[k] = nearest[k - 1];
        nearest[k] = own;
        candidates[held++] = i;
    }
    for (int k = 0; k < BALLS; k++) {
        lmo_feature *feature = &self->features[centre * BALLS + k];
        struct ball *ball = &self->found[centre * BALLS + k];
        float inside[LMO_MOST_BINS] = {0};
        for (int32_t i = 0; i < held; i++) {
            const int32_t bin = self->owners[candidates[i]];
            const bool is_in = lmo_array_get(self->nearness, centre, candidates[i]) >=
                               nearest[(SMALLEST << k) - 1];
            inside[bin] += (float)is_in;
            ball->rows[bins->samples[bin]] += is_in;
        }
        const float share = (float)(ball->rows[0] + ball->rows[1]) / (float)count;
        double spread = 0;
        for (int bin = 0; bin < bins->moving; bin++) {
            feature->sums[bin] = inside[bin] - share * self->sizes[bin];
            spread += (double)(inside[bin] * (1 - share));
        }
        feature->variable =
            lmo_standardise_feature(bins, feature, 1, spread) ? self->variable : NULL;
        feature->is_shift = false;
        for (int i = 0; feature->variable && i < bins->split_length - 1; i++)
            ball->statistic += (double)feature->sums[bins->splits[i]];
    }
}

/* The variable tells whether a row is in the ball that stands out most. */
lmo_status lmo_view_clusters(lmo_comparison *self)
{
    const int64_t count = lmo_min(MOST_ROWS, self->pool.rows.rows),
                  centres = lmo_min(MOST_CENTRES, count);
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_array rows = lmo_take_landmarks(&scratch, self, count),
                    points = lmo_take_spaced_rows(&scratch, rows, centres);
    balls job = {
        &self->bins,
        lmo_scratch_take_array(&scratch, centres, count, rows.dtype),
        lmo_scratch_take(&scratch, count, sizeof(int32_t)),
        .features = lmo_scratch_take(&scratch, centres * BALLS, sizeof(lmo_feature)),
        .variable = &self->variables[self->variable_count++],
        .found = lmo_scratch_take_zeros(&scratch, centres * BALLS, sizeof(struct ball)),
    };
    LMO_TRY(scratch.status);
    *job.variable = (lmo_variable){LMO_VIEW_CLUSTERS, -1, -1, .inflation = HUGE_VAL};
    lmo_find_landmark_bins(&self->bins, count, job.owners);
    for (int64_t i = 0; i < count; i++) {
        job.sizes[job.owners[i]]++;
        job.variable->counts[self->bins.samples[job.owners[i]]][0]++;
    }
    LMO_TRY(lmo_gram(scratch.context, (lmo_radial){LMO_KERNEL_ENERGY, self->pool.median}, points,
                     rows, job.nearness));
    lmo_parallel_for(scratch.context, centres, 1, fill_balls, &job);
    const struct ball *best = job.found;
    for (const struct ball *each = job.found; each < job.found + centres * BALLS; each++)
        best = fabs(each->statistic) > fabs(best->statistic) ? each : best;
    for (int sample = 0; sample < 2; sample++)
        job.variable->counts[sample][0] -= job.variable->counts[sample][1] = best->rows[sample];
    return lmo_view_features(self, job.features, centres * BALLS);
}
