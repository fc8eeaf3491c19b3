#include "map.h"

#include "allocate.h"
#include "describe.h"
#include "load.h"
#include "message.h"
#include "save.h"

#include <inttypes.h>

bool check_has_map(const job *work)
{
    return !work->given->save_map || is_map(work) ||
           FAIL("--save-map needs the smooth map, and this run is a flow of its own points; "
                "drop the flags that choose another objective, a kernel, a method or a kind of "
                "step");
}

bool save_map(const job *work)
{
    lmo_map *map;
    lmo_status status = lmo_map_create(work->context, work->task, &map);
    if (status == LMO_OK)
        status = lmo_map_save_file(map, work->given->save_map);
    lmo_map_destroy(map);
    return succeeded(work->context, status);
}

static bool move_table(job *work, const lmo_map *map)
{
    const options *given = work->given;
    table *rows = &work->source;
    TRY(load_tables(work->context, &given->tables, (table_file){given->source, NULL, rows},
                    (table_file){0}));
    const int64_t count = lmo_map_dimension(map);
    allocate_points(work, rows->rows, count);
    int64_t *columns = allocate(count, sizeof *columns);
    const bool ok = succeeded(work->context,
                              lmo_map_apply_table(map, rows->handle, work->points, columns, count));
    for (int64_t col = 0; col < rows->width; col++)
        rows->columns[col].place = -1;
    for (int64_t place = 0; ok && place < count; place++) {
        rows->columns[columns[place]].place = place;
        rows->columns[columns[place]].kind = LMO_COLUMN_NUMBER;
    }
    free(columns);
    TRY(ok);
    report_columns(rows);
    note("Moving %" PRId64 " x %" PRId64 " points by %s", rows->rows, count, given->apply);
    return save_moved_rows(given->output, rows, lmo_view_of(work->points), NULL);
}

bool apply_map(job *work)
{
    lmo_map *map = NULL;
    const bool ok =
        create_context(&work->given->task, &work->context) &&
        succeeded(work->context, lmo_map_load_file(work->context, work->given->apply, &map)) &&
        move_table(work, map);
    lmo_map_destroy(map);
    return ok;
}
