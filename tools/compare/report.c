#include "report.h"

#include "allocate.h"
#include "describe.h"
#include "job.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum {
    SHOWN_VALUES = 3 /* of a row */
};

/* A byte that is not UTF-8 becomes "?", and so, outside JSON, does a control character. */
static void write_text(FILE *file, const char *text, bool as_json)
{
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    fputs(as_json ? "\"" : "", file);
    for (const char *end = text + strlen(text); text < end;) {
        wchar_t letter = 0;
        const ssize_t size = (ssize_t)mbrtowc(&letter, text, (size_t)(end - text), &(mbstate_t){0});
        const bool is_control = iswcntrl((wint_t)letter);
        if (size <= 0 || letter > 0x10ffff || (is_control && !as_json))
            fputc('?', file);
        else if (as_json && (is_control || letter == '"' || letter == '\\'))
            fprintf(file, "\\u%04x", (unsigned)letter);
        else
            fwrite(text, 1, (size_t)size, file);
        text += size > 0 ? size : 1;
    }
    fputs(as_json ? "\"" : "", file);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
}

static void write_title(FILE *file, const job *work, int64_t rank)
{
    char spare[32];
    write_text(file, column_title(work, rank, spare), false);
}

static int64_t at_most_top(const job *work, int64_t count)
{
    return count < work->given->top ? count : work->given->top;
}

static void write_scope(FILE *file, const job *work)
{
    const table *data = &work->sides[0].data;
    for (int i = 0; i < 2; i++) {
        fprintf(file, i == 0 ? "A is " : "B is ");
        write_text(file, work->given->paths[i], false);
        fprintf(file, ", with %" PRId64 " rows. ", work->sides[i].data.rows);
    }
    const bool is_standard = figure_of(work, LMO_FIGURE_STANDARDISED) > 0;
    fprintf(file, "Compared in %" PRId64 " column%s%s.\n", work->count, work->count == 1 ? "" : "s",
            is_standard ? ", standardised" : "");
    char *text;
    size_t size;
    FILE *list = or_exit(open_memstream(&text, &size));
    const int64_t count = list_columns(list, "Not compared: ", data, why_left_out);
    fclose(list);
    write_text(file, or_exit(text), false);
    fputs(count > 0 ? ".\n" : "", file);
    free(text);
}

/* The quartiles of numbers, or the commonest text; and the share that is missing. */
static void write_profile(FILE *file, const table *data, int64_t col)
{
    const levels *known = &data->columns[col].text;
    const bool is_text = data->columns[col].role == COLUMN_TEXT;
    double *shares = allocate(known->count, sizeof *shares), missing = 0, quartiles[5] = {0};
    int64_t best = 0;
    for (int64_t row = 0; row < data->rows; row++) {
        const double cell = view_at(table_view(data), row, col);
        missing += isnan(cell) ? 100 / (double)data->rows : 0;
        if (is_text && !isnan(cell) &&
            (shares[(int64_t)cell] += 100 / (double)data->rows) > shares[best])
            best = (int64_t)cell;
    }
    char text[128] = "";
    if (is_text)
        snprintf(text, sizeof text, "%.16s %.3g%%", known->texts[best], shares[best]);
    else if (lmo_table_read_quantiles(data->handle, col, quartiles, 5) == LMO_OK &&
             !isnan(quartiles[0]))
        snprintf(text, sizeof text, "%.6g, %.6g, %.6g", quartiles[1], quartiles[2], quartiles[3]);
    if (missing > 0)
        snprintf(strchr(text, '\0'), 32, "%s%.3g%% missing", *text ? "; " : "", missing);
    fputs("  ", file);
    write_text(file, text, false);
    fprintf(file, "%*s", (int)fmax(0, 26 - (double)strlen(text)), "");
    free(shares);
}

static void write_columns(FILE *file, const job *work)
{
    const int64_t cols = work->count;
    int64_t count = 0;
    while (count < cols && work->p_values[count] <= work->given->task.level)
        count++;
    if (count == 0) {
        fputs("\nNo column differs clearly by itself: the difference is in how they go together, "
              "or is spread thinly.\n",
              file);
        return;
    }
    fprintf(file, "\n%" PRId64 " column%s by %s, with p adjusted for their number:\n", count,
            count == 1 ? " differs" : "s differ", count == 1 ? "itself" : "themselves");
    fprintf(file, "  %-7s %6s  %-26s  %-26s  column\n", "p", "gap", "quartiles or level in A",
            "in B");
    for (int64_t i = 0; i < at_most_top(work, count); i++) {
        fprintf(file, "  %-7.3g %5.1f%%", work->p_values[i], 100 * work->gaps[i]);
        write_profile(file, &work->sides[0].data, ranked(work, 0, i));
        write_profile(file, &work->sides[1].data, ranked(work, 1, i));
        fputs("  ", file);
        write_title(file, work, i);
        fputc('\n', file);
    }
    if (count > work->given->top)
        fprintf(file, "  and %" PRId64 " more; --top lists them\n", count - work->given->top);
    fputs("A gap is the largest difference in the share of rows below a value, at a level, or "
          "missing.\n",
          file);
}

