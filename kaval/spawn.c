#include "kaval/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kaval/backlog.h"
#include "kaval/keeper_link.h"
#include "kaval/store_alloc.h"
#include "kaval/subscription.h"
#include "kaval/viewer_hold_verbs.h"
#include "kaval/wake_prelude.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/verbs/viewer_tty_codec.h"

enum {
	KEEPER_WAIT_MS = 14000, /* long enough for a keeper that hangs to be replaced */
	RETRY_MS = 50,
	SPARE_DESCRIPTORS = 64, /* for clients, and so that a successor can take all that we hold */
};

struct spawn {
	TAILQ_ENTRY(spawn) entry;
	char id[ID_SIZE];
	struct call *call;
	int64_t deadline_ms;
	bool aborted; /* an earlier child never ran, and its terminal may not be closed yet */
	int report;   /* -1 until the keeper has been asked */
	struct io_event reported;
	struct timer retry;
};

static TAILQ_HEAD(, spawn) spawns = TAILQ_HEAD_INITIALIZER(spawns);

static struct spawn *find(const char *id)
{
	struct spawn *s;

	TAILQ_FOREACH(s, &spawns, entry)
		if (streq(s->id, id))
			break;
	return s;
}

bool spawn_is_pending(const char *id)
{
	return find(id);
}

/* err NULL is success. */
static void finish_spawn(struct spawn *s, const struct error *err)
{
	struct terminal *t = terminal_find(s->id);

	TAILQ_REMOVE(&spawns, s, entry);
	if (err) {
		if (t && t->store)
			keeper_link_release(t);
		call_error(s->call, err);
	} else if (!t->store || t->store->released) {
		call_fail(s->call, ERR_GONE, "terminal %.8s has been closed", s->id);
	} else {
		subscription_reply(t, s->call);
		subscription_announce(t);
		viewer_hold_note_spawn(t->id);
	}
	io_event_free(&s->reported);
	timer_free(&s->retry);
	closep(&s->report);
	free(s);
}

static int check_descriptors(int master, struct error *err)
{
	const struct spawn *s;
	struct rlimit limit;
	size_t count = terminal_count();

	TAILQ_FOREACH(s, &spawns, entry)
		count += s->report >= 0 ? 2 : 0;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
	    ((count + 1) * KEEPER_TERMINAL_FDS + SPARE_DESCRIPTORS <= limit.rlim_cur &&
	     !fd_is_near_limit(master, SPARE_DESCRIPTORS / 4)))
		return 0;
	return FAIL(err, ERR_NO_DESCRIPTORS,
	            "no room for another terminal under the limit of %ju open files (ulimit -Hn)",
	            (uintmax_t)limit.rlim_cur);
}

static int open_pty(value *args, struct error *err)
{
	struct winsize size = { (unsigned short)value_int(args, "rows", 0),
		                (unsigned short)value_int(args, "cols", 0), 0, 0 };
	struct termios tty;
	int on = 1;

	AUTO(closep) int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (master < 0 && errno == ENOSPC)
		return FAIL(err, ERR_NO_PTYS, "no PTYs are left (see /proc/sys/kernel/pty/max)");
	if (master < 0 || unlockpt(master) < 0 || tcgetattr(master, &tty) < 0)
		return FAIL_SYSTEM(err, "cannot open a PTY");
	tty.c_iflag |= IUTF8;
	value_termios(args, "tty", &tty);
	if (tcsetattr(master, TCSANOW, &tty) < 0 || ioctl(master, TIOCSWINSZ, &size) < 0 ||
	    ioctl(master, TIOCPKT, &on) < 0)
		return FAIL_SYSTEM(err, "cannot set up a PTY");
	return fd_take(&master);
}

static int make_store(const char *id, value *args)
{
	struct facts facts = value_facts(args, "facts");
	struct bytes token = value_bytes(args, "resumeToken");
	struct store *store;
	int fd = store_create(id, &store);

	if (fd < 0)
		return fd;
	emulator_format(store, (unsigned)value_int(args, "cols", 0),
	                (unsigned)value_int(args, "rows", 0),
	                (unsigned)value_int(args, "startRow", 0), &facts);
	wake_prelude_draw(args, store);
	if (token.len)
		memcpy(store->resume_token, token.ptr, MIN(token.len, sizeof store->resume_token));
	if (value_bool(args, "keep"))
		backlog_set(store, KEEP_OUTPUT | KEEP_LINES | KEEP_PACING, store->ring.head,
		            (uint64_t)value_int(args, "line", 0));
	store_unmap(store);
	return fd;
}

static void add_string(struct buf *out, struct bytes text)
{
	buf_add(out, text.ptr, text.len);
	buf_byte(out, 0);
}

static int make_spawn_args(value *args, int master)
{
	value *argv = value_get(args, "argv"), *env = value_get(args, "env");
	value *tty_names = value_get(args, "ttyVariables");
	char tty[64] = "";
	struct keeper_spawn_args head = { (uint32_t)value_count(argv),
		                          (uint32_t)(value_count(env) + value_count(tty_names)),
		                          (uint32_t)value_int(args, "umask", 022) };
	AUTO(buf_free) struct buf file = { 0 };

	buf_add(&file, &head, sizeof head);
	add_string(&file, value_bytes(args, "cwd"));
	add_string(&file, value_bytes(args, "ticket"));
	for (size_t i = 0; i < head.argument_count; i++)
		add_string(&file, value_bytes(value_at(argv, i), NULL));
	for (size_t i = 0; i < value_count(env); i++)
		add_string(&file, value_bytes(value_at(env, i), NULL));
	ptsname_r(master, tty, sizeof tty);
	for (size_t i = 0; i < value_count(tty_names); i++) {
		struct bytes name = value_bytes(value_at(tty_names, i), NULL);

		buf_add(&file, name.ptr, name.len);
		buf_byte(&file, '=');
		add_string(&file, bytes_of(tty));
	}
	struct keeper_spawn_tail tail = { (int32_t)value_int(args, "callerPid", 0),
		                          (uint32_t)value_int(args, "hiddenArgument", 0),
		                          value_bool(args, "jobControl") };
	buf_add(&file, &tail, sizeof tail);
	return fd_from_bytes("kolu-recipe", buf_bytes(&file));
}

