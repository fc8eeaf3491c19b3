/* The semi-dual problems. Sinkhorn's own step is the gradient in a diagonal metric, so L-BFGS from
 * that metric starts as Sinkhorn's iteration does, and then needs about the root of its count. */
#include "objective/sinkhorn/transport.h"

#include "base/parallel.h"
#include "objective/sinkhorn/ascent.h"
#include "reduce/stored.h"

#include <math.h>

/* The pairs, times the dimension and a little, that count as cheap for a whole solution. */
#define EASY_WORK 2e8
#define LEAST_CLOSENESS 0.02
/* These keep the gradient and the metric finite. */
#define LEAST_MASS 1e-250
#define MOST_EXPONENT 575
/* Beside its own term of this weight, a point's sum loses nothing to underflow. */
#define LEAST_PLAIN_WEIGHT 1e-12

enum {
    GRAIN = 2048
};

lmo_status lmo_marginal_take(lmo_scratch *scratch, lmo_measure measure, double *potential,
                             lmo_marginal *out)
{
    const int64_t count = measure.positions.rows;
    double *logs = lmo_scratch_take(scratch, count, sizeof *logs);
    *out = (lmo_marginal){measure.positions, measure.weights, logs,
                          potential ? potential : lmo_scratch_take(scratch, count, sizeof *logs),
                          .earlier = lmo_scratch_take(scratch, count, sizeof *logs)};
    LMO_TRY(scratch->status);
    for (int64_t i = 0; i < count; i++)
        logs[i] = i > 0 && measure.weights[i] == measure.weights[i - 1] ? logs[i - 1]
                                                                        : log(measure.weights[i]);
    return LMO_OK;
}

/* ε/ρ, where ρ = reach² is the price of a marginal's Kullback-Leibler divergence. */
static double slack_of(const lmo_transport *self)
{
    return pow(self->blur / self->reach, 2);
}

/* Plain sums over a cloud's own pairs cost half as much, but in few dimensions a lattice wins. */
static bool can_be_plain(const lmo_transport *self, lmo_marginal side, lmo_extension wanted)
{
    bool can = wanted.at.data == side.points.data && !wanted.means.data && isinf(self->reach) &&
               (self->sum_tolerance == 0 || side.points.cols > 3);
    for (int64_t i = 0; can && i < side.points.rows; i++)
        can = side.weights[i] >= LEAST_PLAIN_WEIGHT && fabs(side.potential[i]) < 15;
    return can;
}

static void take_soft_minima(const lmo_transport *self, const double *log_sums, int64_t count,
                             double *potential)
{
    const double damping = 1 / (1 + slack_of(self));
    for (int64_t i = 0; i < count; i++)
        potential[i] = -damping * log_sums[i];
}

typedef struct extending {
    const lmo_transport *transport;
    lmo_marginal side;
    lmo_extension wanted;
    bool is_plain;
    double *weights, *sums;
} extending;

static void find_weights(void *job, lmo_range range)
{
    const extending *self = job;
    for (int64_t j = range.begin; j < range.end; j++) {
        const double logarithm = self->side.log_weights[j] + self->side.potential[j];
        self->weights[j] = self->is_plain ? exp(logarithm) : logarithm;
    }
}

static void finish_sums(void *job, lmo_range range)
{
    const extending *self = job;
    const lmo_array pull = self->wanted.pull;
    for (int64_t i = range.begin; self->is_plain && i < range.end; i++) {
        for (int64_t col = 0; pull.data && col < pull.cols; col++)
            lmo_array_set(pull, i, col, lmo_array_get(pull, i, col) / self->sums[i]);
        self->sums[i] = log(self->sums[i]);
    }
    if (self->wanted.potential)
        take_soft_minima(self->transport, self->sums + range.begin, range.end - range.begin,
                         self->wanted.potential + range.begin);
}

lmo_status lmo_transport_extend(const lmo_transport *self, lmo_marginal side, lmo_extension wanted)
{
    LMO_SCRATCH(scratch, self->context);
    double *weights = lmo_scratch_take(&scratch, side.points.rows, sizeof *weights);
    double *sums = lmo_scratch_take(&scratch, wanted.at.rows, sizeof *sums);
    LMO_TRY(scratch.status);
    const bool is_plain = can_be_plain(self, side, wanted);
    extending job = {self, side, wanted, is_plain, weights, sums};
    lmo_parallel_for(self->context, side.points.rows, lmo_row_grain(4), find_weights, &job);
    const lmo_reduction reduction = {
        .kernel = {LMO_KERNEL_GAUSSIAN, self->blur},
        .accuracy.tolerance = is_plain ? 0 : self->sum_tolerance,
        .at = wanted.at,
        .sources = {{side.points, weights, 1, sums, side.cache}},
        .source_count = 1,
        .gradient = wanted.pull,
        .columns = wanted.columns,
        .column_sums = wanted.means,
        .in_logarithms = !is_plain,
        .team = self->team,
        .at_cache = wanted.at_cache,
    };
    lmo_reduction_report report;
    LMO_TRY(lmo_reduce(self->context, &reduction, &report));
    if (wanted.method)
        *wanted.method = report.method;
    lmo_parallel_for(self->context, wanted.at.rows, lmo_row_grain(4), finish_sums, &job);
    return LMO_OK;
}

/* Σ wᵢ(1 - exp(-slack·uᵢ))/slack, which without slack is Σ wᵢuᵢ. */
static double gain_of(const lmo_transport *self, lmo_marginal side)
{
    const double slack = slack_of(self);
    if (slack == 0)
        return lmo_dot(self->context, side.weights, side.potential, side.points.rows);
    double sum = 0;
    for (int64_t i = 0; i < side.points.rows; i++)
        if (side.weights[i] > 0)
            sum -= side.weights[i] * expm1(-slack * side.potential[i]);
    return sum / slack;
}

