#include "keep.h"

#include "allocate.h"
#include "load.h"
#include "message.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* A row's cells in the shared columns, as the target holds them. */
typedef struct key {
    int64_t width, row;
    double *cells;
    int64_t wanted, found; /* the kept rows that are like it, and the target's */
} key;

static int compare_keys(const void *first, const void *second)
{
    const key *a = first, *b = second;
    return memcmp(a->cells, b->cells, (size_t)a->width * sizeof *a->cells);
}

/* Equal cells get equal bits. */
static double canonical(const table *target, double value)
{
    return isnan(value) ? (double)NAN : target->singles ? (double)(float)value + 0 : value + 0;
}

static double read_cell(const table *kept, int64_t row, int64_t col, const table_column *like)
{
    const double value = view_at(table_view(kept), row, col);
    if (isnan(value) || (like->role != COLUMN_TEXT && kept->columns[col].role != COLUMN_TEXT))
        return value;
    const char *text = kept->has_cells ? kept->cells + kept->cell_starts[row] : "";
    for (int64_t k = 0; kept->has_cells && k < col; k++)
        text += strlen(text) + 1;
    text = kept->columns[col].role == COLUMN_TEXT ? kept->columns[col].text.texts[(int64_t)value]
                                                  : text;
    const int64_t level = like->role == COLUMN_TEXT ? find_level(&like->text, text) : -1;
    /* Text that a spreadsheet would take for a formula is written after an apostrophe. */
    const int64_t bare =
        like->role == COLUMN_TEXT && *text == '\'' ? find_level(&like->text, text + 1) : -1;
    return level >= 0 ? (double)level : bare >= 0 ? (double)bare : HUGE_VAL;
}

/* Writes pairs of the target's column and the file's, and returns their number. */
static int64_t pair_columns(const table *target, const table *kept, int64_t (*pairs)[2],
                            bool *has_all)
{
    const bool by_name = target->has_header && kept->has_header;
    int64_t count = 0;
    *has_all = true;
    for (int64_t col = 0; col < target->width; col++) {
        int64_t own = by_name ? 0 : kept->width < target->width ? kept->width : col;
        while (by_name && own < kept->width &&
               strcasecmp(kept->columns[own].name, target->columns[col].name) != 0)
            own++;
        if (target->columns[col].role == COLUMN_IGNORED || is_margin(target, col))
            continue;
        *has_all &= own < kept->width;
        if (own < kept->width) {
            pairs[count][0] = col;
            pairs[count++][1] = own;
        }
    }
    return count;
}

static bool find_rows(const table *target, const table *kept, int64_t *rows)
{
    int64_t(*pairs)[2] = allocate(target->width, sizeof *pairs);
    bool has_all;
    const int64_t width = pair_columns(target, kept, pairs, &has_all);
    double *cells = allocate((kept->rows + 1) * (width + 1), sizeof *cells);
    key *keys = allocate(kept->rows, sizeof *keys),
        sought = {width, 0, cells + kept->rows * width, 0, 0};
    for (int64_t row = 0; row < kept->rows; row++) {
        keys[row] = (key){width, row, cells + row * width, 1, 0};
        for (int64_t k = 0; k < width; k++)
            keys[row].cells[k] =
                canonical(target, read_cell(kept, row, pairs[k][1], &target->columns[pairs[k][0]]));
    }
    qsort(keys, (size_t)kept->rows, sizeof *keys, compare_keys);
    int64_t distinct = 0;
    for (int64_t i = 0; i < kept->rows; i++) {
        if (distinct > 0 && compare_keys(&keys[distinct - 1], &keys[i]) == 0)
            keys[distinct - 1].wanted++;
        else
            keys[distinct++] = keys[i];
    }
    for (int64_t row = 0; row < target->rows; row++) {
        for (int64_t k = 0; k < width; k++)
            sought.cells[k] = canonical(target, view_at(table_view(target), row, pairs[k][0]));
        key *match = bsearch(&sought, keys, (size_t)distinct, sizeof *keys, compare_keys);
        if (match && match->found++ < match->wanted)
            *rows++ = row;
    }
    bool ok = width > 0 ||
              FAIL("it shares no column with %s; give rows as --rows writes them", target->path);
    for (const key *each = keys; ok && each < keys + distinct; each++)
        if (each->found < each->wanted || (each->found > each->wanted && !has_all))
            ok =
                FAIL("its row %" PRId64 " %s %s", each->row + 1,
                     each->found == 0             ? "is not in"
                     : each->found < each->wanted ? "is there more often than in"
                                                  : "has too few columns to tell it from others of",
                     target->path);
    free(pairs);
    free(cells);
    free(keys);
    return ok;
}

bool keep_rows(const job *work)
{
    const char *path = work->given->keep;
    /* --decimal is of the target, and --rows writes points whatever that has. */
    const reading how = {.header = work->given->tables.header,
                         .no_header = !work->target.has_header && work->given->tables.no_header,

                         .hash = work->given->tables.hash,
                         .keeps_cells = true};
    table kept = {0};
    bool ok = load_tables(work->context, &how, (table_file){path, NULL, &kept}, (table_file){0});
    int64_t *rows = allocate(kept.rows + 1, sizeof *rows);
    ok = ok && (find_rows(&work->target, &kept, rows) || FAIL("%s: %s", path, failure())) &&
         succeeded(work->context, lmo_task_set_kept_rows(work->task, rows, kept.rows));
    free(rows);
    table_free(&kept);
    return ok;
}
