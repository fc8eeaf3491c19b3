/* What differs between systems. system_posix.c serves Linux and macOS, and system_windows.c serves
 * Windows. The rest of the library is C11 with POSIX threads, which all three have. */
#ifndef LMO_BASE_SYSTEM_H
#define LMO_BASE_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Marks a function that takes a format of printf() as its second argument. */
#if defined _WIN32 && !defined __clang__ /* where GCC would check for Microsoft's dialect */
#define LMO_PRINTF_LIKE __attribute__((format(gnu_printf, 2, 3)))
#else
#define LMO_PRINTF_LIKE __attribute__((format(printf, 2, 3)))
#endif

enum {
    LMO_ALIGNMENT = 64,  /* a cache line, and the widest vector */
    LMO_NOT_REGULAR = -1 /* the error number of a folder, a device, a pipe or /dev/stdout */
};

/* As aligned_alloc() to LMO_ALIGNMENT, realloc() and free(). Windows cannot free() aligned memory,
 * so the library calls only these. */
void *lmo_aligned_alloc(size_t bytes);
void *lmo_realloc(void *memory, size_t bytes);
void lmo_free(void *memory);

/* Hands back the whole pages of memory that is about to be freed. */
void lmo_discard_pages(char *memory, int64_t bytes);

/* Whether a mapping of this size would succeed now. */
bool lmo_can_map(size_t bytes);

/* How many processors the process's affinity allows now. It may exceed the machine's. */
int64_t lmo_allowed_processors(void);

/* As pthread_create(), for a thread that takes no signals. */
int lmo_start_thread(pthread_t *thread, void *(*start)(void *), void *argument);

/* As pthread_atfork(). */
int lmo_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* It changes in the child of a fork. */
int64_t lmo_process_id(void);

/* Loads a shared library for good, by its file's name or path, or gives NULL. */
void *lmo_library_open(const char *name);

/* NULL if the library lacks it. */
void (*lmo_library_function(void *library, const char *name))(void);

/* The work of lmo_read_file() and lmo_replace_file(). They return 0 or an error number. */
int lmo_read_start(const char *path, void *bytes, int64_t capacity, int64_t *size);
int lmo_write_atomically(const char *path, const void *bytes, int64_t size);

static inline const char *lmo_file_error(int error)
{
    return error == LMO_NOT_REGULAR ? "it is not a regular file" : strerror(error);
}

#endif
