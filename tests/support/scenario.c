#include "scenario.h"

#include "harness.h"
#include "matrix.h"
#include "potential.h"

#include <math.h>

typedef enum objective_kind {
    ENERGY,
    MATERN,
    HIGH_DIMENSION,
    SORTED,
    SLICED,
    GRID,
    DENSE_DRMMD,
    LOW_RANK_DRMMD,
    NETWORK,
    CALLBACK,
    SUM
} objective_kind;
typedef enum stepper_kind {
    NOISY_GLOBAL,
    NOISY_PER_PARTICLE,
    AUTOMATIC,
    SCHEDULED_NESTEROV,
    SCION,
    INJECTED,
    FITTED_SCORE,
    DENSITY_SCORE
} stepper_kind;

static const struct {
    objective_kind objective;
    stepper_kind stepper;
} table[SCENARIO_COUNT] = {
    {ENERGY, NOISY_GLOBAL},
    {MATERN, NOISY_PER_PARTICLE},
    {HIGH_DIMENSION, NOISY_GLOBAL},
    {SORTED, NOISY_PER_PARTICLE},
    {SLICED, NOISY_GLOBAL},
    {GRID, NOISY_PER_PARTICLE},
    {DENSE_DRMMD, NOISY_GLOBAL},
    {LOW_RANK_DRMMD, NOISY_PER_PARTICLE},
    {NETWORK, NOISY_GLOBAL},
    {CALLBACK, NOISY_PER_PARTICLE},
    {SUM, NOISY_GLOBAL},
    {ENERGY, AUTOMATIC},
    {SLICED, AUTOMATIC},
    {DENSE_DRMMD, AUTOMATIC},
    {MATERN, SCHEDULED_NESTEROV},
    {NETWORK, SCION},
    {DENSE_DRMMD, INJECTED},
    {NETWORK, INJECTED},
    {CALLBACK, INJECTED},
    {SUM, INJECTED},
    {CALLBACK, FITTED_SCORE},
    {CALLBACK, DENSITY_SCORE},
    {NETWORK, FITTED_SCORE},
    {MATERN, DENSITY_SCORE},
};

/* The fast methods are chosen only for clouds large enough to repay them. */
static int64_t count_for(objective_kind kind)
{
    return kind == GRID ? 1500 : kind == SORTED || kind == HIGH_DIMENSION ? 260 : 45;
}

static int64_t dimension_for(objective_kind kind)
{
    return kind == SORTED || kind == GRID || kind == LOW_RANK_DRMMD ? 1
           : kind == HIGH_DIMENSION                                 ? 20
           : kind == NETWORK                                        ? 6
                                                                    : 2;
}

start scenario_start(int index, lmo_dtype dtype)
{
    const objective_kind kind = table[index].objective;
    seed_random(100 + (uint64_t)index);
    const lmo_span positions = normal_matrix(dtype, count_for(kind), dimension_for(kind), 0, 1);
    return (start){positions, uniform_matrix(dtype, positions.rows, 1, 0.2, 1)};
}

/* F = ½ ∬‖x - y‖²/2 dμdμ, plus a tilt that differs with the particle's index and the step. */
static int interaction(void *user, const lmo_call *call, lmo_view positions, lmo_view weights,
                       lmo_view at, lmo_span gradient, double *value)
{
    (void)user;
    double variance = 0;
    for (int64_t col = 0; col < positions.cols; col++) {
        double mean = 0;
        for (int64_t i = 0; i < positions.rows; i++)
            mean += peek(weights, i, 0) * peek(positions, i, col);
        for (int64_t i = 0; i < positions.rows; i++)
            variance += peek(weights, i, 0) * pow(peek(positions, i, col) - mean, 2);
        for (int64_t i = 0; i < at.rows; i++) {
            const double tilt = sin((double)(lmo_call_first_row(call) + i + lmo_call_step(call)));
            set(gradient, i, col, peek(at, i, col) - mean + 0.1 * tilt);
        }
    }
    if (value)
        *value = variance / 2;
    return 0;
}

static lmo_objective *make_network(lmo_dtype dtype)
{
    const lmo_view inputs = lmo_view_of(normal_matrix(dtype, 70, 3, 0, 1));
    const lmo_view labels = lmo_view_of(normal_matrix(dtype, 70, 2, 0, 1));
    lmo_objective *network;
    ASSERT_OK(lmo_objective_create_network(context, LMO_ACTIVATION_TANH, 1, 2, LMO_LOSS_SQUARED,
                                           inputs, labels, &network));
    ASSERT_OK(lmo_objective_set_ridge(network, 0.01));
    ASSERT_OK(lmo_objective_set_minibatch(network, 25));
    return KEEP(network);
}

