/* git/diff.h: git_getDiff. It blocks. */
#pragma once
#include "padi/git/files.h"

int diff_describe(const struct layout *l, value *args, struct pack *out, struct error *err);
