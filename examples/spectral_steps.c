/* Spectral steps with momentum on weight matrices that the caller owns.
 *
 * A linear network of two layers learns a map whose singular values span a factor of 100. Spectral
 * steps move along all singular directions at one pace, so the small ones are not left for last.
 * Each matrix is one particle with a stepper of its own, and is updated in place. */
#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>

enum {
    INPUTS = 12,
    HIDDEN = 32,
    OUTPUTS = 8,
    STEPS = 200
};

typedef struct network {
    float first[HIDDEN][INPUTS];
    float second[OUTPUTS][HIDDEN];
} network;

/* ½‖second·first − target‖², and its gradient. */
static double find_loss(const network *weights, network *gradient)
{
    double loss = 0;
    *gradient = (network){0};
    for (int out = 0; out < OUTPUTS; out++)
        for (int in = 0; in < INPUTS; in++) {
            float error = out == in ? -powf(0.01F, (float)out / (OUTPUTS - 1)) : 0;
            for (int k = 0; k < HIDDEN; k++)
                error += weights->second[out][k] * weights->first[k][in];
            for (int k = 0; k < HIDDEN; k++) {
                gradient->second[out][k] += error * weights->first[k][in];
                gradient->first[k][in] += error * weights->second[out][k];
            }
            loss += (double)(error * error) / 2;
        }
    return loss;
}

/* The stepper holds on to what it needs, so the other handles can go at once. */
static int make_stepper(lmo_context *context, void *weights, int64_t rows, int64_t cols,
                        lmo_stepper **out)
{
    lmo_particles *matrix = NULL;
    lmo_norm *norm = NULL;
    const int failed =
        lmo_particles_wrap(context, lmo_span_f32(weights, 1, rows * cols), &matrix) ||
        lmo_norm_create_scion(context, LMO_SCION_SPECTRAL, rows, cols, &norm) ||
        lmo_stepper_create(context, matrix, norm, 0, 0.05, out) ||
        lmo_stepper_set_momentum(*out, 0.8) ||
        lmo_stepper_set_schedule(*out, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_GEOMETRIC, 1e-4, STEPS);
    lmo_norm_destroy(norm);
    lmo_particles_destroy(matrix);
    return failed;
}

static int step(lmo_stepper *stepper, const void *gradient, size_t bytes)
{
    const int64_t count = (int64_t)(bytes / sizeof(float));
    return lmo_stepper_step(stepper, lmo_view_f32(gradient, 1, count)) != LMO_OK;
}

int main(void)
{
    network weights = {0};
    network gradient;
    for (int k = 0; k < HIDDEN; k++)
        for (int in = 0; in < INPUTS; in++)
            weights.first[k][in] = sinf((float)((k + 1) * (in + 1))) / 4;

    lmo_context *context = NULL;
    lmo_stepper *first = NULL, *second = NULL;
    int failed = lmo_context_create(&context) ||
                 make_stepper(context, weights.first, HIDDEN, INPUTS, &first) ||
                 make_stepper(context, weights.second, OUTPUTS, HIDDEN, &second);
    for (int k = 0; k <= STEPS && !failed; k++) {
        const double loss = find_loss(&weights, &gradient);
        if (k % 50 == 0)
            printf("step %3d  loss %.2e\n", k, loss);
        failed = k < STEPS && (step(first, gradient.first, sizeof gradient.first) ||
                               step(second, gradient.second, sizeof gradient.second));
    }
    if (failed)
        fprintf(stderr, "%s\n", lmo_context_message(context));

    lmo_stepper_destroy(second);
    lmo_stepper_destroy(first);
    lmo_context_destroy(context);
    return failed;
}
