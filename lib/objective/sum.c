/* The weighted sum of objectives. */
#include "objective/objective.h"

#include "linalg/arithmetic.h"

#include <inttypes.h>
#include <lmo/sum.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct term {
    double coefficient;
    lmo_objective *objective;
} term;

/* No term is a sum: the constructor multiplies those out. */
typedef struct sum {
    lmo_objective objective;
    int64_t count;
    term *terms;
} sum;

static lmo_status check_points(const lmo_objective *objective, lmo_array points)
{
    const sum *self = (const sum *)objective;
    for (int64_t k = 0; k < self->count; k++)
        LMO_TRY(lmo_objective_check_points(self->terms[k].objective, points));
    return LMO_OK;
}

static void mark_terms(const sum *self, bool busy)
{
    for (int64_t k = 0; k < self->count; k++)
        self->terms[k].objective->handle.busy = busy;
}

/* `part` asks the term what `whole` asks the sum. */
static lmo_status add_term(term added, double tolerance, lmo_evaluation part, lmo_evaluation *whole)
{
    /* The computation marks its own objective, and refuses one that is marked already. */
    added.objective->handle.busy = false;
    const double own_tolerance = added.objective->tolerance;
    added.objective->tolerance = fmax(own_tolerance, tolerance);
    const lmo_status status = lmo_objective_compute(added.objective, &part);
    added.objective->tolerance = own_tolerance;
    added.objective->handle.busy = true;
    LMO_TRY(status);
    if (whole->gradient.data)
        lmo_blend(lmo_context_of(added.objective), whole->gradient, 1, whole->gradient,
                  added.coefficient, part.gradient);
    if (whole->value)
        *whole->value += added.coefficient * (part.value_is_unknown ? (double)NAN : *part.value);
    whole->value_is_unknown |= part.value_is_unknown;
    whole->value_error += fabs(added.coefficient) * part.value_error;
    whole->is_stochastic |= part.is_stochastic;
    whole->lambda = fmin(whole->lambda, part.lambda);
    whole->step_factor = fmin(whole->step_factor, part.step_factor);
    return LMO_OK;
}

static lmo_status add_terms(const sum *self, lmo_evaluation *whole)
{
    LMO_SCRATCH(scratch, lmo_context_of(self));
    lmo_evaluation part = *whole;
    double value = NAN;
    if (whole->value) {
        part.value = &value;
        *whole->value = 0;
    }
    if (whole->gradient.data) {
        part.gradient = lmo_scratch_take_like(&scratch, whole->gradient);
        memset(whole->gradient.data, 0, lmo_array_bytes(whole->gradient));
    }
    LMO_TRY(scratch.status);
    for (int64_t k = 0; k < self->count; k++) {
        LMO_TRY(add_term(self->terms[k], self->objective.tolerance, part, whole));
        if (part.state)
            part.state += lmo_objective_state_size(self->terms[k].objective, whole->measure);
    }
    return LMO_OK;
}

static lmo_status evaluate(lmo_objective *objective, lmo_evaluation *evaluation)
{
    const sum *self = (const sum *)objective;
    for (int64_t k = 0; k < self->count; k++)
        LMO_TRY(lmo_check_self(self->terms[k].objective, "a term of the sum"));
    mark_terms(self, true);
    const lmo_status status = add_terms(self, evaluation);
    mark_terms(self, false);
    return status;
}

static const lmo_objective_class sum_class = {
    .check_points = check_points, .evaluate = evaluate, .takes_shares = true};

static void dispose(void *handle)
{
    const sum *self = handle;
    for (int64_t k = 0; k < self->count; k++)
        lmo_release(self->terms[k].objective);
    lmo_free(self->terms);
}

/* Any objective as a sum. `alone` lends the memory for one that is none. */
static sum as_sum(lmo_objective *objective, term *alone)
{
    *alone = (term){1, objective};
    return objective->class == &sum_class ? *(sum *)objective : (sum){.count = 1, .terms = alone};
}

static lmo_status append(sum *self, int64_t index, double coefficient, lmo_objective *objective)
{
    lmo_context *context = lmo_context_of(self);
    term alone;
    const sum added = as_sum(objective, &alone);
    for (int64_t k = 0; k < added.count; k++) {
        const double product = coefficient * added.terms[k].coefficient;
        if (!isfinite(product))
            return LMO_REFUSE(
                context, "coefficients[%" PRId64 "] is %g, which gives a term no finite factor",
                index, coefficient);
        self->terms[self->count++] = (term){product, lmo_retain(added.terms[k].objective)};
    }
    self->objective.state_size += objective->state_size;
    self->objective.state_per_particle += objective->state_per_particle;
    return LMO_OK;
}

static lmo_status fill(sum *self, int64_t count, const double *coefficients,
                       lmo_objective *const *terms)
{
    lmo_context *context = lmo_context_of(self);
    int64_t total = 0;
    for (int64_t k = 0; k < count; k++) {
        char name[32];
        (void)snprintf(name, sizeof name, "terms[%" PRId64 "]", k);
        LMO_TRY(lmo_check_handle(context, terms[k], name));
        total += as_sum(terms[k], &(term){0}).count;
    }
    self->terms = lmo_allocate(context, total, sizeof *self->terms);
    if (!self->terms)
        return LMO_ERROR_MEMORY;
    for (int64_t k = 0; k < count; k++)
        LMO_TRY(append(self, k, coefficients[k], terms[k]));
    return LMO_OK;
}

lmo_status lmo_objective_create_sum(lmo_context *context, lmo_objective *const *terms,
                                    const double *coefficients, int64_t count, lmo_objective **out)
{
    LMO_BEGIN_CONSTRUCTOR(context, out);
    LMO_TRY(lmo_check_range(context, count, 1, INT32_MAX, "count"));
    LMO_TRY(lmo_check_pointer(context, coefficients, "coefficients"));
    LMO_TRY(lmo_check_pointer(context, terms, "terms"));
    sum *self = lmo_objective_allocate(context, &sum_class, sizeof *self, dispose);
    if (!self)
        return LMO_ERROR_MEMORY;
    return lmo_end_constructor(fill(self, count, coefficients, terms), self, out);
}
