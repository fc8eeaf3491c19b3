#include "plot.h"

#include "allocate.h"
#include "gnuplot.h"
#include "run.h"

#include <inttypes.h>

enum {
    MOST_POINTS = 5000
};

typedef struct picture {
    const problem *task;
    const table *result, *trace;
} picture;

typedef struct layer {
    const char *name, *style;
    cloud points;
} layer;

/* The column in which the target varies most, in the flow's units. */
static int64_t widest_column(const problem *task, int64_t except)
{
    int64_t widest = 0;
    double most = -1;
    for (int64_t col = 0; col < task->clouds->target.points.cols; col++) {
        const double scale = task->units[col].scale;
        const double width =
            scale > 0 ? cloud_statistics(&task->clouds->target, col).deviation / scale : 0;
        if (col != except && width > most * (1 + 1e-9)) {
            widest = col;
            most = width;
        }
    }
    return widest;
}

static void write_label(FILE *script, const char *axis, const table *result, int64_t col)
{
    fprintf(script, "set %slabel ", axis);
    if (result->names)
        gnuplot_quote(script, result->names[col]);
    else
        fprintf(script, "'column %" PRId64 "'", col + 1);
    fputc('\n', script);
}

/* Rows of x, y and weight. A large cloud is shown by a sample. */
static void write_points(FILE *script, const layer *shown, int64_t x, int64_t y)
{
    cloud sample = {0};
    const cloud *points = &shown->points;
    if (points->points.rows > MOST_POINTS) {
        sample.points = cloud_sample(points, MOST_POINTS, 0);
        points = &sample;
    }
    fprintf(script, "$%s << END\n", shown->name);
    for (int64_t row = 0; row < points->points.rows; row++)
        if (cloud_weight(points, row) > 0)
            fprintf(script, "%.17g %.17g %g\n", *table_at(&points->points, row, x),
                    *table_at(&points->points, row, y), cloud_weight(points, row));
    fputs("END\n", script);
    cloud_free(&sample);
}

static void write_clouds(FILE *script, const layer *layers, int count, bool on_line)
{
    if (on_line)
        fputs("set ylabel 'share of the weight at or below'\n", script);
    for (int i = 0; i < count; i++)
        fprintf(script, "%s $%s using %s %s title '%s'", i == 0 ? "plot" : ",", layers[i].name,
                on_line ? "1:3 smooth cumulative" : "1:2", layers[i].style, layers[i].name);
    fputc('\n', script);
}

static void write_trace(FILE *script, const picture *run)
{
    bool has_positive = false;
    for (int64_t row = 0; row < run->trace->rows; row++)
        has_positive |= *table_at(run->trace, row, TRACE_DISTANCE) > 0;
    fprintf(script, "set xlabel 'step'\nset ylabel '%s'\nset grid\nset title '%s kernel'\n",
            distance_name(run->task->given),
            kernel_name((lmo_kernel_kind)run->task->given->kernel));
    fprintf(script, "unset key\nunset offsets\n%s\nplot $trace with lines lw 2 lc '#1f5fa8'\n",
            has_positive ? "set logscale y" : "");
}

static bool write_script(FILE *script, const void *content)
{
    const picture *run = content;
    const inputs *clouds = run->task->clouds;
    const layer layers[] = {
        {"start", "with points pt 7 ps 0.5 lc '#b8b8b8'", clouds->source},
        {"target", "with points pt 6 ps 1.1 lc '#e69f00'", clouds->target},
        {"result", "with points pt 7 ps 0.5 lc '#1f5fa8'", {*run->result, clouds->source.weights}},
    };
    const int64_t widest = widest_column(run->task, -1), second = widest_column(run->task, widest);
    const int64_t x = widest < second ? widest : second, y = widest + second - x;

    for (int i = 0; i < COUNT_OF(layers); i++)
        write_points(script, &layers[i], x, y);
    fputs("$trace << END\n", script);
    for (int64_t row = 0; row < run->trace->rows; row++)
        fprintf(script, "%.0f %g\n", *table_at(run->trace, row, TRACE_STEP),
                *table_at(run->trace, row, TRACE_DISTANCE));
    fputs("END\nset multiplot layout 1,2\nset key above\nset format '%g'\n", script);
    fputs("set offsets graph 0.02, graph 0.02, graph 0.02, graph 0.02\n", script);
    write_label(script, "x", run->result, x);
    write_label(script, "y", run->result, y);
    write_clouds(script, layers, COUNT_OF(layers), x == y);
    write_trace(script, run);
    fputs("unset multiplot\n", script);
    return true;
}

bool save_plot(const char *path, const problem *task, const table *result, const table *trace)
{
    return run_gnuplot(path, write_script, &(picture){task, result, trace});
}
