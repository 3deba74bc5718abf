#include "padi/terminal/conversation_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/base/tree_copy.h"
#include "padi/sensors/agents/jsonl.h"
#include "padi/sensors/agents/retention.h"
#include "padi/terminal/resume_command.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

enum { INDEX_VERSION = 1, INDEX_MAX = 8 * PATH_MAX };

enum index_status { INDEX_NONE, INDEX_OTHER_CONVERSATION, INDEX_MATCHES, INDEX_DAMAGED };

/* name is empty, or starts with a slash. The caller frees. */
static char *path_of(const char *id, const char *name)
{
	return xasprintf("%s/turns/%s/conversation%s", state_root.machine, id, name);
}

bool conversation_copy_applies(const struct record *r)
{
	return r->agent.session_id && retention_applies(r->agent.kind);
}

int conversation_copy_prepare(const char *id, struct error *err)
{
	AUTO(freep) char *path = path_of(id, "");

	if (access(path, F_OK) == 0)
		return 0;
	int rc = file_make_directory(path);

	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot create %s: %s", path, strerror(-rc));
	while (strlen(path) > strlen(state_root.machine)) {
		*strrchr(path, '/') = 0;
		file_sync(path);
	}
	return 0;
}

void conversation_copy_remove(const char *id)
{
	AUTO(freep) char *path = path_of(id, ""), *index = path_of(id, "/index.json");

	unlink(index); /* first, so that half a copy is never taken for a whole one */
	file_remove_tree(path);
}

static bool find_own(const struct record *r, struct retention_files *out)
{
	const struct saved_agent *a = &r->agent;
	const char *home = env_get(&a->launcher.variables, "HOME");
	const char *directory = resume_directory(a);
	AUTO(strv_free) struct strv env = strv_copy(&a->env);

	home = home ? home : env_get(&r->inherited, "HOME");
	home = home ? home : getenv("HOME"); /* an adopted terminal has no saved variables */
	if (home)
		env_set(&env, "HOME", home);
	return retention_find(&(struct retention_query){ a->kind, a->session_id, &env,
	                                                 directory ? directory : "" },
	                      out);
}

/* A path need not be UTF-8, so the index has it percent-encoded. */
static char *encode_path(const char *path)
{
	struct buf text = { 0 };

	for (const uint8_t *at = (const uint8_t *)path; *at; at++)
		buf_printf(&text, *at == '%' || *at > '~' ? "%%%02x" : "%c", *at);
	return buf_str(&text);
}

static char *decode_path(const char *text)
{
	struct buf path = { 0 };

	for (; *text; text++) {
		if (*text == '%' && text[1] && text[2]) {
			buf_byte(&path, (uint8_t)strtol((char[]){ text[1], text[2], 0 }, NULL, 16));
			text += 2;
		} else {
			buf_byte(&path, (uint8_t)*text);
		}
	}
	return buf_str(&path);
}

/* Returns an index_status, or -1. With INDEX_MATCHES, sets *folder unless that is NULL. */
static int read_index(const struct record *r, char **folder, struct error *err)
{
	AUTO(freep) char *path = path_of(r->id, "/index.json");
	AUTO(buf_free) struct buf text = { 0 };
	int rc = file_read(path, INDEX_MAX, &text);

	if (rc == -ENOENT || rc == -ENOTDIR)
		return INDEX_NONE;
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot read %s: %s", path, strerror(-rc));
	AUTO(json_decrefp) json_t *index = jsonl_parse(buf_bytes(&text));
	int64_t version = json_get_count(index, "version");

	if (version > INDEX_VERSION)
		return FAIL(err, ERR_SYSTEM, "%s is from a newer kolu", path);
	if (!version || *json_get_text(index, "folder") != '/')
		return INDEX_DAMAGED;
	if (!json_get_is(index, "agent", r->agent.kind) ||
	    !json_get_is(index, "sessionId", r->agent.session_id))
		return INDEX_OTHER_CONVERSATION;
	if (folder)
		*folder = decode_path(json_get_text(index, "folder"));
	return INDEX_MATCHES;
}

