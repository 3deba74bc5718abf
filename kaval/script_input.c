#include "kaval/script_input.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "kaval/call_list.h"
#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/suspend.h"
#include "proto/keys/typed_line.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

/* Scripts leave the rest of the queue to people and to the terminal's own replies. */
enum { SCRIPT_QUEUE_MAX = VERB_INPUT_MAX + MIB };
enum { CANONICAL_LINE_MAX = 4095 };

static bool shows_screen(struct emulator *e, value *args)
{
	char hash[17];

	snprintf(hash, sizeof hash, "%016" PRIx64, emulator_hash(e));
	return value_is(args, "screen", hash);
}

static bool is_unchanged(value *args, const char *key, uint64_t now)
{
	return (uint64_t)value_int(args, key, (int64_t)now) == now;
}

static int check_conditions(struct terminal *t, value *args, struct error *err)
{
	if (!is_unchanged(args, "humanKeys", t->store->input.state.counts[INPUT_HUMAN]))
		return FAIL(err, ERR_CHANGED, "a person has typed since; nothing was sent");
	if (!value_get(args, "offset") && !value_get(args, "screen"))
		return 0;
	if (!is_unchanged(args, "offset", t->store->ring.head) ||
	    ring_has_more(t->fds[KEEPER_FD_MASTER]))
		return FAIL(err, ERR_CHANGED, "there has been output since; nothing was sent");
	if (emulator_is_behind(&t->emulator))
		return FAIL(err, ERR_CHANGED, "output is still being drawn; nothing was sent");
	if (!value_get(args, "screen"))
		return 0;
	if (!emulator_publish_frame(&t->emulator))
		return FAIL(err, ERR_CHANGED, "the screen is being redrawn; nothing was sent");
	if (!shows_screen(&t->emulator, args))
		return FAIL(err, ERR_SCREEN_CHANGED,
		            "the screen no longer has that hash, so nothing was sent; take a new "
		            "snapshot and decide again");
	return 0;
}

static struct store_line line_after(const struct store *store, value *args)
{
	struct keystroke stroke = { value_int(args, "token", 1), store->ring.head, clock_now_ms() };
	struct store_line line = input_line(store);

	typed_line_update_script(&line, value_bytes(args, "data"), stroke);
	line.held = value_bool(args, "hold");
	if (value_bool(args, "ownTurn"))
		line.turn_owner = stroke.typist;
	return line;
}

/* Whether the line discipline would silently cut a line of data. */
static bool would_truncate(const struct terminal *t, struct bytes data)
{
	struct termios tty;
	size_t line = 0;

	if (data.len <= CANONICAL_LINE_MAX || tcgetattr(t->fds[KEEPER_FD_MASTER], &tty) < 0 ||
	    !(tty.c_lflag & ICANON))
		return false;
	for (size_t i = 0; i < data.len && line <= CANONICAL_LINE_MAX; i++) {
		uint8_t c = data.ptr[i];
		bool ends = c == '\n' || (c == '\r' && tty.c_iflag & ICRNL) || c == tty.c_cc[VEOF];

		line = ends ? 0 : line + 1;
	}
	return line > CANONICAL_LINE_MAX;
}

static int queue_input(struct terminal *t, const struct call *call, struct error *err)
{
	struct bytes data = value_bytes(call->args, "data");
	int64_t age_ms = value_int(call->args, "retryAfterMs", -1);

	if (age_ms >= 0 && receipt_may_be_lost(t->store, age_ms))
		return FAIL(err, ERR_UNCONFIRMED,
		            "a daemon restarted, and it cannot be told whether the input was "
		            "delivered");
	if (terminal_has_ended(t))
		return FAIL(err, ERR_NOT_ACTIVE, "terminal %.8s has exited", t->id);
	if (call->verb == VERB_PTY_WRITE_ADVICE && script_input_is_hidden(t))
		return FAIL(err, ERR_HIDDEN,
		            "the program reads a line with echo off, as for a password");
	if (call->verb != VERB_PTY_WRITE && check_conditions(t, call->args, err) < 0)
		return -1;
	if (would_truncate(t, data))
		return FAIL(
		        err, ERR_LINE_TOO_LONG,
		        "the program reads whole lines, and the kernel cuts those at 4095 bytes; "
		        "nothing was sent");
	struct store_receipt receipt = { value_int(call->args, "token", 0), data.len,
		                         t->store->ring.head, 0 };
	struct store_line line = line_after(t->store, call->args);

	if (input_queued(t->store) + data.len > SCRIPT_QUEUE_MAX ||
	    !input_add(t->store, data, INPUT_SCRIPT, receipt, &line))
		return FAIL(err, ERR_INPUT_FULL,
		            "the program has %zu bytes of input unread; nothing more was sent",
		            input_queued(t->store));
	terminal_flush_input(t);
	if (bytes_equal(data, bytes_of("\x1a")))
		suspend_note_key(t);
	call_list_reply(&t->input_waiters);
	return 0;
}

void script_input_write(struct terminal *t, struct call *call)
{
	const struct store_receipt *earlier =
	        receipt_find(t->store, value_int(call->args, "token", 0));
	AUTO(pack_free) struct pack out = { 0 };
	struct error err;

	if (!earlier && queue_input(t, call, &err) < 0) {
		call_error(call, &err);
		return;
	}
	pack_int(&out, "offset", (int64_t)(earlier ? earlier->output_offset : t->store->ring.head));
	call_reply(call, &out);
}

bool script_input_is_hidden(const struct terminal *t)
{
	struct termios tty;

	return tcgetattr(t->fds[KEEPER_FD_MASTER], &tty) < 0 ||
	       (tty.c_lflag & (ICANON | ECHO)) == ICANON;
}

size_t script_input_unread(const struct terminal *t)
{
	AUTO(closep)
	int slave = ioctl(t->fds[KEEPER_FD_MASTER], TIOCGPTPEER,
	                  O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	int in_kernel = 0;

	if (slave >= 0)
		ioctl(slave, FIONREAD, &in_kernel);
	return input_queued(t->store) + (size_t)in_kernel;
}
