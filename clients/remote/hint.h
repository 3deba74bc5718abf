/* hint.h: make the commands that a message suggests act on the host that it is about. Whoever
 * writes a message, daemon or client, just says `kolu wake ID`. */
#pragma once

/* A copy of text with `--host HOST` in each such command, for the caller to free. A second pass
 * changes nothing, nor does a host that is NULL. */
char *hint_aim(const char *host, const char *text);
