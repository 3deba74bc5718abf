/* The two sources of listening sockets, and when a scan searches the processes. */
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "padi/sensors/ports/port_owners.h"
#include "proto/lib/file.h"
#include "test/unit/unit.h"

static void add_line(struct buf *table, const char *address, const char *state, int inode)
{
	bool is_v6 = strchr(address, ':');
	uint32_t words[4];

	assert_int_equal(inet_pton(is_v6 ? AF_INET6 : AF_INET, address, words), 1);
	buf_puts(table, "   0: ");
	for (int i = 0; i < (is_v6 ? 4 : 1); i++)
		buf_printf(table, "%08X", words[i]);
	buf_printf(table, ":1F90 0:0000 %s 00000000:00000000 00:00000000 00000000  1000 0 %d 1 0\n",
	           state, inode);
}

TEST(an_address_gives_its_scope_and_family)
{
	static const struct {
		const char *address;
		enum port_scope scope;
		bool is_v6;
	} CASES[] = {
		{ "0.0.0.0", PORT_ANY, false },
		{ "127.9.0.1", PORT_LOOPBACK, false },
		{ "192.0.2.127", PORT_INTERFACE, false },
		{ "::", PORT_ANY, true },
		{ "::1", PORT_LOOPBACK, true },
		{ "2001:db8::1", PORT_INTERFACE, true },
		{ "::ffff:127.0.0.1", PORT_LOOPBACK, false },
		{ "::ffff:0.0.0.0", PORT_ANY, false },
	};
	AUTO(buf_free) struct buf table = { 0 }, found = { 0 };

	buf_puts(&table, "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when "
	                 "retrnsmt uid\n");
	for (size_t i = 0; i < COUNT(CASES); i++) {
		add_line(&table, CASES[i].address, "01", 99);
		add_line(&table, CASES[i].address, "0A", (int)i);
	}
	buf_puts(&table, "   9: 0100007F:1F90 00000000:0000 0A");
	listeners_parse(buf_bytes(&table), &found);
	assert_int_equal(found.len, COUNT(CASES) * sizeof(struct tcp_listener));
	for (size_t i = 0; i < COUNT(CASES); i++) {
		const struct tcp_listener *l = (const struct tcp_listener *)found.ptr + i;

		assert_true(l->inode == i && l->uid == 1000 && l->port == 8080);
		assert_true(l->scope == CASES[i].scope && l->is_v6 == CASES[i].is_v6);
	}
}

static int listen_on_loopback(uint16_t *port_out)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
		                       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof address;
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(bind(fd, (struct sockaddr *)&address, len), 0);
	assert_int_equal(listen(fd, 1), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &len), 0);
	*port_out = ntohs(address.sin_port);
	return fd;
}

static struct tcp_listener find(const struct buf *found, uint16_t port)
{
	const struct tcp_listener *all = (const struct tcp_listener *)found->ptr;

	for (size_t i = 0; i < found->len / sizeof *all; i++)
		if (all[i].port == port && all[i].scope == PORT_LOOPBACK && all[i].uid == geteuid())
			return all[i];
	return (struct tcp_listener){ 0 };
}

TEST(both_sources_agree)
{
	AUTO(buf_free) struct buf table = { 0 }, parsed = { 0 }, asked = { 0 };
	uint16_t port;
	int fd = listen_on_loopback(&port);

	assert_int_equal(file_read("/proc/net/tcp", 256 * MIB, &table), 0);
	listeners_parse(buf_bytes(&table), &parsed);
	assert_true(find(&parsed, port).inode);
	if (listeners_netlink(AF_INET, &asked) == 0)
		assert_int_equal(find(&asked, port).inode, find(&parsed, port).inode);
	close(fd);
}

static void scan_again(struct port_owners *s, struct process root)
{
	struct port_owners next = { .roots = xcalloc(1, sizeof *next.roots), .root_count = 1 };

	next.roots->process = root;
	assert_int_equal(port_owners_scan(&next, s), 0);
	port_owners_free(s);
	*s = next;
}

static bool holds(const struct port_owners *s, struct process root, uint16_t port)
{
	for (size_t i = 0; i < s->port_count; i++)
		if (s->ports[i].root == root.pid && s->ports[i].socket.port == port)
			return true;
	return false;
}

TEST(processes_are_searched_only_for_a_new_socket_or_a_holder_that_has_gone)
{
	AUTO(port_owners_free) struct port_owners s = { 0 };
	struct process_stat stat;
	uint16_t port, other;
	int fd = listen_on_loopback(&port), tries = 0, alive[2];

	assert_int_equal(pipe(alive), 0);
	pid_t child = fork();
	if (!child) {
		close(alive[1]);
		_exit(setsid() < 0 || read(alive[0], &other, 1) < 0);
	}
	while (getsid(child) != child)
		usleep(1000);
	assert_int_equal(process_stat(child, &stat), 0);
	struct process root = { child, 0, stat.start_ticks };

	scan_again(&s, root);
	assert_true(s.is_searched && holds(&s, root, port));
	/* Other programs may open ports meanwhile. */
	while (s.is_searched && tries++ < 1000)
		scan_again(&s, root);
	assert_true(!s.is_searched && holds(&s, root, port));

	int other_fd = listen_on_loopback(&other);
	scan_again(&s, root);
	assert_true(s.is_searched && !holds(&s, root, other));

	close(alive[1]);
	waitpid(child, NULL, 0);
	scan_again(&s, root);
	assert_true(s.is_searched && !holds(&s, root, port));
	close(alive[0]);
	close(other_fd);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_gives_its_scope_and_family),
		cmocka_unit_test(both_sources_agree),
		cmocka_unit_test(
		        processes_are_searched_only_for_a_new_socket_or_a_holder_that_has_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
