#include "padi/git/watches.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "padi/base/job.h"
#include "padi/base/notifier.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

enum {
	COMING_AND_GOING = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_MOVE_SELF,
	ANY_CHANGE = COMING_AND_GOING | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB,
	BUCKETS = 1 << 12,
	FEW = 64,
	REPEATS_MAX = 16,
	PAUSE_MS = 20,
};

/* One set's interest in one folder. The kernel has one watch for all of a folder's. */
struct interest {
	LIST_ENTRY(interest) in_bucket, in_set;
	struct watches *set;
	int wd;
	uint32_t mask;
	unsigned reasons, round;
	bool named; /* text is the one name that matters; else it is the label */
	char text[];
};

struct watches {
	LIST_ENTRY(watches) entry;
	LIST_HEAD(, interest) interests;
	watches_fn *changed; /* NULL once it is being freed */
	void *context;
	size_t count;
	atomic_bool blind;
	unsigned round;
};

static LIST_HEAD(, watches) sets;
static struct notifier notifier = { .fd = -1 };
static struct timer resume;

/* Guards what follows, and the interests. It is never held while a path is looked up. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, interest) buckets[BUCKETS];
static size_t kernel_watches, kernel_watches_max;
static atomic_uint removals;

static bool is_wanted(int wd)
{
	const struct interest *i;

	LIST_FOREACH(i, &buckets[wd % BUCKETS], in_bucket)
		if (i->wd == wd)
			return true;
	return false;
}

static void drop(struct interest *i)
{
	LIST_REMOVE(i, in_bucket);
	LIST_REMOVE(i, in_set);
	i->set->count--;
	if (!is_wanted(i->wd)) {
		inotify_rm_watch(notifier.fd, i->wd);
		kernel_watches--;
		removals++;
	}
	free(i);
}

static void tell(const struct interest *i, const struct inotify_event *event)
{
	struct change change = { .reasons = i->reasons, .mask = event->mask };
	AUTO(freep) char *path = NULL;

	if (!i->set->changed)
		return;
	if (!event->len) {
		/* A folder's own fate is told by its parent, if that is watched whole. */
		if (!(event->mask & (IN_UNMOUNT | (i->named ? IN_MOVE_SELF : 0))))
			return;
	} else if (!(event->mask & i->mask) || (i->named && !streq(event->name, i->text))) {
		return;
	} else if (!i->named) {
		path = xasprintf("%s%s", i->text, event->name);
		change.path = path;
	}
	i->set->changed(i->set->context, &change);
}

static void on_resume(void *context UNUSED)
{
	io_event_enable(&notifier.readable, true);
}

/* A log that is written without pause would wake us at each line. The kernel merges such events
 * while we look away. */
static void rest_if_pestered(const struct inotify_event *event)
{
	static int last_wd, repeats;

	repeats = event->mask == IN_MODIFY && event->wd == last_wd ? repeats + 1 : 0;
	last_wd = event->wd;
	if (repeats < REPEATS_MAX)
		return;
	repeats = 0;
	io_event_enable(&notifier.readable, false);
	timer_ensure(&resume, PAUSE_MS);
}

static void on_event(const struct inotify_event *event)
{
	const struct interest *i;
	struct watches *set;

	if (event->mask & IN_Q_OVERFLOW) {
		LIST_FOREACH(set, &sets, entry)
			set->changed(set->context, &(struct change){ .reasons = ~0U });
		return;
	}
	rest_if_pestered(event);
	pthread_mutex_lock(&lock);
	LIST_FOREACH(i, &buckets[event->wd % BUCKETS], in_bucket)
		if (i->wd == event->wd)
			tell(i, event);
	pthread_mutex_unlock(&lock);
}

/* Half of the user's, which leaves editors and build tools theirs. */
static size_t allowance(void)
{
	AUTO(buf_free) struct buf limit = { 0 };
	const char *chosen = getenv("KOLU_GIT_WATCHES");

	if (chosen && *chosen)
		return strtoul(chosen, NULL, 10);
	if (file_read("/proc/sys/fs/inotify/max_user_watches", KIB, &limit) < 0)
		return SIZE_MAX;
	return strtoul(buf_str(&limit), NULL, 10) / 2;
}

struct watches *watches_new(watches_fn *changed, void *context)
{
	struct watches *set = xcalloc(1, sizeof *set);

	if (!resume.event) {
		timer_init(&resume, on_resume, NULL);
		if (notifier_open(&notifier, on_event) == 0)
			kernel_watches_max = allowance();
	}
	set->changed = changed;
	set->context = context;
	LIST_INSERT_HEAD(&sets, set, entry);
	return set;
}

