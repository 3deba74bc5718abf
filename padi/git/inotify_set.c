#include "padi/git/inotify_set.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#include "padi/base/inotify_reader.h"
#include "padi/base/job.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

enum {
	NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_MOVE_SELF,
	ALL_EVENTS = NAME_EVENTS | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB,
	BUCKETS = 1 << 12,
	FREE_ON_LOOP_MAX = 64,
	REPEATS_MAX = 16,
	PAUSE_MS = 20,
};

/* One set's interest in one folder. All subscriptions to a folder share its kernel watch. */
struct inotify_sub {
	LIST_ENTRY(inotify_sub) in_bucket, in_set;
	struct inotify_set *set;
	int wd;
	uint32_t mask;
	unsigned tags, generation;
	bool is_by_name; /* text is the one name that matters, and not a prefix for events */
	char text[];
};

struct inotify_set {
	LIST_ENTRY(inotify_set) entry;
	LIST_HEAD(, inotify_sub) subscriptions;
	inotify_set_fn *changed; /* NULL once it is being freed */
	void *context;
	size_t count;
	atomic_bool incomplete;
	unsigned generation; /* inotify_set_end removes the subscriptions of older ones */
};

static LIST_HEAD(, inotify_set) sets;
static struct inotify_reader reader = { .fd = -1 };

/* Guards the variables below, and the subscriptions. It is never held during a path lookup, which
 * may hang. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, inotify_sub) buckets[BUCKETS];
static size_t kernel_watches, kernel_watches_max;
static atomic_uint removals;

static bool has_subscribers(int wd)
{
	const struct inotify_sub *sub;

	LIST_FOREACH(sub, &buckets[wd % BUCKETS], in_bucket)
		if (sub->wd == wd)
			return true;
	return false;
}

static void unsubscribe(struct inotify_sub *sub)
{
	LIST_REMOVE(sub, in_bucket);
	LIST_REMOVE(sub, in_set);
	sub->set->count--;
	if (!has_subscribers(sub->wd)) {
		inotify_rm_watch(reader.fd, sub->wd);
		kernel_watches--;
		removals++;
	}
	free(sub);
}

static void deliver(const struct inotify_sub *sub, const struct inotify_event *event)
{
	struct file_change change = { .tags = sub->tags, .mask = event->mask };
	AUTO(freep) char *path = NULL;

	if (!sub->set->changed)
		return;
	if (!event->len) {
		/* The event is about the folder itself. In a watched tree, its parent reports a
		 * deletion or a move. */
		if (!(event->mask & (IN_UNMOUNT | (sub->is_by_name ? IN_MOVE_SELF : 0))))
			return;
	} else if (!(event->mask & sub->mask) ||
	           (sub->is_by_name && !streq(event->name, sub->text))) {
		return;
	} else if (!sub->is_by_name) {
		path = xasprintf("%s%s", sub->text, event->name);
		change.path = path;
	}
	sub->set->changed(sub->set->context, &change);
}

static void on_resume(void *context UNUSED)
{
	io_event_enable(&reader.readable, true);
}

/* A log file that is written constantly would wake padi at each line. During a pause in reading,
 * the kernel merges such events into one. */
static void throttle_repeats(const struct inotify_event *event)
{
	static struct timer resume_timer = { .fn = on_resume };
	static int last_wd, repeats;

	repeats = event->mask == IN_MODIFY && event->wd == last_wd ? repeats + 1 : 0;
	last_wd = event->wd;
	if (repeats < REPEATS_MAX)
		return;
	repeats = 0;
	io_event_enable(&reader.readable, false);
	timer_ensure(&resume_timer, PAUSE_MS);
}

static void on_event(const struct inotify_event *event)
{
	const struct inotify_sub *sub;
	struct inotify_set *set;

	if (event->mask & IN_Q_OVERFLOW) {
		LIST_FOREACH(set, &sets, entry)
			set->changed(set->context, &(struct file_change){ .tags = ~0U });
		return;
	}
	throttle_repeats(event);
	pthread_mutex_lock(&lock);
	LIST_FOREACH(sub, &buckets[event->wd % BUCKETS], in_bucket)
		if (sub->wd == event->wd)
			deliver(sub, event);
	pthread_mutex_unlock(&lock);
}

/* Half of the user's limit, which leaves the rest for editors and build tools. */
static size_t watch_limit(void)
{
	AUTO(buf_free) struct buf limit = { 0 };
	const char *configured = getenv("KOLU_GIT_WATCHES");

	if (configured && *configured)
		return strtoul(configured, NULL, 10);
	if (file_read("/proc/sys/fs/inotify/max_user_watches", KIB, &limit) < 0)
		return SIZE_MAX;
	return strtoul(buf_str(&limit), NULL, 10) / 2;
}

struct inotify_set *inotify_set_new(inotify_set_fn *changed, void *context)
{
	static bool opened;
	struct inotify_set *set = xcalloc(1, sizeof *set);

	if (!opened && inotify_reader_open(&reader, on_event) == 0)
		kernel_watches_max = watch_limit();
	opened = true;
	set->changed = changed;
	set->context = context;
	LIST_INSERT_HEAD(&sets, set, entry);
	return set;
}

