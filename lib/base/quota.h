/* The processors and memory that the machine has, as far as Linux's control groups allow. */
#ifndef LMO_BASE_QUOTA_H
#define LMO_BASE_QUOTA_H

#include <stdint.h>

typedef struct lmo_quota {
    int64_t processors;
    double bytes;
} lmo_quota;

/* This process's. It is read once. */
lmo_quota lmo_process_quota(void);

/* Lowers `machine` to the limits of the process's groups and their ancestors, in either version of
 * cgroups. `root` stands before /proc and /sys. */
lmo_quota lmo_read_quota(const char *root, lmo_quota machine);

#endif
