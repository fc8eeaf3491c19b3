/* Gives one photograph the colours of another. Its colours are particles in the colour cube, and
 * flow to those of the other along the sliced energy distance. */
#include "grade.h"
#include "photo.h"

#include <lmo/lmo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLICES = 12,
    STEPS = 200,
    COLOURS = 1 << 24
};

static const char usage[] =
    "usage: colour-transfer PHOTO MODEL OUTPUT [LIGHTNESS]\n"
    "Writes PHOTO, in the colours of MODEL, to OUTPUT. Each is a PNG or JPEG file.\n"
    "LIGHTNESS, from 0 to 1, is how far light and shade follow MODEL too. The default is 0.5.\n";

/* A photograph's distinct colours. Each weighs as much as its pixels show. */
typedef struct palette {
    int64_t count;
    uint8_t (*colours)[3];
    float *points, *weights;
} palette;

static void *zeros(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory) {
        perror("colour-transfer");
        exit(EXIT_FAILURE);
    }
    return memory;
}

static palette find_palette(photo image)
{
    palette self = {0};
    int64_t *totals = zeros(COLOURS, sizeof *totals);
    for (const pixel *p = image.pixels; p < image.pixels + (int64_t)image.width * image.height;
         p++) {
        int64_t *total = &totals[p->colour[0] | p->colour[1] << 8 | p->colour[2] << 16];
        self.count += *total == 0 && p->alpha > 0;
        *total += p->alpha;
    }
    self.colours = zeros(self.count, sizeof *self.colours);
    self.points = zeros(3 * self.count, sizeof *self.points);
    self.weights = zeros(self.count, sizeof *self.weights);
    for (int64_t code = 0, row = 0; row < self.count; code++) {
        if (totals[code] == 0)
            continue;
        for (int k = 0; k < 3; k++)
            self.points[3 * row + k] = self.colours[row][k] = (uint8_t)(code >> 8 * k);
        self.weights[row++] = (float)totals[code];
    }
    free(totals);
    return self;
}

static void free_palette(palette self)
{
    free(self.colours);
    free(self.points);
    free(self.weights);
}

/* Moves the points of `own` in place. */
static bool flow(palette own, palette model)
{
    lmo_context *context = NULL;
    lmo_particles *particles = NULL, *target = NULL;
    lmo_kernel *kernel = NULL;
    lmo_objective *energy = NULL;
    lmo_stepper *stepper = NULL;

    const bool failed =
        lmo_context_create(&context) ||
        lmo_particles_wrap(context, lmo_span_f32(own.points, own.count, 3), &particles) ||
        lmo_particles_set_weights(particles, lmo_view_f32(own.weights, own.count, 1)) ||
        lmo_particles_create(context, lmo_view_f32(model.points, model.count, 3), &target) ||
        lmo_particles_set_weights(target, lmo_view_f32(model.weights, model.count, 1)) ||
        lmo_kernel_create(context, LMO_KERNEL_ENERGY, 1.0, &kernel) ||
        lmo_objective_create_mmd(context, kernel, target, &energy) ||
        lmo_objective_set_slices(energy, SLICES) ||
        lmo_stepper_create_auto(context, particles, energy, STEPS, &stepper) ||
        lmo_stepper_run(stepper, energy, STEPS);
    if (failed)
        (void)fprintf(stderr, "colour-transfer: %s\n", lmo_context_message(context));

    lmo_stepper_destroy(stepper);
    lmo_objective_destroy(energy);
    lmo_kernel_destroy(kernel);
    lmo_particles_destroy(target);
    lmo_particles_destroy(particles);
    lmo_context_destroy(context);
    return !failed;
}

static void repaint(photo image, palette moved, double lightness)
{
    grade *shifts = zeros(1, sizeof *shifts);
    for (int64_t i = 0; i < moved.count; i++)
        add_to_grade(shifts, moved.colours[i], moved.points + 3 * i, (double)moved.weights[i]);
    smooth_grade(shifts);
    for (int i = 0; i < image.width * image.height; i++)
        apply_grade(shifts, lightness, image.pixels[i].colour);
    free(shifts);
}

static bool transfer(photo image, photo model, double lightness)
{
    const palette own = find_palette(image), wanted = find_palette(model);
    const bool moved = flow(own, wanted);
    if (moved)
        repaint(image, own, lightness);
    free_palette(own);
    free_palette(wanted);
    return moved;
}

static bool parse_share(const char *text, double *share)
{
    char *end;
    *share = strtod(text, &end);
    return end > text && *end == '\0' && *share >= 0 && *share <= 1;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return fputs(usage, stdout) == EOF;
    double lightness = 0.5;
    if (argc != 4 && !(argc == 5 && parse_share(argv[4], &lightness))) {
        (void)fputs(usage, stderr);
        return 2;
    }
    photo image = {0}, model = {0};
    const bool done = read_photo(argv[1], &image) && read_photo(argv[2], &model) &&
                      can_write_photo(argv[3], image) && transfer(image, model, lightness) &&
                      write_photo(argv[3], image);
    free_photo(image);
    free_photo(model);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
