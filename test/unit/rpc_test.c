/* A client's calls, against a padi that is played by a thread. */
#include "test/unit/unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clients/common/rpc.h"
#include "proto/endpoint/socket.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { HOUR_S = 60 * 60 };

static atomic_int suspended_s;

/* In place of libc's. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *out)
{
	int rc = (int)syscall(SYS_clock_gettime, clock, out);

	out->tv_sec += clock == CLOCK_BOOTTIME ? suspended_s : 0;
	return rc;
}

/* Greets, and returns the first other request, unanswered. */
static struct message take_request(struct rpc_client *l)
{
	AUTO(pack_free) struct pack hello = { 0 };
	AUTO(buf_free) struct buf out = { 0 };
	struct message m = { 0 };

	pack_str(&hello, "daemon", "padi");
	pack_int(&hello, "wire", WIRE_VERSION);
	message_result(&out, 0, &hello);
	fd_write_all(l->fd, buf_bytes(&out));
	while (!m.id) {
		message_free(&m);
		if (message_reader_next(&l->reader, &m) < 0 && rpc_read(l) < 0)
			break;
	}
	return m;
}

/* Hangs up on the first try, an hour's sleep later, and tells the second its own age. */
static void *play_padi(void *listener)
{
	for (int tries = 1; tries <= 2; tries++) {
		AUTO(rpc_close) struct rpc_client l = rpc_new(NULL, DAEMON_PADI);
		AUTO(pack_free) struct pack result = { 0 };
		AUTO(buf_free) struct buf out = { 0 };

		l.fd = accept4(*(int *)listener, NULL, NULL, SOCK_CLOEXEC);
		AUTO(message_free) struct message request = take_request(&l);
		suspended_s = HOUR_S;
		pack_value(&result, "age", value_get(request.body, "retryAfterMs"));
		message_result(&out, request.id, &result);
		if (tries == 2)
			fd_write_all(l.fd, buf_bytes(&out));
	}
	return NULL;
}

TEST(a_retry_counts_the_time_that_this_machine_was_suspended)
{
	AUTO(closep) int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct endpoint endpoint = { .socket = "played.sock" };
	AUTO(rpc_close) struct rpc_client padi = rpc_new(&endpoint, DAEMON_PADI);
	AUTO(message_free) struct message reply = { 0 };
	struct sockaddr_un address;
	struct error err;
	pthread_t thread;

	socket_address(endpoint.socket, &address);
	unlink(endpoint.socket);
	assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
	assert_int_equal(listen(listener, 1), 0);
	assert_int_equal(pthread_create(&thread, NULL, play_padi, &listener), 0);

	assert_int_equal(rpc_call(&padi, VERB_SEND, NULL, RPC_FOREVER, &reply, &err), 0);
	pthread_join(thread, NULL);
	assert_true(value_int(reply.body, "age", 0) >= HOUR_S * INT64_C(1000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_retry_counts_the_time_that_this_machine_was_suspended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
