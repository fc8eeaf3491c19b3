/* Counts the library's requests for memory and threads, and refuses those that a test chooses. */
#ifndef LMO_TESTS_LEDGER_H
#define LMO_TESTS_LEDGER_H

#include <lmo/status.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct resource_ledger {
    bool is_open;       /* only while the library runs: Check and the harness allocate too */
    int64_t requests;   /* so far */
    int64_t doomed;     /* the number of the request that fails, from 1 */
    int64_t bytes;      /* held now */
    int64_t most_bytes; /* that may be held; 0 for no limit */
} resource_ledger;

extern resource_ledger ledger;

/* Gives the status of a call that runs with the ledger open. */
#define COUNTED(call) (ledger.is_open = true, close_ledger(call))

lmo_status close_ledger(lmo_status result);

#endif
