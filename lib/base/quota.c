#include "base/quota.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static lmo_quota process_quota;

/* A file's first or second number. It is NaN if that is missing, "max" or -1, which set no limit.
 */
static double read_number(const char *folder, const char *name, int place)
{
    char path[2 * PATH_MAX];
    char text[64] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    char *rest = fgets(text, sizeof text, file);
    (void)fclose(file);
    double number = 0;
    for (int i = 0; rest && i <= place; i++)
        number = (double)strtoull(rest, &rest, 10);
    return number > 0 && text[0] != '-' ? number : (double)NAN;
}

static void apply_group(const char *folder, lmo_quota *quota)
{
    const double share = fmin(read_number(folder, "cpu.max", 0) / read_number(folder, "cpu.max", 1),
                              read_number(folder, "cpu.cfs_quota_us", 0) /
                                  read_number(folder, "cpu.cfs_period_us", 0));
    quota->processors = (int64_t)fmin((double)quota->processors, ceil(share));
    quota->bytes = fmin(quota->bytes, fmin(read_number(folder, "memory.max", 0),
                                           read_number(folder, "memory.limit_in_bytes", 0)));
}

/* A line is "number:controllers:path", with no controllers in version 2. A container may have its
 * own group mounted as the top one, so the walk goes on past folders that do not exist. */
static void apply_hierarchy(const char *root, char *line, lmo_quota *quota)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group || (controllers[0] && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = 0;
        char folder[PATH_MAX];
        if (snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group) <
            PATH_MAX)
            apply_group(folder, quota);
    }
}

lmo_quota lmo_read_quota(const char *root, lmo_quota machine)
{
    char text[PATH_MAX];
    (void)snprintf(text, sizeof text, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(text, "re");
    if (!groups)
        return machine;
    while (fgets(text, sizeof text, groups))
        apply_hierarchy(root, text, &machine);
    (void)fclose(groups);
    return machine;
}

static void read_process_quota(void)
{
    process_quota = lmo_read_quota(
        "", (lmo_quota){sysconf(_SC_NPROCESSORS_ONLN),
                        (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)});
}

lmo_quota lmo_process_quota(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_process_quota);
    return process_quota;
}
