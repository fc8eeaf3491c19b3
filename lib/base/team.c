#include "base/team.h"

#include "base/context.h"
#include "base/error.h"
#include "base/integer.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* What a handshake announces, with a size. Ranks that announce different things have gone different
 * ways, and would hang or mix up their data. */
typedef enum intent {
    AGREE,
    SUM,
    MAXIMUM,
    GATHER,
    INTENT_COUNT
} intent;

typedef struct failure {
    lmo_status status;
    int callback_code;
    char message[sizeof((lmo_context *)0)->message];
} failure;

static lmo_status check_transport(lmo_team *team, int code)
{
    if (code == 0)
        return LMO_OK;
    team->knows_of_failure = true; /* no further exchange can be trusted */
    return LMO_FAIL(team->context, LMO_ERROR_IO, "an exchange between ranks failed with code %d",
                    code);
}

static lmo_status adopt_failure(lmo_team *team, lmo_status own, int rank)
{
    lmo_context *context = team->context;
    const lmo_collectives *link = &team->collectives;
    failure first = {own, context->callback_code, {0}};
    memcpy(first.message, context->message, sizeof first.message);
    LMO_TRY(check_transport(team, link->broadcast(link->communicator, &first, sizeof first, rank)));
    team->knows_of_failure = true;
    if (first.status == LMO_ERROR_CALLBACK)
        context->callback_code = first.callback_code;
    return LMO_FAIL(context, first.status, "rank %d: %s", rank, first.message);
}

static lmo_status handshake(lmo_team *team, lmo_status own, intent next, int64_t size)
{
    const lmo_collectives *link = &team->collectives;
    if (!link->is_running()) {
        team->knows_of_failure = true;
        return LMO_REFUSE(team->context,
                          "the particles are split over ranks, and MPI_Finalize() has been called");
    }
    const double announced = (double)(size * INTENT_COUNT + next);
    double answers[] = {own == LMO_OK ? 0 : link->size - link->rank, announced, -announced};
    LMO_TRY(check_transport(team, link->reduce(link->communicator, answers, 3, true)));
    if (answers[0] > 0)
        return adopt_failure(team, own, link->size - (int)answers[0]);
    if (answers[1] == -answers[2])
        return LMO_OK;
    team->knows_of_failure = true;
    return LMO_REFUSE(team->context,
                      "the ranks are not making the same call on the same objective");
}

lmo_status lmo_team_share_status(lmo_team *team, lmo_status status)
{
    if (!team->knows_of_failure)
        status = handshake(team, status, AGREE, 0);
    team->knows_of_failure = false;
    return status;
}

static lmo_status reduce(lmo_team *team, double *values, int64_t count, intent operation)
{
    if (!team)
        return LMO_OK;
    const lmo_collectives *link = &team->collectives;
    LMO_TRY(lmo_check_range(team->context, count, 0, INT_MAX, "the length of a sum over ranks"));
    LMO_TRY(handshake(team, LMO_OK, operation, count));
    return check_transport(
        team, link->reduce(link->communicator, values, (int)count, operation == MAXIMUM));
}

lmo_status lmo_team_sum(lmo_team *team, double *values, int64_t count)
{
    return reduce(team, values, count, SUM);
}

lmo_status lmo_team_max(lmo_team *team, double *values, int64_t count)
{
    return reduce(team, values, count, MAXIMUM);
}

lmo_status lmo_team_any(lmo_team *team, bool *flag)
{
    double number = *flag;
    LMO_TRY(lmo_team_max(team, &number, 1));
    *flag = number > 0;
    return LMO_OK;
}

lmo_status lmo_team_check_same(lmo_team *team, uint64_t fingerprint, const char *what)
{
    const double high = (double)(fingerprint >> 32);
    const double low = (double)(uint32_t)fingerprint;
    double bounds[] = {high, -high, low, -low};
    LMO_TRY(lmo_team_max(team, bounds, 4));
    if (!team || (bounds[0] == -bounds[1] && bounds[2] == -bounds[3]))
        return LMO_OK;
    team->knows_of_failure = true;
    return LMO_REFUSE(team->context, "the ranks differ in %s", what);
}

