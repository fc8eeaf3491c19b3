/* A direct sum whose points of evaluation are divided among the ranks of a team. Each rank holds
 * all the input, and ends with all the output. */
#include "reduce/direct/direct.h"

#include <string.h>

static lmo_source piece_of(lmo_source source, int64_t begin, int64_t end, double *potential)
{
    return (lmo_source){lmo_array_rows(source.points, begin, end), source.weights + begin,
                        source.factor, potential, NULL};
}

static lmo_status sum_part(lmo_context *context, const lmo_reduction *reduction,
                           lmo_geometry geometry, int64_t begin, int64_t end)
{
    LMO_SCRATCH(scratch, context);
    lmo_reduction part = {.kernel = reduction->kernel,
                          .at = lmo_array_rows(reduction->at, begin, end),
                          .gradient = lmo_array_rows(reduction->gradient, begin, end),
                          .columns = reduction->columns,
                          .column_sums = lmo_array_rows(reduction->column_sums, begin, end),
                          .in_logarithms = reduction->in_logarithms};
    double *totals[LMO_MAX_SOURCES] = {0}; /* where each piece's potential belongs */
    bool is_cut = false;
    for (int s = 0; s < reduction->source_count; s++) {
        const lmo_source source = reduction->sources[s];
        /* Cutting this rank's own points out of their source keeps their symmetry. */
        const bool cuts = !is_cut && lmo_is_plain(reduction) && lmo_is_at_source(reduction, s);
        const int64_t edges[] = {0, cuts ? begin : 0, cuts ? end : 0, source.points.rows};
        is_cut |= cuts;
        for (int k = 0; k < 3; k++) {
            if (edges[k] == edges[k + 1])
                continue;
            double *potential = source.potential
                                    ? lmo_scratch_take(&scratch, end - begin, sizeof *potential)
                                    : NULL;
            totals[part.source_count] = source.potential;
            part.sources[part.source_count++] = piece_of(source, edges[k], edges[k + 1], potential);
        }
        if (source.potential)
            memset(source.potential + begin, 0, (size_t)(end - begin) * sizeof(double));
    }
    LMO_TRY(scratch.status);
    LMO_TRY(lmo_direct_sum(context, &part, geometry));
    for (int s = 0; s < part.source_count; s++)
        for (int64_t i = begin; totals[s] && i < end; i++)
            totals[s][i] += part.sources[s].potential[i - begin];
    return LMO_OK;
}

lmo_status lmo_divided_sum(lmo_context *context, const lmo_reduction *reduction,
                           lmo_geometry geometry)
{
    const int64_t count = reduction->at.rows;
    const int64_t begin = lmo_team_part(reduction->team, count, 0);
    const int64_t end = lmo_team_part(reduction->team, count, 1);
    if (begin < end)
        LMO_TRY(sum_part(context, reduction, geometry, begin, end));
    if (reduction->gradient.data)
        LMO_TRY(lmo_team_allgather(reduction->team, reduction->gradient));
    if (reduction->column_sums.data)
        LMO_TRY(lmo_team_allgather(reduction->team, reduction->column_sums));
    for (int s = 0; s < reduction->source_count; s++)
        if (reduction->sources[s].potential)
            LMO_TRY(lmo_team_allgather(reduction->team,
                                       lmo_vector_f64(reduction->sources[s].potential, count)));
    return LMO_OK;
}
