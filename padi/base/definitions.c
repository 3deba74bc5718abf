#include "padi/base/definitions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "padi/base/inotify_reader.h"
#include "padi/base/reload.h"
#include "proto/lib/clock.h"

enum {
	SETTLE_MS = 50, /* an editor saves a file in several steps */
	LOOK_GAP_MS = 1000,
};

/* The catalogs form a list from the current one, as a thread may still be using an earlier one. */
struct published_catalog {
	struct catalog catalog;
	struct published_catalog *earlier;
};

static struct published_catalog *_Atomic current;
static struct strv problems;
static loop_fn *changed;
static bool is_watched;
static struct inotify_reader notifier = { .fd = -1 };

/* These belong to the thread during a read. */
static struct catalog fresh;
static bool has_folder;

static void publish_catalog(struct catalog *catalog)
{
	struct published_catalog *p = xcalloc(1, sizeof *p);

	*p = (struct published_catalog){ *catalog, current };
	*catalog = (struct catalog){ 0 };
	current = p;
}

static void read_builtin(void)
{
	struct catalog builtin = { 0 };

	catalog_read(NULL, NULL, &builtin);
	publish_catalog(&builtin);
}

const struct catalog *definitions_get(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_builtin);
	return &current->catalog;
}

static int read_folder(void *context UNUSED, struct error *err UNUSED)
{
	uint32_t events =
	        IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR;
	AUTO(freep) char *folder = catalog_folder();

	has_folder = folder && access(folder, F_OK) == 0;
	if (has_folder && notifier.fd >= 0)
		inotify_add_watch(notifier.fd, folder, events);
	catalog_read(folder, definitions_get(), &fresh);
	return 0;
}

static void on_settled(void *context UNUSED)
{
	definitions_refresh(NULL, NULL);
}

static void on_event(const struct inotify_event *event UNUSED)
{
	static struct timer settling = { .fn = on_settled };

	timer_ensure(&settling, SETTLE_MS);
}

static void publish_if_changed(void)
{
	const struct catalog *before = definitions_get();

	if (fresh.count == before->count &&
	    !memcmp(fresh.items, before->items, fresh.count * sizeof(struct definition *))) {
		free(fresh.items);
		fresh = (struct catalog){ 0 };
		return;
	}
	publish_catalog(&fresh);
	if (changed)
		changed(NULL);
}

static void publish(void *context UNUSED, const struct error *err)
{
	if (err)
		return;
	reload_log_problems(&problems, &fresh.problems);
	publish_if_changed();
	/* An inotify instance is scarce, so it is opened only once there is a folder. */
	bool is_new =
	        has_folder && notifier.fd < 0 && inotify_reader_open(&notifier, on_event) == 0;

	is_watched = has_folder && notifier.fd >= 0;
	/* A read adds the watch. It comes last, as its thread may take `fresh` at once. */
	if (is_new)
		definitions_refresh(NULL, NULL);
}

void definitions_refresh(loop_fn *done, void *context)
{
	static struct reload reload = { .read = read_folder, .publish = publish };

	reload_request(&reload, done, context);
}

void definitions_look_for_folder(void)
{
	static int64_t next_ms;

	if (is_watched || clock_now_ms() < next_ms)
		return;
	next_ms = clock_now_ms() + LOOK_GAP_MS;
	definitions_refresh(NULL, NULL);
}

void definitions_start(loop_fn *on_change)
{
	read_folder(NULL, NULL);
	publish(NULL, NULL);
	changed = on_change;
}

const struct strv *definitions_problems(void)
{
	return &problems;
}

const struct definition *definitions_find(const char *kind)
{
	return kind ? catalog_find(definitions_get(), kind) : NULL;
}

static const struct definition *find_word(size_t list_offset, const char *word)
{
	const struct catalog *all = definitions_get();

	for (size_t i = 0; *word && i < all->count; i++)
		if (word_in(word, *(char **)(void *)((char *)all->items[i] + list_offset)))
			return all->items[i];
	return NULL;
}

const struct definition *definitions_find_app(const char *app)
{
	return find_word(offsetof(struct definition, app), app);
}

bool definitions_have_marker(const char *variable)
{
	return find_word(offsetof(struct definition, markers), variable);
}

bool definitions_have_restriction(const char *variable)
{
	return find_word(offsetof(struct definition, restrictions), variable);
}
