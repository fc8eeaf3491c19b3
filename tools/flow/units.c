#include "units.h"

#include "allocate.h"

#include <math.h>

static unit choose_unit(statistics source, statistics target, bool standardise)
{
    if (fmin(source.least, target.least) == fmax(source.most, target.most))
        return (unit){target.least, 0};
    if (!standardise)
        return (unit){0, 1};
    /* Where the target is constant, the source's distance from it is the only length. */
    return (unit){target.mean, target.deviation > 0
                                   ? target.deviation
                                   : hypot(source.deviation, source.mean - target.mean)};
}

unit *choose_units(const inputs *clouds, bool standardise)
{
    unit *units = allocate(clouds->target.points.cols, sizeof *units);
    for (int64_t col = 0; col < clouds->target.points.cols; col++)
        units[col] = choose_unit(cloud_statistics(&clouds->source, col),
                                 cloud_statistics(&clouds->target, col), standardise);
    return units;
}

double to_flow_units(unit column, double value)
{
    return column.scale > 0 ? (value - column.origin) / column.scale : 0;
}

double to_file_units(unit column, double value)
{
    return column.origin + column.scale * value;
}

lengths measure_lengths(const inputs *clouds, const unit *units)
{
    lengths found = {0};
    for (int64_t col = 0; col < clouds->target.points.cols; col++) {
        const double scale = units[col].scale;
        if (scale == 0)
            continue;
        const statistics source = cloud_statistics(&clouds->source, col);
        const statistics target = cloud_statistics(&clouds->target, col);
        const double gap =
            hypot(source.mean - target.mean, hypot(source.deviation, target.deviation));
        found.distance = hypot(found.distance, gap / scale);
        found.spread = hypot(found.spread, target.deviation / scale);
    }
    return found;
}
