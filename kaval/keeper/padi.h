/* padi.h: keep a padi running, unless that is systemd's job. The keeper follows whichever process
 * holds padi's lock, and when that ends with no successor, starts the same build again.
 *
 * The states are: following a process; waiting to launch one, for a pause after a failure or for
 * whoever else is starting one; and waiting for the report of one that was launched. */
#pragma once
#include "proto/endpoint/root.h"

void padi_begin(const struct root *state_root);
/* A connection from padi has asked to be its link, with those flags. Takes the socket. */
void padi_link(int socket, uint32_t flags);
/* The program that padi ran under an earlier keeper. Takes it, and uses it if we know no other. */
void padi_offer_program(int offered);
/* Whether one that we have launched has yet to report. */
bool padi_is_starting(void);
/* Tell it to save and end, and do not wait for that. */
void padi_end(void);
