/* Particles on a line, in a potential V whose Gibbs law exp(−V/T) is known by quadrature. */
#ifndef FIGURES_WELLS_H
#define FIGURES_WELLS_H

#include <lmo/lmo.h>

/* V = quartic·x⁴ + quadratic·x² + linear·x */
typedef struct potential {
    double quartic, quadratic, linear;
} potential;

/* The second has a deep well near −1 and a shallow one near 1. */
extern const potential bowl, two_wells;

/* F = ∫V dμ, for particles in f64. */
lmo_objective *create_potential(const potential *v);

/* The mass of the Gibbs law between two points. */
double gibbs_mass(const potential *v, double temperature, double from, double to);

typedef lmo_status score_constructor(lmo_objective **out);
score_constructor fitted_score, density_score;

/* Scatters the cloud about `centre`, and returns a stepper that moves it. The drift is plain if
 * `create_score` is NULL, and otherwise corrected by that score. */
lmo_stepper *start_noisy_descent(lmo_span cloud, double centre, int32_t tau, double step_size,
                                 double temperature, score_constructor *create_score);

#endif
