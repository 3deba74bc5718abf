/* viewer_verbs.h: the handlers of a viewer's calls: attach, input, resize and terminal facts. */
#pragma once
#include "kaval/terminal.h"

void viewer_attach(struct terminal *t, struct call *call);
void viewer_input(struct call *call);
void viewer_resize(struct call *call);
void viewer_facts(struct call *call);
