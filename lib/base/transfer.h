/* The loop around read() and write(), for each system's file. */
#ifndef LMO_BASE_TRANSFER_H
#define LMO_BASE_TRANSFER_H

#include "base/integer.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <unistd.h>

/* Returns 0 or an error number. */
static inline int lmo_transfer(int file, char *bytes, int64_t count, bool writing)
{
    while (count > 0) {
        const unsigned part = (unsigned)lmo_min(count, INT_MAX); /* only Linux takes more */
        const ssize_t done = writing ? write(file, bytes, part) : read(file, bytes, part);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return done < 0 ? errno : EIO;
        bytes += done;
        count -= done;
    }
    return 0;
}

#endif
