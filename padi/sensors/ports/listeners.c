#include "padi/sensors/ports/listeners.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { DUMP_BYTES = 32 * KIB, TABLE_MAX = 256 * MIB, LINE_BYTES = 256 };

/* address is four words in network order, of which IPv4 uses the first. */
static void add(struct buf *out, struct tcp_listener l, const uint32_t address[static 4])
{
	struct in6_addr v6;

	memcpy(&v6, address, sizeof v6);
	uint32_t v4 = ntohl(address[l.is_v6 ? 3 : 0]);
	l.is_v6 = l.is_v6 && !IN6_IS_ADDR_V4MAPPED(&v6);
	if (l.is_v6 ? IN6_IS_ADDR_UNSPECIFIED(&v6) : v4 == INADDR_ANY)
		l.scope = PORT_ANY;
	else if (l.is_v6 ? IN6_IS_ADDR_LOOPBACK(&v6) : v4 >> 24 == IN_LOOPBACKNET)
		l.scope = PORT_LOOPBACK;
	else
		l.scope = PORT_INTERFACE;
	buf_add(out, &l, sizeof l);
}

/* Returns 1 if more datagrams follow, 0 at the end, or a negative errno. */
static int read_dump(const uint8_t *data, size_t len, struct buf *out)
{
	struct nlmsghdr head;

	for (size_t at = 0; at + NLMSG_HDRLEN <= len; at += NLMSG_ALIGN(head.nlmsg_len)) {
		struct inet_diag_msg socket;
		int status = 0;

		memcpy(&head, data + at, sizeof head);
		if (head.nlmsg_len < NLMSG_HDRLEN + sizeof status || head.nlmsg_len > len - at)
			return -EBADMSG;
		if (head.nlmsg_type == NLMSG_DONE || head.nlmsg_type == NLMSG_ERROR) {
			memcpy(&status, data + at + NLMSG_HDRLEN, sizeof status);
			return MIN(status, 0);
		}
		if (head.nlmsg_len < NLMSG_HDRLEN + sizeof socket)
			return -EBADMSG;
		memcpy(&socket, data + at + NLMSG_HDRLEN, sizeof socket);
		add(out,
		    (struct tcp_listener){ .inode = socket.idiag_inode,
		                           .uid = socket.idiag_uid,
		                           .port = ntohs(socket.id.idiag_sport),
		                           .is_v6 = socket.idiag_family == AF_INET6 },
		    socket.id.idiag_src);
	}
	return 1;
}

int listeners_netlink(int family, struct buf *out)
{
	struct {
		struct nlmsghdr head;
		struct inet_diag_req_v2 body;
	} request = {
		{ sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 },
		{ .sdiag_family = (uint8_t)family,
		  .sdiag_protocol = IPPROTO_TCP,
		  .idiag_states = 1U << TCP_LISTEN },
	};
	AUTO(closep) int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	uint8_t data[DUMP_BYTES];
	int rc = 1;

	if (fd < 0 || send(fd, &request, sizeof request, 0) < 0)
		return -errno;
	while (rc > 0) {
		ssize_t len = recv(fd, data, sizeof data, 0);

		if (len > 0)
			rc = read_dump(data, (size_t)len, out);
		else if (len == 0 || errno != EINTR)
			return len ? -errno : -EBADMSG;
	}
	return rc;
}

/* "0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000 1000 0 4711 ..." */
static void parse_line(char *line, struct buf *out)
{
	enum { LOCAL = 1, STATE = 3, UID = 7, INODE = 9, FIELDS, WORD_DIGITS = 8 };
	char *fields[FIELDS], *rest = NULL;
	uint32_t address[4] = { 0 };

	for (size_t i = 0; i < FIELDS; i++)
		if (!(fields[i] = strtok_r(i ? NULL : line, " ", &rest)))
			return;
	size_t digits = strspn(fields[LOCAL], "0123456789ABCDEF");
	if (strtoul(fields[STATE], NULL, 16) != TCP_LISTEN || fields[LOCAL][digits] != ':' ||
	    (digits != WORD_DIGITS && digits != COUNT(address) * WORD_DIGITS))
		return;
	/* The kernel prints each word as a number in this machine's byte order. */
	for (size_t i = 0; i < digits / WORD_DIGITS; i++) {
		char word[WORD_DIGITS + 1] = "";

		memcpy(word, fields[LOCAL] + i * WORD_DIGITS, WORD_DIGITS);
		address[i] = (uint32_t)strtoul(word, NULL, 16);
	}
	add(out,
	    (struct tcp_listener){ .inode = strtoull(fields[INODE], NULL, 10),
	                           .uid = (uint32_t)strtoul(fields[UID], NULL, 10),
	                           .port = (uint16_t)strtoul(fields[LOCAL] + digits + 1, NULL, 16),
	                           .is_v6 = digits > WORD_DIGITS },
	    address);
}

void listeners_parse(struct bytes text, struct buf *out)
{
	while (text.len) {
		struct bytes taken = bytes_take_line(&text);
		char line[LINE_BYTES] = "";

		memcpy(line, taken.ptr, MIN(taken.len, sizeof line - 1));
		parse_line(line, out);
	}
}

static int read_family(int family, const char *table, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };
	size_t before = out->len;

	if (listeners_netlink(family, out) == 0)
		return 0;
	out->len = before;
	int rc = file_read(table, TABLE_MAX, &text);
	if (rc == 0)
		listeners_parse(buf_bytes(&text), out);
	return rc;
}

int listeners_by_inode(const void *a, const void *b)
{
	const struct tcp_listener *x = a, *y = b;

	return (x->inode > y->inode) - (x->inode < y->inode);
}

int listeners_read(struct buf *out)
{
	int rc = read_family(AF_INET, "/proc/net/tcp", out);
	if (rc < 0)
		return rc;
	rc = read_family(AF_INET6, "/proc/net/tcp6", out);
	if (rc < 0 && rc != -ENOENT) /* a kernel without IPv6 */
		return rc;
	if (out->len)
		qsort(out->ptr, out->len / sizeof(struct tcp_listener), sizeof(struct tcp_listener),
		      listeners_by_inode);
	return 0;
}
