/* Exact polar factors of large matrices, one at a time: LAPACK has threads of its own. All the work
 * is in f64, on a wide matrix X whose largest entry is near 1. */
#include "norm/matrix.h"

#include "base/context.h"
#include "base/view.h"
#include "linalg/arithmetic.h"
#include "linalg/eigen.h"
#include "linalg/svd.h"

#include <inttypes.h>
#include <math.h>

typedef struct decomposition {
    lmo_context *context;
    lmo_cut cut;
    lmo_span x, spare; /* of one shape */
    lmo_span vectors;  /* square, on the short side */
    double *values;    /* singular ones, falling */
    int64_t rank;      /* of those that count */
    lmo_span polar;    /* the result: one of x and spare */
} decomposition;

static void count_rank(decomposition *self)
{
    const double least = self->cut.threshold * self->values[0];
    self->rank = 1;
    while (!self->cut.keeps_one && self->rank < self->x.rows && self->values[self->rank] > least)
        self->rank++;
}

static lmo_status find_values(decomposition *self)
{
    LMO_TRY(lmo_svd(self->context, self->x, lmo_span_none(), self->values, lmo_span_none()));
    count_rank(self);
    return LMO_OK;
}

static lmo_status find_polar_by_svd(decomposition *self)
{
    LMO_TRY(lmo_svd(self->context, self->x, self->vectors, self->values, self->spare));
    count_rank(self);
    self->polar = self->x;
    lmo_multiply(self->context, self->polar,
                 lmo_submatrix(self->vectors, 0, 0, self->x.rows, self->rank),
                 lmo_submatrix(self->spare, 0, 0, self->rank, self->x.cols));
    return LMO_OK;
}

/* XXᵀ = UΣ²Uᵀ gives the polar factor as UΣ⁻¹UᵀX, several times faster. Squaring loses the singular
 * values under 10⁻⁸σ₁, so this serves for σ₁ alone, and for f32, where those that count are
 * hundreds of times larger. */
static lmo_status find_polar_by_gram(decomposition *self)
{
    lmo_context *context = self->context;
    const int64_t order = self->x.rows;
    const lmo_array vectors = lmo_view_as_array(lmo_view_of(self->vectors));
    LMO_SCRATCH(scratch, context);
    const lmo_span whitening = lmo_scratch_take_padded(&scratch, order, order, LMO_F64);
    double *rising = lmo_scratch_take(&scratch, order, sizeof *rising);
    LMO_TRY(scratch.status);
    lmo_multiply_symmetric(context, self->vectors, self->x, lmo_transposed(self->x));
    LMO_TRY(lmo_symmetric_eigen(context, vectors, rising));
    for (int64_t i = 0; i < order; i++)
        self->values[i] = sqrt(fmax(rising[order - 1 - i], 0));
    count_rank(self);

    const int64_t first = order - self->rank;
    const lmo_array kept = lmo_array_rows(vectors, first, order);
    for (int64_t i = first; i < order; i++)
        rising[i] = rising[i] > 0 ? 1 / sqrt(sqrt(rising[i])) : 0;
    lmo_scale_rows(context, kept, rising + first, kept);
    lmo_multiply_symmetric(context, whitening, lmo_transposed(lmo_array_span(kept)),
                           lmo_array_span(kept));
    self->polar = self->spare;
    lmo_multiply(context, self->polar, whitening, self->x);
    return LMO_OK;
}

static lmo_status decompose_one(decomposition *self, lmo_matrices matrices, int64_t index)
{
    lmo_context *context = self->context;
    const lmo_array entries = lmo_array_rows(matrices.in, index, index + 1);
    /* A caller may have vouched for these wrongly, and LAPACK would hang. */
    LMO_TRY(lmo_check_finite(context, entries, LMO_ERROR_ARGUMENT, "the matrix"));
    const double largest = lmo_largest(context, entries);
    /* A zero matrix goes the same way, so that a first step takes all the memory of later ones. */
    const double scale = largest > 0 ? lmo_inverse_power_of_two(largest) : 1;
    lmo_strided_copy(context, self->x, scale, lmo_wide_matrix(matrices, matrices.in, index));
    if (!matrices.out.data) {
        LMO_TRY(find_values(self));
    } else {
        const bool may_square = matrices.in.dtype == LMO_F32 || self->cut.keeps_one;
        LMO_TRY(may_square ? find_polar_by_gram(self) : find_polar_by_svd(self));
        lmo_strided_copy(context, lmo_wide_matrix(matrices, matrices.out, index), largest > 0,
                         self->polar);
    }
    matrices.sums[index] = lmo_total(context, self->values, self->rank) / scale;
    return LMO_OK;
}

lmo_status lmo_decompose_large(lmo_context *context, lmo_matrices matrices, lmo_cut cut)
{
    LMO_TRY(lmo_check_svd_shape(context, matrices.rows, matrices.cols));
    const int64_t rows = lmo_short_side(matrices);
    const int64_t cols = lmo_long_side(matrices);
    LMO_SCRATCH(scratch, context);
    decomposition self = {.context = context, .cut = cut};
    self.x = lmo_scratch_take_padded(&scratch, rows, cols, LMO_F64);
    self.values = lmo_scratch_take(&scratch, rows, sizeof *self.values);
    if (matrices.out.data) {
        self.spare = lmo_scratch_take_padded(&scratch, rows, cols, LMO_F64);
        self.vectors = lmo_array_span(lmo_scratch_take_array(&scratch, rows, rows, LMO_F64));
    }
    LMO_TRY(scratch.status);
    for (int64_t index = 0; index < matrices.in.rows; index++) {
        LMO_TRY(lmo_check_interrupt(context));
        const lmo_status status = decompose_one(&self, matrices, index);
        if (status != LMO_OK)
            return LMO_FAIL(context, status, "in row %" PRId64 ", %s", index, context->message);
    }
    return LMO_OK;
}
