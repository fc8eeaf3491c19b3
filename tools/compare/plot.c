#include "plot.h"

#include "describe.h"
#include "gnuplot.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_POINTS = 2000,
    MOST_STEPS = 1000,
    MOST_BARS = 12
};

static const char *const colours[] = {"1f5fa8", "e69f00"}, *const darker[] = {"06203f", "a33b00"};

static void write_name(FILE *script, const job *work, int64_t rank)
{
    char spare[32];
    gnuplot_quote(script, column_title(work, rank, spare));
}

/* The rank of the next column of numbers after this one, or the count of them all. */
static int64_t next_numbers(const job *work, int64_t rank)
{
    while (++rank < work->count && !has_numbers(work, rank))
        continue;
    return rank;
}

static void write_axis(FILE *script, const job *work, char axis, int64_t rank)
{
    double range[2] = {HUGE_VAL, -HUGE_VAL};
    for (int i = 0; i < 2; i++)
        extend_range(work->sides[i].data.handle, ranked(work, i, rank), work->sides[i].data.rows,
                     range);
    pad_range(range);
    fprintf(script, "set %crange [%.17g:%.17g]\nset %clabel ", axis, range[0], range[1], axis);
    write_name(script, work, rank);
    fputc('\n', script);
}

static void write_witness_axis(FILE *script, const job *work)
{
    double largest = 0;
    for (int i = 0; i < 2; i++)
        for (int64_t row = 0; row < work->sides[i].data.rows; row++)
            largest = fmax(largest, fabs(work->sides[i].witness[row]));
    const double reach = largest > 0 ? 1.05 * largest : 1;
    fprintf(script, "set yrange [%.17g:%.17g]\nset ylabel 'witness'\n", -reach, reach);
}

static void write_point(FILE *script, const job *work, int sample, int64_t row,
                        const int64_t ranks[2])
{
    const side *own = &work->sides[sample];
    const lmo_view cells = table_view(&own->data);
    fprintf(script, "%.17g %.17g\n", view_at(cells, row, ranked(work, sample, ranks[0])),
            ranks[1] < work->count ? view_at(cells, row, ranked(work, sample, ranks[1]))
                                   : own->witness[row]);
}

static void write_rows(FILE *script, const job *work, const int64_t ranks[2])
{
    for (int i = 0; i < 2; i++) {
        const side *own = &work->sides[i];
        const int64_t count = own->data.rows < MOST_POINTS ? own->data.rows : MOST_POINTS;
        int64_t rows[MOST_POINTS] = {0};
        lmo_table_draw_rows(own->data.handle, rows, count);
        fprintf(script, "$rows%d << END\n", i);
        for (int64_t k = 0; k < count; k++)
            write_point(script, work, i, rows[k], ranks);
        fprintf(script, "END\n$excess%d << END\n", i);
        for (int64_t k = 0; k < own->excess_count; k++)
            write_point(script, work, i, own->excess[k], ranks);
        fputs("END\n", script);
    }
    write_axis(script, work, 'x', ranks[0]);
    if (ranks[1] < work->count)
        write_axis(script, work, 'y', ranks[1]);
    else
        write_witness_axis(script, work);
    const char *verdict = lmo_task_verdict(work->task);
    fprintf(script, "set title '%.*s: p = %.3g'\nplot ", (int)strcspn(verdict, ":"), verdict,
            figure_of(work, LMO_FIGURE_P_VALUE));
    for (int i = 0; i < 2; i++)
        fprintf(script, "%s$rows%d with points pt 7 ps %g lc '#70%s' title '%c'", i > 0 ? ", " : "",
                i, work->sides[i].data.rows > 300 ? 0.4 : 0.8, colours[i], "AB"[i]);
    for (int i = 0; work->differs && i < 2; i++)
        fprintf(script, ", $excess%d with points pt 6 ps 1.1 lc '#%s' title '%c, most in excess'",
                i, darker[i], "AB"[i]);
    fputc('\n', script);
}

static void write_shares(FILE *script, const job *work, int64_t rank)
{
    for (int i = 0; i < 2; i++) {
        double values[MOST_STEPS + 1] = {0};
        lmo_table_read_quantiles(work->sides[i].data.handle, ranked(work, i, rank), values,
                                 MOST_STEPS + 1);
        fprintf(script, "$shares%d << END\n", i);
        for (int k = 0; k <= MOST_STEPS; k++)
            fprintf(script, "%.17g %.6g\n", values[k], (double)k / MOST_STEPS);
        fputs("END\n", script);
    }
    fprintf(script,
            "set title 'The numbers that differ most'\nset yrange [0:1]\n"
            "set ylabel 'share of the rows at or below'\n"
            "plot $shares0 with steps lw 2 lc '#%s' title 'A', "
            "$shares1 with steps lw 2 lc '#%s' title 'B'\n",
            colours[0], colours[1]);
}

static void write_gaps(FILE *script, const job *work)
{
    const int64_t cols = work->count, count = cols < MOST_BARS ? cols : MOST_BARS;
    double widest = 0.01;
    fputs("$gaps << END\n", script);
    for (int64_t i = 0; i < count; i++) {
        fprintf(script, "%" PRId64 " %.6g %d\n", i, work->gaps[i],
                work->p_values[i] <= work->given->task.level);
        widest = fmax(widest, work->gaps[i]);
    }
    /* Labels, since a tic's text is a format. */
    fputs("END\nunset ytics\nunset ylabel\n", script);
    for (int64_t i = 0; i < count; i++) {
        fputs("set label ", script);
        write_name(script, work, i);
        fprintf(script, " at 0, %" PRId64 " offset 1, 0 front\n", i);
    }
    fprintf(script,
            "set title 'Each column alone'\nset xlabel 'largest gap in the share of rows'\n"
            "set xrange [0:%g]\nset yrange [%g:-0.6]\nset style fill solid noborder\n"
            "plot $gaps using 2:1:(0):($3 * $2):($1 - 0.4):($1 + 0.4) with boxxyerror "
            "lc '#f0a8a0' title 'adjusted p at most %g', "
            "$gaps using 2:1:(0):((1 - $3) * $2):($1 - 0.4):($1 + 0.4) with boxxyerror "
            "lc '#d4d4d4' title 'within chance'\n",
            1.05 * widest, (double)count - 0.4, work->given->task.level);
}

static bool write_script(FILE *script, const void *content)
{
    const job *work = content;
    const int64_t first = next_numbers(work, -1);
    fprintf(script, "set multiplot layout 1,%d\n", first < work->count ? 3 : 1);
    fputs("set key bmargin center horizontal samplen 1\n"
          "set format '%g'\nset tics font ',10'\nset rmargin 3\nset bmargin 6.5\n",
          script);
    if (first < work->count) {
        write_rows(script, work, (int64_t[]){first, next_numbers(work, first)});
        write_shares(script, work, first);
    }
    write_gaps(script, content);
    fputs("unset multiplot\n", script);
    return true;
}

bool save_plot(const char *path, const job *work)
{
    return run_gnuplot(path, write_script, work);
}
