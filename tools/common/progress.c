#include "progress.h"

#include "message.h"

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

progress progress_start(void)
{
    return (progress){.drawn = -HUGE_VAL, .on_terminal = !is_quiet() && isatty(STDERR_FILENO)};
}

/* A line that wraps could not be drawn over. */
static int usable_columns(void)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_col > 0 ? window.ws_col - 1 : 79;
}

void progress_show(progress *bar, double share)
{
    const double now = seconds_now();
    if (!bar->on_terminal || now - bar->drawn < seconds_between_draws)
        return;
    if (isinf(bar->drawn)) {
        bar->started = now;
        bar->first_share = share;
    }
    bar->drawn = now;
    char filled[BAR_WIDTH + 1] = "", line[160];
    memset(filled, '#', (size_t)(fmin(fmax(share, 0), 1) * BAR_WIDTH));
    const int length =
        snprintf(line, sizeof line, "%3.0f%% [%-*s]", floor(100 * share), BAR_WIDTH, filled);
    if (share > bar->first_share) {
        const double left = ceil((now - bar->started) / (share - bar->first_share) * (1 - share));
        snprintf(line + length, sizeof line - (size_t)length, " %.0f:%02.0f left", floor(left / 60),
                 fmod(left, 60));
    }
    fprintf(stderr, "\r%.*s\033[K", usable_columns(), line);
}

void progress_erase(const progress *bar)
{
    if (bar->on_terminal)
        fputs("\r\033[K", stderr);
}
