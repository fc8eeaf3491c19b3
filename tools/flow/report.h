/* Telling the user what is about to run, and how close it came. */
#ifndef FLOW_REPORT_H
#define FLOW_REPORT_H

#include "problem.h"

void report_start(const problem *task);
/* After rehearse_step(). */
void report_method(const problem *task);
void report_end(const problem *task, const table *trace);

#endif
