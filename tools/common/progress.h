/* The progress bar, which shows only when standard error is a terminal and notes are wanted. */
#ifndef TOOLS_PROGRESS_H
#define TOOLS_PROGRESS_H

#include <stdbool.h>

typedef struct progress {
    double first_share;
    double started, drawn; /* by seconds_now() */
    bool on_terminal;
} progress;

double seconds_now(void);

/* A share of the work, from 0 to 1. The time that is left follows from the first one shown. */
progress progress_start(void);
void progress_show(progress *bar, double share);
void progress_erase(const progress *bar);

#endif
