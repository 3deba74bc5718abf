/* A terminal is one message to the store, under one name: its three descriptors, and a label that
 * holds its struct held_entry. They come back in no promised order, and are told apart by kind. */
#include "kaval/keeper/fdstore.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/endpoint/service.h"
#include "proto/lib/fd.h"
#include "proto/lib/hash.h"
#include "proto/lib/log.h"

/* The name of a descriptor that is in the store only while every terminal is. */
#define SEAL "whole"

enum {
	NAME_LEN = 8,
	TERMINALS_MAX = 3500, /* what FileDescriptorStoreMax in kaval.service has room for */
};

struct label {
	uint32_t version, reserved;
	struct held_entry entry;
};

static bool began_whole, is_sealed;

static void name_of(const char *id, char name[static NAME_LEN + 1])
{
	static const char DIGITS[] =
	        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
	uint64_t hash = hash_bytes(bytes_of(id));

	for (int i = 0; i < NAME_LEN; i++, hash <<= 6)
		name[i] = DIGITS[hash >> 58];
	name[NAME_LEN] = 0;
}

/* The manager would otherwise drop a master or a pidfd that reports a hang-up. */
static int store(const char *name, const int *fds, size_t count)
{
	AUTO(freep) char *lines = xasprintf("FDSTORE=1\nFDPOLL=0\nFDNAME=%s", name);

	return service_notify(lines, fds, count);
}

static void discard(const char *name)
{
	AUTO(freep) char *lines = xasprintf("FDSTOREREMOVE=1\nFDNAME=%s", name);

	service_notify(lines, NULL, 0);
}

void fdstore_distrust(void)
{
	discard(SEAL);
	began_whole = is_sealed = false;
}

static size_t count_deposited(void)
{
	const struct held *h;
	size_t count = 0;

	TAILQ_FOREACH(h, &held_terminals, entry)
		count += h->deposited;
	return count;
}

void fdstore_deposit(struct held *h)
{
	if (!service_is_managed() || h->deposited)
		return;
	struct label label = { .version = KEEPER_VERSION, .entry = held_entry(h) };
	AUTO(closep)
	int file = fd_from_bytes("kolu-label", (struct bytes){ (uint8_t *)&label, sizeof label });
	int fds[] = { h->fds[KEEPER_FD_MASTER], h->fds[KEEPER_FD_STORE], h->fds[KEEPER_FD_PROCESS],
		      file };
	char name[NAME_LEN + 1];

	name_of(h->id, name);
	h->deposited =
	        file >= 0 && count_deposited() < TERMINALS_MAX && store(name, fds, COUNT(fds)) == 0;
	if (!h->deposited) {
		log_line("systemd holds no copy of terminal %.8s", h->id);
		fdstore_distrust();
	}
}

void fdstore_withdraw(const struct held *h)
{
	char name[NAME_LEN + 1];

	name_of(h->id, name);
	if (h->deposited)
		discard(name);
}

void fdstore_seal(void)
{
	bool all = service_is_managed();
	struct held *h;

	TAILQ_FOREACH(h, &held_terminals, entry) {
		if (h->gate < 0) {
			fdstore_deposit(h);
			all &= h->deposited;
		}
	}
	if (!all || is_sealed)
		return;
	AUTO(closep) int token = fd_from_bytes("kolu-seal", bytes_of(""));
	discard(SEAL); /* that of the build before an upgrade */
	is_sealed = token >= 0 && store(SEAL, &token, 1) == 0;
}

bool fdstore_is_whole(void)
{
	return began_whole;
}

/* Put a descriptor in its place in fds, or read it as the label. */
static void sort_out(int fd, int fds[static KEEPER_TERMINAL_FDS], struct label *label)
{
	struct stat st = { 0 };
	int *place = &fds[KEEPER_FD_PROCESS];

	fstat(fd, &st);
	if (S_ISCHR(st.st_mode))
		place = &fds[KEEPER_FD_MASTER];
	else if (st.st_size > (off_t)sizeof *label)
		place = &fds[KEEPER_FD_STORE];
	else if (st.st_size && pread(fd, label, sizeof *label, 0) != sizeof *label)
		label->version = 0;
	if (st.st_size == sizeof *label || *place >= 0)
		close(fd);
	else
		*place = fd;
}

static bool recover(const struct strv *names, size_t first, bool *taken)
{
	int fds[KEEPER_TERMINAL_FDS] = { -1, -1, -1 };
	struct label label = { 0 };

	for (size_t i = first; i < names->count; i++) {
		if (!taken[i] && streq(names->items[i], names->items[first])) {
			sort_out(STDERR_FILENO + 1 + (int)i, fds, &label);
			taken[i] = true;
		}
	}
	/* On some kernels the manager takes all pidfds for the same one, and keeps the first. */
	if (fds[KEEPER_FD_PROCESS] < 0 && label.version == KEEPER_VERSION)
		fds[KEEPER_FD_PROCESS] = process_open(label.entry.process);
	if (label.version == KEEPER_VERSION && fds[KEEPER_FD_MASTER] >= 0 &&
	    fds[KEEPER_FD_STORE] >= 0 && fds[KEEPER_FD_PROCESS] >= 0) {
		held_add_entry(&label.entry, fds)->deposited = true;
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
		if (streq(names->items[i], SEAL)) {
			close(STDERR_FILENO + 1 + (int)i);
			is_sealed = true;
		} else if (!taken[i]) {
			all &= recover(names, i, taken);
		}
	}
	began_whole = is_sealed && all;
}
