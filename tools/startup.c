/* Fits OpenBLAS's threads to the limits of the process. That is a setting of the whole process, so
 * it is a program's to make and not the library's. Linking this file is all that it takes. */
#include <dlfcn.h>
#include <lmo/context.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>

/* Each of OpenBLAS's threads maps 128 MiB, and they may have a quarter of the address space. */
#define BYTES_FOR_A_THREAD ((rlim_t)512 << 20)

static cpu_set_t allowed;
static bool is_pinned;

static bool has_address_space(rlim_t bytes)
{
    struct rlimit all = {0};
    struct rlimit data = {0};
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    return all.rlim_cur >= bytes && data.rlim_cur >= bytes;
}

/* OpenBLAS starts a thread for each allowed processor as it loads, and one that cannot map its
 * buffer tries for ever. The environment cannot be changed this early, but the affinity can. */
static void before_libraries(void)
{
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        has_address_space((rlim_t)CPU_COUNT(&allowed) * BYTES_FOR_A_THREAD))
        return;
    int first = 0;
    while (!CPU_ISSET((size_t)first, &allowed))
        first++;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)first, &one);
    is_pinned = sched_setaffinity(0, sizeof one, &one) == 0;
}

__attribute__((section(".preinit_array"),
               used)) static void (*const preinit)(void) = before_libraries;

/* OpenBLAS knows nothing of a container's quota, which a context does. */
__attribute__((constructor)) static void after_libraries(void)
{
    if (is_pinned)
        sched_setaffinity(0, sizeof allowed, &allowed);
    int (*get_threads)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
    void (*set_threads)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    lmo_context *context = NULL;
    if (get_threads && set_threads && lmo_context_create(&context) == LMO_OK &&
        lmo_context_threads(context) < get_threads())
        set_threads(lmo_context_threads(context));
    lmo_context_destroy(context);
}
