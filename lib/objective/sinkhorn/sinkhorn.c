/* The Sinkhorn divergence (Feydy et al., 2019), and its unbalanced form (Séjourné et al., 2019). */
#include "objective/sinkhorn/sinkhorn.h"

#include "base/context.h"
#include "base/view.h"
#include "linalg/arithmetic.h"
#include "objective/scales.h"
#include "objective/sinkhorn/transport.h"
#include "particles/dataset.h"
#include "particles/particles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_TOLERANCE 5e-3
/* Without a tolerance, problems of no more pairs than this are solved to rounding. */
#define FEW_PAIRS 2.5e5
/* The evaluations after which a solver gives up: so many, or more for as many pairs as this. */
#define MOST_EVALUATIONS 1000
#define MOST_PAIRS 2e9

enum {
    WARM_EVALUATIONS = 100
};

typedef struct sinkhorn {
    lmo_objective objective;
    lmo_measure target;
    double blur, reach;
    lmo_method method;
    struct {
        double accuracy,
            value; /* the first is the need plus the aim, or 0 until the value is known */
        lmo_dtype dtype;
    } own;                      /* the target's transport onto itself */
    lmo_source_cache caches[2]; /* of the target in blurs, in f32 and f64 */
} sinkhorn;

/* One evaluation's clouds, in blurs. Balanced transport is the same but for a shift when each cloud
 * is taken about its own mean, which keeps the exponents small. */
typedef struct problem {
    sinkhorn *objective;
    lmo_transport transport;
    lmo_dataset source_data;
    double *shift; /* from the target's origin to the source's */
    double shift_cost;
    lmo_marginal source, target;
    lmo_marginal own; /* the source, with the potential of its transport onto itself */
    double baseline;  /* the mean cost of the two transports onto themselves */
} problem;

/* Of the points of positive weight. */
static double radius_about(lmo_measure measure, const double *origin, double gain)
{
    double most = 0;
    for (int64_t i = 0; i < measure.positions.rows; i++) {
        double square = 0;
        for (int64_t col = 0; col < measure.positions.cols; col++) {
            const double offset = (lmo_array_get(measure.positions, i, col) - origin[col]) * gain;
            square += offset * offset;
        }
        most = measure.weights[i] > 0 && !(square <= most) ? square : most;
    }
    return sqrt(most);
}

static lmo_status read_points(lmo_scratch *scratch, lmo_dataset data, lmo_array points,
                              lmo_array *out)
{
    *out = lmo_scratch_take_array(scratch, points.rows, points.cols, data.dtype);
    LMO_TRY(scratch->status);
    data.measure.positions = points;
    lmo_dataset_read(scratch->context, &data, NULL, 0, *out);
    return LMO_OK;
}

static lmo_status take_side(lmo_scratch *scratch, lmo_dataset data, double *potential,
                            lmo_marginal *out)
{
    lmo_measure measure = data.measure;
    LMO_TRY(read_points(scratch, data, data.measure.positions, &measure.positions));
    return lmo_marginal_take(scratch, measure, potential, out);
}

static lmo_status choose_accuracy(problem *self, lmo_measure measure)
{
    const sinkhorn *objective = self->objective;
    lmo_transport *transport = &self->transport;
    const double given = objective->objective.tolerance;
    const double pairs =
        (double)(measure.positions.rows + 64) * (double)(objective->target.positions.rows + 64);
    const bool is_exact = given == 0 && pairs <= FEW_PAIRS;
    transport->need = given > 0 ? given : USUAL_TOLERANCE;
    transport->aim = transport->sum_tolerance = is_exact ? 0 : transport->need;
    transport->most_evaluations = (int64_t)fmax(MOST_EVALUATIONS, MOST_PAIRS / pairs);
    const bool fits_f32 = 8 * lmo_transport_rounding(transport, LMO_F32) <= transport->aim;
    self->source_data.dtype = fits_f32 ? LMO_F32 : LMO_F64;
    self->source_data.limit = fits_f32 ? 1e15 : 1e150;
    if (!(lmo_transport_rounding(transport, LMO_F64) <= transport->need))
        return LMO_FAIL(transport->context, LMO_ERROR_NUMERICAL,
                        "the points reach %g blurs from their mean, so rounding would exceed the "
                        "tolerance %g; raise the blur or the tolerance, or remove far points",
                        transport->radius, transport->need);
    return LMO_OK;
}

