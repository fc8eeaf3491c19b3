/* What the programs use of glibc's own, and macOS has in another form. */
#ifndef TOOLS_SYSTEM_H
#define TOOLS_SYSTEM_H

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __APPLE__
#include <xlocale.h>

extern char **environ;
typedef int filter_result, filter_count;

#define UTF8_LOCALE "en_US.UTF-8"
#define open_nameless_file() tmpfile()
#define open_filter(cookie, function) fwopen(cookie, function)
#define mempcpy(to, from, count) __builtin_mempcpy(to, from, count)
#define fwrite_unlocked fwrite
#define fputs_unlocked fputs
#else
typedef ssize_t filter_result;
typedef size_t filter_count;

#define UTF8_LOCALE "C.UTF-8"
#define open_nameless_file() fdopen(memfd_create("lmo", MFD_CLOEXEC), "w+")
#define open_filter(cookie, function) \
    fopencookie(cookie, "w", (cookie_io_functions_t){.write = (function)})
#endif

#endif
