#include "clients/web/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include "clients/web/auth_db.h"
#include "proto/lib/fd.h"

/* A port that the kernel picks on one loopback address may be in use on the other. */
enum { FREE_PORT_TRIES = 10 };

uint16_t listener_port(const struct sockaddr_storage *address)
{
	return ntohs(((const struct sockaddr_in *)address)->sin_port); /* the same in IPv6 */
}

bool listener_parse_address(const char *host, int64_t port, struct sockaddr_storage *out)
{
	AUTO(freep) char *service = xasprintf("%d", (int)port);
	const char *start = host + (*host == '[');
	AUTO(freep) char *bare = xstrndup(start, strcspn(start, "]"));
	struct addrinfo *found, hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };

	if (getaddrinfo(bare, service, &hints, &found) != 0)
		return false;
	memcpy(out, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return true;
}

static void format_host(const struct sockaddr_storage *address, char out[static NI_MAXHOST])
{
	if (getnameinfo((const struct sockaddr *)address, sizeof *address, out, NI_MAXHOST, NULL, 0,
	                NI_NUMERICHOST) != 0)
		*out = '\0';
}

static int set_option(int fd, int level, int name, int on)
{
	return setsockopt(fd, level, name, &on, sizeof on);
}

/* Returns a socket or a negative errno, and fills in the port. */
static int bind_to(struct sockaddr_storage *address)
{
	AUTO(closep)
	int fd = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	socklen_t len = sizeof *address;

	if (fd < 0 || set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) < 0 ||
	    bind(fd, (struct sockaddr *)address, len) < 0 ||
	    getsockname(fd, (struct sockaddr *)address, &len) < 0)
		return -errno;
	return fd_take(&fd);
}

/* To a browser, `localhost` is both ::1 and 127.0.0.1, so a server on either has kolu's origin.
 * kolu therefore also binds the address that it does not listen on. That one refuses connections,
 * and the browser falls back to the other. Returns a socket or a negative errno. */
static int reserve_other_loopback(const struct sockaddr_storage *address)
{
	struct sockaddr_storage other = { 0 };
	char host[NI_MAXHOST];

	format_host(address, host);
	const char *other_host = streq(host, "127.0.0.1") || streq(host, "0.0.0.0") ? "::1"
	                         : streq(host, "::1")                               ? "127.0.0.1"
	                                                                            : NULL;
	if (!other_host || !listener_parse_address(other_host, listener_port(address), &other))
		return -EADDRNOTAVAIL;
	int fd = bind_to(&other);

	/* While SO_REUSEADDR is set, others can still bind an address on which nobody listens. */
	if (fd >= 0)
		set_option(fd, SOL_SOCKET, SO_REUSEADDR, 0);
	return fd;
}

/* Apply an fcntl command to the port's lock. Returns the descriptor that was used, or -1. */
static int port_lock_fcntl(int command, uint16_t port, struct flock *lock)
{
	AUTO(closep) int folder = open(auth_db_folder(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	lock->l_start = port;
	lock->l_len = 1;
	return folder < 0 || fcntl(folder, command, lock) < 0 ? -1 : fd_take(&folder);
}

/* Also true if the file system cannot test locks. */
static bool is_kolus_port(uint16_t port)
{
	struct flock lock = { .l_type = F_WRLCK };
	AUTO(closep) int folder = port_lock_fcntl(F_OFD_GETLK, port, &lock);

	return folder < 0 || lock.l_type != F_UNLCK;
}

/* Returns the socket or a negative errno. */
static int try_listening(struct sockaddr_storage *address)
{
	AUTO(closep) int fd = bind_to(address);
	if (fd < 0)
		return fd;
	AUTO(closep) int reserved = reserve_other_loopback(address);
	if (reserved == -EADDRINUSE)
		return reserved;
	AUTO(closep)
	int port_lock = port_lock_fcntl(F_OFD_SETLK, listener_port(address),
	                                &(struct flock){ .l_type = F_RDLCK });

	if (set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) < 0 || listen(fd, SOMAXCONN) < 0)
		return -errno;
	fd_take(&reserved);
	fd_take(&port_lock);
	return fd_take(&fd);
}

static int fail_port_taken(uint16_t port, struct error *err)
{
	return FAIL(err, ERR_SYSTEM,
	            "port %u is in use by another program, so do not open kolu's address there. "
	            "Stop that program, or give `kolu web` another --port",
	            port);
}

int listener_open(struct sockaddr_storage *address, struct error *err)
{
	const struct sockaddr_storage wanted = *address;
	uint16_t port = listener_port(&wanted);
	char host[NI_MAXHOST];
	int fd = -EADDRINUSE;

	for (int tries = port ? 1 : FREE_PORT_TRIES; tries && fd == -EADDRINUSE; tries--) {
		*address = wanted;
		fd = try_listening(address);
	}
	if (fd >= 0)
		return fd;
	if (fd == -EADDRINUSE && is_kolus_port(port))
		return FAIL(err, ERR_SYSTEM,
		            "port %u is in use by `kolu web`; `kolu web url` prints its address",
		            port);
	if (fd == -EADDRINUSE)
		return fail_port_taken(port, err);
	format_host(&wanted, host);
	errno = -fd;
	return FAIL_SYSTEM(err, "cannot listen on %.100s", host);
}

int listener_remember(const struct sockaddr_storage *address, struct error *err)
{
	char host[NI_MAXHOST];

	format_host(address, host);
	if (auth_db_set("bind", host, err) < 0)
		return -1;
	return auth_db_set_number("port", listener_port(address), err);
}

int listener_check_remembered(struct error *err)
{
	AUTO(freep) char *host = auth_db_get("bind");
	uint16_t port = (uint16_t)auth_db_get_number("port");
	struct sockaddr_storage address = { 0 };

	if (!host || !listener_parse_address(host, port, &address))
		return 0;
	AUTO(closep) int probe = bind_to(&address);
	return probe == -EADDRINUSE && !is_kolus_port(port) ? fail_port_taken(port, err) : 0;
}
