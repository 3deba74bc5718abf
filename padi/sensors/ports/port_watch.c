/* One scan of the listening sockets serves every terminal, and one runs at a time, on a thread. A
 * scan is scheduled by a new terminal, by output, by the exit of a process that holds a port, and
 * by a refresh. Afterwards each watch takes its own ports from the result. */
#include "padi/sensors/ports/port_watch.h"

#include "padi/base/job.h"
#include "padi/sensors/ports/port_owners.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum {
	PORTS_MAX = 256,
	MIN_GAP_MS = 50,    /* between scans, for a new terminal or a server that has ended */
	GAP_FACTOR = 10,    /* that gap is also at least this many times the last scan's duration */
	BUSY_GAP_MS = 1000, /* between scans while terminals have output */
	OUTPUT_DELAY_MS = 100,
	FOLLOW_UPS = 3, /* 2, 4 and 8 s after the last output, for servers that bind silently */
	REFRESH_TIMEOUT_MS = 500,
};

struct port_watch {
	TAILQ_ENTRY(port_watch) entry;
	struct process root;
	loop_fn *changed;
	void *context;
	bool is_known;
	struct owned_port *ports; /* by number */
	size_t count;
};

/* A process that holds a port. It can exit without any output, so its pidfd is watched. */
struct port_server {
	TAILQ_ENTRY(port_server) entry;
	struct process process;
	int pidfd;
	struct io_event ended;
	bool is_wanted;
};

struct port_refresh {
	TAILQ_ENTRY(port_refresh) entry;
	uint64_t scan; /* the number of the first scan that is new enough */
	loop_fn *done;
	void *context;
	struct timer timeout;
};

static TAILQ_HEAD(, port_watch) watches = TAILQ_HEAD_INITIALIZER(watches);
static TAILQ_HEAD(, port_server) servers = TAILQ_HEAD_INITIALIZER(servers);
static TAILQ_HEAD(, port_refresh) refreshes = TAILQ_HEAD_INITIALIZER(refreshes);
/* While a scan runs, its thread writes next and reads last. */
static struct port_owners next, last;
static bool is_running;
static uint64_t scan_count; /* how many scans have started */
static int64_t scan_started_ms = INT64_MIN / 2, due_ms = INT64_MAX;
static int64_t output_ms, scan_took_ms;
static int follow_ups; /* how many are still to come */

static void start_scan(void *context);
static struct timer timer = { .fn = start_scan };

static void schedule_scan(int64_t at_ms)
{
	due_ms = MIN(due_ms, at_ms);
	if (!is_running && due_ms != INT64_MAX)
		timer_start(&timer, due_ms - clock_now_ms());
}

static void schedule_scan_soon(void)
{
	schedule_scan(scan_started_ms +
	              MIN(MAX(MIN_GAP_MS, GAP_FACTOR * scan_took_ms), BUSY_GAP_MS));
}

static void on_server_ended(void *context)
{
	struct port_server *server = context;

	io_event_enable(&server->ended, false);
	schedule_scan_soon();
}

static void watch_server(struct process process)
{
	struct port_server *server;
	size_t count = 0;

	TAILQ_FOREACH(server, &servers, entry) {
		count++;
		if (process_same(server->process, process)) {
			server->is_wanted = true;
			return;
		}
	}
	int pidfd = count < PORTS_MAX ? process_open(process) : -1;
	if (pidfd < 0)
		return;
	server = xcalloc(1, sizeof *server);
	*server = (struct port_server){ .process = process, .pidfd = pidfd, .is_wanted = true };
	io_event_start(&server->ended, pidfd, EV_READ, on_server_ended, server);
	TAILQ_INSERT_TAIL(&servers, server, entry);
}

static void watch_servers(void)
{
	struct port_server *server, *following;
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
	const struct owned_port *x = a, *y = b;

	if (x->socket.port != y->socket.port)
		return x->socket.port - y->socket.port;
	if (x->socket.is_v6 != y->socket.is_v6)
		return x->socket.is_v6 - y->socket.is_v6;
	if (x->socket.scope != y->socket.scope)
		return (int)x->socket.scope - (int)y->socket.scope;
	return strcmp(x->name, y->name);
}

