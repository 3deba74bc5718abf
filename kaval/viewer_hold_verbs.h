/* viewer_hold_verbs.h: what begins and ends a hold (viewer_hold.h). */
#pragma once
#include "proto/verbs/server.h"

verb_handler verb_hold, verb_unhold;
/* A terminal has been spawned under that id, so the attaches that have waited for it go on. */
void viewer_hold_note_spawn(const char *id);
