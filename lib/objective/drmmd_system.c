#include "objective/drmmd_system.h"

#include "base/context.h"
#include "base/integer.h"
#include "linalg/eigen.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The limits on a factor that the user has not capped. */
enum {
    MOST_RANK = 4096,
    MOST_NUMBERS = 1 << 29
};

/* Under this, the remainder of a Cholesky factor is mostly its own rounding. */
#define LEAST_REMAINDER 2e-14

/* The most that a residual of the system, of norm 1 with the weights b, can change the gradient.
 * The weights change by 1/λ times as much, but the function that they make by only √μ/(μ + λ) in
 * the kernel's own norm. That norm bounds a slope, unless the kernel has a cusp. */
static double amplification(lmo_radial kernel, double lambda)
{
    if (kernel.kind == LMO_KERNEL_LAPLACE)
        return 1 / lambda / kernel.bandwidth;
    const double curvature = lmo_kernel_slope_factor((lmo_radial){kernel.kind, 1}, 1);
    return sqrt(curvature) / fmax(lambda, 2 * sqrt(lambda)) / kernel.bandwidth;
}

/* These two are set so that the first solution is good enough for ordinary clouds. */
static double remainder_goal(lmo_drmmd_terms terms)
{
    return fmax(terms.tolerance * fmin(terms.least_lambda, 1) / 16, LEAST_REMAINDER);
}

static double potential_tolerance(lmo_drmmd_terms terms)
{
    return terms.tolerance * fmin(sqrt(fmin(terms.least_lambda, 1)) / 512, terms.least_lambda);
}

/* Writes a cloud's potential at the target's points, and adds a bound on its error to *error. */
static lmo_status find_potential(const lmo_drmmd_system *self, lmo_measure cloud, double mass,
                                 lmo_accuracy accuracy, double *potential, double *error)
{
    const bool is_target = cloud.positions.data == self->target.positions.data;
    accuracy.tolerance /= mass;
    const lmo_reduction reduction = {
        .kernel = self->kernel,
        .accuracy = accuracy,
        .at = self->target.positions,
        .sources = {{cloud.positions, cloud.weights, 1, potential,
                     is_target ? self->target_cache : NULL}},
        .source_count = 1,
        .team = cloud.team,
        .at_cache = self->target_cache,
    };
    lmo_reduction_report report;
    LMO_TRY(lmo_reduce(self->context, &reduction, &report));
    *error += mass * report.potential_error;
    return LMO_OK;
}

static lmo_status factor_exactly(lmo_drmmd_system *self)
{
    const lmo_status status =
        lmo_spectrum_create(self->context, self->kernel, self->target, &self->spectrum);
    if (status == LMO_ERROR_MEMORY)
        lmo_set_message(self->context, "%s; set a tolerance, and it is factored to a low rank",
                        self->context->message);
    return status;
}

static lmo_status factor_to_tolerance(lmo_drmmd_system *self, lmo_drmmd_terms terms)
{
    const int64_t order = self->target.positions.rows;
    const int64_t automatic = lmo_min(lmo_min(order / 2, MOST_RANK), MOST_NUMBERS / order);
    const int64_t max_rank = terms.max_rank > 0 ? terms.max_rank : automatic;
    const double goal = remainder_goal(terms);
    lmo_spectrum spectrum;
    const lmo_status status = lmo_spectrum_create_low_rank(self->context, self->kernel,
                                                           self->target, goal, max_rank, &spectrum);
    if (status != LMO_OK)
        return LMO_FAIL(self->context, status, "factoring DrMMD's target to a tolerance of %g: %s",
                        terms.tolerance, self->context->message);
    if (spectrum.values) {
        self->spectrum = spectrum;
        return LMO_OK;
    }
    if (terms.max_rank > 0)
        return LMO_FAIL(
            self->context, LMO_ERROR_NUMERICAL,
            "max_rank is %" PRId64 ", which leaves at least %.2g of the target's kernel, where "
            "a tolerance of %g at lambda %g allows %.2g; raise one of the three",
            terms.max_rank, spectrum.remainder, terms.tolerance, terms.least_lambda, goal);
    const lmo_status exactly =
        lmo_spectrum_create(self->context, self->kernel, self->target, &self->spectrum);
    if (exactly != LMO_ERROR_MEMORY)
        return exactly;
    return LMO_FAIL(self->context, exactly,
                    "DrMMD cannot factor this target: at a bandwidth of %g its %" PRId64
                    " points have no low rank, and all of them need %.3g GB; use MMD instead, or "
                    "fewer target points, or a much larger bandwidth",
                    self->kernel.bandwidth, order, lmo_eigen_bytes(order) / 1e9);
}

