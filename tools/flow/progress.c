#include "progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 30
};

static const double seconds_between_draws = 0.1;

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

progress progress_start(int64_t first_step, int64_t steps)
{
    return (progress){first_step, steps, seconds_now(), -HUGE_VAL, isatty(STDERR_FILENO)};
}

/* A line that wraps could not be drawn over. */
static int usable_columns(void)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_col > 0 ? window.ws_col - 1 : 79;
}

void progress_show(progress *bar, int64_t step)
{
    const double now = seconds_now();
    if (!bar->on_terminal || now - bar->drawn < seconds_between_draws)
        return;
    bar->drawn = now;
    const double share = (double)step / (double)bar->steps;
    const double pace = (now - bar->started) / (double)(step - bar->first_step);
    const double left = ceil(pace * (double)(bar->steps - step));
    char filled[BAR_WIDTH + 1] = "", line[160];
    memset(filled, '#', (size_t)(share * BAR_WIDTH));
    snprintf(line, sizeof line, "%3.0f%% [%-*s] step %" PRId64 " of %" PRId64 ", %.0f:%02.0f left",
             floor(100 * share), BAR_WIDTH, filled, step, bar->steps, floor(left / 60),
             fmod(left, 60));
    fprintf(stderr, "\r%.*s\033[K", usable_columns(), line);
}

void progress_erase(const progress *bar)
{
    if (bar->on_terminal)
        fputs("\r\033[K", stderr);
}