static lmo_status gather(lmo_team *team, lmo_array all, const int *counts, const int *offsets)
{
    const lmo_collectives *link = &team->collectives;
    const int64_t row_bytes = all.cols * (int64_t)lmo_dtype_size(all.dtype);
    LMO_TRY(lmo_check_range(team->context, row_bytes, 0, INT_MAX,
                            "the bytes in a row that ranks exchange"));
    LMO_TRY(handshake(team, LMO_OK, GATHER, all.rows * row_bytes));
    return check_transport(
        team, link->gather(link->communicator, all.data, (int)row_bytes, counts, offsets));
}

lmo_array lmo_team_own_rows(const lmo_team *team, lmo_array all)
{
    if (!team)
        return all;
    return lmo_array_rows(all, team->first_row,
                          team->first_row + team->counts[team->collectives.rank]);
}

lmo_status lmo_team_collect(lmo_team *team, lmo_scratch *scratch, lmo_array own, lmo_array *all)
{
    *all = own;
    if (!team)
        return LMO_OK;
    *all = lmo_scratch_take_array(scratch, team->all_rows, own.cols, own.dtype);
    LMO_TRY(scratch->status);
    lmo_array_copy(team->context, lmo_team_own_rows(team, *all), own);
    return gather(team, *all, team->counts, team->offsets);
}

int64_t lmo_team_part(const lmo_team *team, int64_t rows, int end)
{
    return rows * (team->collectives.rank + end) / team->collectives.size;
}

lmo_status lmo_team_allgather(lmo_team *team, lmo_array all)
{
    const int size = team->collectives.size;
    LMO_TRY(lmo_check_range(team->context, all.rows, 0, INT_MAX,
                            "the number of rows that ranks exchange"));
    for (int rank = 0; rank < size; rank++) {
        team->part_offsets[rank] = (int)(all.rows * rank / size);
        team->part_counts[rank] = (int)(all.rows * (rank + 1) / size) - team->part_offsets[rank];
    }
    return gather(team, all, team->part_counts, team->part_offsets);
}

lmo_status lmo_team_join(lmo_team *team, lmo_array own)
{
    const int64_t size = team->collectives.size;
    LMO_SCRATCH(scratch, team->context);
    double *rows = lmo_scratch_take_zeros(&scratch, size, sizeof *rows);
    LMO_TRY(scratch.status);
    team->counts = lmo_allocate(team->context, 4 * size, sizeof *team->counts);
    if (!team->counts)
        return LMO_ERROR_MEMORY;
    team->offsets = team->counts + size;
    team->part_counts = team->offsets + size;
    team->part_offsets = team->part_counts + size;

    LMO_TRY(lmo_team_check_same(team, (uint64_t)own.cols << 2 | own.dtype,
                                "the dimension or the precision of their particles"));
    rows[team->collectives.rank] = (double)own.rows;
    LMO_TRY(lmo_team_sum(team, rows, size));
    LMO_TRY(lmo_check_range(team->context, (int64_t)lmo_total(team->context, rows, size), 1,
                            INT_MAX, "the number of particles on all ranks"));
    for (int rank = 0; rank < size; rank++) {
        team->counts[rank] = (int)rows[rank];
        team->offsets[rank] = (int)team->all_rows;
        team->all_rows += team->counts[rank];
        team->most_rows = lmo_max(team->most_rows, team->counts[rank]);
    }
    team->first_row = team->offsets[team->collectives.rank];
    return LMO_OK;
}

void lmo_team_leave(lmo_team *team)
{
    lmo_free(team->counts);
    team->collectives.release(team->collectives.communicator);
}
