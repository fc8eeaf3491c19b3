/* The objective that the user computes. */
#include "objective/objective.h"

#include "base/user.h"

#include <lmo/callback.h>
#include <math.h>
#include <string.h>

typedef struct callback {
    lmo_objective objective;
    lmo_gradient_fn gradient;
    lmo_user *user;
} callback;

struct lmo_call {
    int64_t step;
    uint64_t seed;
    int64_t first_row;
};

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    const callback *self = (const callback *)objective;
    lmo_context *context = lmo_context_of(self);
    LMO_SCRATCH(scratch, context);
    lmo_measure whole;
    LMO_TRY(lmo_measure_collect(&scratch, evaluation->measure, &whole));
    const lmo_array positions = whole.positions;
    const lmo_array wide_weights = lmo_vector_f64(whole.weights, positions.rows);
    const lmo_array weights = positions.dtype == LMO_F64
                                  ? wide_weights
                                  : lmo_scratch_take_array(&scratch, positions.rows, 1, LMO_F32);
    const lmo_array gradient = evaluation->gradient.data
                                   ? evaluation->gradient
                                   : lmo_scratch_take_like(&scratch, evaluation->at);
    LMO_TRY(scratch.status);
    lmo_array_copy(context, weights, wide_weights);
    /* All ones is a NaN in both precisions, so an entry that the callback forgets is noticed. */
    memset(gradient.data, 0xff, lmo_array_bytes(gradient));
    if (evaluation->value)
        *evaluation->value = NAN;

    const lmo_call call = {evaluation->step, evaluation->seed, lmo_team_first_row(whole.team)};
    const int code = self->gradient(self->user->pointer, &call, lmo_array_view(positions),
                                    lmo_array_view(weights), lmo_array_view(evaluation->at),
                                    lmo_array_span(gradient), evaluation->value);
    if (code != 0)
        return lmo_fail_callback(context, "gradient", code);
    evaluation->value_is_unknown = evaluation->value && isnan(*evaluation->value);
    return LMO_OK;
}

static void dispose(void *self)
{
    lmo_release(((callback *)self)->user);
}

static const lmo_objective_class callback_class = {.evaluate = evaluate, .takes_shares = true};

lmo_status lmo_objective_create_callback(lmo_context *context, lmo_gradient_fn gradient, void *user,
                                         lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    if (!gradient)
        return LMO_REFUSE(context, "gradient is NULL");
    callback *self = lmo_objective_allocate(context, &callback_class, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->gradient = gradient;
    return lmo_end_constructor(lmo_user_create(context, user, &self->user), self, out);
}

lmo_status lmo_objective_set_destructor(lmo_objective *objective, lmo_destructor_fn destructor)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    if (objective->class != &callback_class)
        return LMO_REFUSE(lmo_context_of(objective), "objective has no callback");
    ((callback *)objective)->user->destructor = destructor;
    return LMO_OK;
}

int64_t lmo_call_step(const lmo_call *call)
{
    return call ? call->step : -1;
}

uint64_t lmo_call_seed(const lmo_call *call)
{
    return call ? call->seed : 0;
}

int64_t lmo_call_first_row(const lmo_call *call)
{
    return call ? call->first_row : -1;
}
