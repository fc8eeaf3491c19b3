/* The progress bar, which shows only when standard error is a terminal. */
#ifndef FLOW_PROGRESS_H
#define FLOW_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    int64_t first_step, steps;
    double started, drawn; /* by seconds_now() */
    bool on_terminal;
} progress;

double seconds_now(void);

progress progress_start(int64_t first_step, int64_t steps);
void progress_show(progress *bar, int64_t step);
void progress_erase(const progress *bar);

#endif
