/* viewer_verbs.h: the handlers of the calls that viewers make, and of calls about viewers. */
#pragma once
#include "kaval/viewer.h"

verb_handler verb_view_attach, verb_view_detach, verb_view_input, verb_view_resize, verb_view_facts;
verb_handler verb_view_pong, verb_view_evict, verb_view_switch;

/* Type the keys that the viewer has held. With `dropped`, append a person's keys to that instead.
 */
void viewer_end_hold(struct viewer *v, struct buf *dropped);
