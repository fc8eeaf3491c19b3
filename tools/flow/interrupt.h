/* Ctrl-C and the other signals that ask a program to end. */
#ifndef FLOW_INTERRUPT_H
#define FLOW_INTERRUPT_H

#include <stdbool.h>

/* From now on the program leaves no temporary file, however it is asked to end. */
void catch_interrupts(void);

/* While deferred, a signal is only recorded. A second Ctrl-C still ends the program at once. */
void defer_interrupts(bool deferred);

bool is_interrupted(void);

/* Ends the program by the recorded signal, if there is one, so that a shell's loop stops too. */
void obey_interrupt(void);

#endif
