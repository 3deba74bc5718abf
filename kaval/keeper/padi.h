/* padi.h: keep a padi running, unless that is systemd's job. The keeper monitors whichever process
 * holds padi's lock. When that ends without a successor, it starts the same build again.
 *
 *   monitoring  A padi runs. Its exit leads to waiting.
 *   waiting     For a back-off after a failure, or briefly for another process that is starting
 *               a padi. If none has appeared by then, the keeper launches one.
 *   starting    The launched padi has yet to report. Then it is monitored, or waiting resumes. */
#pragma once
#include "proto/endpoint/root.h"

void padi_begin(const struct root *state_root);
/* A connection from padi has asked to be its link, with those flags. Takes the socket. */
void padi_link(int socket, uint32_t flags);
/* Takes the program that padi ran under an earlier keeper, and uses it if no other is known. */
void padi_offer_program(int offered);
bool padi_is_starting(void);
/* Send padi SIGTERM, at which it saves and exits. This does not wait for the exit. */
void padi_end(void);
