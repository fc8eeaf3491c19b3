#include "interrupt.h"

#include "allocate.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Atomic, as a handler may run on any of the library's threads. */
static atomic_bool is_deferred;
static atomic_int recorded;
static const char *_Atomic unfinished;

static void remove_unfinished(void)
{
    const char *path = unfinished;
    if (path)
        unlink(path);
}

static void end_by(int signal_number)
{
    remove_unfinished();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void on_signal(int signal_number, siginfo_t *origin, void *context)
{
    (void)context;
    /* Only a key pressed twice is impatience: timeout(1) and other wrappers send a signal twice. */
    const bool is_key = signal_number == SIGINT && origin->si_code != SI_USER;
    const bool is_repeat = atomic_exchange(&recorded, signal_number) != 0;
    if (!is_deferred || (is_key && is_repeat))
        end_by(signal_number);
}

void catch_interrupts(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction inherited;
        sigaction(signals[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, like one to a full disk */
    atexit(remove_unfinished);
}

void remove_at_exit(const char *path)
{
    unfinished = path;
}

bool defer_interrupts(bool deferred)
{
    return atomic_exchange(&is_deferred, deferred);
}

bool is_interrupted(void)
{
    return recorded != 0;
}

void obey_interrupt(void)
{
    if (recorded != 0)
        end_by(recorded);
}
