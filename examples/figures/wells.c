#include "wells.h"

#include "experiment.h"

#include <math.h>
#include <stddef.h>

const potential bowl = {0, 0.5, 0}, two_wells = {1, -2, 0.3};

static double height(const potential *v, double x)
{
    return (v->quartic * x * x + v->quadratic) * x * x + v->linear * x;
}

static int find_slopes(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                       lmo_view at, lmo_span gradient, double *value)
{
    (void)call;
    const potential *v = user;
    const double *x = positions.data, *a = weights.data, *z = at.data;
    double *g = gradient.data;
    for (int64_t i = 0; i < at.rows; i++)
        g[i] = (4 * v->quartic * z[i] * z[i] + 2 * v->quadratic) * z[i] + v->linear;
    if (value) {
        *value = 0;
        for (int64_t i = 0; i < positions.rows; i++)
            *value += a[i] * height(v, x[i]);
    }
    return 0;
}

lmo_objective *create_potential(const potential *v)
{
    lmo_objective *objective;
    require(lmo_objective_create_callback(context, find_slopes, (void *)v, &objective));
    return objective;
}

/* By the midpoint rule. Neither potential has any mass to speak of beyond ±10. */
static double integral(const potential *v, double temperature, double from, double to)
{
    const int pieces = 2000;
    const double left = fmax(from, -10), width = (fmin(to, 10) - left) / pieces;
    double sum = 0;
    for (int k = 0; k < pieces; k++)
        sum += exp(-height(v, left + (k + 0.5) * width) / temperature);
    return sum * width;
}

double gibbs_mass(const potential *v, double temperature, double from, double to)
{
    return integral(v, temperature, from, to) / integral(v, temperature, -HUGE_VAL, HUGE_VAL);
}

lmo_status fitted_score(lmo_objective **out)
{
    return lmo_objective_create_gaussian_score(context, out);
}

lmo_status density_score(lmo_objective **out)
{
    return lmo_objective_create_kde_score(context, 0, out);
}

lmo_stepper *start_noisy_descent(lmo_span cloud, double centre, int32_t tau, double step_size,
                                 double temperature, score_constructor *create_score)
{
    double *x = cloud.data;
    seed_normals(1);
    for (int64_t i = 0; i < cloud.rows; i++)
        x[i] = centre + 0.1 * next_normal();
    lmo_particles *particles;
    require(lmo_particles_wrap(context, cloud, &particles));
    lmo_stepper *stepper = create_stepper(particles, 2, tau, step_size);
    lmo_particles_destroy(particles);
    require(lmo_stepper_set_temperature(stepper, temperature));
    if (create_score) {
        lmo_objective *score = NULL;
        require(create_score(&score));
        require(lmo_stepper_set_drift(stepper, LMO_DRIFT_SCORE_CORRECTED, score));
        lmo_objective_destroy(score);
    }
    return stepper;
}
