/* Atomic replacement of a file under POSIX: write beside it, flush, and rename. The programs in
 * tools/ include this too, so it calls nothing of the library. An int result is 0 or an error
 * number. */
#ifndef LMO_BASE_REPLACEMENT_H
#define LMO_BASE_REPLACEMENT_H

#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LMO_MOST_LINKS = 40
};

typedef struct lmo_replacement {
    int file; /* open for writing */
    char path[PATH_MAX], partial[PATH_MAX];
} lmo_replacement;

/* The absolute path behind any symbolic links, of a file that need not exist. It stops at a name
 * such as /proc/7/fd/1 or /dev/fd/1, which stands for an open stream and not for the file behind
 * that. */
static inline int lmo_follow_links(const char *path, char resolved[PATH_MAX])
{
    char next[PATH_MAX], folder[PATH_MAX], link[PATH_MAX];
    int length = snprintf(next, sizeof next, "%s", path);
    for (int links = 0; links < LMO_MOST_LINKS; links++) {
        if (length == 0 || length >= PATH_MAX)
            return length == 0 ? ENOENT : ENAMETOOLONG;
        char *slash = strrchr(next, '/');
        if (slash)
            *slash = '\0';
        if (!realpath(!slash ? "." : slash == next ? "/" : next, folder))
            return errno;
        if (snprintf(resolved, PATH_MAX, "%s/%s", folder, slash ? slash + 1 : next) >= PATH_MAX)
            return ENAMETOOLONG;
        if (strncmp(folder, "/proc/", strlen("/proc/")) == 0 || strcmp(folder, "/dev/fd") == 0)
            return LMO_NOT_REGULAR;
        const int size = (int)readlink(resolved, link, sizeof link);
        if (size < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        length = snprintf(next, sizeof next, "%s/%.*s", *link == '/' ? "" : folder, size, link);
    }
    return ELOOP;
}

/* Creates the partial file, with the mode and, where that is permitted, the owners of the old one.
 * mkstemp() would ignore the umask, which a library cannot read. */
static inline int lmo_replacement_open(const char *path, lmo_replacement *out)
{
    const int error = lmo_follow_links(path, out->path);
    if (error != 0)
        return error;
    struct stat old;
    const bool exists = stat(out->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return LMO_NOT_REGULAR;
    /* A name of the greatest length leaves no room for the suffix. */
    const int kept = (int)(strrchr(out->path, '/') - out->path) + NAME_MAX - 20;
    out->file = -1;
    for (int attempt = 0; out->file < 0; attempt++) {
        if (snprintf(out->partial, PATH_MAX, "%.*s.%d.partial", kept, out->path, attempt) >=
            PATH_MAX)
            return ENAMETOOLONG;
        out->file =
            open(out->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
        if (out->file < 0 && errno != EEXIST)
            return errno;
    }
    if (exists) {
        const bool has_group = fchown(out->file, old.st_uid, old.st_gid) == 0 ||
                               fchown(out->file, (uid_t)-1, old.st_gid) == 0;
        /* Another group gets no more than everyone had. */
        fchmod(out->file, old.st_mode & (has_group ? 0777 : 0707 | (old.st_mode & 7) << 3));
    }
    return 0;
}

/* Puts the partial file in place if `error` is 0 and all goes well, and else removes it. */
static inline int lmo_replacement_close(lmo_replacement *open_file, int error)
{
    if (error == 0 && fsync(open_file->file) != 0)
        error = errno;
    if (close(open_file->file) != 0 && error == 0)
        error = errno;
    if (error == 0 && rename(open_file->partial, open_file->path) != 0)
        error = errno;
    if (error != 0) {
        unlink(open_file->partial);
        return error;
    }
    /* Makes the rename last through a power cut, where the file system can. */
    const int folder = open(dirname(open_file->path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return 0;
}

#endif
