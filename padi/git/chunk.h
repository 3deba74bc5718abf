/* git/chunk.h: fs_readBytes, a part of a checkout's file exactly as it is. It blocks. */
#pragma once
#include "padi/git/files.h"

int chunk_read(const struct layout *l, value *args, struct pack *out, struct error *err);
