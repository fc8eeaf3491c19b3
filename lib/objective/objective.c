#include "objective/objective.h"

#include "base/context.h"
#include "base/view.h"
#include "linalg/arithmetic.h"
#include "particles/particles.h"

#include <math.h>

void *lmo_objective_allocate(lmo_context *context, const lmo_objective_class *class, size_t size,
                             void (*dispose)(void *self))
{
    lmo_objective *objective = lmo_handle_create(context, size, dispose);
    if (objective)
        objective->class = class;
    return objective;
}

void lmo_objective_destroy(lmo_objective *objective)
{
    lmo_release(objective);
}

lmo_status lmo_objective_set_tolerance(lmo_objective *objective, double tolerance)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    if (!(tolerance >= 0 && tolerance < 1))
        return LMO_REFUSE(lmo_context_of(objective),
                          "tolerance is %g; it must be at least 0 and under 1", tolerance);
    objective->tolerance = tolerance;
    return LMO_OK;
}

lmo_status lmo_objective_set_minibatch(lmo_objective *objective, int64_t rows)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    if (!objective->class->set_minibatch)
        return LMO_FAIL(lmo_context_of(objective), LMO_ERROR_UNSUPPORTED,
                        "only MMD or a network has minibatches");
    return objective->class->set_minibatch(objective, rows);
}

lmo_evaluation lmo_evaluation_of(lmo_measure measure)
{
    return (lmo_evaluation){
        .measure = measure, .at = measure.positions, .lambda = NAN, .step_factor = 1};
}

lmo_status lmo_objective_check_points(const lmo_objective *objective, lmo_array points)
{
    return objective->class->check_points ? objective->class->check_points(objective, points)
                                          : LMO_OK;
}

static lmo_status evaluate_whole(lmo_objective *objective, lmo_evaluation *share)
{
    lmo_team *team = share->measure.team;
    LMO_SCRATCH(scratch, lmo_context_of(objective));
    lmo_evaluation whole = *share;
    LMO_TRY(lmo_measure_collect(&scratch, share->measure, &whole.measure));
    whole.at = whole.measure.positions;
    if (!lmo_is_at_particles(share))
        LMO_TRY(lmo_team_collect(team, &scratch, share->at, &whole.at));
    if (share->gradient.data)
        whole.gradient = lmo_scratch_take_like(&scratch, whole.at);
    LMO_TRY(scratch.status);
    LMO_TRY(objective->class->evaluate(objective, &whole));
    if (share->gradient.data)
        lmo_array_copy(scratch.context, share->gradient, lmo_team_own_rows(team, whole.gradient));
    share->value_is_unknown = whole.value_is_unknown;
    share->value_error = whole.value_error;
    share->is_stochastic = whole.is_stochastic;
    share->lambda = whole.lambda;
    share->step_factor = whole.step_factor;
    return LMO_OK;
}

lmo_status lmo_objective_compute(lmo_objective *objective, lmo_evaluation *evaluation)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_objective_check_points(objective, lmo_whole_shape(evaluation->measure)));
    LMO_HOLD(held, objective);
    const bool needs_whole = evaluation->measure.is_share && !objective->class->takes_shares;
    LMO_TRY(needs_whole ? evaluate_whole(objective, evaluation)
                        : objective->class->evaluate(objective, evaluation));
    if (evaluation->gradient.data)
        LMO_TRY(lmo_check_finite(context, evaluation->gradient, LMO_ERROR_NUMERICAL,
                                 "the particles' gradient"));
    if (evaluation->value && !evaluation->value_is_unknown && !isfinite(*evaluation->value))
        return LMO_FAIL(context, LMO_ERROR_NUMERICAL, "the objective's value is %g",
                        *evaluation->value);
    return LMO_OK;
}

static lmo_status check_query(lmo_context *context, lmo_array positions, lmo_query query)
{
    lmo_array at = positions;
    if (query.at) {
        LMO_TRY(lmo_check_view(context, *query.at, "at"));
        at = lmo_view_as_array(*query.at);
        LMO_TRY(lmo_check_same_space(context, at, "at", positions, "the particles"));
    }
    if (query.gradient.data || query.needs_gradient)
        LMO_TRY(lmo_check_span_like(context, query.gradient, at, "gradient"));
    if (query.variation.data)
        LMO_TRY(lmo_check_span_like(context, query.variation,
                                    (lmo_array){NULL, at.rows, 1, at.dtype}, "witness"));
    return LMO_OK;
}

