/* scripts.h: the POSIX shell that runs on a host before kolu can. */
#pragma once
#include "proto/lib/buf.h"

extern const char *const script_common, *const script_find, *const script_unpack,
                                                                    *const script_launcher;

/* Append a space and the word, quoted for sh. */
void script_add_word(struct buf *out, const char *word);
