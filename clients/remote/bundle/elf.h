/* elf.h: where a program or library of this machine looks for its loader and its libraries. */
#pragma once
#include "proto/lib/buf.h"

/* The caller frees. NULL if the file names none. */
char *elf_loader(struct bytes file);

/* Make a program name this loader, and look for all libraries in the folder, before any other
 * place. Doing it again replaces what was done. False if the file is not such a program, or has no
 * room. */
bool elf_redirect(struct buf *file, const char *loader, const char *folder);

/* A library's own search path would take the place of its program's. Returns whether it had one. */
bool elf_drop_search_path(struct buf *file);
