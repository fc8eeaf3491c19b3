#include "sinkhorn_reference.h"

#include "support/harness.h"
#include "support/matrix.h"

#include <tgmath.h>

typedef long double wide;

enum {
    MOST_UNKNOWNS = 2 * MOST_POINTS
};

/* The unknowns are the potentials of x and then of y. */
typedef struct dual {
    lmo_span x, y;
    int n, m;
    wide weights[MOST_UNKNOWNS], potentials[MOST_UNKNOWNS];
    wide epsilon, price;
} dual;

static wide cost(lmo_span x, int64_t i, lmo_span y, int64_t j)
{
    wide sum = 0;
    for (int64_t axis = 0; axis < x.cols; axis++)
        sum += pow((wide)get(x, i, axis) - get(y, j, axis), 2) / 2;
    return sum;
}

static wide flow(const dual *self, int i, int j)
{
    const wide gain = self->potentials[i] + self->potentials[self->n + j];
    return self->weights[i] * self->weights[self->n + j] *
           exp((gain - cost(self->x, i, self->y, j)) / self->epsilon);
}

/* Gaussian elimination, for a positive definite matrix with the right side as its last column. */
static void eliminate(wide (*rows)[MOST_UNKNOWNS + 1], int count)
{
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < count; i++) {
            const wide factor = i == k ? 0 : rows[i][k] / rows[k][k];
            for (int j = k; j <= count; j++)
                rows[i][j] -= factor * rows[k][j];
        }
    }
}

/* Returns the ℓ1 norm of the gradient before the step, which is at most 2ε long. */
static wide newton_step(dual *self)
{
    const int count = self->n + self->m;
    wide rows[MOST_UNKNOWNS][MOST_UNKNOWNS + 1] = {0}, norm = 0, longest = 2;
    for (int k = 0; k < count; k++) {
        rows[k][count] = self->weights[k] * exp(-self->potentials[k] / self->price);
        rows[k][k] = rows[k][count] * self->epsilon / self->price;
    }
    for (int i = 0; i < self->n; i++) {
        for (int j = self->n; j < count; j++) {
            const wide mass = rows[i][j] = rows[j][i] = flow(self, i, j - self->n);
            rows[i][i] += mass;
            rows[j][j] += mass;
            rows[i][count] -= mass;
            rows[j][count] -= mass;
        }
    }
    for (int k = 0; k < count; k++)
        norm += fabs(rows[k][count]);
    for (int k = 0; k < count; k++)
        rows[k][k] += norm / 100 + 1e-15L;
    eliminate(rows, count);
    for (int k = 0; k < count; k++)
        longest = fmax(longest, fabs(rows[k][count] / rows[k][k]));
    for (int k = 0; k < count; k++)
        self->potentials[k] += 2 * self->epsilon * rows[k][count] / rows[k][k] / longest;
    return norm;
}

static void normalise(lmo_span given, wide *weights)
{
    wide total = 0;
    for (int64_t i = 0; i < given.rows; i++)
        total += get(given, i, 0);
    for (int64_t i = 0; i < given.rows; i++)
        weights[i] = get(given, i, 0) / total;
}

static dual solve(transport_problem problem)
{
    dual self = {problem.x, problem.y, (int)problem.x.rows, (int)problem.y.rows,
                 .price = (wide)problem.reach * problem.reach};
    normalise(problem.a, self.weights);
    normalise(problem.b, self.weights + self.n);
    const wide last = (wide)problem.blur * problem.blur;
    for (int stage = (int)fmax(0, log2(64 / last)); stage >= 0; stage--) {
        self.epsilon = ldexp(last, stage);
        for (int steps = 0; newton_step(&self) > (stage > 0 ? 1e-4L : 1e-15L + 1e-18L / last);)
            ck_assert_int_lt(steps++, 2000);
    }
    return self;
}

static wide value_of(const dual *self)
{
    wide value = self->epsilon;
    for (int k = 0; k < self->n + self->m; k++)
        value += self->weights[k] *
                 (isinf(self->price) ? self->potentials[k]
                                     : -self->price * expm1(-self->potentials[k] / self->price));
    for (int i = 0; i < self->n; i++)
        for (int j = 0; j < self->m; j++)
            value -= self->epsilon * flow(self, i, j);
    return value;
}

/* Writes the shares of y that a point goes to, and returns how much of its mass does. */
static wide destinations(const dual *self, lmo_span at, int64_t row, wide *shares)
{
    wide top = -HUGE_VALL, total = 0;
    for (int j = 0; j < self->m; j++) {
        shares[j] = (self->potentials[self->n + j] - cost(at, row, self->y, j)) / self->epsilon;
        top = fmax(top, shares[j]);
    }
    for (int j = 0; j < self->m; j++)
        total += shares[j] = self->weights[self->n + j] * exp(shares[j] - top);
    for (int j = 0; j < self->m; j++)
        shares[j] /= total;
    return exp((top + log(total)) * self->epsilon / (self->epsilon + self->price));
}

static wide slope(const dual *self, lmo_span at, int64_t row, int64_t axis)
{
    wide shares[MOST_POINTS], sum = 0;
    const wide mass = destinations(self, at, row, shares);
    for (int j = 0; j < self->m; j++)
        sum += shares[j] * ((wide)get(at, row, axis) - get(self->y, j, axis));
    return mass * sum;
}

transport_answer reference_divergence(transport_problem problem, lmo_span at)
{
    transport_problem first = problem, second = problem;
    first.y = first.x;
    first.b = first.a;
    second.x = second.y;
    second.a = second.b;
    const dual across = solve(problem), other = solve(second);
    dual own = solve(first);
    const transport_answer answer = {
        (double)(value_of(&across) - value_of(&own) / 2 - value_of(&other) / 2),
        zeros(LMO_F64, at.rows, at.cols), zeros(LMO_F64, across.n, across.m)};
    for (int j = 0; j < own.n; j++) /* the symmetric one among the solutions */
        own.potentials[own.n + j] = (own.potentials[j] + own.potentials[own.n + j]) / 2;
    for (int64_t row = 0; row < at.rows; row++)
        for (int64_t axis = 0; axis < at.cols; axis++)
            set(answer.gradient, row, axis,
                (double)(slope(&across, at, row, axis) - slope(&own, at, row, axis)));
    for (int i = 0; i < across.n; i++) {
        wide shares[MOST_POINTS];
        destinations(&across, problem.x, i, shares);
        for (int j = 0; j < across.m; j++)
            set(answer.plan, i, j, (double)shares[j]);
    }
    return answer;
}