static bool are_same(lmo_drmmd_terms a, lmo_drmmd_terms b)
{
    return a.tolerance == b.tolerance &&
           (a.tolerance == 0 || (a.least_lambda == b.least_lambda && a.max_rank == b.max_rank));
}

lmo_status lmo_drmmd_prepare(lmo_drmmd_system *self, lmo_drmmd_terms terms)
{
    if (self->is_ready && are_same(self->terms, terms))
        return LMO_OK;
    /* A finer factor would serve too, but then results would depend on what was asked before. */
    lmo_drmmd_free(self);
    LMO_TRY(terms.tolerance > 0 ? factor_to_tolerance(self, terms) : factor_exactly(self));
    const lmo_measure target = self->target;
    self->potential = lmo_allocate(self->context, target.positions.rows, sizeof *self->potential);
    if (!self->potential)
        return LMO_ERROR_MEMORY;
    LMO_TRY(find_potential(self, target, 1,
                           (lmo_accuracy){potential_tolerance(terms), .in_f64 = true},
                           self->potential, &self->potential_error));
    self->energy = lmo_dot(self->context, target.weights, self->potential, target.positions.rows);
    self->terms = terms;
    self->is_ready = true;
    return LMO_OK;
}

void lmo_drmmd_free(lmo_drmmd_system *self)
{
    lmo_spectrum_free(self->spectrum);
    lmo_free(self->potential);
    *self = (lmo_drmmd_system){self->context, self->kernel, self->target, self->target_cache,
                               .is_ready = false};
}

/* Adds the solution for a right-hand side that is within `error` of the true one. What the spectrum
 * leaves out of the matrix, times that solution, is the rest of the residual. */
static lmo_status add_solution(const lmo_drmmd_system *self, const double *r, double error,
                               double *alpha, lmo_drmmd_solution *solution)
{
    const double *b = self->target.weights;
    const int64_t count = self->target.positions.rows;
    LMO_TRY(lmo_spectrum_solve(self->context, self->spectrum, solution->lambda, r, alpha));
    for (int64_t j = 0; j < count; j++)
        solution->weights[j] += alpha[j];
    double square = 0;
    for (int64_t j = 0; self->spectrum.remainder > 0 && j < count; j++)
        square += b[j] > 0 ? alpha[j] / b[j] * alpha[j] : 0;
    const double residual = error + self->spectrum.remainder * sqrt(square);
    solution->error = residual > 0 ? residual * amplification(self->kernel, solution->lambda) : 0;
    return LMO_OK;
}

lmo_status lmo_drmmd_solve(const lmo_drmmd_system *self, lmo_measure particles, bool with_energies,
                           lmo_drmmd_solution *solution)
{
    lmo_context *context = self->context;
    const double least = lmo_spectrum_least_lambda(self->spectrum);
    if (solution->lambda < least)
        return LMO_FAIL(
            context, LMO_ERROR_NUMERICAL,
            "lambda is %g, which is lost in rounding for this target; raise lambda above %.2g",
            solution->lambda, least);
    const int64_t count = self->target.positions.rows;
    LMO_SCRATCH(scratch, context);
    double *r = lmo_scratch_take(&scratch, count, sizeof *r);
    double *alpha = lmo_scratch_take(&scratch, count, sizeof *alpha);
    LMO_TRY(scratch.status);

    const lmo_accuracy accuracy = {potential_tolerance(self->terms), .in_f64 = solution->in_f64};
    double error = self->potential_error;
    LMO_TRY(find_potential(self, particles, 1, accuracy, r, &error));
    solution->attraction = with_energies ? lmo_dot(context, self->target.weights, r, count) : 0;
    for (int64_t j = 0; j < count; j++)
        r[j] -= self->potential[j];
    memcpy(solution->weights, self->target.weights, (size_t)count * sizeof *solution->weights);
    LMO_TRY(add_solution(self, r, error, alpha, solution));
    solution->explained = with_energies ? lmo_dot(context, r, alpha, count) : 0;
    return LMO_OK;
}

