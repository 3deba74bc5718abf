#include "proto/keeper/packet.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/endpoint/daemon.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/build.h"
#include "proto/lib/fd.h"

enum { FIXED_SIZE = offsetof(struct keeper_packet, text) };

struct keeper_packet keeper_packet(enum keeper_type type, const char *text)
{
	struct keeper_packet packet = { .version = KEEPER_VERSION, .type = type };

	snprintf(packet.text, sizeof packet.text, "%s", text ? text : "");
	return packet;
}

struct keeper_packet keeper_hello(void)
{
	struct keeper_packet packet = keeper_packet(KEEPER_HELLO, build_id);

	packet.process.pid = getpid();
	packet.started_at = daemon_started_at();
	packet.flags = KEEPER_HAS_WATCHDOG | (service_is_managed() ? 0 : KEEPER_UNMANAGED);
	return packet;
}

struct keeper_packet keeper_ready(bool partial)
{
	struct keeper_packet packet = keeper_packet(KEEPER_READY, NULL);

	packet.flags = partial ? KEEPER_PARTIAL : 0;
	return packet;
}

struct keeper_packet keeper_terminal_packet(enum keeper_type type, const char *id,
                                            struct process process, struct exit_info exit_info)
{
	struct keeper_packet packet = keeper_packet(type, NULL);

	id_copy(packet.id, id);
	packet.process = process;
	packet.exit_info = exit_info;
	return packet;
}

bool keeper_is_newer_process(const struct keeper_packet *packet, struct process process,
                             struct exit_info exit_info)
{
	if (packet->process.start_ticks != process.start_ticks)
		return packet->process.start_ticks > process.start_ticks;
	return packet->process.pid != process.pid && exit_info.kind != EXIT_NONE;
}

int keeper_send(int socket, const struct keeper_packet *packet, const int *fds, size_t count)
{
	struct bytes data = { (const uint8_t *)packet, FIXED_SIZE + strlen(packet->text) + 1 };
	ssize_t n = fdpass_send(socket, data, fds, count);

	return n < 0 ? (int)n : 0;
}

int keeper_send_program(int socket, int program)
{
	struct keeper_packet packet = keeper_packet(KEEPER_PROGRAM, NULL);

	return program < 0 ? 0 : keeper_send(socket, &packet, &program, 1);
}

bool keeper_should_retry(int rc)
{
	return rc < 0 && rc != -EPIPE && rc != -ECONNRESET;
}

int keeper_receive(int socket, struct keeper_packet *packet, struct fds *fds)
{
	ssize_t n = fdpass_receive(socket, packet, sizeof *packet, fds);

	/* ECONNRESET only means that the peer left packets unread. Its own can still be read. */
	if (n == -ECONNRESET)
		n = fdpass_receive(socket, packet, sizeof *packet, fds);
	if (n <= 0)
		return n ? (int)n : -EPIPE;
	if (n <= FIXED_SIZE || n > FIXED_SIZE + PATH_MAX || packet->text[n - FIXED_SIZE - 1] ||
	    packet->id[ID_LEN])
		return -EBADMSG;
	return fds->truncated ? -EMFILE : 0;
}

int keeper_await(int socket, enum keeper_type type, int64_t deadline_ms,
                 struct keeper_packet *packet)
{
	for (;;) {
		AUTO(fds_close) struct fds fds = { 0 };
		int rc = keeper_receive(socket, packet, &fds);

		if (rc == 0 && packet->type == type)
			return 0;
		if (rc == -EAGAIN)
			rc = fd_await(socket, POLLIN, deadline_ms);
		if (rc < 0)
			return rc;
	}
}
