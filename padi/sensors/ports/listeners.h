/* listeners.h: the listening TCP sockets of our network namespace. */
#pragma once
#include "proto/lib/buf.h"

enum port_scope { PORT_ANY, PORT_LOOPBACK, PORT_INTERFACE };

struct tcp_listener {
	uint64_t inode;
	uint32_t uid;
	uint16_t port;
	bool is_v6;
	enum port_scope scope;
};

/* Append a struct tcp_listener for each, by inode. Blocks. Returns 0 or a negative errno. */
int listeners_read(struct buf *out);
/* For qsort and bsearch, of anything that starts with a struct tcp_listener. */
int listeners_by_inode(const void *a, const void *b);

/* The two sources. sock_diag is much the cheaper, but a kernel or a sandbox may lack it. */
int listeners_netlink(int family, struct buf *out);
/* text is that of /proc/net/tcp or tcp6. A malformed line is skipped. */
void listeners_parse(struct bytes text, struct buf *out);