void watches_end(struct watches *set)
{
	for (struct interest *i = LIST_FIRST(&set->interests), *next; i; i = next) {
		next = LIST_NEXT(i, in_set);
		if (i->round == set->round)
			continue;
		pthread_mutex_lock(&lock);
		drop(i);
		pthread_mutex_unlock(&lock);
	}
}

static int drop_all(void *context, struct error *err UNUSED)
{
	struct watches *set = context;

	set->round++;
	watches_end(set);
	return 0;
}

static void release(void *set, const struct error *err UNUSED)
{
	drop_all(set, NULL);
	free(set);
}

void watches_free(struct watches *set)
{
	LIST_REMOVE(set, entry);
	set->changed = NULL;
	if (set->count <= FEW)
		release(set, NULL);
	else
		job_spawn(drop_all, release, set);
}

bool watches_are_blind(const struct watches *set)
{
	return set->blind;
}

void watches_begin(struct watches *set)
{
	set->round++;
	set->blind = false;
}

void watches_give_up(struct watches *set)
{
	drop_all(set, NULL);
	set->blind = true;
}

static void go_blind(struct watches *set, const char *folder)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;

	set->blind = true;
	if (!atomic_flag_test_and_set(&warned))
		log_line("out of inotify watches at %s, so some repositories are polled; raise "
		         "fs.inotify.max_user_watches or max_user_instances",
		         folder);
}

/* With the lock. Returns false if it would be a watch too many. */
static bool enrol(const struct interest *wanted, const char *text)
{
	struct watches *set = wanted->set;
	struct interest *i;

	LIST_FOREACH(i, &buckets[wanted->wd % BUCKETS], in_bucket)
		if (i->wd == wanted->wd && i->set == set && i->named == wanted->named &&
		    i->reasons == wanted->reasons && i->mask == wanted->mask &&
		    streq(i->text, text)) {
			i->round = set->round;
			return true;
		}
	if (!is_wanted(wanted->wd)) {
		/* One huge checkout leaves some for the rest. */
		if (kernel_watches == kernel_watches_max ||
		    set->count > kernel_watches_max / 4 * 3) {
			inotify_rm_watch(notifier.fd, wanted->wd);
			removals++;
			return false;
		}
		kernel_watches++;
	}
	i = xcalloc(1, sizeof *i + strlen(text) + 1);
	*i = *wanted;
	memcpy(i->text, text, strlen(text) + 1);
	i->round = set->round;
	LIST_INSERT_HEAD(&buckets[i->wd % BUCKETS], i, in_bucket);
	LIST_INSERT_HEAD(&set->interests, i, in_set);
	set->count++;
	return true;
}

/* Returns whether the folder is watched. */
static bool add(struct interest *wanted, const char *folder, const char *text)
{
	uint32_t flags =
	        IN_ONLYDIR | IN_MASK_ADD | IN_EXCL_UNLINK | (wanted->named ? 0 : IN_DONT_FOLLOW);

	for (;;) {
		unsigned removals_before = removals;

		wanted->wd = inotify_add_watch(notifier.fd, folder, wanted->mask | flags);
		if (wanted->wd < 0 && errno != ENOSPC && errno != ENOMEM && errno != EBADF)
			return false;
		if (wanted->wd < 0)
			break;
		pthread_mutex_lock(&lock);
		/* Another set may have just given up the very watch that we were handed. */
		bool sure = removals == removals_before || is_wanted(wanted->wd);
		bool enrolled = sure && enrol(wanted, text);
		pthread_mutex_unlock(&lock);
		if (enrolled)
			return true;
		if (sure)
			break;
	}
	go_blind(wanted->set, folder);
	return false;
}

void watches_folder(struct watches *set, const char *folder, const char *label)
{
	add(&(struct interest){ .set = set, .mask = ANY_CHANGE }, folder, label);
}

void watches_name(struct watches *set, const char *folder, const char *name)
{
	add(&(struct interest){ .set = set, .mask = COMING_AND_GOING, .named = true }, folder,
	    name);
}

void watches_file(struct watches *set, const char *folder, const char *path, unsigned reasons)
{
	size_t len = strcspn(path, "/");
	AUTO(freep) char *name = xstrndup(path, len);
	struct interest wanted = {
		.set = set,
		.mask = COMING_AND_GOING | (path[len] ? 0 : IN_CLOSE_WRITE),
		.reasons = reasons,
		.named = true,
	};

	if (add(&wanted, folder, name) && path[len]) {
		AUTO(freep) char *inner = xasprintf("%s/%s", folder, name);

		watches_file(set, inner, path + len + 1, reasons);
	}
}
