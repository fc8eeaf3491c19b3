#include "columns.h"

#include "allocate.h"
#include "message.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* Reads 3, 2-5 or 2-. */
static bool read_range(const char *item, int64_t *first, int64_t *last)
{
    char *end;
    *first = *last = strtoll(item, &end, 10);
    if (*end == '-' && *++end == '\0')
        *last = INT64_MAX;
    else if (isdigit((unsigned char)*end))
        *last = strtoll(end, &end, 10);
    return isdigit((unsigned char)*item) && *end == '\0';
}

static int64_t give_named(const char *name, column_role role, table *data)
{
    int64_t count = 0;
    for (table_column *each = data->columns; *name && each < data->columns + data->width; each++) {
        if (strcmp(each->name, name) == 0) {
            each->role = role;
            each->is_chosen = each->has_no_codes = role != COLUMN_IGNORED;
            count++;
        }
    }
    return count;
}

/* An item is a name if some column has it, else a number or a range, else a pattern. Returns how
 * many columns it gave the role. */
static int64_t give_role(const char *item, column_role role, table *data)
{
    int64_t count = give_named(item, role, data), first, last;
    const bool is_range = read_range(item, &first, &last);
    if (count > 0 || !*item ||
        (is_range && (first < 1 || (last > data->width && last < INT64_MAX))))
        return count;
    for (int64_t col = 0; col < data->width; col++) {
        if (is_range ? first <= col + 1 && col + 1 <= last
                     : fnmatch(item, data->columns[col].name, FNM_CASEFOLD) == 0) {
            data->columns[col].role = role;
            data->columns[col].is_chosen = data->columns[col].has_no_codes = role != COLUMN_IGNORED;
            count++;
        }
    }
    return count;
}

/* Sets found[i] if the item that starts at list[i] is in the table. */
static void give_roles(const char *list, column_role role, bool *found, table *data)
{
    if (give_named(list, role, data) > 0) { /* one name, which may hold commas */
        memset(found, true, strlen(list) + 1);
        return;
    }
    char *items = or_exit(strdup(list));
    for (char *rest = items, *item; (item = strsep(&rest, ","));)
        found[item - items] |= give_role(item + strspn(item, " "), role, data) > 0;
    free(items);
}

static bool check_found(const char *flag_name, const char *list, const bool *found)
{
    for (size_t start = 0, length; start <= strlen(list); start += length + 1) {
        length = strcspn(list + start, ",");
        if (!found[start])
            return FAIL("--%s: there is no column \"%.*s\"", flag_name, (int)length, list + start);
    }
    return true;
}

bool choose_columns(column_choice *choice, table *data)
{
    const reading *how = choice->how;
    for (int64_t col = 0; col < data->width; col++)
        data->columns[col].role = how->columns ? COLUMN_IGNORED : COLUMN_NUMBERS;
    if (how->columns) {
        bool *found = allocate((int64_t)strlen(how->columns) + 1, sizeof *found);
        give_roles(how->columns, COLUMN_NUMBERS, found, data);
        const bool ok = check_found("columns", how->columns, found);
        free(found);
        TRY(ok);
    }
    if (how->ignore) {
        if (!choice->was_ignored)
            choice->was_ignored = allocate((int64_t)strlen(how->ignore) + 1, sizeof(bool));
        give_roles(how->ignore, COLUMN_IGNORED, choice->was_ignored, data);
    }
    const char *labels = how->group_column ? how->group_column : how->batch_column;
    if (labels && give_role(labels, COLUMN_WEIGHT, data) != 1)
        return FAIL("--%s-column: \"%s\" is not one column", how->group_column ? "group" : "batch",
                    labels);
    for (table_column *each = data->columns; each < data->columns + data->width; each++) {
        each->is_batch = each->role == COLUMN_WEIGHT; /* which no other column is yet */
        each->is_group = each->is_batch && how->group_column;
        each->has_no_codes &= !each->is_group; /* long identifiers must stay distinct */
        each->role = each->is_batch ? COLUMN_NUMBERS : each->role;
    }
    const int64_t weights =
        how->weight_column ? give_role(how->weight_column, COLUMN_WEIGHT, data) : 0;
    choice->has_weights |= weights > 0;
    return weights <= 1 || FAIL("--weight-column: \"%s\" is several columns", how->weight_column);
}

bool finish_choice(column_choice *choice, bool ok)
{
    const reading *how = choice->how;
    ok = ok && (!how->ignore || check_found("ignore", how->ignore, choice->was_ignored)) &&
         (!how->weight_column || choice->has_weights ||
          FAIL("--weight-column: there is no column \"%s\"", how->weight_column));
    free(choice->was_ignored);
    return ok;
}
