/* The three rings of Chen et al. (2024): 300 particles start in a speck, and flow onto the target.
 * This runs four flows, prints how far each ends from the target, and draws them as SVG.
 *
 *     three_rings [PICTURE.svg]
 */
#include <lmo/lmo.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RING = 100,
    N = 3 * RING,
    FLOWS = 4
};

typedef struct cloud {
    double point[N][2];
} cloud;

typedef struct flow {
    const char *objective, *stepper;
    int steps;
    lmo_kernel_kind kernel;
    double lambda;    /* 0 for MMD */
    double step_size; /* 0 for the automatic stepper */
} flow;

static const flow flows[FLOWS] = {
    {"Gaussian MMD", "gradient descent", 20000, LMO_KERNEL_GAUSSIAN, 0, 0.1},
    {"Gaussian DrMMD", "gradient descent", 20000, LMO_KERNEL_GAUSSIAN, 1e-3, 2e-4},
    {"Gaussian DrMMD", "automatic", 1000, LMO_KERNEL_GAUSSIAN, 1e-3, 0},
    {"energy MMD", "automatic", 1000, LMO_KERNEL_ENERGY, 0, 0},
};

static void make_clouds(cloud *start, cloud *target)
{
    const double turn = 2 * acos(-1);
    for (int i = 0; i < N; i++) {
        const int ring = i / RING;
        target->point[i][0] = 0.3 * cos(turn * i / RING);
        target->point[i][1] = 0.3 * sin(turn * i / RING) - 0.75 * ring;
        /* Normal quantiles along a sunflower's spiral: N((0, -0.3), 0.01² I), with no generator. */
        const double radius = 0.01 * sqrt(-2 * log((i + 0.5) / N));
        const double angle = turn * i * (sqrt(5) - 1) / 2;
        start->point[i][0] = radius * cos(angle);
        start->point[i][1] = radius * sin(angle) - 0.3;
    }
}

/* Moves `x` in place, or says why it could not. */
static bool run(const flow *f, cloud *x, const cloud *y)
{
    lmo_context *context = NULL;
    lmo_particles *particles = NULL, *target = NULL;
    lmo_kernel *kernel = NULL;
    lmo_norm *norm = NULL;
    lmo_objective *objective = NULL;
    lmo_stepper *stepper = NULL;

    const bool failed =
        lmo_context_create(&context) ||
        lmo_particles_wrap(context, lmo_span_f64((double *)x->point, N, 2), &particles) ||
        lmo_particles_create(context, lmo_view_f64((const double *)y->point, N, 2), &target) ||
        lmo_kernel_create(context, f->kernel, 0.15, &kernel) ||
        lmo_norm_create_lp(context, 2, &norm) ||
        (f->lambda > 0 ? lmo_objective_create_drmmd(context, kernel, target, f->lambda, &objective)
                       : lmo_objective_create_mmd(context, kernel, target, &objective)) ||
        (f->step_size > 0
             ? lmo_stepper_create(context, particles, norm, 1, f->step_size, &stepper)
             : lmo_stepper_create_auto(context, particles, objective, f->steps, &stepper)) ||
        lmo_stepper_run(stepper, objective, f->steps);
    if (failed)
        fprintf(stderr, "three_rings: %s\n", lmo_context_message(context));

    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(objective);
    lmo_norm_destroy(norm);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    lmo_particles_destroy(particles);
    lmo_context_destroy(context);
    return !failed;
}

static double squared_distance(const double *a, const double *b)
{
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]);
}

/* One round of Bertsekas's auction: each particle without a point of the target outbids the owner
 * of its best one. The matching's mean cost is then within `increment` of the least. */
