#include "plot.h"

#include "gnuplot.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_POINTS = 2000,
    MOST_STEPS = 1000,
    MOST_BARS = 12
};

static const char *const colours[] = {"1f5fa8", "e69f00"}, *const darker[] = {"06203f", "a33b00"};

static void write_name(FILE *script, const job *work, int64_t rank)
{
    char spare[32];
    gnuplot_quote(script, column_title(work, work->columns[rank], spare));
}

/* Labels an axis by the column of this rank, and leaves out values so far that they would squash
 * the rest: those past Tukey's fences around the middle nine tenths of their sample. */
static void write_axis(FILE *script, const job *work, char axis, int64_t rank)
{
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (int i = 0; i < 2; i++) {
        int64_t count;
        double *values = sorted_column(&work->sides[i].data, work->columns[rank], &count);
        const double low = values[count / 20], high = values[count - 1 - count / 20];
        const double reach = high > low ? 3 * (high - low) : HUGE_VAL;
        for (int64_t k = 0; k < count; k++) {
            if (values[k] >= low - reach && values[k] <= high + reach) {
                least = fmin(least, values[k]);
                most = fmax(most, values[k]);
            }
        }
        free(values);
    }
    const double margin = most > least ? 0.04 * most - 0.04 * least : fmax(1, 0.01 * fabs(least));
    fprintf(script, "set %crange [%.17g:%.17g]\nset %clabel ", axis, least - margin, most + margin,
            axis);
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

static void write_point(FILE *script, const job *work, const side *own, int64_t row)
{
    const lmo_view points = table_view(&own->data);
    fprintf(script, "%.17g %.17g\n", view_at(points, row, work->columns[0]),
            points.cols > 1 ? view_at(points, row, work->columns[1]) : own->witness[row]);
}

static void write_rows(FILE *script, const job *work)
{
    for (int i = 0; i < 2; i++) {
        const side *own = &work->sides[i];
        const int64_t count = own->data.rows < MOST_POINTS ? own->data.rows : MOST_POINTS;
        fprintf(script, "$rows%d << END\n", i);
        for (int64_t k = 0; k < count; k++)
            write_point(script, work, own, spread_row(&own->data, k, count));
        fprintf(script, "END\n$excess%d << END\n", i);
        for (int64_t k = 0; k < own->excess_count; k++)
            write_point(script, work, own, own->excess[k]);
        fputs("END\n", script);
    }
    write_axis(script, work, 'x', 0);
    if (work->sides[0].data.cols > 1)
        write_axis(script, work, 'y', 1);
    else
        write_witness_axis(script, work);
    fprintf(script, "set title '%s: p = %.3g'\nplot ",
            work->differs ? "The samples differ" : "No difference found",
            figure_of(work, LMO_FIGURE_P_VALUE));
    for (int i = 0; i < 2; i++)
        fprintf(script, "%s$rows%d with points pt 7 ps %g lc '#70%s' title '%c'", i > 0 ? ", " : "",
                i, work->sides[i].data.rows > 300 ? 0.4 : 0.8, colours[i], "AB"[i]);
    for (int i = 0; work->differs && i < 2; i++)
        fprintf(script, ", $excess%d with points pt 6 ps 1.1 lc '#%s' title '%c, most in excess'",
                i, darker[i], "AB"[i]);
    fputc('\n', script);
}

static void write_shares(FILE *script, const job *work)
{
    for (int i = 0; i < 2; i++) {
        int64_t count;
        double *values = sorted_column(&work->sides[i].data, work->columns[0], &count);
        const int64_t steps = count < MOST_STEPS ? count : MOST_STEPS;
        fprintf(script, "$shares%d << END\n%.17g 0\n", i, values[0]);
        for (int64_t k = 1; k <= steps; k++) {
            const int64_t below = k * count / steps;
            fprintf(script, "%.17g %.6g\n", values[below - 1], (double)below / (double)count);
        }
        fputs("END\n", script);
        free(values);
    }
    fprintf(script,
            "set title 'The column that differs most'\nset yrange [0:1]\n"
            "set ylabel 'share of the rows at or below'\n"
            "plot $shares0 with steps lw 2 lc '#%s' title 'A', "
            "$shares1 with steps lw 2 lc '#%s' title 'B'\n",
            colours[0], colours[1]);
}

static void write_gaps(FILE *script, const job *work)
{
    const int64_t cols = work->sides[0].data.cols, count = cols < MOST_BARS ? cols : MOST_BARS;
    double widest = 0.01;
    fputs("$gaps << END\n", script);
    for (int64_t i = 0; i < count; i++) {
        fprintf(script, "%" PRId64 " %.6g %d\n", i, work->gaps[i],
                work->p_values[i] <= work->given->level);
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
            1.05 * widest, (double)count - 0.4, work->given->level);
}

static bool write_script(FILE *script, const void *content)
{
    fputs("set multiplot layout 1,3\nset key bmargin center horizontal samplen 1\n"
          "set format '%g'\nset tics font ',10'\nset rmargin 3\nset bmargin 6.5\n",
          script);
    write_rows(script, content);
    write_shares(script, content);
    write_gaps(script, content);
    fputs("unset multiplot\n", script);
    return true;
}

bool save_plot(const char *path, const job *work)
{
    return run_gnuplot(path, write_script, work);
}
