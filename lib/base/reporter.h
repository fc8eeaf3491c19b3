/* How a long piece of work tells its caller how far it has come. */
#ifndef LMO_BASE_REPORTER_H
#define LMO_BASE_REPORTER_H

#include <lmo/context.h>
#include <stdbool.h>

typedef struct lmo_reporter {
    lmo_context *context;
    /* Takes the share that is done, and fails to end the work. It is collective. */
    lmo_status (*report)(void *owner, double done);
    void *owner;
    bool is_watched; /* so that it is worth a pause of the threads */
} lmo_reporter;

static inline lmo_status lmo_report_share(lmo_reporter self, double done)
{
    return self.report(self.owner, done);
}

#endif
