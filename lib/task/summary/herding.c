#include "task/summary/herding.h"

#include <math.h>
#include <string.h>

/* The rows of the Gram matrix for the chosen candidates are kept if they are no more numbers than
 * this, and otherwise computed again. */
#define MOST_KEPT ((int64_t)1 << 26)

typedef struct herd {
    lmo_context *context;
    const lmo_gram_plan *gram;
    const double *means;
    int64_t size;
    double *total; /* Σ k(c, x) over the chosen x, for each candidate c */
    int32_t *uses;
    bool distinct;
    lmo_array kept;
} herd;

/* The kernel between a slot's candidate and all of them. */
static lmo_array row_of(const herd *self, int64_t slot, int64_t candidate, bool is_new)
{
    slot %= self->kept.rows;
    const lmo_array row = lmo_array_rows(self->kept, slot, slot + 1);
    if (is_new || self->kept.rows == 1)
        lmo_candidate_row(self->context, self->gram, candidate, row);
    return row;
}

static void add_row(herd *self, lmo_array row, double sign)
{
    for (int64_t c = 0; c < self->size; c++)
        self->total[c] += sign * lmo_array_get(row, 0, c);
}

/* The candidate that lowers the MMD most as one of `count`, in place of the one with this row. */
static inline int64_t find_best_as(const herd *self, lmo_array leaving, double count, int64_t best,
                                   lmo_dtype dtype)
{
    leaving.dtype = dtype;
    const double *total = self->total, *means = self->means;
    double least =
        best < 0 ? HUGE_VAL : total[best] - lmo_array_get(leaving, 0, best) - count * means[best];
    for (int64_t c = 0; c < self->size; c++) {
        const double score = total[c] - lmo_array_get(leaving, 0, c) - count * means[c];
        if (__builtin_expect(!(score >= least), 0) && !(self->distinct && self->uses[c] > 0)) {
            least = score;
            best = c;
        }
    }
    return best;
}

static int64_t find_best(const herd *self, lmo_array leaving, int64_t count, int64_t present)
{
    return leaving.dtype == LMO_F32 ? find_best_as(self, leaving, (double)count, present, LMO_F32)
                                    : find_best_as(self, leaving, (double)count, present, LMO_F64);
}

lmo_status lmo_herd(lmo_task *task, lmo_radial kernel, const lmo_candidates *candidates,
                    int64_t count, bool distinct, int sweeps, int32_t *uses)
{
    LMO_SCRATCH(scratch, lmo_context_of(task));
    const lmo_array points = candidates->points;
    lmo_gram_plan gram;
    herd self = {
        .context = scratch.context,
        .gram = &gram,
        .means = candidates->means,
        .size = points.rows,
        .total = lmo_scratch_take_zeros(&scratch, points.rows, sizeof *self.total),
        .uses = memset(uses, 0, (size_t)points.rows * sizeof *uses),
        .distinct = distinct,
        .kept = lmo_scratch_take_array(&scratch, count <= MOST_KEPT / points.rows ? count : 1,
                                       points.rows, points.dtype),
    };
    int64_t *chosen = lmo_scratch_take(&scratch, count, sizeof *chosen);
    const lmo_array nothing = {lmo_scratch_take_zeros(&scratch, points.rows, sizeof(double)), 1,
                               points.rows, LMO_F64};
    if (!self.kept.data || !nothing.data)
        return LMO_ERROR_MEMORY;
    LMO_TRY(lmo_gram_plan_take(&scratch, kernel, points, points, points.dtype, &gram));

    int64_t changes = count;
    for (int sweep = 0; sweep <= sweeps && changes > count / 200; sweep++) {
        changes = 0;
        for (int64_t slot = 0; slot < count; slot++) {
            if (slot % 256 == 0)
                LMO_TRY(
                    lmo_task_report(task, (sweep + (double)slot / (double)count) / (sweeps + 1)));
            const int64_t present = sweep > 0 ? chosen[slot] : -1;
            const lmo_array leaving = sweep > 0 ? row_of(&self, slot, present, false) : nothing;
            const int64_t best = find_best(&self, leaving, sweep > 0 ? count : slot + 1, present);
            if (best == present)
                continue;
            if (sweep > 0) {
                add_row(&self, leaving, -1);
                uses[present]--;
            }
            add_row(&self, row_of(&self, slot, best, true), 1);
            uses[chosen[slot] = best]++;
            changes++;
        }
    }
    return LMO_OK;
}
