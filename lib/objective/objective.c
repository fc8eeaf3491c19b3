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

lmo_status lmo_objective_compute(lmo_objective *objective, lmo_evaluation *evaluation)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_objective_check_points(objective, evaluation->measure.positions));
    LMO_HOLD(held, objective);
    LMO_TRY(objective->class->evaluate(objective, evaluation));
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
    if (query.gradient.data)
        LMO_TRY(lmo_check_span_like(context, query.gradient, at, "gradient"));
    if (query.variation.data)
        LMO_TRY(lmo_check_span_like(context, query.variation,
                                    (lmo_array){NULL, at.rows, 1, at.dtype}, "witness"));
    return LMO_OK;
}

static void deliver(lmo_context *context, lmo_span to, lmo_array from, double divisor)
{
    if (!to.data)
        return;
    if (divisor != 0)
        lmo_blend(context, from, 1 / divisor, from, 0, from);
    lmo_scatter(context, to, from);
}

lmo_status lmo_objective_answer(lmo_objective *objective, const lmo_particles *particles,
                                lmo_query query)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    LMO_TRY(check_query(context, particles->measure.positions, query));
    LMO_TRY(lmo_context_start(context));

    LMO_HOLD(held, particles);
    LMO_SCRATCH(scratch, context);
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(particles, &measure));
    lmo_evaluation evaluation = lmo_evaluation_of(measure);
    if (query.at)
        LMO_TRY(lmo_view_borrow(&scratch, *query.at, "at", &evaluation.at));
    double value = NAN;
    lmo_array variation = {NULL, evaluation.at.rows, 1, evaluation.at.dtype};
    evaluation.seed = query.seed;
    evaluation.value = query.value ? &value : NULL;
    if (query.gradient.data)
        evaluation.gradient = lmo_scratch_take_like(&scratch, evaluation.at);
    if (query.variation.data) {
        evaluation.variation = lmo_scratch_take(&scratch, variation.rows, sizeof(double));
        variation = lmo_scratch_take_like(&scratch, variation);
    }
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_objective_compute(objective, &evaluation));

    if (variation.data) {
        lmo_array_copy(context, variation, lmo_vector_f64(evaluation.variation, variation.rows));
        LMO_TRY(lmo_check_finite(context, variation, LMO_ERROR_NUMERICAL, "the witness"));
    }
    deliver(context, query.variation, variation, query.divisor);
    deliver(context, query.gradient, evaluation.gradient, query.divisor);
    if (query.value)
        *query.value = value;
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
    LMO_TRY(lmo_check_self(objective, "objective"));
    LMO_TRY(lmo_check_span(lmo_context_of(objective), gradient, "gradient"));
    return lmo_objective_answer(objective, particles, (lmo_query){.at = &at, .gradient = gradient});
}