/* The state is a mark that there are potentials, the target's, and the source's own. */
static lmo_status make_frame(lmo_scratch *scratch, sinkhorn *objective, lmo_measure measure,
                             double *state, problem *self)
{
    const lmo_measure target = objective->target;
    const int64_t dimension = target.positions.cols;
    double *origin = lmo_scratch_take(scratch, 4 * dimension, sizeof *origin);
    LMO_TRY(scratch->status);
    double *target_origin = origin + dimension, *gains = origin + 2 * dimension;
    const double gain = 1 / objective->blur;
    *self = (problem){objective,
                      {scratch->context, 1, objective->reach * gain, .team = measure.team},
                      {measure, origin, .gain = gains},
                      .shift = origin + 3 * dimension};
    lmo_measure_mean(target, target_origin);
    lmo_measure_mean(isinf(objective->reach) ? measure : target, origin);
    for (int64_t col = 0; col < dimension; col++) {
        gains[col] = gain;
        self->shift[col] = origin[col] - target_origin[col];
        self->shift_cost += pow(self->shift[col] * gain, 2) / 2;
    }
    self->transport.radius =
        fmax(radius_about(measure, origin, gain), radius_about(target, target_origin, gain));
    LMO_TRY(choose_accuracy(self, measure));
    lmo_dataset target_data = self->source_data;
    target_data.measure = target;
    target_data.origin = target_origin;
    LMO_TRY(take_side(scratch, self->source_data, NULL, &self->source));
    LMO_TRY(take_side(scratch, target_data, state ? state + 1 : NULL, &self->target));
    self->target.cache = &objective->caches[target_data.dtype == LMO_F64];
    self->own = self->source;
    self->own.potential = state ? state + 1 + target.positions.rows
                                : lmo_scratch_take(scratch, measure.positions.rows, sizeof(double));
    return scratch->status;
}

static lmo_status check_converged(const lmo_transport *transport, lmo_solution solution)
{
    if (solution.error <= transport->need)
        return LMO_OK;
    return LMO_FAIL(transport->context, LMO_ERROR_NUMERICAL,
                    "Sinkhorn's iteration did not converge: its plan misplaces %.2g of the mass, "
                    "and the tolerance is %g; raise the blur or the tolerance",
                    solution.error, transport->need);
}

/* It depends on the target and the accuracy alone, so that keeping it changes no bit. */
static lmo_status find_target_value(const problem *self, double *value)
{
    sinkhorn *objective = self->objective;
    lmo_transport transport = self->transport;
    lmo_marginal target = self->target;
    if (objective->own.accuracy != transport.need + transport.aim ||
        objective->own.dtype != target.points.dtype) {
        LMO_SCRATCH(scratch, transport.context);
        double *origin = lmo_scratch_take_zeros(&scratch, target.points.cols, sizeof *origin);
        target.potential = lmo_scratch_take(&scratch, target.points.rows, sizeof(double));
        LMO_TRY(scratch.status);
        transport.team = NULL;
        transport.most_evaluations = MOST_EVALUATIONS;
        transport.radius = radius_about(
            (lmo_measure){target.points, .weights = objective->target.weights}, origin, 1);
        lmo_solution solution;
        LMO_TRY(lmo_transport_start_own(&transport, target));
        LMO_TRY(lmo_transport_refine_own(&transport, target, &solution));
        LMO_TRY(check_converged(&transport, solution));
        objective->own.accuracy = transport.need + transport.aim;
        objective->own.value = solution.value;
        objective->own.dtype = target.points.dtype;
    }
    *value = objective->own.value;
    return LMO_OK;
}

