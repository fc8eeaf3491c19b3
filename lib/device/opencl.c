#include "device/opencl.h"

#include "base/integer.h"
#include "base/system.h"

#include <lmo/context.h>
#include <pthread.h>
#include <stdio.h>

/* OpenCL's own numbers. */
enum {
    TYPE_CPU = 2,
    TYPE_GPU = 4,
    INFO_TYPE = 0x1000,
    INFO_COMPUTE_UNITS = 0x1002,
    INFO_NAME = 0x102B,
    INFO_F64 = 0x1032,
    INFO_SHARES_MEMORY = 0x1035,
    INFO_NVIDIA_CAPABILITY = 0x4000
};
#define ANY_TYPE 0xFFFFFFFF

static lmo_opencl cl;

/* 0 if the device does not say. */
static uint64_t number_of(void *id, uint32_t what)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (what == INFO_TYPE || what == INFO_F64)
        cl.GetDeviceInfo(id, what, sizeof wide, &wide, NULL);
    else
        cl.GetDeviceInfo(id, what, sizeof narrow, &narrow, NULL);
    return wide | narrow;
}

/* Lists those of one rank: 0 for cards, 1 for GPUs within a processor, and 2 for the rest. */
static void list_devices(void *platform, int rank, int *named)
{
    void *ids[LMO_MOST_DEVICES];
    uint32_t count = 0;
    if (cl.GetDeviceIDs(platform, ANY_TYPE, LMO_MOST_DEVICES, ids, &count) != 0)
        return;
    for (int i = 0; i < lmo_min(count, LMO_MOST_DEVICES) && cl.count < LMO_MOST_DEVICES; i++) {
        const bool is_gpu = (number_of(ids[i], INFO_TYPE) & (TYPE_CPU | TYPE_GPU)) == TYPE_GPU;
        if (rank != (is_gpu ? number_of(ids[i], INFO_SHARES_MEMORY) != 0 : 2))
            continue;
        lmo_device_facts *facts = &cl.devices[cl.count++];
        *facts = (lmo_device_facts){
            .platform = platform,
            .id = ids[i],
            .units = lmo_max(1, (int64_t)number_of(ids[i], INFO_COMPUTE_UNITS)),
            .is_gpu = is_gpu,
            .has_f64 = number_of(ids[i], INFO_F64) != 0,
            .has_matrix_units = is_gpu && number_of(ids[i], INFO_NVIDIA_CAPABILITY) >= 8};
        facts->groups = 32 * facts->units;
        (void)snprintf(facts->name, sizeof facts->name, "%s:%d", is_gpu ? "gpu" : "opencl",
                       named[is_gpu]++);
        cl.GetDeviceInfo(ids[i], INFO_NAME, sizeof facts->description, facts->description, NULL);
    }
}

static void load(void)
{
    static const char *const names[] = {"libOpenCL.so.1", "OpenCL.dll",
                                        "/System/Library/Frameworks/OpenCL.framework/OpenCL"};
    void *library = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !library; i++)
        library = lmo_library_open(names[i]);
    cl.process = lmo_process_id();
#define FIND(result, name, ...) \
    &&(cl.name = (result(*)(__VA_ARGS__))lmo_library_function(library, "cl" #name))
    cl.is_loaded = library LMO_OPENCL_CALLS(FIND);
    void *platforms[LMO_MOST_DEVICES];
    uint32_t count = 0;
    if (!cl.is_loaded || cl.GetPlatformIDs(LMO_MOST_DEVICES, platforms, &count) != 0)
        return;
    int named[2] = {0};
    for (int rank = 0; rank < 3; rank++)
        for (int p = 0; p < lmo_min(count, LMO_MOST_DEVICES); p++)
            list_devices(platforms[p], rank, named);
}

lmo_opencl *lmo_load_opencl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &cl;
}

int32_t lmo_device_count(void)
{
    return lmo_load_opencl()->count;
}

const char *lmo_device_name(int32_t index)
{
    return index >= 0 && index < lmo_device_count() ? cl.devices[index].name : "";
}

const char *lmo_device_description(int32_t index)
{
    return index >= 0 && index < lmo_device_count() ? cl.devices[index].description : "";
}
