/* Saving a match's map, and moving another table by it. */
#ifndef FLOW_MAP_H
#define FLOW_MAP_H

#include "job.h"

/* Fails before the run if --save-map is given and the task has no map. */
bool check_has_map(const job *work);

bool save_map(const job *work);

/* The whole of a job with --apply. */
bool apply_map(job *work);

#endif
