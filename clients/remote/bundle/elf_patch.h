/* elf_patch.h: read and change where a program looks for its loader and its libraries. */
#pragma once
#include "proto/lib/buf.h"

/* The caller frees. NULL if the file names none. */
char *elf_loader(struct bytes file);

/* Patch a program to use this loader, and to search the folder first for all libraries. A second
 * call replaces the first. Returns false if the file is no dynamic program, or has no room for the
 * patch. */
bool elf_redirect(struct buf *file, const char *loader, const char *folder);

/* Remove a library's search path, which would override its program's. False if it had none. */
bool elf_drop_search_path(struct buf *file);
