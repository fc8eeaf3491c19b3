/* What the program tells of a run. */
#ifndef FLOW_REPORT_H
#define FLOW_REPORT_H

#include "job.h"

bool report_choices(const job *work);
bool report_end(const job *work);

/* Of the figure that the trace follows. */
const char *distance_name(const job *work);

#endif
