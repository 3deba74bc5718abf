/* When to survey, and what each terminal makes of it. One survey serves all, and one runs at a
 * time. */
#include "padi/sensors/ports/ports.h"

#include "padi/base/job.h"
#include "padi/sensors/ports/survey.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum {
	PORTS_MAX = 256,
	PROMPT_GAP_MS = 50,     /* between surveys, for a new terminal or a server that has ended */
	PROMPT_REST_TIMES = 10, /* or this many times as long as the last one took */
	BUSY_GAP_MS = 1000,     /* and while terminals have output */
	STIR_DELAY_MS = 100,
	FOLLOW_UPS = 3, /* 2, 4 and 8 s after the last output, for servers that bind silently */
	REFRESH_MS = 500,
};

struct port_watch {
	TAILQ_ENTRY(port_watch) entry;
	struct process root;
	loop_fn *stirred;
	void *context;
	bool is_known;
	struct surveyed_port *ports; /* by number */
	size_t count;
};

/* A server can end without a word, so each is watched. */
struct server {
	TAILQ_ENTRY(server) entry;
	struct process process;
	int pidfd;
	struct io_event ended;
	bool is_wanted;
};

struct refresh {
	TAILQ_ENTRY(refresh) entry;
	uint64_t survey; /* the first that is new enough */
	loop_fn *done;
	void *context;
	struct timer timeout;
};

static TAILQ_HEAD(, port_watch) watches = TAILQ_HEAD_INITIALIZER(watches);
static TAILQ_HEAD(, server) servers = TAILQ_HEAD_INITIALIZER(servers);
static TAILQ_HEAD(, refresh) refreshes = TAILQ_HEAD_INITIALIZER(refreshes);
/* While a survey runs, its thread writes the one and reads the other. */
static struct survey next, last;
static bool is_running;
static uint64_t begun;
static int64_t begun_ms = INT64_MIN / 2, due_ms = INT64_MAX;
static int64_t stirred_ms, took_ms;
static int follow_ups; /* that are still to come */
static struct timer timer;

static void begin_survey(void *context);

static void want_survey(int64_t at_ms)
{
	due_ms = MIN(due_ms, at_ms);
	if (!timer.event)
		timer_init(&timer, begin_survey, NULL);
	if (!is_running && due_ms != INT64_MAX)
		timer_start(&timer, due_ms - clock_now_ms());
}

static void want_survey_promptly(void)
{
	want_survey(begun_ms + MIN(MAX(PROMPT_GAP_MS, PROMPT_REST_TIMES * took_ms), BUSY_GAP_MS));
}

static void on_server_ended(void *context)
{
	struct server *server = context;

	io_event_enable(&server->ended, false);
	want_survey_promptly();
}

static void watch_server(struct process process)
{
	struct server *server;
	size_t count = 0;

	TAILQ_FOREACH(server, &servers, entry) {
		count++;
		if (server->process.pid == process.pid &&
		    server->process.start_ticks == process.start_ticks) {
			server->is_wanted = true;
			return;
		}
	}
	int pidfd = count < PORTS_MAX ? process_open(process) : -1;
	if (pidfd < 0)
		return;
	server = xcalloc(1, sizeof *server);
	*server = (struct server){ .process = process, .pidfd = pidfd, .is_wanted = true };
	io_event_start(&server->ended, pidfd, EV_READ, on_server_ended, server);
	TAILQ_INSERT_TAIL(&servers, server, entry);
}

static void watch_servers(void)
{
	struct server *server, *following;
	const struct port_watch *w;

	TAILQ_FOREACH(w, &watches, entry)
		for (size_t i = 0; i < w->count; i++)
			watch_server(w->ports[i].holder);
	TAILQ_FOREACH_SAFE(server, &servers, entry, following) {
		if (server->is_wanted) {
			server->is_wanted = false;
			continue;
		}
		TAILQ_REMOVE(&servers, server, entry);
		io_event_free(&server->ended);
		closep(&server->pidfd);
		free(server);
	}
}

static int by_number(const void *a, const void *b)
{
	const struct surveyed_port *x = a, *y = b;

	if (x->socket.port != y->socket.port)
		return x->socket.port - y->socket.port;
	if (x->socket.is_v6 != y->socket.is_v6)
		return x->socket.is_v6 - y->socket.is_v6;
	if (x->socket.scope != y->socket.scope)
		return (int)x->socket.scope - (int)y->socket.scope;
	return strcmp(x->name, y->name);
}

/* Sockets that look alike, as SO_REUSEPORT makes them, count once. */
static struct surveyed_port *ports_of(struct process root, size_t *count_out)
{
	struct buf found = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < last.port_count; i++)
		if (last.ports[i].root == root.pid)
			buf_add(&found, &last.ports[i], sizeof last.ports[i]);
	struct surveyed_port *ports = (struct surveyed_port *)found.ptr;
	if (ports)
		qsort(ports, found.len / sizeof *ports, sizeof *ports, by_number);
	for (size_t i = 0; ports && i < found.len / sizeof *ports && count < PORTS_MAX; i++)
		if (!count || by_number(&ports[count - 1], &ports[i]))
			ports[count++] = ports[i];
	*count_out = count;
	return ports;
}