static lmo_objective *make_flow(objective_kind kind, lmo_dtype dtype)
{
    const int64_t count = kind == LOW_RANK_DRMMD ? 200 : count_for(kind) + 7;
    const lmo_span points = normal_matrix(dtype, count, dimension_for(kind), 0.5, 0.8);
    const lmo_particles *target = make_particles(points, uniform_matrix(dtype, count, 1, 0.2, 1));
    const bool is_energy = kind == ENERGY || kind == SORTED || kind == SLICED;
    const bool is_drmmd = kind == DENSE_DRMMD || kind == LOW_RANK_DRMMD;
    const lmo_kernel *kernel = make_kernel(is_energy        ? LMO_KERNEL_ENERGY
                                           : kind == MATERN ? LMO_KERNEL_MATERN32
                                                            : LMO_KERNEL_GAUSSIAN,
                                           sqrt((double)points.cols));
    lmo_objective *objective = make_discrepancy(kernel, target, is_drmmd ? 0.1 : 0);
    if (is_drmmd)
        ASSERT_OK(lmo_objective_set_adaptive_lambda(objective, 1, 0.1));
    if (kind == GRID || kind == LOW_RANK_DRMMD)
        ASSERT_OK(lmo_objective_set_tolerance(objective, 1e-3));
    if (kind == SLICED)
        ASSERT_OK(lmo_objective_set_slices(objective, 5));
    return objective;
}

static lmo_objective *make_objective(objective_kind kind, lmo_dtype dtype)
{
    if (kind == NETWORK)
        return make_network(dtype);
    if (kind == CALLBACK)
        return make_callback(interaction, NULL);
    if (kind != SUM)
        return make_flow(kind, dtype);
    lmo_objective *terms[] = {make_callback(interaction, NULL), make_flow(DENSE_DRMMD, dtype)};
    lmo_objective *sum;
    ASSERT_OK(lmo_objective_create_sum(context, terms, (const double[]){0.3, 2}, 2, &sum));
    return KEEP(sum);
}

static lmo_stepper *make_scion(lmo_particles *particles)
{
    lmo_norm *norm;
    ASSERT_OK(lmo_norm_create_scion(context, LMO_SCION_SPECTRAL, 2, 3, &norm));
    lmo_stepper *stepper = make_stepper(particles, KEEP(norm), 0, 0.05);
    ASSERT_OK(lmo_stepper_set_weight_decay(stepper, 1));
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.8));
    return stepper;
}

static void add_score(lmo_stepper *stepper, stepper_kind kind)
{
    lmo_objective *score;
    if (kind == FITTED_SCORE)
        ASSERT_OK(lmo_objective_create_gaussian_score(context, &score));
    else
        ASSERT_OK(lmo_objective_create_kde_score(context, 0, &score));
    ASSERT_OK(lmo_stepper_set_drift(
        stepper, kind == FITTED_SCORE ? LMO_DRIFT_SCORE_CORRECTED : LMO_DRIFT_DETERMINISTIC,
        KEEP(score)));
    ASSERT_OK(lmo_stepper_set_annealing(stepper, 1));
}

static lmo_stepper *make_manual(stepper_kind kind, lmo_particles *particles)
{
    lmo_stepper *stepper = make_stepper(particles, make_lp_norm(kind == INJECTED ? 2 : 3), 1, 0.05);
    ASSERT_OK(lmo_stepper_set_temperature(stepper, 0.02));
    ASSERT_OK(lmo_stepper_set_momentum(stepper, 0.5));
    ASSERT_OK(lmo_stepper_set_adaptive(
        stepper, kind % 2 ? LMO_ADAPTIVE_PER_PARTICLE : LMO_ADAPTIVE_GLOBAL, 0.5));
    if (kind == SCHEDULED_NESTEROV) {
        ASSERT_OK(lmo_stepper_set_nesterov(stepper, 1));
        ASSERT_OK(lmo_stepper_set_schedule(stepper, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_COSINE,
                                           0.01, 15));
        ASSERT_OK(
            lmo_stepper_set_schedule(stepper, LMO_SETTING_TEMPERATURE, LMO_SCHEDULE_LINEAR, 0, 12));
    } else if (kind == INJECTED) {
        ASSERT_OK(lmo_stepper_set_injection(stepper, 0.3));
        ASSERT_OK(lmo_stepper_set_schedule(stepper, LMO_SETTING_INJECTION, LMO_SCHEDULE_GEOMETRIC,
                                           0.03, 18));
    } else if (kind == FITTED_SCORE || kind == DENSITY_SCORE) {
        add_score(stepper, kind);
    }
    return stepper;
}

scenario make_scenario(int index, lmo_dtype dtype, lmo_particles *particles)
{
    const objective_kind kind = table[index].objective;
    seed_random(200 + (uint64_t)index);
    scenario made = {make_objective(kind, dtype), NULL,
                     kind >= NETWORK ? LMO_METHOD_NONE : LMO_METHOD_DIRECT};
    if (kind == SORTED || kind == SLICED || kind == GRID)
        made.method = kind == SORTED   ? LMO_METHOD_SORTED
                      : kind == SLICED ? LMO_METHOD_SLICED
                                       : LMO_METHOD_GRID;
    if (table[index].stepper == AUTOMATIC) {
        ASSERT_OK(lmo_stepper_create_auto(context, particles, made.objective, SCENARIO_STEPS,
                                          &made.stepper));
        KEEP(made.stepper);
    } else {
        made.stepper = table[index].stepper == SCION ? make_scion(particles)
                                                     : make_manual(table[index].stepper, particles);
    }
    ASSERT_OK(lmo_stepper_set_seed(made.stepper, 77));
    return made;
}
