/* status_report.h: git_getStatus. It blocks. */
#pragma once
#include "padi/git/base.h"
#include "proto/wire/pack.h"

int status_describe(const struct layout *l, value *args, struct pack *out, struct error *err);
