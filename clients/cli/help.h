/* help.h: the help pages, made from the rows of the commands. Each function appends to out. */
#pragma once
#include "clients/common/command.h"

void help_overview(struct buf *out);
void help_command(const struct command *c, struct buf *out);
