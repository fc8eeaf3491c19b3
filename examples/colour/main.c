/* Gives one photograph the colours of another, by matching the two as clouds in the colour cube. */
#include "photo.h"

#include <lmo/lmo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLOURS = 1 << 24
};

/* In levels of 255. A finer match would tear close colours apart, and turn noise into speckle. */
#define BLUR 60

static const char usage[] =
    "usage: colour-transfer PHOTO MODEL OUTPUT [LIGHTNESS]\n"
    "Writes PHOTO, in the colours of MODEL, to OUTPUT. Each is a PNG or JPEG file.\n"
    "LIGHTNESS, from 0 to 1, is how far light and shade follow MODEL too. The default is 0.5.\n";

/* A photograph's distinct colours. Each weighs as much as its pixels show. */
typedef struct palette {
    int64_t count;
    float *points, *weights;
    int64_t *rows; /* of each of the 2²⁴ colours, from 1; 0 for one that is absent */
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

static int64_t *row_of(palette self, const pixel *p)
{
    return &self.rows[p->colour[0] | p->colour[1] << 8 | p->colour[2] << 16];
}

static palette find_palette(photo image)
{
    palette self = {.rows = zeros(COLOURS, sizeof *self.rows)};
    for (const pixel *p = image.pixels; p < image.pixels + (int64_t)image.width * image.height;
         p++) {
        int64_t *total = row_of(self, p); /* until the rows are numbered */
        self.count += *total == 0 && p->alpha > 0;
        *total += p->alpha;
    }
    self.points = zeros(3 * self.count, sizeof *self.points);
    self.weights = zeros(self.count, sizeof *self.weights);
    for (int64_t code = 0, row = 0; row < self.count; code++) {
        if (self.rows[code] == 0)
            continue;
        for (int k = 0; k < 3; k++)
            self.points[3 * row + k] = (uint8_t)(code >> 8 * k);
        self.weights[row] = (float)self.rows[code];
        self.rows[code] = ++row;
    }
    return self;
}

static void free_palette(palette self)
{
    free(self.points);
    free(self.weights);
    free(self.rows);
}

static bool match(palette own, palette model, float *moved)
{
    lmo_context *context = NULL;
    lmo_particles *source = NULL, *target = NULL;
    lmo_task *task = NULL;

    const bool failed =
        lmo_context_create(&context) ||
        lmo_particles_wrap(context, lmo_span_f32(own.points, own.count, 3), &source) ||
        lmo_particles_set_weights(source, lmo_view_f32(own.weights, own.count, 1)) ||
        lmo_particles_wrap(context, lmo_span_f32(model.points, model.count, 3), &target) ||
        lmo_particles_set_weights(target, lmo_view_f32(model.weights, model.count, 1)) ||
        lmo_task_create_match(context, source, target, &task) || lmo_task_set_blur(task, BLUR) ||
        lmo_task_run(task) || lmo_task_read_points(task, lmo_span_f32(moved, own.count, 3));
    if (failed)
        (void)fprintf(stderr, "colour-transfer: %s\n", lmo_context_message(context));

    lmo_task_destroy(task);
    lmo_particles_destroy(target);
    lmo_particles_destroy(source);
    lmo_context_destroy(context);
    return !failed;
}

/* `lightness` is the share to take of the change in lightness. */
static void repaint(pixel *p, const float moved[3], double lightness)
{
    static const double luma[3] = {0.299, 0.587, 0.114};
    double withheld = 0;
    for (int k = 0; k < 3; k++)
        withheld += (1 - lightness) * luma[k] * ((double)moved[k] - p->colour[k]);
    for (int k = 0; k < 3; k++)
        p->colour[k] = (uint8_t)lround(fmin(fmax((double)moved[k] - withheld, 0), 255));
}

static bool transfer(photo image, photo model, double lightness)
{
    const palette own = find_palette(image), wanted = find_palette(model);
    float *moved = zeros(3 * own.count, sizeof *moved);
    const bool matched = match(own, wanted, moved);
    for (int i = 0; matched && i < image.width * image.height; i++) {
        const int64_t row = *row_of(own, &image.pixels[i]);
        if (row > 0)
            repaint(&image.pixels[i], moved + 3 * (row - 1), lightness);
    }
    free(moved);
    free_palette(own);
    free_palette(wanted);
    return matched;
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
