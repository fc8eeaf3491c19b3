/* The sum over all pairs, for points whose geometry has been chosen. */
#ifndef LMO_REDUCE_DIRECT_DIRECT_H
#define LMO_REDUCE_DIRECT_DIRECT_H

#include "reduce/direct/geometry.h"

/* In this process, and with the points of evaluation divided among the ranks of a team. */
lmo_status lmo_direct_sum(lmo_context *context, const lmo_reduction *reduction,
                          lmo_geometry geometry);
lmo_status lmo_divided_sum(lmo_context *context, const lmo_reduction *reduction,
                           lmo_geometry geometry);

lmo_status lmo_direct_reserve(lmo_context *context, const lmo_reduction *reduction);

#endif
