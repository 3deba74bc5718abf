/* Each terminal is stored under one name, as its three descriptors and a memfd, the *label*, that
 * holds its struct terminal_record. systemd returns them in any order, so they are told apart by
 * file type and size. */
#include "kaval/keeper/fdstore.h"

#include <sys/stat.h>
#include <unistd.h>

#include "proto/endpoint/systemd_service.h"
#include "proto/lib/fd.h"
#include "proto/lib/hash.h"
#include "proto/lib/log.h"

/* The name of a marker descriptor, which is in the store only while every terminal is. */
#define COMPLETE_MARKER "whole"

enum {
	NAME_LEN = 8,
	TERMINALS_MAX = 3500, /* what FileDescriptorStoreMax in kaval.service has room for */
};

struct label {
	uint32_t version, reserved;
	struct terminal_record record;
};

static bool began_complete, has_marker;

static void short_name(const char *id, char name[static NAME_LEN + 1])
{
	static const char DIGITS[] =
	        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
	uint64_t hash = hash_bytes(bytes_of(id));

	for (int i = 0; i < NAME_LEN; i++, hash <<= 6)
		name[i] = DIGITS[hash >> 58];
	name[NAME_LEN] = 0;
}

/* Without FDPOLL=0, systemd drops a master or a pidfd that reports a hang-up. */
static int store_fds(const char *name, const int *fds, size_t count)
{
	AUTO(freep) char *lines = xasprintf("FDSTORE=1\nFDPOLL=0\nFDNAME=%s", name);

	return service_notify(lines, fds, count);
}

static void remove_by_name(const char *name)
{
	AUTO(freep) char *lines = xasprintf("FDSTOREREMOVE=1\nFDNAME=%s", name);

	service_notify(lines, NULL, 0);
}

void fdstore_mark_incomplete(void)
{
	remove_by_name(COMPLETE_MARKER);
	began_complete = has_marker = false;
}

static size_t count_stored(void)
{
	const struct keeper_terminal *t;
	size_t count = 0;

	TAILQ_FOREACH(t, &terminals, entry)
		count += t->in_fdstore;
	return count;
}

void fdstore_add(struct keeper_terminal *t)
{
	if (!service_is_managed() || t->in_fdstore)
		return;
	struct label label = { .version = KEEPER_VERSION, .record = terminals_record(t) };
	AUTO(closep)
	int file = fd_from_bytes("kolu-label", (struct bytes){ (uint8_t *)&label, sizeof label });
	int fds[] = { t->fds[KEEPER_FD_MASTER], t->fds[KEEPER_FD_STORE], t->fds[KEEPER_FD_PROCESS],
		      file };
	char name[NAME_LEN + 1];

	short_name(t->id, name);
	t->in_fdstore = file >= 0 && count_stored() < TERMINALS_MAX &&
	                store_fds(name, fds, COUNT(fds)) == 0;
	if (!t->in_fdstore) {
		log_line("systemd holds no copy of terminal %.8s", t->id);
		fdstore_mark_incomplete();
	}
}

void fdstore_remove(const struct keeper_terminal *t)
{
	char name[NAME_LEN + 1];

	short_name(t->id, name);
	if (t->in_fdstore)
		remove_by_name(name);
}

void fdstore_mark_complete(void)
{
	bool all = service_is_managed();
	struct keeper_terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (t->gate < 0) {
			fdstore_add(t);
			all &= t->in_fdstore;
		}
	}
	if (!all || has_marker)
		return;
	AUTO(closep) int marker = fd_from_bytes("kolu-seal", bytes_of(""));
	remove_by_name(COMPLETE_MARKER); /* the marker that the keeper stored before an upgrade */
	has_marker = marker >= 0 && store_fds(COMPLETE_MARKER, &marker, 1) == 0;
}

bool fdstore_was_complete(void)
{
	return began_complete;
}

/* Put a descriptor into its slot in fds; or, if it is the label, read it. */
static void classify_fd(int fd, int fds[static KEEPER_TERMINAL_FDS], struct label *label)
{
	struct stat st = { 0 };
	int *slot = &fds[KEEPER_FD_PROCESS];

	fstat(fd, &st);
	if (S_ISCHR(st.st_mode))
		slot = &fds[KEEPER_FD_MASTER];
	else if (st.st_size > (off_t)sizeof *label)
		slot = &fds[KEEPER_FD_STORE];
	else if (st.st_size && pread(fd, label, sizeof *label, 0) != sizeof *label)
		label->version = 0;
	if (st.st_size == sizeof *label || *slot >= 0)
		close(fd);
	else
		*slot = fd;
}

static bool recover_terminal(const struct strv *names, size_t first, bool *taken)
{
	int fds[KEEPER_TERMINAL_FDS] = { -1, -1, -1 };
	struct label label = { 0 };

	for (size_t i = first; i < names->count; i++) {
		if (!taken[i] && streq(names->items[i], names->items[first])) {
			classify_fd(STDERR_FILENO + 1 + (int)i, fds, &label);
			taken[i] = true;
		}
	}
	/* On some kernels systemd takes all pidfds for duplicates, and keeps only the first. */
	if (fds[KEEPER_FD_PROCESS] < 0 && label.version == KEEPER_VERSION)
		fds[KEEPER_FD_PROCESS] = process_open(label.record.process);
	if (label.version == KEEPER_VERSION && fds[KEEPER_FD_MASTER] >= 0 &&
	    fds[KEEPER_FD_STORE] >= 0 && fds[KEEPER_FD_PROCESS] >= 0) {
		terminals_add(label.record.id, label.record.process, label.record.exit_info, fds)
		        ->in_fdstore = true;
		return true;
	}
	/* The store keeps its copies, for a keeper that can read them. */
	log_line("cannot use what systemd has kept as %s", names->items[first]);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&fds[i]);
	return false;
}

void fdstore_recover(void)
{
	const struct strv *names = service_passed();
	AUTO(freep) bool *taken = xcalloc(names->count + 1, sizeof *taken);
	bool all = true;

	for (size_t i = 0; i < names->count; i++) {
		if (streq(names->items[i], COMPLETE_MARKER)) {
			close(STDERR_FILENO + 1 + (int)i);
			has_marker = true;
		} else if (!taken[i]) {
			all &= recover_terminal(names, i, taken);
		}
	}
	began_complete = has_marker && all;
}
