/* login.h: what a terminal that is being started gets of its caller's login. */
#pragma once
#include "clients/common/command.h"

/* Name our ssh agent by a link, so that a later login's can take its place. */
int login_share_agent(struct invocation *in, struct caller *caller, struct error *err);
