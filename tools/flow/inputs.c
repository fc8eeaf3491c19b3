#include "inputs.h"

#include "file.h"
#include "message.h"
#include "number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool normalise_weights(table *weights, int64_t points)
{
    if (weights->rows == 1 && weights->cols == points && !weights->names)
        *weights = (table){points, 1, weights->values, NULL};
    if (weights->rows != points || weights->cols != 1)
        return FAIL("there are %" PRId64 " rows of %" PRId64 " numbers; give one weight for each "
                    "of the %" PRId64 " points, in one column",
                    weights->rows, weights->cols, points);
    double largest = 0, total = 0;
    for (int64_t row = 0; row < points; row++) {
        if (weights->values[row] < 0)
            return FAIL("weight %" PRId64 " is %g; none may be negative", row + 1,
                        weights->values[row]);
        largest = fmax(largest, weights->values[row]);
    }
    if (largest == 0)
        return FAIL("every weight is 0; one must be positive");
    for (int64_t row = 0; row < points; row++)
        total += weights->values[row] / largest;
    for (int64_t row = 0; row < points; row++)
        weights->values[row] = weights->values[row] / largest / total;
    return true;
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

static bool load_cloud(const options *given, const char *path, const char *weights, cloud *loaded)
{
    text_hints hints = {
        .decimal = (const char[]){0, [DECIMAL_POINT] = '.', [DECIMAL_COMMA] = ','}[given->decimal],
        .header = given->header      ? HEADER_PRESENT
                  : given->no_header ? HEADER_ABSENT
                                     : HEADER_UNKNOWN,
    };
    TRY(load_table(path, hints, &loaded->points));
    if (given->precision == LMO_F32 && !check_fits_float(loaded))
        return FAIL("%s: %s", path, failure());
    if (!weights)
        return true;
    /* A first weight of 0 is no puzzle, since a header of 0 would make one weight too many. */
    hints = (text_hints){.decimal = hints.decimal, .header = HEADER_ABSENT, .one_column = true};
    TRY(load_table(weights, hints, &loaded->weights));
    return normalise_weights(&loaded->weights, loaded->points.rows) ||
           FAIL("%s: %s", weights, failure());
}

static bool check_columns(const options *given, const table *source, const table *target)
{
    if (source->cols != target->cols)
        return FAIL("%s has %" PRId64 " columns and %s has %" PRId64 "; they need the same columns",
                    given->source, source->cols, given->target, target->cols);
    for (int64_t col = 0; source->names && target->names && col < source->cols; col++) {
        if (strcasecmp(source->names[col], target->names[col]) == 0)
            continue;
        /* --header covers both files, so it could cost the one without a header its first point. */
        if (given->header && (is_number(source->names[col]) || is_number(target->names[col])))
            return FAIL("--header names column %" PRId64 " \"%s\" in %s and \"%s\" in %s, so one "
                        "of those rows may be a point; give both files the same header",
                        col + 1, source->names[col], given->source, target->names[col],
                        given->target);
        for (int64_t other = 0; other < target->cols; other++)
            if (strcasecmp(source->names[col], target->names[other]) == 0)
                return FAIL("\"%s\" is column %" PRId64 " of %s and column %" PRId64 " of %s; put "
                            "the columns in the same order",
                            source->names[col], col + 1, given->source, other + 1, given->target);
    }
    return true;
}

bool load_inputs(const options *given, inputs *clouds)
{
    if (given->source)
        TRY(load_cloud(given, given->source, given->source_weights, &clouds->source));
    TRY(load_cloud(given, given->target, given->target_weights, &clouds->target));
    if (given->source)
        return check_columns(given, &clouds->source.points, &clouds->target.points);
    clouds->source.points = cloud_sample(&clouds->target, given->count, (uint64_t)given->seed);
    return true;
}

void inputs_free(inputs *clouds)
{
    cloud_free(&clouds->source);
    cloud_free(&clouds->target);
}

char *const *column_names(const inputs *clouds)
{
    return clouds->source.points.names ? clouds->source.points.names : clouds->target.points.names;
}
