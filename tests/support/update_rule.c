#include "update_rule.h"

#include "harness.h"
#include "matrix.h"

#include <math.h>

typedef long double wide;

double rule_course_at(rule_course course, int64_t step)
{
    if (course.schedule == LMO_SCHEDULE_CONSTANT)
        return course.first;
    const double t = fmin(1, (double)step / (double)(course.steps - 1));
    if (course.schedule == LMO_SCHEDULE_GEOMETRIC)
        return course.first * exp(t * log(course.last / course.first));
    const double rest = course.schedule == LMO_SCHEDULE_LINEAR ? 1 - t : (1 + cos(M_PI * t)) / 2;
    return rest * course.first + (1 - rest) * course.last;
}

static wide entry(lmo_span matrix, int64_t row, int64_t col)
{
    return (wide)get(matrix, row, col);
}

/* Replaces g by the unit vector s(g), and returns the dual norm of g. */
static wide to_unit(double p, wide *g, int64_t d)
{
    int64_t top = 0;
    wide sum = 0;
    const wide q = isinf(p) || p == 1 ? 1 : (wide)p / ((wide)p - 1);
    for (int64_t j = 0; j < d; j++) {
        top = fabsl(g[j]) > fabsl(g[top]) ? j : top;
        sum += powl(fabsl(g[j]), q);
    }
    const wide dual = p == 1 ? fabsl(g[top]) : powl(sum, 1 / q);
    for (int64_t j = 0; j < d; j++)
        if (g[j] != 0)
            g[j] = copysignl(p == 1 ? (wide)(j == top) : powl(fabsl(g[j]) / dual, q - 1), g[j]);
    return dual;
}

/* Writes particle i's direction v, and returns its length. `dual` receives that of the field. */
static wide find_direction(const rule_settings *settings, const rule_state *state,
                           rule_inputs inputs, wide temperature, int64_t i, wide *v, wide *dual)
{
    const int64_t d = inputs.positions.cols;
    const wide beta = (wide)settings->momentum;
    wide *field = v + d; /* the next particle's room */
    for (int64_t j = 0; j < d; j++) {
        field[j] = entry(inputs.gradient, i, j);
        if (settings->drift != LMO_DRIFT_PLAIN)
            field[j] += temperature * entry(inputs.score, i, j);
        wide *m = &state->momenta[i * d + j];
        *m = beta * *m + (1 - beta) * field[j];
        v[j] = settings->nesterov ? beta * *m + (1 - beta) * field[j] : *m;
    }
    *dual = to_unit(settings->p, field, d);
    const wide size = to_unit(settings->p, v, d);
    const wide length = settings->tau == 1 ? size : (wide)(size > 0);
    for (int64_t j = 0; j < d; j++)
        v[j] *= -length;
    return length;
}

static wide move(const rule_settings *settings, rule_inputs inputs, wide temperature, wide eta,
                 int64_t i, int64_t j)
{
    wide x = (1 - eta * (wide)settings->decay) * entry(inputs.positions, i, j);
    if (settings->drift == LMO_DRIFT_SCORE_CORRECTED)
        x += eta * temperature * entry(inputs.score, i, j);
    if (settings->drift != LMO_DRIFT_DETERMINISTIC)
        x += sqrtl(2 * temperature * eta) * entry(inputs.noise, i, j);
    return x;
}

rule_result follow_rule(const rule_settings *settings, rule_state *state, rule_inputs inputs)
{
    const int64_t n = inputs.positions.rows;
    const int64_t d = inputs.positions.cols;
    wide temperature = (wide)rule_course_at(settings->temperature, state->step);
    if (settings->annealing)
        temperature /= logl(expl(1) + state->clock);
    wide total = 0;
    for (int64_t i = 0; i < n; i++)
        total += entry(inputs.weights, i, 0);

    wide *v = test_allocate((n + 1) * d, sizeof *v);
    wide mean_dual = 0;
    wide mean_square = 0;
    wide mean_growth = 0;
    for (int64_t i = 0; i < n; i++) {
        const wide a = entry(inputs.weights, i, 0) / total;
        wide dual;
        const wide length =
            find_direction(settings, state, inputs, temperature, i, v + i * d, &dual);
        state->growth[i] += length * length;
        mean_growth += a * state->growth[i];
        mean_dual += a * dual;
        mean_square += a * dual * dual;
    }

    const lmo_span after = zeros(LMO_F64, n, d);
    wide mean_eta = 0;
    for (int64_t i = 0; i < n; i++) {
        wide eta = (wide)rule_course_at(settings->step_size, state->step);
        if (settings->adaptivity != LMO_ADAPTIVE_OFF)
            eta /= sqrtl((wide)settings->s_init + (settings->adaptivity == LMO_ADAPTIVE_GLOBAL
                                                       ? mean_growth
                                                       : state->growth[i]));
        mean_eta += entry(inputs.weights, i, 0) / total * eta;
        for (int64_t j = 0; j < d; j++)
            set(after, i, j,
                (double)(move(settings, inputs, temperature, eta, i, j) + eta * v[i * d + j]));
    }
    state->step++;
    state->clock += mean_eta;
    return (rule_result){after, (double)mean_dual, (double)(mean_dual / sqrtl(mean_square)),
                         (double)mean_eta, (double)temperature};
}
