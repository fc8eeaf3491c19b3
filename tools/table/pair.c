#include "pair.h"

#include "allocate.h"
#include "message.h"
#include "number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* An apostrophe may have been added on output, to keep a name from being a formula. */
static int compare_names(const table_column *a, const table_column *b)
{
    return strcasecmp(a->name + (*a->name == '\''), b->name + (*b->name == '\''));
}

static int by_name(const void *left, const void *right)
{
    const table_column *a = left, *b = right;
    const int order = compare_names(a, b);
    return order != 0 ? order : (a->coordinate > b->coordinate) - (a->coordinate < b->coordinate);
}

/* Copies that share the table's names. */
static table_column *coordinates_of(const table *data)
{
    table_column *list = allocate(data->cols, sizeof *list);
    for (int64_t col = 0; col < data->width; col++)
        if (data->columns[col].role == COLUMN_COORDINATE)
            list[data->columns[col].coordinate] = data->columns[col];
    return list;
}

/* For each coordinate of `b`, that of the same name in `a`, or -1. Equal names pair in order. */
static int64_t *find_partners(const table *a, const table *b)
{
    table_column *left = coordinates_of(a), *right = coordinates_of(b);
    qsort(left, (size_t)a->cols, sizeof *left, by_name);
    qsort(right, (size_t)b->cols, sizeof *right, by_name);
    int64_t *partners = allocate(b->cols, sizeof *partners);
    for (int64_t i = 0, j = 0; j < b->cols; j++) {
        while (i < a->cols && compare_names(&left[i], &right[j]) < 0)
            i++;
        const bool is_shared = i < a->cols && compare_names(&left[i], &right[j]) == 0;
        partners[right[j].coordinate] = is_shared ? left[i++].coordinate : -1;
    }
    free(left);
    free(right);
    return partners;
}

static void reorder(table *data, const int64_t *places)
{
    double *row = allocate(data->cols, sizeof *row);
    table_widen(data);
    for (int64_t i = 0; i < data->rows; i++) {
        memcpy(row, table_at(data, i, 0), (size_t)data->cols * sizeof *row);
        for (int64_t col = 0; col < data->cols; col++)
            *table_at(data, i, places[col]) = row[col];
    }
    for (table_column *each = data->columns; each < data->columns + data->width; each++)
        if (each->role == COLUMN_COORDINATE)
            each->coordinate = places[each->coordinate];
    free(row);
}

static bool refuse_counts(table_file first, table_file second)
{
    const bool is_first_wider = first.data->cols > second.data->cols;
    const table *wide = is_first_wider ? first.data : second.data;
    const table *narrow = is_first_wider ? second.data : first.data;
    int64_t *partners = find_partners(narrow, wide), extra = 0;
    while (partners[extra] >= 0)
        extra++;
    free(partners);
    char which[128] = "";
    if (wide->has_header && narrow->has_header)
        snprintf(which, sizeof which, ", and only one has \"%.60s\"", coordinate_name(wide, extra));
    return FAIL("%s has %" PRId64 " columns and %s has %" PRId64 "%s; they need the same "
                "coordinates, so choose them with --columns or --ignore",
                first.path, first.data->cols, second.path, second.data->cols, which);
}

static bool match_names(const reading *how, table_file first, table_file second,
                        const int64_t *partners)
{
    int64_t moved = -1, alone = -1;
    for (int64_t col = first.data->cols; col-- > 0;) {
        alone = partners[col] < 0 ? col : alone;
        moved = partners[col] >= 0 && partners[col] != col ? col : moved;
    }
    if (alone < 0) {
        if (moved >= 0)
            reorder(second.data, partners);
        return true;
    }
    const char *name = coordinate_name(first.data, alone);
    const char *other = coordinate_name(second.data, alone);
    /* --header covers both files, so it could cost the one without a header its first point. */
    if (how->header && (is_number(name) || is_number(other)))
        return FAIL("--header names column %" PRId64 " \"%s\" in %s and \"%s\" in %s, so one of "
                    "those rows may be a point; give both files the same header",
                    alone + 1, name, first.path, other, second.path);
    if (moved >= 0)
        return FAIL("\"%s\" has another place in %s than in %s, which alone has \"%s\"; give both "
                    "the same names, or choose the coordinates with --columns",
                    coordinate_name(second.data, moved), first.path, second.path, other);
    note("Matching columns by position, as their names differ: \"%s\" with \"%s\"", name, other);
    return true;
}

static void borrow_names(table *data, const table *named)
{
    table_column *names = coordinates_of(named);
    for (table_column *each = data->columns; each < data->columns + data->width; each++) {
        if (each->role == COLUMN_COORDINATE) {
            free(each->name);
            each->name = or_exit(strdup(names[each->coordinate].name));
        }
    }
    data->has_header = true;
    data->header_is_comment = named->header_is_comment;
    free(names);
}

bool pair_tables(const reading *how, table_file first, table_file second)
{
    if (first.data->cols != second.data->cols)
        return refuse_counts(first, second);
    bool ok = true;
    if (first.data->has_header && second.data->has_header) {
        int64_t *partners = find_partners(first.data, second.data);
        ok = match_names(how, first, second, partners);
        free(partners);
    } else if (second.data->has_header) {
        borrow_names(first.data, second.data);
    }
    if (!first.data->singles || !second.data->singles) {
        table_widen(first.data);
        table_widen(second.data);
    }
    return ok;
}
