/* The energy distance from a few points to a large dataset, in one pass and little memory. */
#ifndef LMO_REDUCE_SORTED_CRAMER_H
#define LMO_REDUCE_SORTED_CRAMER_H

#include "particles/dataset.h"

/* An estimate from `slices` directions, good to a few per cent. It is collective. */
lmo_status lmo_estimate_energy_distance(lmo_context *context, lmo_measure points,
                                        const lmo_dataset *data, int64_t slices, double *distance);

#endif