static void take_share(struct port_watch *w)
{
	const struct surveyed_root *root = survey_find_root(&last, w->root);
	bool is_known = root && !root->hidden.pid;
	size_t count = 0;
	struct surveyed_port *ports = is_known ? ports_of(w->root, &count) : NULL;
	bool is_same = is_known == w->is_known && count == w->count;

	for (size_t i = 0; is_same && i < count; i++)
		is_same = !by_number(&ports[i], &w->ports[i]);
	free(w->ports);
	w->is_known = is_known;
	w->ports = ports;
	w->count = count;
	if (!is_same)
		w->stirred(w->context);
}

static void end_refresh(void *context)
{
	struct refresh *r = context;

	TAILQ_REMOVE(&refreshes, r, entry);
	timer_free(&r->timeout);
	r->done(r->context);
	free(r);
}

static int64_t follow_up_ms(void)
{
	return stirred_ms + (BUSY_GAP_MS << (FOLLOW_UPS + 1 - follow_ups));
}

static int take_survey(void *context UNUSED, struct error *err)
{
	int rc = survey_take(&next, &last);

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot list the ports: %s", strerror(-rc)) : 0;
}

static void on_surveyed(void *context UNUSED, const struct error *err)
{
	struct refresh *r, *following;
	struct port_watch *w;

	survey_free(&last);
	last = next;
	next = (struct survey){ 0 };
	if (err)
		survey_free(&last);
	TAILQ_FOREACH(w, &watches, entry)
		take_share(w);
	watch_servers();
	TAILQ_FOREACH_SAFE(r, &refreshes, entry, following)
		if (r->survey <= begun)
			end_refresh(r);
	is_running = false;
	took_ms = clock_now_ms() - begun_ms;
	while (follow_ups && follow_up_ms() <= begun_ms)
		follow_ups--;
	want_survey(follow_ups ? follow_up_ms() : INT64_MAX);
}

static void begin_survey(void *context UNUSED)
{
	AUTO(buf_free) struct buf roots = { 0 };
	const struct port_watch *w;

	due_ms = INT64_MAX;
	begun_ms = clock_now_ms();
	begun++;
	TAILQ_FOREACH(w, &watches, entry)
		buf_add(&roots, &(struct surveyed_root){ .process = w->root }, sizeof *next.roots);
	if (!roots.len) {
		follow_ups = 0;
		on_surveyed(NULL, NULL);
		return;
	}
	next.root_count = roots.len / sizeof *next.roots;
	next.roots = memcpy(xcalloc(1, roots.len), roots.ptr, roots.len);
	qsort(next.roots, next.root_count, sizeof *next.roots, survey_by_pid);
	is_running = true;
	job_spawn(take_survey, on_surveyed, NULL);
}

struct port_watch *port_watch_new(struct process root, loop_fn *stirred, void *context)
{
	struct port_watch *w = xcalloc(1, sizeof *w);

	*w = (struct port_watch){ .root = root, .stirred = stirred, .context = context };
	TAILQ_INSERT_TAIL(&watches, w, entry);
	want_survey_promptly();
	ports_note_output();
	return w;
}

void port_watch_free(struct port_watch *w)
{
	if (!w)
		return;
	TAILQ_REMOVE(&watches, w, entry);
	if (w->count)
		watch_servers();
	free(w->ports);
	free(w);
}

void ports_note_output(void)
{
	stirred_ms = clock_now_ms();
	follow_ups = FOLLOW_UPS;
	want_survey(MAX(stirred_ms + STIR_DELAY_MS, begun_ms + BUSY_GAP_MS));
}

void ports_refresh(loop_fn *done, void *context)
{
	if (TAILQ_EMPTY(&watches) || (is_running && clock_now_ms() - begun_ms >= REFRESH_MS)) {
		done(context);
		return;
	}
	struct refresh *r = xcalloc(1, sizeof *r);
	*r = (struct refresh){ .survey = begun + 1, .done = done, .context = context };
	timer_init(&r->timeout, end_refresh, r);
	timer_start(&r->timeout, REFRESH_MS);
	TAILQ_INSERT_TAIL(&refreshes, r, entry);
	want_survey(0);
}

void ports_describe(const struct port_watch *w, struct pack *out)
{
	static const char *const SCOPES[] = {
		[PORT_ANY] = "any", [PORT_LOOPBACK] = "loopback", [PORT_INTERFACE] = "interface"
	};

	pack_map(out, "ports");
	pack_str(out, "status", w && w->is_known ? "known" : "unknown");
	if (w && w->is_known) {
		pack_list(out, "list");
		for (size_t i = 0; i < w->count; i++) {
			pack_map(out, NULL);
			pack_int(out, "port", w->ports[i].socket.port);
			pack_str(out, "name", w->ports[i].name);
			pack_str(out, "scope", SCOPES[w->ports[i].socket.scope]);
			pack_str(out, "family", w->ports[i].socket.is_v6 ? "v6" : "v4");
			pack_end(out);
		}
		pack_end(out);
	}
	pack_end(out);
}
