/** @file
 * The context: threads, instruction set, device, working memory and the last failure's message.
 */
#ifndef LMO_CONTEXT_H
#define LMO_CONTEXT_H

#include <lmo/status.h>
#include <stdint.h>

LMO_BEGIN_DECLARATIONS

/** A context and the handles made from it serve one calling thread at a time. The exception is
 * destruction: any thread may destroy a handle at any time, unless another thread's call in
 * progress was given that handle. Separate contexts may work at once, and mixing their handles is
 * an error. A context that was idle at a fork() keeps working in the child, but for its device. */
typedef struct lmo_context lmo_context;

/** The instruction sets that the hot loops are built for. */
typedef enum lmo_isa {
    LMO_ISA_PORTABLE = 1,         /**< 128-bit vectors, on any processor. */
    LMO_ISA_AVX2 = 2,             /**< AVX2 with FMA. */
    LMO_ISA_AVX512 = 3,           /**< AVX-512 F, DQ, BW and VL. */
    LMO_ISA_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_isa;

/** Frees a callback's `user`. It runs once, on the thread that lets go of the last handle that can
 * reach the callback. Of the library's functions it may call only those that destroy handles. */
typedef void (*lmo_destructor_fn)(void *user);

/** Returns non-zero to stop the call in progress. It runs on the calling thread, and may call the
 * library on any handle but those of that call. */
typedef int (*lmo_interrupt_fn)(void *user);

/** Makes a context with a thread for each processor that the process may use, within its
 * container's quota and the variable OMP_NUM_THREADS, and the widest instruction set that they
 * have. Threads start at the first computation. */
LMO_API lmo_status lmo_context_create(lmo_context **out);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_context_destroy(lmo_context *context);

/** Sets the number of threads, the caller's included: 1 to 1024, or 0 for the default. Results have
 * the same bits on any number of threads. Not allowed from a callback. */
LMO_API lmo_status lmo_context_set_threads(lmo_context *context, int32_t threads);

/** The number of threads in use, or 0 for NULL. */
LMO_API int32_t lmo_context_threads(const lmo_context *context);

/** Uses the widest instruction set that the processor has, if it is no wider than `limit`.
 * Instruction sets differ in the last bits of their results. Not allowed from a callback. */
LMO_API lmo_status lmo_context_set_isa_limit(lmo_context *context, lmo_isa limit);

/** The instruction set in use, or #LMO_ISA_PORTABLE for NULL. */
LMO_API lmo_isa lmo_context_isa(const lmo_context *context);

/** Lets large sums over pairs of points run on an OpenCL device. `name` is "cpu" for none, which is
 * the default; "gpu" for the first GPU, and never anything else; or one that lmo_device_name()
 * gives. Results change by rounding, and repeat their bits on one device.
 *
 * A missing GPU is #LMO_ERROR_DEVICE, and so is a later sum on a device that has failed, or in the
 * child of a fork() that came after OpenCL was loaded. A full device is #LMO_ERROR_MEMORY. Handles
 * lose nothing by these, and go on once a device is set again. Not allowed from a callback. */
LMO_API lmo_status lmo_context_set_device(lmo_context *context, const char *name);

/** The name of the device in use, or "cpu". */
LMO_API const char *lmo_context_device(const lmo_context *context);

/** How many OpenCL devices there are. The first call that names or lists one loads OpenCL. */
LMO_API int32_t lmo_device_count(void);

/** "gpu:0", "gpu:1" and so on for the GPUs, cards first, and then "opencl:0" and so on for other
 * devices. It is "" for an index out of range. */
LMO_API const char *lmo_device_name(int32_t index);

/** What its driver calls that device, or "" for an index out of range. */
LMO_API const char *lmo_device_description(int32_t index);

/** Has long calls ask `interrupt` about ten times a second, as a handler of Ctrl-C needs. A call
 * that it stops fails with #LMO_ERROR_INTERRUPTED. A single call of LAPACK is never stopped. NULL
 * removes it. Not allowed from a callback. */
LMO_API lmo_status lmo_context_set_interrupt(lmo_context *context, lmo_interrupt_fn interrupt,
                                             void *user);

/** "portable", "avx2" or "avx512"; "unknown" for anything else. */
LMO_API const char *lmo_isa_name(lmo_isa isa);

/** Why the last failing call on this context, or on one of its handles, failed. The text lasts
 * until the next failure. Never NULL. */
LMO_API const char *lmo_context_message(const lmo_context *context);

/** The last non-zero number that a callback returned, or 0 if none has. */
LMO_API int lmo_context_callback_code(const lmo_context *context);

LMO_END_DECLARATIONS

#endif
