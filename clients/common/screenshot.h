/* screenshot.h: a terminal's screen as a PNG. padi gives the cells, and the program kolu-screenshot
 * draws them. Any thread may call these, on a connection of its own. */
#pragma once
#include "clients/common/rpc.h"
#include "proto/lib/id.h"

struct screenshot {
	char id[ID_SIZE];
	int64_t cols, rows;
	struct buf png;
};
void screenshot_free(struct screenshot *s);

/* With lines 0 it draws the visible screen, and with theme_name NULL in the terminal's own theme.
 * *out starts empty. Fails as rpc_call does, or with ERR_UNKNOWN_THEME, ERR_NOT_INSTALLED or
 * ERR_NOT_DRAWN. */
int screenshot_take(struct rpc_client *padi, const char *id, int64_t lines, const char *theme_name,
                    struct screenshot *out, struct error *err);
