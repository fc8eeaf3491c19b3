#include "base/system.h"

#include "base/replacement.h"
#include "base/transfer.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

static void advise(char *memory, int64_t bytes, int64_t page, int advice)
{
    const int64_t skipped = -(intptr_t)memory & (page - 1);
    if (memory && bytes >= 2 * page)
        madvise(memory + skipped, (size_t)((bytes - skipped) / page * page), advice);
}

void *lmo_aligned_alloc(size_t bytes)
{
    void *memory = aligned_alloc(LMO_ALIGNMENT, bytes);
#ifdef MADV_HUGEPAGE /* Large arrays are walked in strides that overrun the TLB. */
    advise(memory, (int64_t)bytes, 2 << 20, MADV_HUGEPAGE);
#endif
    return memory;
}

void *lmo_realloc(void *memory, size_t bytes)
{
    return realloc(memory, bytes);
}

void lmo_free(void *memory)
{
    free(memory);
}

void lmo_discard_pages(char *memory, int64_t bytes)
{
    advise(memory, bytes, sysconf(_SC_PAGESIZE), MADV_DONTNEED);
}

bool lmo_can_map(size_t bytes)
{
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

int64_t lmo_allowed_processors(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return INT64_MAX;
}

/* Threads inherit the mask, so the application's signals go to its own threads. */
int lmo_start_thread(pthread_t *thread, void *(*start)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, start, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int lmo_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child);
}

int64_t lmo_process_id(void)
{
    return getpid();
}

void *lmo_library_open(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void (*lmo_library_function(void *library, const char *name))(void)
{
    return (void (*)(void))dlsym(library, name);
}

int lmo_read_start(const char *path, void *bytes, int64_t capacity, int64_t *size)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno;
    struct stat facts;
    int error = fstat(file, &facts) != 0 ? errno : S_ISREG(facts.st_mode) ? 0 : LMO_NOT_REGULAR;
    if (error == 0) {
        *size = facts.st_size;
        error = lmo_transfer(file, bytes, lmo_min(capacity, *size), false);
    }
    close(file);
    return error;
}

int lmo_write_atomically(const char *path, const void *bytes, int64_t size)
{
    lmo_replacement next;
    const int error = lmo_replacement_open(path, &next);
    return error ? error
                 : lmo_replacement_close(&next, lmo_transfer(next.file, (char *)bytes, size, true));
}