/* A last step's potentials get a short trial, since a long step can leave them worse than none. */
static lmo_status solve_across(const problem *self, bool is_warm, lmo_solution *solution)
{
    const double baseline = self->baseline - self->shift_cost;
    lmo_transport brief = self->transport;
    brief.most_evaluations = WARM_EVALUATIONS;
    if (is_warm)
        LMO_TRY(lmo_transport_refine(&brief, self->source, self->target, baseline, solution));
    if (is_warm && solution->error <= brief.need)
        return LMO_OK;
    LMO_TRY(lmo_transport_start(&self->transport, self->source, self->target));
    LMO_TRY(lmo_transport_refine(&self->transport, self->source, self->target, baseline, solution));
    return check_converged(&self->transport, *solution);
}

static lmo_status solve(problem *self, bool is_warm)
{
    lmo_transport transport = self->transport;
    lmo_solution own, across;
    double target_value;
    LMO_TRY(find_target_value(self, &target_value));
    if (!is_warm)
        LMO_TRY(lmo_transport_start_own(&transport, self->own));
    LMO_TRY(lmo_transport_refine_own(&transport, self->own, &own));
    LMO_TRY(check_converged(&transport, own));
    self->baseline = (own.value + target_value) / 2;
    LMO_TRY(solve_across(self, is_warm, &across));
    transport.need *=
        lmo_transport_closeness(&transport, across.value + self->shift_cost - self->baseline);
    transport.aim = fmin(transport.aim, transport.need);
    if (own.error > 2 * transport.need)
        LMO_TRY(lmo_transport_refine_own(&transport, self->own, &own));
    self->baseline = (own.value + target_value) / 2;
    return LMO_OK;
}

/* The gradient is T_μμ(z) - T_μπ(z). With a reach, each is scaled by the share of the mass at z
 * that its plan moves. `potential` receives the source's, at the points. */
static lmo_status find_gradient(const problem *self, lmo_array at, double *potential, lmo_array out)
{
    const lmo_transport *transport = &self->transport;
    LMO_SCRATCH(scratch, transport->context);
    double *own_potential = lmo_scratch_take(&scratch, at.rows, sizeof *own_potential);
    const lmo_array pull = lmo_scratch_take_like(&scratch, at);
    const lmo_array own_pull = lmo_scratch_take_like(&scratch, at);
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_transport_extend(
        transport, self->target,
        (lmo_extension){at, potential, pull, .method = &self->objective->method}));
    LMO_TRY(lmo_transport_extend(transport, self->own,
                                 (lmo_extension){at, own_potential, .pull = own_pull}));
    const double slack = pow(transport->reach, -2), blur = self->objective->blur;
    for (int64_t i = 0; i < at.rows; i++) {
        const double share = slack > 0 ? exp(-slack * potential[i]) : 1;
        const double own_share = slack > 0 ? exp(-slack * own_potential[i]) : 1;
        for (int64_t col = 0; col < at.cols; col++)
            lmo_array_set(out, i, col,
                          self->shift[col] + blur * (own_share * lmo_array_get(own_pull, i, col) -
                                                     share * lmo_array_get(pull, i, col)));
    }
    return LMO_OK;
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    if (!evaluation->value && !evaluation->gradient.data)
        return LMO_OK;
    LMO_SCRATCH(scratch, lmo_context_of(objective));
    double *state = evaluation->state;
    problem self;
    LMO_TRY(make_frame(&scratch, (sinkhorn *)objective, evaluation->measure, state, &self));
    LMO_TRY(solve(&self, state && state[0] != 0));
    if (state)
        state[0] = 1;

    const lmo_marginal source = self.source;
    const bool has_potential = evaluation->gradient.data && lmo_is_at_particles(evaluation);
    if (has_potential) {
        LMO_TRY(find_gradient(&self, source.points, source.potential, evaluation->gradient));
    } else if (evaluation->gradient.data && evaluation->at.rows > 0) {
        double *potential = lmo_scratch_take(&scratch, evaluation->at.rows, sizeof *potential);
        lmo_array at;
        LMO_TRY(read_points(&scratch, self.source_data, evaluation->at, &at));
        LMO_TRY(find_gradient(&self, at, potential, evaluation->gradient));
    }
    if (!evaluation->value)
        return LMO_OK;
    if (!has_potential)
        LMO_TRY(lmo_transport_extend(
            &self.transport, self.target,
            (lmo_extension){source.points, source.potential, .method = &self.objective->method}));
    const double epsilon = pow(self.objective->blur, 2);
    const double excess = lmo_transport_value(&self.transport, source, self.target) - self.baseline;
    *evaluation->value = epsilon * (self.shift_cost + fmax(excess, 0));
    evaluation->value_error =
        epsilon * lmo_transport_rounding(&self.transport, source.points.dtype) +
        self.transport.aim * *evaluation->value;
    return LMO_OK;
}