static void auction(const cloud *x, const cloud *y, double increment, double price[N], int owner[N])
{
    for (int j = 0; j < N; j++)
        owner[j] = -1;
    for (int i = 0; i < N; i++) {
        for (int bidder = i; bidder >= 0;) {
            double best = HUGE_VAL, second = HUGE_VAL;
            int choice = 0;
            for (int j = 0; j < N; j++) {
                const double cost = squared_distance(x->point[bidder], y->point[j]) + price[j];
                if (cost < best) {
                    second = best;
                    best = cost;
                    choice = j;
                } else if (cost < second) {
                    second = cost;
                }
            }
            price[choice] += second - best + increment;
            const int outbid = owner[choice];
            owner[choice] = bidder;
            bidder = outbid;
        }
    }
}

/* W₂: the root mean square distance under the best matching. Its square is right to 1e-12. */
static double wasserstein(const cloud *x, const cloud *y)
{
    double price[N] = {0}, sum = 0;
    int owner[N];
    for (int digits = 1; digits <= 12; digits++)
        auction(x, y, pow(10, -digits), price, owner);
    for (int j = 0; j < N; j++)
        sum += squared_distance(x->point[owner[j]], y->point[j]);
    return sqrt(sum / N);
}

/* Lays the rings on their side, and returns the number of points that are out of view. */
static int draw_cloud(FILE *svg, const cloud *x, double radius, const char *colour)
{
    int hidden = 0;
    for (int i = 0; i < N; i++) {
        const double across = -165 * (x->point[i][1] + 0.75), down = -165 * x->point[i][0];
        if (fabs(across) < 195 && fabs(down) < 65)
            fprintf(svg, "<circle cx='%.1f' cy='%.1f' r='%g' fill='%s'/>\n", across, down, radius,
                    colour);
        else
            hidden++;
    }
    return hidden;
}

static void draw_flow(FILE *svg, int panel, const cloud *x, const cloud *target, double distance)
{
    const flow *f = &flows[panel];
    fprintf(svg, "<g transform='translate(%d %d)'>\n", 200 + panel % 2 * 400,
            120 + panel / 2 * 200);
    fprintf(svg, "<text y='-92' font-weight='bold'>%s, %s</text>\n", f->objective, f->stepper);
    fprintf(svg, "<text y='-73'>W₂ = %.5f after %d steps</text>\n", distance, f->steps);
    draw_cloud(svg, target, 4, "#ddd");
    const int stranded = draw_cloud(svg, x, 1.4, "#0b5cad");
    if (stranded > 0)
        fprintf(svg, "<text y='75' fill='#b22'>and %d stranded out of view</text>\n", stranded);
    fputs("</g>\n", svg);
}

int main(int argc, char **argv)
{
    const char *picture = argc > 1 ? argv[1] : "three_rings.svg";
    FILE *svg = fopen(picture, "w");
    if (!svg) {
        perror(picture);
        return EXIT_FAILURE;
    }
    fputs("<svg xmlns='http://www.w3.org/2000/svg' width='800' height='400' viewBox='0 0 800 400' "
          "font-family='sans-serif' font-size='14' text-anchor='middle'>\n"
          "<rect width='800' height='400' fill='white'/>\n",
          svg);

    cloud start, target;
    make_clouds(&start, &target);
    printf("%d particles start at a distance W₂ = %.2g from three rings.\n\n", N,
           wasserstein(&start, &target));
    printf("%-16s %-17s %6s  %s\n", "objective", "stepper", "steps", "W₂ at the end");
    for (int i = 0; i < FLOWS; i++) {
        const flow *f = &flows[i];
        cloud x = start;
        if (!run(f, &x, &target)) {
            fclose(svg);
            return EXIT_FAILURE;
        }
        const double distance = wasserstein(&x, &target);
        printf("%-16s %-17s %6d  %.5f\n", f->objective, f->stepper, f->steps, distance);
        draw_flow(svg, i, &x, &target, distance);
    }

    fputs("</svg>\n", svg);
    if (ferror(svg) | fclose(svg)) {
        perror(picture);
        return EXIT_FAILURE;
    }
    printf("\nThe picture is %s\n", picture);
    return EXIT_SUCCESS;
}
