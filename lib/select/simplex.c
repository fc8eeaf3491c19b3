/* A primal-dual interior-point method. Unlike an active set, it takes a few dozen rounds however
 * many weights vanish, and its barrier carries a Gram matrix that is singular. */
#include "select/simplex.h"

#include "base/context.h"
#include "linalg/arithmetic.h"
#include "linalg/cholesky.h"
#include "reduce/gram.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROUNDS = 60
};
/* Both are relative to the largest entry of K. */
#define LEAST_GAP 1e-14
#define RIDGE 1e-13

typedef struct program {
    lmo_context *context;
    int64_t count;
    lmo_array gram, factor;
    const double *means;
    double size;              /* of K's entries */
    double *weights, *slacks; /* w, and the multipliers of w ≥ 0 */
    double *pair;             /* n x 2 */
} program;

/* Leaves in the pair the changes of the weights and the slacks, toward wᵢzᵢ = `barrier`. */
static lmo_status find_direction(const program *self, double barrier)
{
    const int64_t n = self->count;
    const double *gram = self->gram.data, *w = self->weights, *z = self->slacks;
    double *factor = memcpy(self->factor.data, gram, lmo_array_bytes(self->gram)),
           *pair = self->pair;
    for (int64_t i = 0; i < n; i++) {
        factor[i * n + i] += z[i] / w[i];
        pair[2 * i] = self->means[i] - lmo_dot(self->context, gram + i * n, w, n) + barrier / w[i];
        pair[2 * i + 1] = 1;
    }
    /* A constant there changes only the multiplier of Σw = 1, and taking it out saves digits. */
    double level = 0;
    for (int64_t i = 0; i < n; i++)
        level += w[i] * pair[2 * i];
    for (int64_t i = 0; i < n; i++)
        pair[2 * i] -= level;
    LMO_TRY(lmo_potrf(self->context, lmo_array_span(self->factor)));
    LMO_TRY(lmo_potrs(self->context, lmo_array_span(self->factor), lmo_span_f64(pair, n, 2)));
    double sums[2] = {0, 0};
    for (int64_t k = 0; k < 2 * n; k++)
        sums[k % 2] += pair[k];
    for (int64_t i = 0; i < n; i++) {
        pair[2 * i] -= sums[0] / sums[1] * pair[2 * i + 1];
        pair[2 * i + 1] = (barrier - z[i] * pair[2 * i]) / w[i] - z[i];
    }
    return LMO_OK;
}

/* Returns the share of the direction that it took. */
static double take_step(const program *self)
{
    double *values[] = {self->weights, self->slacks}, share = 1;
    for (int64_t k = 0; k < 2 * self->count; k++)
        if (self->pair[k] < 0)
            share = fmin(share, -0.99 * values[k % 2][k / 2] / self->pair[k]);
    for (int64_t k = 0; k < 2 * self->count; k++)
        values[k % 2][k / 2] += share * self->pair[k];
    return share;
}

static lmo_status iterate(const program *self)
{
    double share = 0.5;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        LMO_TRY(lmo_check_interrupt(self->context));
        const double gap = lmo_dot(self->context, self->weights, self->slacks, self->count);
        if (gap < LEAST_GAP * self->size)
            break;
        const double centring = fmax(0.01, (1 - share) * (1 - share));
        const lmo_status status = find_direction(self, centring * gap / (double)self->count);
        if (status ==
            LMO_ERROR_NUMERICAL) /* rounding has the last word, and the weights are sound */
            break;
        LMO_TRY(status);
        share = take_step(self);
    }
    return LMO_OK;
}

lmo_status lmo_solve_weights(lmo_context *context, lmo_radial kernel, lmo_array points,
                             const double *means, double *weights, double *least)
{
    const int64_t n = points.rows;
    LMO_SCRATCH(scratch, context);
    program self = {context,
                    n,
                    lmo_scratch_take_array(&scratch, n, n, LMO_F64),
                    lmo_scratch_take_array(&scratch, n, n, LMO_F64),
                    means,
                    0,
                    weights,
                    lmo_scratch_take(&scratch, n, sizeof(double)),
                    lmo_scratch_take(&scratch, 2 * n, sizeof(double))};
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_gram(context, kernel, points, points, self.gram));
    self.size = lmo_largest(context, self.gram);
    /* The energy kernel is positive definite once a large enough constant is added. */
    const double shift = kernel.kind == LMO_KERNEL_ENERGY ? 2 * self.size : 0;
    double *gram = self.gram.data;
    for (int64_t k = 0; k < n * n; k++)
        gram[k] += shift;
    for (int64_t i = 0; i < n; i++) {
        gram[i * n + i] += RIDGE * self.size;
        weights[i] = 1 / (double)n;
        self.slacks[i] = 1e-3 * self.size;
    }
    if (self.size > 0)
        LMO_TRY(iterate(&self));
    const double total = lmo_total(context, weights, n);
    for (int64_t i = 0; i < n; i++)
        weights[i] /= total;
    *least = -shift / 2;
    for (int64_t i = 0; i < n; i++)
        *least += weights[i] * (lmo_dot(context, gram + i * n, weights, n) / 2 - means[i]);
    return LMO_OK;
}