double lmo_transport_value(const lmo_transport *self, lmo_marginal source, lmo_marginal target)
{
    return (1 + slack_of(self)) * gain_of(self, source) + gain_of(self, target);
}

double lmo_transport_closeness(const lmo_transport *self, double excess)
{
    const double distance = self->blur * sqrt(2 * fmax(excess, 0));
    return fmax(LEAST_CLOSENESS, fmin(1, 4 * distance / self->radius));
}

double lmo_transport_rounding(const lmo_transport *self, lmo_dtype dtype)
{
    return (dtype == LMO_F32 ? (double)FLT_EPSILON : DBL_EPSILON) *
           (16 + pow(self->radius / self->blur, 2));
}

typedef struct problem {
    const lmo_transport *transport;
    lmo_marginal source, target; /* a cloud's own transport has no source */
    double baseline;
    double *image; /* of the iterate under Sinkhorn's step */
    lmo_iterate *iterate;
    lmo_stored_kernel stored; /* with a column for each point of the target */
} problem;

/* The gradient is the mass that a point should have, less what the plan gives it. Returns its ℓ1
 * norm, and leaves the first of those masses in the image. */
static double find_gradient(void *job, lmo_range range)
{
    const problem *self = job;
    const lmo_iterate *iterate = self->iterate;
    const double slack = slack_of(self->transport);
    /* A symmetric potential moves on both sides at once. */
    const double sides = self->source.weights ? 1 : 2, share = 1 / (sides + slack);
    double norm = 0;
    for (int64_t j = range.begin; j < range.end; j++) {
        const double place = iterate->place[j], weight = self->target.weights[j];
        const double mass = fmax(
            LEAST_MASS, slack > 0 ? weight * exp(fmin(-slack * place, MOST_EXPONENT)) : weight);
        const double excess = (1 + slack) * (place - self->image[j]);
        const double lack = weight > 0 ? -mass * expm1(fmin(excess, MOST_EXPONENT)) : 0;
        iterate->gradient[j] = sides * lack;
        iterate->metric[j] =
            weight == 0 ? 0 : share / sides * (lack != 0 ? -excess / lack : 1 / mass);
        self->image[j] = mass;
        norm += fabs(lack);
    }
    return norm;
}

/* The potential that one side gives the other, or a cloud itself. */
static lmo_status take_half_step(problem *self, lmo_marginal side, bool is_source, lmo_marginal at,
                                 double *potential)
{
    const lmo_transport *transport = self->transport;
    if (!lmo_stored_kernel_sum(transport->context, &self->stored, side.log_weights, side.potential,
                               is_source, potential))
        return lmo_transport_extend(transport, side,
                                    (lmo_extension){at.points, potential, .at_cache = at.cache});
    take_soft_minima(transport, potential, at.points.rows, potential);
    return LMO_OK;
}

static lmo_status evaluate(void *job, lmo_iterate *iterate)
{
    problem *self = job;
    const lmo_transport *transport = self->transport;
    lmo_context *context = transport->context;
    lmo_marginal source = self->source, target = self->target;
    const int64_t count = target.points.rows;
    target.potential = iterate->place;
    if (source.weights)
        LMO_TRY(take_half_step(self, target, false, source, source.potential));
    LMO_TRY(take_half_step(self, source.weights ? source : target, true, target, self->image));
    self->iterate = iterate;
    const double norm = lmo_parallel_sum(context, count, GRAIN, find_gradient, self);
    const double mass = lmo_total(context, self->image, count);
    iterate->value = source.weights ? lmo_transport_value(transport, source, target)
                                    : 2 * gain_of(transport, target) + 1 - mass +
                                          lmo_total(context, iterate->gradient, count) / 2;
    /* The safe step that ends the ascent at least halves a symmetric potential's error. */
    iterate->error = (source.weights ? 1 : 0.5) * norm / mass /
                     lmo_transport_closeness(transport, iterate->value - self->baseline);
    return LMO_OK;
}

static lmo_status refine(problem self, lmo_solution *out)
{
    const lmo_transport *transport = self.transport;
    const lmo_array points = self.target.points;
    LMO_SCRATCH(scratch, transport->context);
    self.image = lmo_scratch_take(&scratch, points.rows, sizeof *self.image);
    LMO_TRY(scratch.status);
    const lmo_array others = self.source.weights ? self.source.points : points;
    if (!transport->team)
        LMO_TRY(lmo_stored_kernel_take(&scratch, transport->blur, others, points, &self.stored));
    const double work =
        ((double)points.rows + 64) * ((double)others.rows + 64) * (double)(points.cols + 16);
    const double rounding = lmo_transport_rounding(transport, points.dtype);
    const lmo_ascent ascent = {evaluate,
                               &self,
                               points.rows,
                               4 * rounding,
                               fmax(transport->aim, rounding),
                               fmax(transport->need, rounding),
                               (int64_t)(EASY_WORK / work),
                               transport->most_evaluations,
                               slack_of(transport) > 0};
    LMO_TRY(lmo_ascend(scratch.context, &ascent, self.target.potential, &out->value, &out->error));
    out->error *= lmo_transport_closeness(transport, out->value - self.baseline);
    return LMO_OK;
}

lmo_status lmo_transport_refine(const lmo_transport *self, lmo_marginal source, lmo_marginal target,
                                double baseline, lmo_solution *out)
{
    return refine((problem){self, source, target, .baseline = baseline}, out);
}

lmo_status lmo_transport_refine_own(const lmo_transport *self, lmo_marginal cloud,
                                    lmo_solution *out)
{
    return refine((problem){self, .target = cloud, .baseline = -HUGE_VAL}, out);
}
