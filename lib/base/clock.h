/* Time, for waits and polls. No result depends on it. */
#ifndef LMO_BASE_CLOCK_H
#define LMO_BASE_CLOCK_H

#include <time.h>

static inline double lmo_seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