static lmo_status check_points(const lmo_objective *objective, lmo_array points)
{
    return lmo_check_same_space(lmo_context_of(objective), points, "the particles",
                                ((const sinkhorn *)objective)->target.positions, "the target");
}

/* The gradient is a displacement, so one as long as the target moves all of the mass. */
static lmo_status find_scales(const lmo_objective *objective, lmo_measure measure, double *extent,
                              lmo_scales *scales)
{
    const sinkhorn *self = (const sinkhorn *)objective;
    const int64_t dimension = measure.positions.cols;
    lmo_measure_range(self->target, extent + dimension, extent + 2 * dimension);
    lmo_spread spread;
    LMO_TRY(lmo_measure_spread(lmo_context_of(self), self->target, extent, &spread));
    *scales = lmo_kernel_scales((lmo_radial){LMO_KERNEL_ENERGY, 1}, spread, self->blur);
    scales->gradient_unit = scales->spread;
    return LMO_OK;
}

static const lmo_objective_class sinkhorn_class = {
    .check_points = check_points,
    .evaluate = evaluate,
    .scales = find_scales,
};

lmo_method lmo_sinkhorn_method(const lmo_objective *objective)
{
    return objective && objective->class == &sinkhorn_class ? ((const sinkhorn *)objective)->method
                                                            : LMO_METHOD_NONE;
}

static void dispose(void *self)
{
    lmo_measure_free(((sinkhorn *)self)->target);
    for (int i = 0; i < 2; i++)
        lmo_source_cache_clear(&((sinkhorn *)self)->caches[i]);
}

double lmo_usual_blur(lmo_spread spread)
{
    return spread.median > 0 ? spread.median / 10 : 1;
}

static lmo_status choose_blur(lmo_context *context, lmo_measure target, double *blur)
{
    LMO_SCRATCH(scratch, context);
    double *centre = lmo_scratch_take(&scratch, target.positions.cols, sizeof *centre);
    LMO_TRY(scratch.status);
    lmo_spread spread;
    LMO_TRY(lmo_measure_spread(context, target, centre, &spread));
    *blur = lmo_usual_blur(spread);
    return LMO_OK;
}

double lmo_objective_blur(const lmo_objective *objective)
{
    return objective && objective->class == &sinkhorn_class ? ((const sinkhorn *)objective)->blur
                                                            : 0;
}

lmo_status lmo_objective_create_sinkhorn(lmo_context *context, const lmo_particles *target,
                                         double blur, double reach, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_handle(context, target, "target"));
    LMO_TRY(lmo_check_undivided(target, "target"));
    LMO_TRY(lmo_check_not_negative(context, blur, "blur"));
    if (!(reach > 0))
        return LMO_REFUSE(context, "reach is %g; it must be positive, and may be infinite", reach);
    lmo_measure measure;
    LMO_TRY(lmo_particles_measure(target, &measure));
    if (blur == 0)
        LMO_TRY(choose_blur(context, measure, &blur));
    sinkhorn *self = lmo_objective_allocate(context, &sinkhorn_class, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    self->blur = blur;
    self->reach = reach;
    self->objective.state_size = 1 + measure.positions.rows;
    self->objective.state_per_particle = 1;
    return lmo_end_constructor(lmo_measure_clone(context, measure, &self->target), self, out);
}

