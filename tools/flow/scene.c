#include "scene.h"

#include "allocate.h"
#include "message.h"

#include <lmo/projection.h>
#include <math.h>

enum {
    MOST_POINTS = 4000,
    MOST_NUMBERS = 1 << 23 /* in a layer before it is projected */
};

/* All rows of positive weight, or a sample by weight. They are for free(). */
static int64_t *choose_rows(lmo_context *context, int64_t rows, const double *weights, int64_t most,
                            layer *shown)
{
    int64_t *chosen = allocate(most, sizeof *chosen);
    shown->weights = allocate(most, sizeof *shown->weights);
    lmo_table *all = NULL;
    const bool is_drawn = rows > most && !lmo_table_create(context, "", rows, &all) &&
                          !lmo_table_set_weights(all, lmo_view_f64(weights, rows, 1)) &&
                          !lmo_table_draw_rows(all, chosen, most);
    lmo_table_destroy(all);
    double largest = weights && !is_drawn ? 0 : 1, total = 0;
    for (int64_t i = 0; weights && !is_drawn && i < rows; i++)
        largest = fmax(largest, weights[i]);
    for (int64_t i = 0; i < rows && i < most; i++) {
        const int64_t row = is_drawn ? chosen[i] : i;
        const double weight = weights && !is_drawn ? weights[i] / largest : 1;
        shown->count += weight > 0 && (shown->count == 0 || chosen[shown->count - 1] != row);
        if (weight > 0) {
            chosen[shown->count - 1] = row;
            shown->weights[shown->count - 1] += weight;
        }
        total += weight;
    }
    for (int64_t i = 0; i < shown->count; i++)
        shown->weights[i] /= total;
    return chosen;
}

/* From a table's own cells, or from points by its places. Among more than two columns a missing
 * number is drawn at the median. */
static void gather(const table *data, lmo_view points, const int64_t *rows, int64_t count,
                   int64_t d, double *to)
{
    for (const table_column *each = data->columns; each < data->columns + data->width; each++) {
        const int64_t col = each - data->columns;
        double quantiles[3] = {0, NAN, 0};
        for (int64_t i = 0; each->place >= 0 && each->place < d && i < count; i++) {
            const double value = points.data ? view_at(points, rows[i], each->place)
                                 : each->role == COLUMN_TEXT
                                     ? 0
                                     : view_at(table_view(data), rows[i], col);
            if (isnan(value) && isnan(quantiles[1]) && d > 2)
                lmo_table_read_quantiles(data->handle, col, quantiles, 3);
            to[i * d + each->place] = isnan(value) ? quantiles[1] : value;
        }
    }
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
    const table *named = run->source ? run->source : run->target;
    for (const table_column *each = named->columns; each < named->columns + named->width; each++) {
        shown->dimension += each->place >= 0 && each->kind != LMO_COLUMN_CATEGORY;
        if (each->place == 0 || each->place == 1)
            shown->names[each->place] = each->name;
    }
    const int64_t d = shown->dimension;
    if (d == 0)
        return FAIL("cannot draw the plot: there is no column of numbers");
    const int64_t most = (int64_t)fmin(MOST_POINTS, fmax(100, MOST_NUMBERS / (double)d));
    layer *layers = shown->layers;
    int64_t *target_rows =
        choose_rows(context, run->target->rows, run->target->weights, most, &layers[LAYER_TARGET]);
    int64_t *result_rows =
        choose_rows(context, run->result.rows, run->weights, most, &layers[LAYER_RESULT]);
    layers[LAYER_START].count = run->source ? layers[LAYER_RESULT].count : 0;
    layers[LAYER_START].weights = layers[LAYER_RESULT].weights;

    const int64_t total = layers[0].count + layers[1].count + layers[2].count;
    double *all = allocate(total * d, sizeof *all);
    double(*places)[2] = allocate(total, sizeof *places);
    bool ok = true;
    for (int64_t i = 0, first = 0; i < LAYER_COUNT && layers[i].count > 0;
         first += layers[i++].count) {
        layers[i].places = places + first;
        gather(i == LAYER_TARGET ? run->target : named,
               i == LAYER_RESULT ? run->result : lmo_view_none(),
               i == LAYER_TARGET ? target_rows : result_rows, layers[i].count, d,
               d == 2 ? (double *)(places + first) : all + first * d);
        if (d == 1)
            place_on_line(all + first, &layers[i]);
        ok =
            ok &&
            succeeded(context, lmo_table_create(context, "", layers[i].count, &layers[i].handle)) &&
            succeeded(context,
                      lmo_table_add_numbers(layers[i].handle, "",
                                            lmo_view_f64(places[first], layers[i].count, 2)));
    }
    ok = ok &&
         (d <= 2 || project(context, lmo_view_f64(run->scales.data, 1, d), &layers[LAYER_TARGET],
                            lmo_view_f64(all, total, d), (double *)places));
    free(all);
    free(target_rows);
    free(result_rows);
    return ok;
}

void scene_free(scene *shown)
{
    for (int i = 0; i < LAYER_COUNT; i++)
        lmo_table_destroy(shown->layers[i].handle);
    free(shown->layers[LAYER_TARGET].places); /* with the others' after them */
    free(shown->layers[LAYER_TARGET].weights);
    free(shown->layers[LAYER_RESULT].weights);
}