static void write_excess(FILE *file, const job *work, int sample)
{
    const side *own = &work->sides[sample];
    fprintf(file, "\nRows of %c where it most exceeds %c:\n", "AB"[sample], "BA"[sample]);
    for (int64_t i = 0; i < at_most_top(work, own->excess_count); i++) {
        fprintf(file, "  row %" PRId64, row_number(&own->data, own->excess[i]));
        for (int64_t k = 0; k < work->count && k < SHOWN_VALUES; k++) {
            fputs(k == 0 ? ": " : ", ", file);
            write_title(file, work, k);
            const table_column *column = ranked_column(work, sample, k);
            const double cell =
                view_at(table_view(&own->data), own->excess[i], ranked(work, sample, k));
            fputs(isnan(cell) ? " is missing" : " = ", file);
            if (!isnan(cell) && column->role == COLUMN_TEXT)
                write_text(file, column->text.texts[(int64_t)cell], false);
            else if (!isnan(cell))
                fprintf(file, "%.6g", cell);
        }
        fputc('\n', file);
    }
}

bool write_verdict(FILE *file, const void *content)
{
    const job *work = content;
    fprintf(file, "%s\n", lmo_task_verdict(work->task));
    write_scope(file, work);
    if (work->differs) {
        write_columns(file, work);
        write_excess(file, work, 0);
        write_excess(file, work, 1);
    } else if (work->p_values[0] <= work->given->task.level) {
        fputs("\nThe columns have a test of their own, with its own chance of a false alarm.",
              file);
        write_columns(file, work);
    }
    return true;
}

static void write_json_sample(FILE *file, const job *work, int sample)
{
    const side *own = &work->sides[sample];
    fprintf(file, "  \"%c\": {\"file\": ", "ab"[sample]);
    write_text(file, work->given->paths[sample], true);
    fprintf(file, ", \"rows\": %" PRId64 ", \"excess\": [", own->data.rows);
    for (int64_t i = 0; i < at_most_top(work, own->excess_count); i++)
        fprintf(file, "%s\n    {\"row\": %" PRId64 ", \"witness\": %.6g}", i > 0 ? "," : "",
                row_number(&own->data, own->excess[i]), own->witness[own->excess[i]]);
    fputs("]},\n", file);
}

/* In the fewest digits that give it back, or as null. */
static void write_json_number(FILE *file, const char *name, double value)
{
    char text[32] = "null";
    for (int digits = 15; isfinite(value) && digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fprintf(file, "\"%s\": %s", name, text);
}

bool write_json(FILE *file, const void *content)
{
    static const struct {
        const char *name;
        lmo_figure figure;
    } figures[] = {
        {"pvalue", LMO_FIGURE_P_VALUE},
        {"least_pvalue", LMO_FIGURE_LEAST_P_VALUE},
        {"splits", LMO_FIGURE_SPLITS},
        {"statistic", LMO_FIGURE_STATISTIC},
        {"unbiased_mmd2", LMO_FIGURE_UNBIASED_MMD2},
        {"bandwidth", LMO_FIGURE_BANDWIDTH},
        {"witness_bandwidth", LMO_FIGURE_WITNESS_BANDWIDTH},
        {"lambda", LMO_FIGURE_LAMBDA},
        {"rank", LMO_FIGURE_RANK},
    };
    const job *work = content;
    const table *data = &work->sides[0].data;
    fprintf(file, "{\n  \"differ\": %s,\n  ", work->differs ? "true" : "false");
    fputs("\"verdict\": ", file);
    write_text(file, lmo_task_verdict(work->task), true);
    fputs(",\n  ", file);
    write_json_number(file, "level", work->given->task.level);
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        fputs(",\n  ", file);
        write_json_number(file, figures[i].name, figure_of(work, figures[i].figure));
    }
    fprintf(file, ",\n  \"standardised\": %s,\n",
            figure_of(work, LMO_FIGURE_STANDARDISED) > 0 ? "true" : "false");
    write_json_sample(file, work, 0);
    write_json_sample(file, work, 1);
    fputs("  \"labels\": [", file);
    for (int64_t col = 0, count = 0; col < data->width; col++) {
        if (why_left_out(data, col) && *data->columns[col].name) {
            fputs(count++ > 0 ? ", " : "", file);
            write_text(file, data->columns[col].name, true);
        }
    }
    fputs("],\n  \"columns\": [", file);
    for (int64_t i = 0; i < work->count; i++) {
        fprintf(file, "%s\n    {\"column\": %" PRId64 ", \"name\": ", i > 0 ? "," : "",
                ranked(work, 0, i) + 1);
        write_text(file, column_name(work, i), true);
        fputs(", ", file);
        write_json_number(file, "pvalue", work->p_values[i]);
        fprintf(file, ", \"gap\": %.6g}", work->gaps[i]);
    }
    fputs("]\n}\n", file);
    return true;
}
