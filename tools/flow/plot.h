/* The picture of a run: the clouds on the left, and the trace on the right. */
#ifndef FLOW_PLOT_H
#define FLOW_PLOT_H

#include "problem.h"

bool save_plot(const char *path, const problem *task, const table *result, const table *trace);

#endif
