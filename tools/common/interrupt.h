/* Ctrl-C and the other signals that ask a program to end. */
#ifndef TOOLS_INTERRUPT_H
#define TOOLS_INTERRUPT_H

#include <stdbool.h>

void catch_interrupts(void);

/* Names the one file that must not be left behind, however the program is asked to end, or NULL. */
void remove_at_exit(const char *path);

/* While deferred, a signal is only recorded. A second Ctrl-C still ends the program at once.
 * Returns the earlier setting. */
bool defer_interrupts(bool deferred);

bool is_interrupted(void);

/* Ends the program by the recorded signal, if there is one, so that a shell's loop stops too. */
void obey_interrupt(void);

#endif
