/* Between the units of the files and those that the flow works in. */
#ifndef FLOW_UNITS_H
#define FLOW_UNITS_H

#include "inputs.h"

/* A file's number is origin + scale·(the flow's). A column that holds one value throughout both
 * clouds has scale 0, so it comes back exactly. */
typedef struct unit {
    double origin, scale;
} unit;

/* One for each column, which the caller frees. */
unit *choose_units(const inputs *clouds, bool standardise);

double to_flow_units(unit column, double value);
double to_file_units(unit column, double value);

/* In the flow's units. */
typedef struct lengths {
    double distance; /* the root mean square from a source point to a target point */
    double spread;   /* that from a target point to the target's mean */
} lengths;

lengths measure_lengths(const inputs *clouds, const unit *units);

#endif
