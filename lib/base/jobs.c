#include "base/jobs.h"

#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/parallel.h"

#include <stdatomic.h>

enum {
    JOBS_A_REPORT = 16 /* for each thread, so that few stand idle before it */
};

typedef struct batch {
    lmo_context *parent, *contexts; /* one for each thread */
    lmo_job_fn *job;
    void *shared;
    int64_t first;
    _Atomic(lmo_context *) failed; /* the first that did */
    lmo_status status;
} batch;

static void fail(batch *self, lmo_context *context, lmo_status status)
{
    lmo_context *none = NULL;
    if (status != LMO_OK && atomic_compare_exchange_strong(&self->failed, &none, context))
        self->status = status;
}

static int has_failed(void *user)
{
    return ((batch *)user)->failed != NULL;
}

/* Only the calling thread may ask the user. */
static int is_interrupted(void *user)
{
    batch *self = user;
    fail(self, self->parent, self->failed ? LMO_OK : lmo_check_interrupt(self->parent));
    return has_failed(user);
}

static void run_job(void *user, lmo_range range)
{
    batch *self = user;
    lmo_context *own = &self->contexts[range.worker];
    if (!own->interrupt.ask(self))
        fail(self, own, self->job(self->shared, self->first + range.begin, own));
}

lmo_status lmo_run_jobs(lmo_reporter reporter, int64_t count, lmo_job_fn *job, void *shared)
{
    lmo_context *parent = reporter.context;
    if (count == 1)
        return job(shared, 0, parent);
    LMO_SCRATCH(scratch, parent);
    batch self = {parent, lmo_scratch_take(&scratch, parent->threads, sizeof *parent), job, shared,
                  .status = LMO_OK};
    LMO_TRY(scratch.status);
    for (int k = 0; k < parent->threads; k++)
        self.contexts[k] =
            (lmo_context){.references = 1,
                          .threads = 1,
                          .isa = parent->isa,
                          .interrupt = {.ask = k ? has_failed : is_interrupted, .user = &self}};
    const int64_t size = reporter.is_watched ? JOBS_A_REPORT * (int64_t)parent->threads : count;
    for (; self.first < count && !self.failed; self.first += size) {
        const int64_t end = lmo_min(self.first + size, count);
        lmo_parallel_for(parent, end - self.first, 1, run_job, &self);
        if (reporter.report && !self.failed)
            fail(&self, parent, lmo_report_share(reporter, (double)end / (double)count));
    }
    for (int k = 0; k < parent->threads; k++)
        lmo_scratch_trim(&self.contexts[k]);
    const lmo_context *failed = self.failed;
    return failed && failed != parent ? LMO_FAIL(parent, self.status, "%s", failed->message)
                                      : self.status;
}
