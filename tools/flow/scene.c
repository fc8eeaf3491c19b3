#include "scene.h"

#include "allocate.h"
#include "message.h"

#include <lmo/projection.h>
#include <math.h>

enum {
    MOST_POINTS = 4000,
    MOST_NUMBERS = 1 << 23 /* in a layer before it is projected */
};

static double weight_of(weighted_points cloud, int64_t row)
{
    return cloud.weights ? cloud.weights[row] : 1;
}

/* All rows of positive weight, or a stratified sample by weight. The place within each stratum
 * follows the golden ratio, so that a regular order in the file leaves no pattern. */
static int64_t *choose_rows(weighted_points cloud, layer *shown)
{
    const int64_t rows = cloud.points.rows;
    const int64_t most =
        (int64_t)fmin(MOST_POINTS, fmax(100, MOST_NUMBERS / (double)cloud.points.cols));
    int64_t *chosen = allocate(most, sizeof *chosen), draws = 0;
    shown->weights = allocate(most, sizeof *shown->weights);
    double largest = 0, total = 0, passed = 0;
    for (int64_t row = 0; row < rows; row++)
        largest = fmax(largest, weight_of(cloud, row));
    for (int64_t row = 0; row < rows; row++)
        total += weight_of(cloud, row) / largest;
    for (int64_t row = 0; row < rows && shown->count < most; row++) {
        const double share = weight_of(cloud, row) / largest / total;
        const int64_t before = draws;
        passed += share * (double)most;
        while (draws < most && (double)draws + fmod((double)draws * 0.6180339887, 1) < passed)
            draws++;
        chosen[shown->count] = row;
        shown->weights[shown->count] =
            rows <= most ? share : (double)(draws - before) / (double)most;
        shown->count += shown->weights[shown->count] > 0;
    }
    return chosen;
}

static void gather(lmo_view points, const int64_t *rows, int64_t count, double *to)
{
    for (int64_t i = 0; i < count; i++)
        for (int64_t col = 0; col < points.cols; col++)
            *to++ = view_at(points, rows[i], col);
}

static void place_on_line(const double *values, layer *shown)
{
    for (int64_t i = 0; i < shown->count; i++) {
        shown->places[i][0] = values[i];
        shown->places[i][1] = 0;
        for (int64_t j = 0; j < shown->count; j++)
            shown->places[i][1] += values[j] <= values[i] ? shown->weights[j] : 0;
    }
}

static bool project(lmo_context *context, lmo_view scales, const layer *target, lmo_view all,
                    double *places)
{
    lmo_particles *cloud;
    const bool ok =
        lmo_particles_create(context, lmo_view_f64(all.data, target->count, all.cols), &cloud) ==
            LMO_OK &&
        lmo_particles_set_weights(cloud, lmo_view_f64(target->weights, target->count, 1)) ==
            LMO_OK &&
        lmo_principal_components(cloud, scales, all, lmo_span_f64(places, all.rows, 2)) == LMO_OK;
    lmo_particles_destroy(cloud);
    return ok || FAIL("cannot draw the plot: %s", lmo_context_message(context));
}

bool scene_create(lmo_context *context, const picture *run, scene *shown)
{
    layer *layers = shown->layers;
    int64_t *target_rows = choose_rows(run->target, &layers[LAYER_TARGET]);
    int64_t *result_rows = choose_rows(run->result, &layers[LAYER_RESULT]);
    layers[LAYER_START].count = run->start.data ? layers[LAYER_RESULT].count : 0;
    layers[LAYER_START].weights = layers[LAYER_RESULT].weights;

    const lmo_view clouds[] = {run->target.points, run->result.points, run->start};
    const int64_t total = layers[0].count + layers[1].count + layers[2].count, d = clouds[0].cols;
    double *all = allocate(total * d, sizeof *all);
    double(*places)[2] = allocate(total, sizeof *places);
    for (int64_t i = 0, first = 0; i < LAYER_COUNT; first += layers[i++].count) {
        const int64_t *rows = i == LAYER_TARGET ? target_rows : result_rows;
        layers[i].places = places + first;
        gather(clouds[i], rows, layers[i].count,
               d == 2 ? (double *)(places + first) : all + first * d);
        if (d == 1)
            place_on_line(all + first, &layers[i]);
    }
    const bool ok = d <= 2 || project(context, run->scales, &layers[LAYER_TARGET],
                                      lmo_view_f64(all, total, d), (double *)places);
    free(all);
    free(target_rows);
    free(result_rows);
    return ok;
}

void scene_free(scene *shown)
{
    free(shown->layers[LAYER_TARGET].places); /* with the others' after them */
    free(shown->layers[LAYER_TARGET].weights);
    free(shown->layers[LAYER_RESULT].weights);
}

static int by_size(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void scene_range(const scene *shown, int layer_count, int axis, double range[2])
{
    range[0] = HUGE_VAL;
    range[1] = -HUGE_VAL;
    for (const layer *each = shown->layers; each < shown->layers + layer_count; each++) {
        double *sorted = allocate(each->count, sizeof *sorted);
        for (int64_t i = 0; i < each->count; i++)
            sorted[i] = each->places[i][axis];
        qsort(sorted, (size_t)each->count, sizeof *sorted, by_size);
        /* Tukey's fences, around the middle nine tenths. */
        const int64_t tail = (each->count + 10) / 20;
        const double low = sorted[tail], high = sorted[each->count - 1 - tail];
        const double reach = high > low ? 3 * (high - low) : HUGE_VAL;
        for (int64_t i = 0; i < each->count; i++) {
            if (sorted[i] >= low - reach && sorted[i] <= high + reach) {
                range[0] = fmin(range[0], sorted[i]);
                range[1] = fmax(range[1], sorted[i]);
            }
        }
        free(sorted);
    }
    const double margin =
        range[1] > range[0] ? 0.04 * range[1] - 0.04 * range[0] : fmax(1, 0.01 * fabs(range[0]));
    range[0] -= margin;
    range[1] += margin;
}
