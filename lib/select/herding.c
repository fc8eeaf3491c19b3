#include "select/herding.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "reduce/gram.h"
#include "simd/herd.h"

#include <math.h>
#include <string.h>

/* The rows of the Gram matrix for the chosen candidates are kept if they are no more numbers than
 * this, and otherwise computed again. */
#define MOST_KEPT ((int64_t)1 << 26)

typedef struct herd {
    lmo_context *context;
    const lmo_gram_rows *gram;
    const lmo_herd_loops *loops;
    const double *means;
    double *open_means; /* the same, but -∞ for a candidate that may not be chosen again */
    double *scores;
    int64_t size;
    double *total; /* Σ k(c, x) over the chosen x, for each candidate c */
    lmo_array kept;
    lmo_array leaving; /* for the scores: a row of the kernel, as a column, and the count */
    double count;
} herd;

/* The kernel between a slot's candidate and all of them. */
static const void *row_of(const herd *self, int64_t slot, int64_t candidate, bool is_new)
{
    slot %= self->kept.rows;
    const lmo_array row = lmo_array_rows(self->kept, slot, slot + 1);
    if (is_new || self->kept.rows == 1)
        lmo_gram_row(self->context, self->gram, candidate, row);
    return row.data;
}

/* Returns the negative of the least. */
static double find_scores(void *job, lmo_range range)
{
    const herd *self = job;
    const int64_t c = range.begin;
    return -self->loops->score(range.end - c, self->scores + c, self->total + c,
                               lmo_array_rows(self->leaving, c, c).data, self->count,
                               self->open_means + c);
}

/* The candidate that lowers the MMD most as one of `count`, in place of the present one, if any. */
static int64_t find_best(herd *self, const void *leaving, int64_t count, int64_t present)
{
    if (present >= 0)
        self->open_means[present] = self->means[present];
    self->leaving = (lmo_array){(void *)leaving, self->size, 1, self->kept.dtype};
    self->count = (double)count;
    const int64_t grain = lmo_divide_up(self->size, lmo_max(1, self->size / lmo_row_grain(4)));
    const double least = -lmo_parallel_max(self->context, self->size, grain, find_scores, self);
    int64_t best = present;
    if (present < 0 || self->scores[present] > least)
        for (best = 0; best + 1 < self->size && self->scores[best] > least; best++)
            continue;
    return best;
}

static void add(herd *self, int64_t slot, int64_t candidate, int32_t *uses)
{
    self->loops->add(self->size, self->total, 1, row_of(self, slot, candidate, true));
    uses[candidate]++;
}

lmo_status lmo_herd(lmo_reporter reporter, lmo_radial kernel, const lmo_candidates *candidates,
                    lmo_herding plan, int32_t *uses)
{
    const int64_t count = plan.count;
    LMO_SCRATCH(scratch, reporter.context);
    const lmo_array points = candidates->points;
    lmo_gram_rows gram;
    herd self = {
        .context = scratch.context,
        .gram = &gram,
        .loops = LMO_LOOPS(lmo_herd_loops, scratch.context, points.dtype),
        .means = candidates->means,
        .open_means = lmo_scratch_take(&scratch, points.rows, sizeof *self.open_means),
        .scores = lmo_scratch_take(&scratch, points.rows, sizeof *self.scores),
        .size = points.rows,
        .total = lmo_scratch_take_zeros(&scratch, points.rows, sizeof *self.total),
        .kept = lmo_scratch_take_array(&scratch, count <= MOST_KEPT / points.rows ? count : 1,
                                       points.rows, points.dtype),
    };
    int64_t *chosen = lmo_scratch_take(&scratch, count, sizeof *chosen);
    if (!self.kept.data || !chosen)
        return LMO_ERROR_MEMORY;
    memset(uses, 0, (size_t)points.rows * sizeof *uses);
    memcpy(self.open_means, self.means, (size_t)points.rows * sizeof *self.means);
    LMO_TRY(lmo_gram_rows_take(&scratch, kernel, points, points.dtype, &gram));

    int64_t fixed = 0, changes = count;
    for (int64_t c = 0; plan.is_kept && c < self.size; c++) {
        if (plan.is_kept[(int64_t)candidates->rows[c]]) {
            add(&self, fixed++, c, uses);
            self.open_means[c] = -HUGE_VAL;
        }
    }
    const int64_t first = (int64_t)(plan.first * (double)self.size);
    for (int sweep = 0; sweep <= plan.sweeps && changes > count / 200; sweep++) {
        changes = 0;
        for (int64_t slot = fixed; slot < count; slot++) {
            if (slot % 256 == 0)
                LMO_TRY(lmo_report_share(reporter, (sweep + (double)slot / (double)count) /
                                                       (plan.sweeps + 1)));
            const int64_t present = sweep > 0 ? chosen[slot] : -1;
            const void *leaving = sweep > 0 ? row_of(&self, slot, present, false) : NULL;
            const int64_t best =
                sweep == 0 && slot == fixed && first > 0 && !uses[first]
                    ? first
                    : find_best(&self, leaving, sweep > 0 ? count : slot + 1, present);
            if (plan.distinct)
                self.open_means[best] = -HUGE_VAL;
            if (best == present)
                continue;
            if (sweep > 0) {
                self.loops->add(self.size, self.total, -1, leaving);
                uses[present]--;
            }
            add(&self, slot, chosen[slot] = best, uses);
            changes++;
        }
    }
    return LMO_OK;
}
