#include "map.h"

#include "allocate.h"
#include "message.h"
#include "pair.h"
#include "save.h"

#include <inttypes.h>
#include <strings.h>

bool check_has_map(const job *work)
{
    lmo_map *map = NULL;
    const lmo_status status =
        work->given->save_map ? lmo_map_create(work->context, work->task, &map) : LMO_OK;
    lmo_map_destroy(map);
    if (status == LMO_ERROR_UNSUPPORTED)
        return FAIL("--save-map needs the smooth map, and this run is a flow of its own points; "
                    "drop the flags that choose another objective, a kernel, a method or a kind "
                    "of step");
    return succeeded(work, status);
}

bool save_map(const job *work)
{
    const table *source = &work->source;
    lmo_map *map;
    lmo_status status = lmo_map_create(work->context, work->task, &map);
    for (const table_column *each = source->columns; each < source->columns + source->width; each++)
        if (status == LMO_OK && source->has_header && each->role == COLUMN_COORDINATE)
            status = lmo_map_set_column_name(map, each->coordinate, each->name);
    if (status == LMO_OK)
        status = lmo_map_save_file(map, work->given->save_map);
    lmo_map_destroy(map);
    return succeeded(work, status);
}

/* A table of no rows with the map's columns. */
static table columns_of(const lmo_map *map)
{
    const int64_t count = lmo_map_dimension(map);
    char **names = (char **)allocate(count, sizeof *names);
    bool has_names = false;
    for (int64_t col = 0; col < count; col++) {
        names[col] = (char *)lmo_map_column_name(map, col);
        has_names |= *names[col] != '\0';
    }
    const table model = table_create(0, count, has_names ? names : NULL);
    free((void *)names);
    return model;
}

/* Two tables of a match may name their columns differently, but rows for a map may not. */
static bool check_names(const job *work, const lmo_map *map)
{
    const table *rows = &work->source;
    for (const table_column *each = rows->columns; each < rows->columns + rows->width; each++) {
        const char *name = lmo_map_column_name(map, each->coordinate);
        if (each->role == COLUMN_COORDINATE && *name && *each->name &&
            strcasecmp(name + (*name == '\''), each->name + (*each->name == '\'')) != 0)
            return FAIL("%s has the column \"%s\" where the map has \"%s\"; rename it, or choose "
                        "the coordinates with --columns",
                        work->given->source, each->name, name);
    }
    return true;
}

static bool move_table(job *work, const lmo_map *map)
{
    const options *given = work->given;
    table *rows = &work->source;
    const table_file file = {given->source, NULL, rows};
    TRY(load_tables(&given->tables, (table_file){NULL, NULL, &work->target}, file));
    work->target = columns_of(map);
    set_quiet(true); /* for what it would allow with a note, check_names() refuses */
    const bool pairs =
        pair_tables(&given->tables, (table_file){"the map", NULL, &work->target}, file);
    set_quiet(given->quiet);
    TRY(pairs && check_names(work, map));
    note("Moving %" PRId64 " x %" PRId64 " points by %s", rows->rows, rows->cols, given->apply);
    allocate_points(work, rows->rows, rows->cols);
    return succeeded(work, lmo_map_apply(map, table_view(rows), work->points)) &&
           save_moved_rows(given->output, rows, lmo_view_of(work->points), NULL);
}

bool apply_map(job *work)
{
    lmo_map *map = NULL;
    const bool ok = create_context(work) &&
                    succeeded(work, lmo_map_load_file(work->context, work->given->apply, &map)) &&
                    move_table(work, map);
    lmo_map_destroy(map);
    return ok;
}
