/* Ranks, normal scores and ties, by a sample of the pooled rows. */
#include "task/compare/variables.h"

#include "base/integer.h"
#include "base/sort.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Classes to a unit of a normal score, or of the logarithm of a count. */
#define FINENESS 7

/* By Tukey's lambda distribution, which is near enough for a score. */
void lmo_fill_scores(float *scores, int64_t count)
{
    for (int64_t k = 0; k <= count; k++) {
        const double share = fmax((double)k, 0.5) / (double)(2 * count);
        scores[k] = (float)(4.91 * (pow(share, 0.14) - pow(1 - share, 0.14)));
        scores[2 * count - k] = -scores[k];
    }
}

static struct lmo_place place_of(float score, int64_t ties)
{
    const int class = (int)(FINENESS * score + LMO_CLASSES / 2.0F);
    return (struct lmo_place){
        score, (uint8_t)lmo_max(0, lmo_min(class, LMO_MISSING_CLASS - 1)),
        (uint8_t)(ties < 2 ? 4 * ties : 4 + (int)(FINENESS * logf((float)ties)))};
}

/* The cuts past the sample's ends are ever farther apart, by the spacing of its outermost values.
 * The first on each side parts the sample's own range from all else. */
static void add_outer_cuts(lmo_ranking *self, int32_t last, float score)
{
    static const double steps[LMO_OUTER_CUTS + 1] = {1.0 / 64, 0.5, 1, 2, 4, HUGE_VAL};
    double *cuts = self->cuts;
    const int64_t inner = lmo_min(3, last - LMO_OUTER_CUTS);
    const double least = cuts[LMO_OUTER_CUTS], most = cuts[last];
    const double tiny = 1e-9 * fmax(fabs(least), fabs(most)) + 64 * DBL_MIN;
    const double below = fmax(cuts[LMO_OUTER_CUTS + inner] - least, tiny),
                 above = fmax(most - cuts[last - inner], tiny);
    for (int k = 0; k <= LMO_OUTER_CUTS; k++) {
        const float outer = score + (float)k / FINENESS;
        cuts[last + 1 + k] = most + above * steps[k];
        self->places[last + 1 + k] = place_of(outer, 0);
        if (k < LMO_OUTER_CUTS) {
            cuts[LMO_OUTER_CUTS - 1 - k] = least - below * steps[k];
            self->places[LMO_OUTER_CUTS - 1 - k] = place_of(-outer, 0);
        }
    }
    self->count = last + 2 + LMO_OUTER_CUTS;
}

/* A class with a wide gap inside it gives what lies below that to the class before, so that a cut
 * can part a cluster from the other rows. */
static void part_at_gaps(lmo_ranking *self, int32_t last)
{
    const double *cuts = self->cuts;
    for (int32_t first = LMO_OUTER_CUTS, end = first; first <= last; first = end) {
        const int class = self->places[first].class;
        int32_t widest = first;
        for (; end <= last && self->places[end].class == class; end++)
            widest = cuts[end] - cuts[end - 1] > cuts[widest] - cuts[widest - 1] ? end : widest;
        const bool is_wide = cuts[widest] - cuts[widest - 1] > (cuts[end - 1] - cuts[first]) / 4;
        for (int32_t k = first; is_wide && k < widest; k++)
            self->places[k].class = (uint8_t)(class - 1);
    }
}

/* It never falls as the value rises. A float's bits are nearly its logarithm, so the buckets are
 * even near the centre, and widen into a long tail. */
static inline int32_t bucket_of(const lmo_ranking *self, double value)
{
    const double offset = (value - self->centre) * self->gain;
    const float size = (float)(fabs(offset) < 254 ? fabs(offset) + 1 : 255);
    int32_t bits;
    memcpy(&bits, &size, sizeof bits);
    const int32_t steps = (bits - 0x3f800000) >> 15; /* 256 in each of 8 octaves */
    return LMO_BUCKETS / 2 + (steps ^ -(offset < 0));
}

static void make_guide(lmo_ranking *self)
{
    const double *cuts = self->cuts;
    const int32_t count = self->count - 1; /* the last is infinite */
    self->centre = cuts[count / 2];
    self->gain = 2 / fmax(cuts[3 * count / 4] - cuts[count / 4], 2 * DBL_MIN);
    memset(self->guide, 0, sizeof self->guide);
    self->reach = 1;
    for (int32_t k = 0; k < count; k++) {
        const int32_t held = ++self->guide[bucket_of(self, cuts[k])];
        self->reach = held < self->reach ? self->reach : held + 1;
    }
    const int32_t latest = self->count - self->reach;
    for (int32_t bucket = 0, passed = 0; bucket < LMO_BUCKETS; bucket++) {
        const int32_t held = self->guide[bucket];
        self->guide[bucket] = (uint16_t)(passed < latest ? passed : latest);
        passed += held;
    }
}

void lmo_ranking_fit(lmo_ranking *self, const double *values, int64_t count, const float *scores,
                     double *edges)
{
    double *sorted = self->cuts + LMO_OUTER_CUTS, mean = 0;
    int64_t present = 0;
    for (int64_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            sorted[present++] = values[i];
    if (present == 0)
        sorted[present++] = 0;
    lmo_sort_for_quantile(sorted, present, 0);
    int32_t last = LMO_OUTER_CUTS - 1;
    for (int64_t first = 0, end = 0; first < present; first = end) {
        while (end < present && sorted[end] == sorted[first])
            end++;
        const float score =
            scores[present == count ? first + end : (first + end) * count / present];
        self->cuts[++last] = sorted[first];
        self->places[last] = place_of(score, end - first);
        mean += (double)score * (double)(end - first);
    }
    add_outer_cuts(self, last, scores[2 * count]);
    part_at_gaps(self, last);
    make_guide(self);
    self->cuts[self->count] = NAN;
    self->places[self->count] = (struct lmo_place){0, LMO_MISSING_CLASS, LMO_MISSING_CLASS};
    for (int class = 0, k = 0; class < LMO_CLASSES; class ++) {
        for (; k < self->count && self->places[k].class <= class; k++)
            self->places[k].score -= (float)(mean / (double)present);
        edges[class] = k > 0 ? self->cuts[k - 1] : -HUGE_VAL;
    }
}

/* The bisections go in step, so that none waits for its loads. */
void lmo_ranking_find(const lmo_ranking *self, const double *values, int64_t count,
                      int32_t *restrict places)
{
    for (int64_t i = 0; i < count; i++)
        places[i] = self->guide[bucket_of(self, values[i])];
    for (int32_t length = self->reach; length > 1; length -= length / 2) {
        const int32_t half = length / 2;
        const double *middles = self->cuts + half - 1;
        for (int64_t i = 0; i < count; i++)
            places[i] += half & -(middles[places[i]] < values[i]);
    }
    for (int64_t i = 0; i < count; i++)
        places[i] = isnan(values[i]) ? self->count : places[i];
}