void inotify_set_end(struct inotify_set *set)
{
	for (struct inotify_sub *sub = LIST_FIRST(&set->subscriptions), *next; sub; sub = next) {
		next = LIST_NEXT(sub, in_set);
		if (sub->generation == set->generation)
			continue;
		pthread_mutex_lock(&lock);
		unsubscribe(sub);
		pthread_mutex_unlock(&lock);
	}
}

static int unsubscribe_all(void *context, struct error *err UNUSED)
{
	struct inotify_set *set = context;

	set->generation++;
	inotify_set_end(set);
	return 0;
}

static void free_set(void *set, const struct error *err UNUSED)
{
	unsubscribe_all(set, NULL);
	free(set);
}

void inotify_set_free(struct inotify_set *set)
{
	LIST_REMOVE(set, entry);
	set->changed = NULL;
	if (set->count <= FREE_ON_LOOP_MAX)
		free_set(set, NULL);
	else
		job_spawn(unsubscribe_all, free_set, set);
}

bool inotify_set_is_incomplete(const struct inotify_set *set)
{
	return set->incomplete;
}

void inotify_set_drain(void)
{
	int queued = 0;

	if (reader.fd < 0 || ioctl(reader.fd, FIONREAD, &queued) < 0)
		return;
	/* A read that leaves events behind takes more than this, so a flood cannot keep us here. */
	for (; queued > 0; queued -= 8 * KIB)
		reader.readable.fn(reader.readable.context);
}

void inotify_set_begin(struct inotify_set *set)
{
	set->generation++;
	set->incomplete = false;
}

void inotify_set_abandon(struct inotify_set *set)
{
	unsubscribe_all(set, NULL);
	set->incomplete = true;
}

static void mark_incomplete(struct inotify_set *set, const char *folder)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;

	set->incomplete = true;
	if (!atomic_flag_test_and_set(&warned))
		log_line("out of inotify watches at %s, so some repositories are polled; raise "
		         "fs.inotify.max_user_watches or max_user_instances",
		         folder);
}

/* The caller holds the lock. Returns false if a new kernel watch would exceed a limit. */
static bool subscribe(const struct inotify_sub *wanted, const char *text)
{
	struct inotify_set *set = wanted->set;
	struct inotify_sub *sub;

	LIST_FOREACH(sub, &buckets[wanted->wd % BUCKETS], in_bucket)
		if (sub->wd == wanted->wd && sub->set == set &&
		    sub->is_by_name == wanted->is_by_name && sub->tags == wanted->tags &&
		    sub->mask == wanted->mask && streq(sub->text, text)) {
			sub->generation = set->generation;
			return true;
		}
	if (!has_subscribers(wanted->wd)) {
		/* One huge checkout must leave some watches for the others. */
		if (kernel_watches == kernel_watches_max ||
		    set->count > kernel_watches_max / 4 * 3) {
			inotify_rm_watch(reader.fd, wanted->wd);
			removals++;
			return false;
		}
		kernel_watches++;
	}
	sub = xcalloc(1, sizeof *sub + strlen(text) + 1);
	*sub = *wanted;
	memcpy(sub->text, text, strlen(text) + 1);
	sub->generation = set->generation;
	LIST_INSERT_HEAD(&buckets[sub->wd % BUCKETS], sub, in_bucket);
	LIST_INSERT_HEAD(&set->subscriptions, sub, in_set);
	set->count++;
	return true;
}

/* Returns whether the folder is watched. */
static bool add_watch(struct inotify_sub *wanted, const char *folder, const char *text)
{
	uint32_t flags = IN_ONLYDIR | IN_MASK_ADD | IN_EXCL_UNLINK |
	                 (wanted->is_by_name ? 0 : IN_DONT_FOLLOW);

	for (;;) {
		unsigned removals_before = removals;

		wanted->wd = inotify_add_watch(reader.fd, folder, wanted->mask | flags);
		if (wanted->wd < 0 && errno != ENOSPC && errno != ENOMEM && errno != EBADF)
			return false;
		if (wanted->wd < 0)
			break;
		pthread_mutex_lock(&lock);
		/* Another thread may just have removed this very watch. If so, add it again. */
		bool is_valid = removals == removals_before || has_subscribers(wanted->wd);
		bool subscribed = is_valid && subscribe(wanted, text);
		pthread_mutex_unlock(&lock);
		if (subscribed)
			return true;
		if (is_valid)
			break;
	}
	mark_incomplete(wanted->set, folder);
	return false;
}

void inotify_set_add_folder(struct inotify_set *set, const char *folder, const char *prefix)
{
	add_watch(&(struct inotify_sub){ .set = set, .mask = ALL_EVENTS }, folder, prefix);
}

void inotify_set_add_name(struct inotify_set *set, const char *folder, const char *name)
{
	add_watch(&(struct inotify_sub){ .set = set, .mask = NAME_EVENTS, .is_by_name = true },
	          folder, name);
}

void inotify_set_add_file(struct inotify_set *set, const char *folder, const char *path,
                          unsigned tags)
{
	size_t len = strcspn(path, "/");
	AUTO(freep) char *name = xstrndup(path, len);
	struct inotify_sub wanted = {
		.set = set,
		.mask = NAME_EVENTS | (path[len] ? 0 : IN_CLOSE_WRITE),
		.tags = tags,
		.is_by_name = true,
	};

	if (add_watch(&wanted, folder, name) && path[len]) {
		AUTO(freep) char *inner = xasprintf("%s/%s", folder, name);

		inotify_set_add_file(set, inner, path + len + 1, tags);
	}
}
