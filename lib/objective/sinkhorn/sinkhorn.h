/* What the rest of the library asks of the Sinkhorn divergence. */
#ifndef LMO_OBJECTIVE_SINKHORN_SINKHORN_H
#define LMO_OBJECTIVE_SINKHORN_SINKHORN_H

#include "objective/objective.h"
#include "particles/statistics.h"

#include <lmo/approximation.h>
#include <lmo/sinkhorn.h>

/* The default for a target of this spread. */
double lmo_usual_blur(lmo_spread spread);

/* That of its last sum, or LMO_METHOD_NONE for an objective of another class. */
lmo_method lmo_sinkhorn_method(const lmo_objective *objective);

#endif