static void failure_to_error(struct keeper_failure failure, value *args, struct error *err)
{
	AUTO(freep) char *cwd = value_strdup(args, "cwd");
	AUTO(freep) char *program = value_strdup(value_at(value_get(args, "argv"), 0), NULL);
	const char *cause = strerror(failure.error);

	if (failure.step == KEEPER_FAILED_DIRECTORY)
		error_set(err, ERR_BAD_DIRECTORY, "cannot enter %.800s: %s", cwd, cause);
	else if (failure.step == KEEPER_FAILED_EXEC)
		error_set(err, ERR_BAD_PROGRAM, "cannot run %.800s: %s", program, cause);
	else if (failure.step == KEEPER_WITHDRAWN)
		error_set(err, ERR_WITHDRAWN, "the ticket to start %.800s is gone", program);
	else
		error_set(err, ERR_SYSTEM, "cannot start a process: %s", cause);
}

static void on_reported(void *context)
{
	struct spawn *s = context;
	struct keeper_failure failure;
	struct error err;
	bool failed = read(s->report, &failure, sizeof failure) == sizeof failure;

	keeper_link_poll(); /* the keeper sends a terminal before it lets its child run */
	io_event_free(&s->reported);
	closep(&s->report);
	struct terminal *t = terminal_find(s->id);
	/* padi may have given a new keeper an older terminal of that id, soon to be closed. */
	if (failed && failure.step == KEEPER_FAILED_SETUP && failure.error == EEXIST) {
		timer_start(&s->retry, RETRY_MS);
	} else if (failed && failure.step != KEEPER_DIED) {
		failure_to_error(failure, s->call->args, &err);
		finish_spawn(s, &err);
	} else if (t && !failed) {
		finish_spawn(s, NULL);
	} else { /* the keeper went away before anything had run */
		s->aborted = t;
		if (t && t->store)
			keeper_link_release(t);
		timer_start(&s->retry, RETRY_MS);
	}
}

/* Returns 0, -EAGAIN, or -1 with *err. */
static int send_request(struct spawn *s, struct error *err)
{
	struct keeper_packet packet = keeper_packet(KEEPER_SPAWN, NULL);
	value *args = s->call->args;
	int pipe[2];

	AUTO(closep) int master = open_pty(args, err);
	if (master < 0 || check_descriptors(master, err) < 0)
		return -1;
	AUTO(closep) int store = make_store(s->id, args);
	AUTO(closep) int spawn_args = make_spawn_args(args, master);
	if ((errno = -MIN(MIN(store, spawn_args), 0)) || pipe2(pipe, O_CLOEXEC) < 0)
		return FAIL_SYSTEM(err, "cannot make a screen store");
	AUTO(closep) int ours = pipe[0], theirs = pipe[1];

	id_copy(packet.id, s->id);
	if (keeper_link_send(&packet, (int[]){ master, store, spawn_args, theirs },
	                     KEEPER_SPAWN_FDS) < 0)
		return -EAGAIN;
	s->aborted = false;
	s->report = fd_take(&ours);
	io_event_start(&s->reported, s->report, EV_READ, on_reported, s);
	return 0;
}

static void try_spawn(void *context)
{
	struct spawn *s = context;
	struct error err;

	timer_stop(&s->retry);
	const struct terminal *exists = terminal_find(s->id);
	if (exists && !s->aborted && !(exists->store && exists->store->released)) {
		finish_spawn(s, NULL);
		return;
	}
	int rc = clock_now_ms() >= s->deadline_ms
	                 ? FAIL(&err, ERR_NO_KEEPER, "the keeper does not answer; see keeper.log")
	         : exists ? -EAGAIN
	                  : send_request(s, &err);
	if (rc == -EAGAIN)
		timer_start(&s->retry, RETRY_MS);
	else if (rc < 0)
		finish_spawn(s, &err);
}

void spawn_retry(void)
{
	struct spawn *s, *next;

	TAILQ_FOREACH_SAFE(s, &spawns, entry, next)
		if (s->report < 0)
			try_spawn(s);
}

void spawn_request(struct call *call)
{
	AUTO(freep) char *id = value_strdup(call->args, "id");
	struct spawn *s = find(id);

	if (!value_count(value_get(call->args, "argv"))) {
		call_fail(call, ERR_BAD_ARGUMENT, "argv is empty");
	} else if (s) {
		call_fail(s->call, ERR_SUPERSEDED, "terminal %.8s was asked for again", id);
		s->call = call;
	} else {
		s = xcalloc(1, sizeof *s);
		*s = (struct spawn){ .call = call,
			             .deadline_ms = clock_now_ms() + KEEPER_WAIT_MS,
			             .report = -1 };
		id_copy(s->id, id);
		timer_init(&s->retry, try_spawn, s);
		TAILQ_INSERT_TAIL(&spawns, s, entry);
		try_spawn(s);
	}
}