static lmo_status check_plan_call(const lmo_objective *objective, const lmo_particles *particles,
                                  lmo_view values, lmo_span means)
{
    LMO_TRY(lmo_check_self(objective, "objective"));
    lmo_context *context = lmo_context_of(objective);
    if (objective->class != &sinkhorn_class)
        return LMO_FAIL(context, LMO_ERROR_UNSUPPORTED, "only the Sinkhorn divergence has a plan");
    LMO_TRY(lmo_check_handle(context, particles, "particles"));
    const lmo_array points = particles->measure.positions;
    LMO_TRY(check_points(objective, points));
    LMO_TRY(lmo_check_view(context, values, "values"));
    const int64_t rows = ((const sinkhorn *)objective)->target.positions.rows;
    LMO_TRY(lmo_check_view_like(context, values, (lmo_array){NULL, rows, values.cols, points.dtype},
                                "values"));
    LMO_TRY(lmo_check_span_like(
        context, means, (lmo_array){NULL, points.rows, values.cols, points.dtype}, "means"));
    return lmo_context_start(context);
}

static lmo_status apply_plan(lmo_scratch *scratch, sinkhorn *objective,
                             const lmo_particles *particles, lmo_view values, lmo_array *out)
{
    lmo_measure share, measure;
    lmo_array given;
    LMO_TRY(lmo_particles_measure(particles, &share));
    LMO_TRY(lmo_view_borrow(scratch, values, "values", &given));
    LMO_TRY(lmo_measure_collect(scratch, share, &measure));
    problem self;
    LMO_TRY(make_frame(scratch, objective, measure, NULL, &self));
    self.baseline = -HUGE_VAL;
    LMO_TRY(solve_across(&self, false, &(lmo_solution){0}));

    /* Each rank has its own rows, and f32 would round values that are given in f64. */
    self.transport.team = NULL;
    self.source_data.dtype = given.dtype == LMO_F64 ? LMO_F64 : self.source_data.dtype;
    const lmo_dataset as_given = {.dtype = self.source_data.dtype};
    lmo_extension wanted = {0};
    LMO_TRY(read_points(scratch, as_given, self.target.points, &self.target.points));
    LMO_TRY(read_points(scratch, as_given, given, &wanted.columns));
    LMO_TRY(read_points(scratch, self.source_data, share.positions, &wanted.at));
    wanted.means = lmo_scratch_take_array(scratch, wanted.at.rows, given.cols, as_given.dtype);
    LMO_TRY(scratch->status);
    if (wanted.at.rows > 0)
        LMO_TRY(lmo_transport_extend(&self.transport, self.target, wanted));
    return read_points(scratch, (lmo_dataset){.dtype = given.dtype}, wanted.means, out);
}

lmo_status lmo_objective_apply_plan(lmo_objective *objective, const lmo_particles *particles,
                                    lmo_view values, lmo_span means)
{
    lmo_team *team = lmo_particles_team(particles);
    const lmo_status checked = check_plan_call(objective, particles, values, means);
    if (checked != LMO_OK)
        return lmo_team_agree(team, checked);
    LMO_HOLD(held, objective);
    LMO_HOLD(held_particles, particles);
    LMO_SCRATCH(scratch, lmo_context_of(objective));
    lmo_array found = {0};
    LMO_TRY(lmo_team_agree(team,
                           apply_plan(&scratch, (sinkhorn *)objective, particles, values, &found)));
    lmo_scatter(scratch.context, means, found);
    return LMO_OK;
}