static void deliver(lmo_context *context, lmo_span to, lmo_array from, double divisor)
{
    if (!to.data || from.rows == 0)
        return;
    if (divisor != 0)
        lmo_blend(context, from, 1 / divisor, from, 0, from);
    lmo_scatter(context, to, from);
}

static lmo_status check_arguments(lmo_objective *objective, const lmo_particles *particles,
                                  lmo_query query)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    LMO_TRY(check_query(context, particles->measure.positions, query));
    return lmo_context_start(context);
}

/* `*variation` becomes the variation in the particles' precision. */
static lmo_status work_out(lmo_scratch *scratch, lmo_objective *objective,
                           const lmo_particles *particles, lmo_query query,
                           lmo_evaluation *evaluation, lmo_array *variation)
{
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(particles, &measure));
    if (query.at) {
        /* Each rank has points of its own, and so works alone. */
        LMO_TRY(lmo_measure_collect(scratch, measure, &measure));
        measure.team = NULL;
    }
    bool wants_value = query.value != NULL;
    bool wants_gradient = query.gradient.data != NULL;
    LMO_TRY(lmo_team_any(measure.team, &wants_value));
    LMO_TRY(lmo_team_any(measure.team, &wants_gradient));
    LMO_TRY(lmo_team_check_same(measure.team, query.seed, "their seeds"));
    *evaluation = lmo_evaluation_of(measure);
    evaluation->seed = query.seed;
    if (query.at)
        LMO_TRY(lmo_view_borrow(scratch, *query.at, "at", &evaluation->at));
    const lmo_array at = evaluation->at;
    if (wants_value)
        evaluation->value = lmo_scratch_take(scratch, 1, sizeof(double));
    if (wants_gradient)
        evaluation->gradient = lmo_scratch_take_like(scratch, at);
    if (query.variation.data) {
        evaluation->variation = lmo_scratch_take(scratch, at.rows, sizeof(double));
        *variation = lmo_scratch_take_array(scratch, at.rows, 1, at.dtype);
    }
    LMO_TRY(scratch->status);
    LMO_TRY(lmo_objective_compute(objective, evaluation));
    if (!variation->data)
        return LMO_OK;
    lmo_array_copy(scratch->context, *variation, lmo_vector_f64(evaluation->variation, at.rows));
    return lmo_check_finite(scratch->context, *variation, LMO_ERROR_NUMERICAL, "the witness");
}

lmo_status lmo_objective_answer(lmo_objective *objective, const lmo_particles *particles,
                                lmo_query query)
{
    lmo_team *team = lmo_particles_team(particles);
    const lmo_status checked = check_arguments(objective, particles, query);
    if (checked != LMO_OK)
        return lmo_team_agree(team, checked);
    LMO_HOLD(held, particles);
    LMO_SCRATCH(scratch, lmo_context_of(objective));
    lmo_evaluation evaluation = {0};
    lmo_array variation = {0};
    LMO_TRY(lmo_team_agree(
        team, work_out(&scratch, objective, particles, query, &evaluation, &variation)));
    deliver(scratch.context, query.variation, variation, query.divisor);
    deliver(scratch.context, query.gradient, evaluation.gradient, query.divisor);
    if (query.value && evaluation.value)
        *query.value = *evaluation.value;
    return LMO_OK;
}

lmo_status lmo_objective_evaluate(lmo_objective *objective, const lmo_particles *particles,
                                  double *value, lmo_span gradient)
{
    return lmo_objective_evaluate_seeded(objective, particles, 0, value, gradient);
}

lmo_status lmo_objective_evaluate_seeded(lmo_objective *objective, const lmo_particles *particles,
                                         uint64_t seed, double *value, lmo_span gradient)
{
    return lmo_objective_answer(objective, particles,
                                (lmo_query){.seed = seed, .value = value, .gradient = gradient});
}

lmo_status lmo_objective_gradient_at(lmo_objective *objective, const lmo_particles *particles,
                                     lmo_view at, lmo_span gradient)
{
    const lmo_query query = {.at = &at, .gradient = gradient, .needs_gradient = true};
    return lmo_objective_answer(objective, particles, query);
}