/* Σ |b + α|, and at least 1. */
static double mass_of(const lmo_drmmd_system *self, const lmo_drmmd_solution *solution)
{
    double mass = 0;
    for (int64_t j = 0; j < self->target.positions.rows; j++)
        mass += fabs(solution->weights[j]);
    return fmax(mass, 1);
}

lmo_status lmo_drmmd_minimum(const lmo_drmmd_system *self, lmo_measure particles,
                             const lmo_drmmd_solution *solution, double *minimum, double *error)
{
    const double *b = self->target.weights;
    const lmo_measure corrected = {self->target.positions, solution->weights, particles.team,
                                   false};
    const int64_t count = corrected.positions.rows;
    LMO_SCRATCH(scratch, self->context);
    double *from_particles = lmo_scratch_take(&scratch, count, sizeof *from_particles);
    double *from_target = lmo_scratch_take(&scratch, count, sizeof *from_target);
    LMO_TRY(scratch.status);

    const double mass = mass_of(self, solution);
    const lmo_accuracy accuracy = {potential_tolerance(self->terms) / mass, .in_f64 = true};
    const lmo_source own = {particles.positions, .weights = particles.weights};
    double repulsion;
    double inexact = accuracy.tolerance;
    LMO_TRY(lmo_source_energy(self->context, self->kernel, accuracy, own, &repulsion));
    LMO_TRY(find_potential(self, particles, 1, accuracy, from_particles, &inexact));
    LMO_TRY(find_potential(self, corrected, mass, accuracy, from_target, &inexact));
    double penalty = 0;
    for (int64_t j = 0; j < count; j++) {
        const double alpha = corrected.weights[j] - b[j];
        penalty += b[j] > 0 ? alpha / b[j] * alpha : 0;
        from_target[j] -= 2 * from_particles[j];
    }
    *minimum = repulsion + lmo_dot(self->context, corrected.weights, from_target, count) +
               solution->lambda * penalty;
    *error = mass * (2 * inexact + 16 * DBL_EPSILON * repulsion);
    return LMO_OK;
}

lmo_status lmo_drmmd_refine(const lmo_drmmd_system *self, lmo_measure particles, double wanted,
                            lmo_drmmd_solution *solution)
{
    const double *b = self->target.weights;
    const lmo_measure corrected = {self->target.positions, solution->weights, particles.team,
                                   false};
    const int64_t count = corrected.positions.rows;
    LMO_SCRATCH(scratch, self->context);
    double *residual = lmo_scratch_take(&scratch, count, sizeof *residual);
    double *spare = lmo_scratch_take(&scratch, count, sizeof *spare);
    LMO_TRY(scratch.status);

    const lmo_accuracy accuracy = {wanted / amplification(self->kernel, solution->lambda) / 4,
                                   .in_f64 = solution->in_f64};
    double error = 0;
    LMO_TRY(find_potential(self, particles, 1, accuracy, residual, &error));
    LMO_TRY(find_potential(self, corrected, mass_of(self, solution), accuracy, spare, &error));
    for (int64_t j = 0; j < count; j++)
        residual[j] -=
            spare[j] + (b[j] > 0 ? solution->lambda * (corrected.weights[j] - b[j]) / b[j] : 0);
    return add_solution(self, residual, error, spare, solution);
}