/* Sockets that differ only in their inode, as with SO_REUSEPORT, count once. */
static struct owned_port *ports_of(struct process root, size_t *count_out)
{
	struct buf found = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < last.port_count; i++)
		if (last.ports[i].root == root.pid)
			buf_add(&found, &last.ports[i], sizeof last.ports[i]);
	struct owned_port *ports = (struct owned_port *)found.ptr;
	if (ports)
		qsort(ports, found.len / sizeof *ports, sizeof *ports, by_number);
	for (size_t i = 0; ports && i < found.len / sizeof *ports && count < PORTS_MAX; i++)
		if (!count || by_number(&ports[count - 1], &ports[i]))
			ports[count++] = ports[i];
	*count_out = count;
	return ports;
}

static void update_watch(struct port_watch *w)
{
	const struct terminal_root *root = port_owners_find_root(&last, w->root);
	bool is_known = root && !root->unreadable.pid;
	size_t count = 0;
	struct owned_port *ports = is_known ? ports_of(w->root, &count) : NULL;
	bool is_same = is_known == w->is_known && count == w->count;

	for (size_t i = 0; is_same && i < count; i++)
		is_same = !by_number(&ports[i], &w->ports[i]);
	free(w->ports);
	w->is_known = is_known;
	w->ports = ports;
	w->count = count;
	if (!is_same)
		w->changed(w->context);
}

static void end_refresh(void *context)
{
	struct port_refresh *r = context;

	TAILQ_REMOVE(&refreshes, r, entry);
	timer_free(&r->timeout);
	r->done(r->context);
	free(r);
}

static int64_t follow_up_ms(void)
{
	return output_ms + (BUSY_GAP_MS << (FOLLOW_UPS + 1 - follow_ups));
}

static int run_scan(void *context UNUSED, struct error *err)
{
	int rc = port_owners_scan(&next, &last);

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot list the ports: %s", strerror(-rc)) : 0;
}

static void on_scanned(void *context UNUSED, const struct error *err)
{
	struct port_refresh *r, *following;
	struct port_watch *w;

	port_owners_free(&last);
	last = next;
	next = (struct port_owners){ 0 };
	if (err)
		port_owners_free(&last);
	TAILQ_FOREACH(w, &watches, entry)
		update_watch(w);
	watch_servers();
	TAILQ_FOREACH_SAFE(r, &refreshes, entry, following)
		if (r->scan <= scan_count)
			end_refresh(r);
	is_running = false;
	scan_took_ms = clock_now_ms() - scan_started_ms;
	while (follow_ups && follow_up_ms() <= scan_started_ms)
		follow_ups--;
	schedule_scan(follow_ups ? follow_up_ms() : INT64_MAX);
}

static void start_scan(void *context UNUSED)
{
	struct buf roots = { 0 };
	const struct port_watch *w;

	due_ms = INT64_MAX;
	scan_started_ms = clock_now_ms();
	scan_count++;
	TAILQ_FOREACH(w, &watches, entry)
		buf_add(&roots, &(struct terminal_root){ .process = w->root }, sizeof *next.roots);
	if (!roots.len) {
		follow_ups = 0;
		on_scanned(NULL, NULL);
		return;
	}
	next.root_count = roots.len / sizeof *next.roots;
	next.roots = (struct terminal_root *)roots.ptr;
	qsort(next.roots, next.root_count, sizeof *next.roots, port_owners_by_pid);
	is_running = true;
	job_spawn(run_scan, on_scanned, NULL);
}

struct port_watch *port_watch_new(struct process root, loop_fn *changed, void *context)
{
	struct port_watch *w = xcalloc(1, sizeof *w);

	*w = (struct port_watch){ .root = root, .changed = changed, .context = context };
	TAILQ_INSERT_TAIL(&watches, w, entry);
	schedule_scan_soon();
	port_watch_note_output();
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

void port_watch_note_output(void)
{
	output_ms = clock_now_ms();
	follow_ups = FOLLOW_UPS;
	schedule_scan(MAX(output_ms + OUTPUT_DELAY_MS, scan_started_ms + BUSY_GAP_MS));
}

void port_watch_refresh(loop_fn *done, void *context)
{
	if (TAILQ_EMPTY(&watches) ||
	    (is_running && clock_now_ms() - scan_started_ms >= REFRESH_TIMEOUT_MS)) {
		done(context);
		return;
	}
	struct port_refresh *r = xcalloc(1, sizeof *r);
	*r = (struct port_refresh){ .scan = scan_count + 1, .done = done, .context = context };
	timer_init(&r->timeout, end_refresh, r);
	timer_start(&r->timeout, REFRESH_TIMEOUT_MS);
	TAILQ_INSERT_TAIL(&refreshes, r, entry);
	schedule_scan(0);
}

void port_watch_describe(const struct port_watch *w, struct pack *out)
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
