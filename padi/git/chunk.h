/* git/chunk.h: reading a part of a checkout's file. Both calls block. */
#pragma once
#include "padi/git/files.h"

/* fs_readBytes: exactly as it is. */
int chunk_read(const struct layout *l, value *args, struct pack *out, struct error *err);
/* fs_readFile: as text, cut between characters. */
int chunk_read_text(const struct layout *l, value *args, struct pack *out, struct error *err);
