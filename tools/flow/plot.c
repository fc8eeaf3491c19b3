#include "plot.h"

#include "describe.h"
#include "gnuplot.h"
#include "scene.h"

#include <inttypes.h>
#include <math.h>

#define TARGET_COLOUR "'#e69f00'"
#define RESULT_COLOUR "'#1f5fa8'"

enum {
    MOST_MOVES = 200
};

typedef struct drawing {
    const picture *run;
    scene shown;
} drawing;

static void write_label(FILE *script, const scene *shown, int axis)
{
    const int64_t d = shown->dimension;
    fprintf(script, "set %clabel ", "xy"[axis]);
    if (d > 2)
        fprintf(script, "'principal component %d of the target'", axis + 1);
    else if (axis == d)
        fputs("'share of the weight at or below'", script);
    else if (*shown->names[axis])
        gnuplot_quote(script, shown->names[axis]);
    else
        fprintf(script, "'column %d'", axis + 1);
    fputc('\n', script);
}

/* Rows of x, y and a size. Crowds get smaller points, and heavy points a larger area. */
static void write_points(FILE *script, const char *name, const layer *shown)
{
    const double count = (double)shown->count, size = fmin(1, fmax(0.35, 12 / sqrt(count)));
    fprintf(script, "$%s << END\n", name);
    for (int64_t i = 0; i < shown->count; i++)
        fprintf(script, "%.17g %.17g %.3f\n", shown->places[i][0], shown->places[i][1],
                size * fmin(3, fmax(0.3, sqrt(shown->weights[i] * count))));
    fputs("END\n", script);
}

/* Sets the axes for the first `layer_count` layers, and a title that owns up to what they omit. */
static void write_frame(FILE *script, const scene *shown, int layer_count, const char *title)
{
    double ranges[2][2];
    for (int axis = 0; axis < 2; axis++) {
        ranges[axis][1] = -(ranges[axis][0] = HUGE_VAL);
        for (const layer *each = shown->layers; each < shown->layers + layer_count; each++)
            extend_range(each->handle, axis, each->count, ranges[axis]);
        pad_range(ranges[axis]);
        fprintf(script, "set %crange [%.17g:%.17g]\n", "xy"[axis], ranges[axis][0],
                ranges[axis][1]);
    }
    int64_t hidden = 0;
    for (const layer *each = shown->layers; each < shown->layers + layer_count; each++)
        for (int64_t i = 0; i < each->count; i++)
            hidden += each->places[i][0] < ranges[0][0] || each->places[i][0] > ranges[0][1] ||
                      each->places[i][1] < ranges[1][0] || each->places[i][1] > ranges[1][1];
    fprintf(script, "set title '%s", title);
    if (hidden > 0)
        fprintf(script, " (%" PRId64 " far point%s not shown)", hidden, hidden == 1 ? "" : "s");
    fputs("'\n", script);
}

static void write_result(FILE *script, const scene *shown)
{
    write_points(script, "target", &shown->layers[LAYER_TARGET]);
    write_points(script, "result", &shown->layers[LAYER_RESULT]);
    write_frame(script, shown, LAYER_RESULT + 1, "The result");
    fputs("plot $target using 1:2:(1.7 * $3) with points pt 6 ps variable lc " TARGET_COLOUR
          " title 'target', $result with points pt 7 ps variable lc " RESULT_COLOUR
          " title 'result'\n",
          script);
}

static void write_moves(FILE *script, const scene *shown)
{
    const layer *start = &shown->layers[LAYER_START], *result = &shown->layers[LAYER_RESULT];
    const int64_t count = start->count < MOST_MOVES ? start->count : MOST_MOVES;
    fputs("$moves << END\n", script);
    for (int64_t move = 0; move < count; move++) {
        const int64_t i = move * start->count / count;
        fprintf(script, "%.17g %.17g %.17g %.17g\n", start->places[i][0], start->places[i][1],
                result->places[i][0], result->places[i][1]);
    }
    fputs("END\n", script);
    char title[64] = "Where the rows went";
    if (count < start->count)
        snprintf(title, sizeof title, "Where %" PRId64 " of the rows went", count);
    write_frame(script, shown, LAYER_COUNT, title);
    fputs("plot $moves using 1:2:($3 - $1):($4 - $2) with vectors nohead lc '#c4c4c4' notitle, "
          "$moves using 1:2 with points pt 7 ps 0.5 lc '#707070' title 'start', "
          "$moves using 3:4 with points pt 7 ps 0.5 lc " RESULT_COLOUR " title 'result'\n",
          script);
}

static void write_trace(FILE *script, const picture *run)
{
    const lmo_view trace = run->trace;
    double least = HUGE_VAL, most = 0;
    fputs("$trace << END\n", script);
    for (int64_t row = 0; row < trace.rows; row++) {
        const double distance = view_at(trace, row, 1);
        fprintf(script, "%.17g %.17g\n", view_at(trace, row, 0), distance);
        least = distance > 0 ? fmin(least, distance) : least;
        most = fmax(most, distance);
    }
    const double first = view_at(trace, 0, 0), last = view_at(trace, trace.rows - 1, 0);
    fprintf(script, "END\nset xrange [%.17g:%.17g]\nset xlabel 'step'\nset ylabel ", first,
            fmax(last, first + 1));
    gnuplot_quote(script, run->distance_name);
    fprintf(script, "\nset title 'The distance: from %.3g to %.3g'\nset grid\n",
            view_at(trace, 0, 1), view_at(trace, trace.rows - 1, 1));
    if (most > 10 * least) /* a distance of 0 is drawn on the axis */
        fprintf(script, "set logscale y\nset yrange [%.17g:%.17g]\n", least / 2, most * 2);
    else
        fprintf(script, "set yrange [0:%.17g]\n", most > 0 ? 1.05 * most : 1);
    fprintf(script,
            "plot $trace using 1:($2 > 0 ? $2 : %.17g) with %s lw 2 lc " RESULT_COLOUR " notitle\n",
            most > 10 * least ? least / 2 : 0, trace.rows > 30 ? "lines" : "linespoints pt 7");
}

static bool write_script(FILE *script, const void *content)
{
    const drawing *job = content;
    const bool has_moves = job->run->source != NULL;
    fprintf(script, "set multiplot layout 1,%d\n", has_moves ? 3 : 2);
    fputs("set key bmargin center horizontal samplen 1\nset format '%g'\nset tics font ',10'\n"
          "set rmargin 3\nset bmargin 5.5\n",
          script);
    write_label(script, &job->shown, 0);
    write_label(script, &job->shown, 1);
    write_result(script, &job->shown);
    if (has_moves)
        write_moves(script, &job->shown);
    write_trace(script, job->run);
    fputs("unset multiplot\n", script);
    return true;
}

bool save_plot(const char *path, lmo_context *context, const picture *run)
{
    drawing job = {.run = run};
    const bool ok = scene_create(context, run, &job.shown) && run_gnuplot(path, write_script, &job);
    scene_free(&job.shown);
    return ok;
}
