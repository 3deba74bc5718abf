/* viewer_verbs.h: what a viewer sends. The one that typed last sets the size and the colours. */
#pragma once
#include "kaval/terminal.h"

void viewer_attach(struct terminal *t, struct call *call);
void viewer_input(struct call *call);
void viewer_resize(struct call *call);
void viewer_facts(struct call *call);
