/* The maximum mean discrepancy. */
#include "objective/discrepancy.h"

#include "objective/scales.h"
#include "particles/dataset.h"

#include <inttypes.h>

enum {
    MAX_SLICES = 1 << 20
};

static lmo_status sum_minibatch(lmo_discrepancy *self, lmo_evaluation *evaluation)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    const lmo_array all = self->target.positions;
    const int64_t count = self->minibatch;
    int64_t *rows = lmo_scratch_take(&scratch, count, sizeof *rows);
    const lmo_measure batch = {
        .positions = lmo_scratch_take_array(&scratch, count, all.cols, all.dtype),
        .weights = lmo_scratch_take(&scratch, count, sizeof *batch.weights),
    };
    LMO_TRY(scratch.status);
    lmo_row_order_draw(&self->order, evaluation->seed,
                       lmo_row_order_wrap(&self->order, count, evaluation->step), count, rows);
    lmo_dataset_read(scratch.context, &(lmo_dataset){.measure = self->target}, rows, 0,
                     batch.positions);
    lmo_weigh_equally(batch);
    evaluation->is_stochastic = true;
    return lmo_discrepancy_sum(
        self, evaluation,
        (lmo_field){batch.weights, 1, .gives_value = true, .batch = batch.positions});
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    lmo_discrepancy *self = (lmo_discrepancy *)objective;
    if (evaluation->state && self->minibatch > 0)
        return sum_minibatch(self, evaluation);
    return lmo_discrepancy_sum(self, evaluation,
                               (lmo_field){self->target.weights, 1, .gives_value = true});
}

static lmo_status set_minibatch(lmo_objective *objective, int64_t rows)
{
    lmo_discrepancy *self = (lmo_discrepancy *)objective;
    lmo_context *context = lmo_context_of(self);
    LMO_TRY(lmo_check_range(context, rows, 0, self->target.positions.rows, "rows"));
    if (self->order.count == 0) {
        lmo_row_order order;
        LMO_TRY(lmo_row_order_create(context, self->target, &order));
        self->order = order;
    }
    self->minibatch = rows == self->target.positions.rows ? 0 : rows;
    return LMO_OK;
}

const lmo_objective_class lmo_mmd_class = {
    .check_points = lmo_discrepancy_check_points,
    .evaluate = evaluate,
    .set_minibatch = set_minibatch,
    .scales = lmo_discrepancy_scales,
    .surrogate = lmo_discrepancy_surrogate,
    .is_far_from_least = lmo_discrepancy_is_far,
};

lmo_status lmo_objective_create_mmd(lmo_context *context, const lmo_kernel *kernel,
                                    const lmo_particles *target, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    return lmo_discrepancy_create(context, kernel, target, &lmo_mmd_class, sizeof(lmo_discrepancy),
                                  lmo_discrepancy_dispose, out);
}

lmo_status lmo_objective_set_slices(lmo_objective *objective, int64_t slices)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_check_range(context, slices, 0, MAX_SLICES, "slices"));
    lmo_discrepancy *self = lmo_as_discrepancy(objective);
    if (self && self->kernel.kind == LMO_KERNEL_ENERGY)
        self->slices = slices;
    else if (slices > 0)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED,
                        "slices is %" PRId64 ", but only MMD with the energy kernel has slices",
                        slices);
    return LMO_OK;
}
