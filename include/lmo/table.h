/** @file
 * Tables: named columns of numbers, text and dates, with missing values. Every task on data takes
 * one, and particles count as a table of unnamed numbers.
 *
 * You say what the cells are, and a task decides what each column means. Every cell is a `float` or
 * a `double`, and NaN is a missing one. Cells and levels are borrowed: they must stay as they are
 * for as long as the table, or a task on it, is used.
 *
 * Two tables pair their columns by name, in any order and letter case, or by position if one has no
 * names. A column that counts and has no partner is an error.
 */
#ifndef LMO_TABLE_H
#define LMO_TABLE_H

#include <lmo/array.h>
#include <lmo/context.h>

LMO_BEGIN_DECLARATIONS

/** Columns of one length, and a weight for each row. It cannot change while a task has it. */
typedef struct lmo_table lmo_table;

/** What a task takes a column to be. */
typedef enum lmo_column_kind {
    /** It is scaled. A missing one sits at the centre, with a coordinate that marks it. */
    LMO_COLUMN_NUMBER = 1,
    /** Each level has a coordinate, and so does a missing cell. Rare levels share one. A match
     * leaves it as it is. */
    LMO_COLUMN_CATEGORY = 2,
    /** A date or a time. It counts only in training, as two periods always differ in it. */
    LMO_COLUMN_DATE = 3,
    /** An index; distinct values under a name such as `id`, `user_id` or `PassengerId`; or text
     * that is nearly all distinct. It does not count. */
    LMO_COLUMN_IDENTIFIER = 4,
    LMO_COLUMN_IGNORED = 5,               /**< It has #LMO_USE_NEVER. */
    LMO_COLUMN_KIND_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_column_kind;

/** Makes a table of `rows` ≥ 1 rows, of equal weight, and no columns. Messages call it by `name`,
 * which is copied. */
LMO_API lmo_status lmo_table_create(lmo_context *context, const char *name, int64_t rows,
                                    lmo_table **out);

/** Gives up the handle. Accepts NULL. */
LMO_API void lmo_table_destroy(lmo_table *table);

/** @name Adding columns
 * They are numbered from 0, in the order of their adding. `name` is copied, and "" is none.
 * @{ */

/** Adds each column of the N x k `numbers`, all under the one name. None may be infinite. A task
 * that uses just the columns of one dense array, in their order, does not copy it. */
LMO_API lmo_status lmo_table_add_numbers(lmo_table *table, const char *name, lmo_view numbers);

/** Adds N x 1 dates, as seconds from any fixed time. Dates in text count from the start of 1970. */
LMO_API lmo_status lmo_table_add_dates(lmo_table *table, const char *name, lmo_view seconds);

/** Adds text. Each of the N x 1 `codes` is a place, from 0, among the `count` strings of `levels`.
 * It may prove to be a category, dates or an identifier. Text that is mostly numbers is refused by
 * a task, since one stray word is the usual cause; digits with leading zeros are not numbers. */
LMO_API lmo_status lmo_table_add_text(lmo_table *table, const char *name, lmo_view codes,
                                      const char *const *levels, int64_t count);

/** The same for a column that is a category, whatever its levels look like. A category that counts
 * may have up to 100,000 levels. */
LMO_API lmo_status lmo_table_add_category(lmo_table *table, const char *name, lmo_view codes,
                                          const char *const *levels, int64_t count);

/** @} */

/** Whether a column counts. */
typedef enum lmo_use {
    LMO_USE_AUTOMATIC = 0, /**< By its kind. This is the default. */
    /** It is no identifier, and counts even as a date. A match still moves numbers alone. */
    LMO_USE_ALWAYS = 1,
    LMO_USE_NEVER = 2,            /**< It does not count, and neither does its partner. */
    LMO_USE_MAX_ENUM = 0x7fffffff /**< Makes the type 32 bits wide. */
} lmo_use;

/** Says whether a column counts. */
LMO_API lmo_status lmo_table_set_use(lmo_table *table, int64_t column, lmo_use use);

/** Copies the rows' weights, as lmo_particles_set_weights() does. */
LMO_API lmo_status lmo_table_set_weights(lmo_table *table, lmo_view weights);

/** Writes what a column is by itself, or refuses it as a task would if it is text that is mostly
 * numbers. Beside a partner it may be something else: see lmo_task_describe_column(). */
LMO_API lmo_status lmo_table_column_kind(const lmo_table *table, int64_t column,
                                         lmo_column_kind *kind);

/** Pairs the columns of numbers as a match would, for a function that takes only points. Writes,
 * for each of the `count` columns of `table`, its partner in `other`, or -1 if it does not count.
 * `other` may be `table`. */
LMO_API lmo_status lmo_table_pair_numbers(const lmo_table *table, const lmo_table *other,
                                          int64_t *partners, int64_t count);

/** Writes the numbers of `count` rows, in rising order, that are drawn by weight and spread over
 * the whole table, as a picture needs. A row may come more than once, as a heavy one must. */
LMO_API lmo_status lmo_table_draw_rows(const lmo_table *table, int64_t *rows, int64_t count);

/** Writes `count` ≥ 2 evenly spaced quantiles of the cells that a column has, from the least to the
 * greatest, or NaN if it has none. Weights play no part, and past 100,000 rows they are those of a
 * sample. */
LMO_API lmo_status lmo_table_read_quantiles(const lmo_table *table, int64_t column,
                                            double *quantiles, int64_t count);

LMO_END_DECLARATIONS

#endif
