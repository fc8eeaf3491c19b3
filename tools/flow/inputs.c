#include "inputs.h"

#include "load.h"
#include "message.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static void normalise_weights(cloud *loaded)
{
    const table *points = &loaded->points;
    if (!points->weights)
        return;
    loaded->weights = table_create(points->rows, 1, NULL);
    double largest = 0, total = 0;
    for (int64_t row = 0; row < points->rows; row++)
        largest = fmax(largest, points->weights[row]);
    for (int64_t row = 0; row < points->rows; row++)
        total += points->weights[row] / largest;
    for (int64_t row = 0; row < points->rows; row++)
        loaded->weights.values[row] = points->weights[row] / largest / total;
}

static bool check_fits_float(const cloud *loaded)
{
    for (int64_t col = 0; col < loaded->points.cols; col++) {
        const statistics column = cloud_statistics(&(cloud){.points = loaded->points}, col);
        const double size = fmax(-column.least, column.most), range = column.most - column.least;
        const double rounding = fmax(size * (double)FLT_EPSILON, (double)FLT_TRUE_MIN);
        if (size > (double)FLT_MAX || (range > 0 && rounding > 0.01 * range))
            return FAIL("column %" PRId64 " runs from %.15g to %.15g, which f32 cannot resolve; "
                        "use --precision f64",
                        col + 1, column.least, column.most);
    }
    return true;
}

static bool prepare(const options *given, const char *path, cloud *loaded)
{
    table_widen(&loaded->points);
    normalise_weights(loaded);
    return given->precision != LMO_F32 || check_fits_float(loaded) ||
           FAIL("%s: %s", path, failure());
}

bool load_inputs(const options *given, inputs *clouds)
{
    TRY(load_tables(&given->tables,
                    (table_file){given->source, given->source_weights, &clouds->source.points},
                    (table_file){given->target, given->target_weights, &clouds->target.points}));
    TRY(prepare(given, given->target, &clouds->target));
    if (given->source)
        return prepare(given, given->source, &clouds->source);
    clouds->source.points = cloud_sample(&clouds->target, given->count, (uint64_t)given->seed);
    return true;
}

void inputs_free(inputs *clouds)
{
    cloud_free(&clouds->source);
    cloud_free(&clouds->target);
}