static int write_index(const struct record *r, const char *folder)
{
	AUTO(freep) char *path = path_of(r->id, "/index.json"), *parent = path_of(r->id, "");
	AUTO(freep) char *encoded = encode_path(folder);
	AUTO(json_decrefp)
	json_t *index = json_pack("{si ss ss ss}", "version", INDEX_VERSION, "agent", r->agent.kind,
	                          "sessionId", r->agent.session_id, "folder", encoded);
	AUTO(freep) char *text = json_dumps(index, 0);
	int rc = text ? file_replace(path, bytes_of(text)) : -EINVAL;

	return rc < 0 ? rc : file_sync(parent);
}

static int open_files(const char *id, bool creates)
{
	AUTO(freep) char *path = path_of(id, "/files");

	if (creates && mkdir(path, 0700) < 0 && errno != EEXIST)
		return -errno;
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* The index follows the transcript at once, which is then safe whatever becomes of the rest. */
static int copy_in(const struct record *r, const struct retention_files *own)
{
	AUTO(closep) int from = tree_open_folder(own->folder, false);
	AUTO(closep) int to = from < 0 ? from : open_files(r->id, true);
	int rc = MIN(to, 0);

	for (size_t i = 0; rc == 0 && i < own->paths.count; i++) {
		rc = tree_copy(from, to, own->paths.items[i], TREE_COPY_UPDATE);
		if (rc == 0 && i == 0)
			rc = write_index(r, own->folder);
	}
	return rc;
}

int conversation_copy_update(const struct record *r, struct error *err)
{
	AUTO(freep) char *index = path_of(r->id, "/index.json"), *files = path_of(r->id, "/files");
	AUTO(retention_files_free) struct retention_files own = { 0 };
	int status = read_index(r, NULL, err);

	if (status < 0)
		return -1;
	if (!find_own(r, &own))
		return status == INDEX_MATCHES
		               ? 0
		               : FAIL(err, ERR_SYSTEM,
		                      "its file is gone, or is where only a sandbox sees it");
	if (status != INDEX_MATCHES) {
		unlink(index);
		file_remove_tree(files);
	}
	int rc = copy_in(r, &own);

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot copy from %s to %s: %s", own.folder, files,
	                     strerror(-rc))
	              : 0;
}

/* Files go only to the real path that they came from, whatever links the agent has made since. */
static int copy_out(const struct record *r, struct error *err)
{
	AUTO(freep) char *folder = NULL;
	int status = read_index(r, &folder, err);

	if (status == INDEX_DAMAGED)
		return FAIL(err, ERR_SYSTEM, "its index.json is damaged");
	if (!folder)
		return MIN(status, 0);
	AUTO(closep) int from = open_files(r->id, false);
	AUTO(closep) int to = from < 0 ? from : tree_open_folder(folder, true);
	int rc = to < 0 ? to : tree_copy(from, to, ".", TREE_COPY_MISSING);

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot copy to %s: %s", folder, strerror(-rc)) : 0;
}

int conversation_copy_restore(const struct record *r, struct error *err)
{
	AUTO(retention_files_free) struct retention_files own = { 0 };
	AUTO(freep) char *path = path_of(r->id, "");
	struct error cause;

	if (!conversation_copy_applies(r))
		return 0;
	if (!find_own(r, &own) && copy_out(r, &cause) < 0)
		return FAIL(
		        err, cause.kind,
		        "%s was not resumed in terminal %.8s: it has deleted the conversation, and "
		        "kolu's copy cannot be put back: %s. Mend that, or move %s away to wake "
		        "without it",
		        r->agent.kind, r->id, cause.message, path);
	int rc = own.folder || find_own(r, &own) ? retention_renew(r->agent.kind, &own) : 0;

	if (rc < 0)
		log_line("%s: cannot mark its conversation as used: %s", r->id, strerror(-rc));
	return 0;
}
