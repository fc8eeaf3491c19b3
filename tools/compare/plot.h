/* The picture of a comparison. */
#ifndef COMPARE_PLOT_H
#define COMPARE_PLOT_H

#include "job.h"

bool save_plot(const char *path, const job *work);

#endif
