/* The processes that hold one particle system between them. A NULL team is this process alone, for
 * which every function here does nothing.
 *
 * A failure on one rank must not leave the others waiting. So each exchange opens with a handshake,
 * and each public function closes with one, lmo_team_agree(). A rank that fails just returns, as
 * it would alone; its closing handshake meets the others' next one, and they all adopt its
 * status. */
#ifndef LMO_BASE_TEAM_H
#define LMO_BASE_TEAM_H

#include "base/array.h"
#include "base/collectives.h"

typedef struct lmo_team {
    lmo_context *context;
    lmo_collectives collectives;
    int64_t first_row; /* of this rank */
    int64_t all_rows, most_rows;
    int *counts, *offsets;           /* of each rank's particles */
    int *part_counts, *part_offsets; /* of rows that are split evenly */
    bool knows_of_failure;           /* all ranks are returning the same one */
} lmo_team;

/* Fills a team whose context and collectives are set. lmo_team_leave() follows even a failure. */
lmo_status lmo_team_join(lmo_team *team, lmo_array own);
void lmo_team_leave(lmo_team *team);

lmo_status lmo_team_share_status(lmo_team *team, lmo_status status);

/* LMO_OK if all ranks succeeded. Otherwise the status of the first that failed, with its message.
 */
static inline lmo_status lmo_team_agree(lmo_team *team, lmo_status status)
{
    const lmo_status agreed = team ? lmo_team_share_status(team, status) : LMO_OK;
    return agreed != LMO_OK ? agreed : status;
}

lmo_status lmo_team_sum(lmo_team *team, double *values, int64_t count);
lmo_status lmo_team_max(lmo_team *team, double *values, int64_t count);

/* Makes *flag true on all ranks if it is on any. */
lmo_status lmo_team_any(lmo_team *team, bool *flag);

/* Refuses, saying that the ranks differ in `what`, unless all have the same fingerprint. */
lmo_status lmo_team_check_same(lmo_team *team, uint64_t fingerprint, const char *what);

static inline int64_t lmo_team_first_row(const lmo_team *team)
{
    return team ? team->first_row : 0;
}

/* From this rank's rows of an array that has one for each particle, to all of them; and back. */
lmo_status lmo_team_collect(lmo_team *team, lmo_scratch *scratch, lmo_array own, lmo_array *all);
lmo_array lmo_team_own_rows(const lmo_team *team, lmo_array all);

/* Work on the rows of an array that all ranks hold is split evenly. This rank's part starts at
 * lmo_team_part(team, rows, 0) and ends at lmo_team_part(team, rows, 1). Once each has filled its
 * part, lmo_team_allgather() fills the rest. */
int64_t lmo_team_part(const lmo_team *team, int64_t rows, int end);
lmo_status lmo_team_allgather(lmo_team *team, lmo_array all);

#endif
