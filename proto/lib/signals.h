/* signals.h: signals as data on a descriptor. */
#pragma once
#include <signal.h>

/* TERM, HUP and INT: those that ask a process to end. */
sigset_t signals_of_termination(void);
/* Block them in this thread and in those that it starts. Returns a non-blocking signalfd. */
int signals_open(sigset_t set);
/* Read one signal from a signalfd. Returns its sender (0 for the kernel, or for a process outside
 * our namespace), or -1 if none is pending. */
pid_t signals_take(int fd);
