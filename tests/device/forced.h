/* The device of the tests: $LMO_TEST_DEVICE, or else the first that is no GPU, such as PoCL. */
#ifndef LMO_TESTS_DEVICE_FORCED_H
#define LMO_TESTS_DEVICE_FORCED_H

#include "device/device.h"
#include "support/harness.h"

#include <stdlib.h>

/* It gets sums of every size, in the layouts of a GPU, and in the short launches of one unit. */
static inline void force_device(void)
{
    const char *name = getenv("LMO_TEST_DEVICE");
    ASSERT_OK(lmo_context_set_device(context, name ? name : "opencl:0"));
    context->device->is_forced = true;
    lmo_device_facts *facts = (lmo_device_facts *)context->device->facts;
    facts->is_gpu = true;
    facts->units = 1;
    facts->groups = 8;
}

#endif
