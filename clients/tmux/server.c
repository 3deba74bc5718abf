/* The file is one MessagePack map, {version, nextIds, nodes}, with the nodes in the order of a
 * walk. It holds no command and no variable. */
#include "clients/tmux/server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "clients/tmux/options.h"
#include "proto/endpoint/tmux_paths.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

enum { FILE_VERSION = 1, FILE_MAX = 16 * MIB };

static void pack_node(const struct node *n, struct pack *out)
{
	pack_map(out, NULL);
	pack_int(out, "level", n->level);
	pack_int(out, "id", n->id);
	pack_int(out, "selected", n->selected);
	pack_exact(out, "name", n->name);
	pack_strv(out, "options", &n->options);
	pack_int(out, "created", n->created);
	pack_int(out, "cols", n->cols);
	pack_int(out, "rows", n->rows);
	pack_int(out, "index", n->index);
	pack_str(out, "terminal", n->terminal);
	pack_exact(out, "directory", n->directory);
	pack_bool(out, "hasCommand", n->has_command);
	pack_end(out);
}

static bool read_node(value *saved, struct node *n)
{
	AUTO(freep) char *terminal = value_strdup(saved, "terminal");

	n->id = value_int(saved, "id", 0);
	n->selected = value_int(saved, "selected", 0);
	n->name = value_strdup(saved, "name");
	value_strv(saved, "options", &n->options);
	n->created = value_int(saved, "created", 0);
	n->cols = value_int(saved, "cols", 0);
	n->rows = value_int(saved, "rows", 0);
	n->index = value_int(saved, "index", 0);
	id_copy(n->terminal, terminal ? terminal : "");
	n->directory = value_strdup(saved, "directory");
	n->has_command = value_bool(saved, "hasCommand");
	return n->level == LEVEL_PANE ? id_valid(bytes_of(n->terminal))
	                              : n->level != LEVEL_SESSION || n->name;
}

static bool read_tree(value *file, struct node *root)
{
	value *nodes = value_get(file, "nodes");
	struct node *last = root;

	if (value_int(file, "version", 0) != FILE_VERSION || !read_node(value_at(nodes, 0), root))
		return false;
	for (size_t i = 0; i < LEVELS; i++)
		root->next_ids[i] = value_int(value_at(value_get(file, "nextIds"), i), NULL, 0);
	for (size_t i = 1; i < value_count(nodes); i++) {
		int64_t level = value_int(value_at(nodes, i), "level", 0);

		if (level < LEVEL_SESSION || level > LEVEL_PANE || level > last->level + 1)
			return false;
		struct node *parent = node_at_level(last, (enum level)(level - 1));

		last = node_insert(parent, node_last_child(parent));
		if (!read_node(value_at(nodes, i), last))
			return false;
	}
	return true;
}

static int load(struct tmux_server *s, struct error *err)
{
	AUTO(buf_free) struct buf file = { 0 };
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	int rc = file_read(s->path, FILE_MAX, &file);

	if (rc == -ENOENT)
		return 0;
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot read %s: %s", s->path, strerror(-rc));
	if (!read_tree(value_unpack(buf_bytes(&file), &room), s->root))
		return FAIL(
		        err, ERR_DAMAGED,
		        "%s is damaged, or from a newer kolu; remove it to start the server anew",
		        s->path);
	return 0;
}

int tmux_server_save(const struct tmux_server *s, struct error *err)
{
	AUTO(pack_free) struct pack out = { 0 };

	if (!s->root->first_child)
		return unlink(s->path) < 0 && errno != ENOENT
		               ? FAIL_SYSTEM(err, "cannot remove %s", s->path)
		               : 0;
	pack_int(&out, "version", FILE_VERSION);
	pack_list(&out, "nextIds");
	for (size_t i = 0; i < LEVELS; i++)
		pack_int(&out, NULL, s->root->next_ids[i]);
	pack_end(&out);
	pack_list(&out, "nodes");
	for (const struct node *n = s->root; n; n = node_walk(s->root, n))
		pack_node(n, &out);
	int rc = file_replace(s->path, pack_finish(&out));

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot write %s: %s", s->path, strerror(-rc)) : 0;
}

int tmux_server_read_pane(struct tmux_server *s, struct node *pane, struct error *err)
{
	struct message *record = &pane->record;

	message_free(record);
	if (rpc_call_on(&s->padi, VERB_GET, pane->terminal, record, err) < 0)
		return err->kind == ERR_UNKNOWN_TERMINAL ? 0 : -1;
	if (!value_is(record->body, "tmux", "pane") ||
	    !value_is(record->body, "parentId", s->leader_id))
		message_free(record);
	return 0;
}

/* A terminal that the user has put to sleep is theirs from then on, and no longer a pane. */
static bool remains(struct node *pane)
{
	const char *wanted = option_value(pane, "remain-on-exit");
	struct exit_info end = value_exit(pane->record.body, "exit");

	if (!node_is_dead(pane))
		return value_is(pane->record.body, "state", "active");
	return streq(wanted, "on") ||
	       (streq(wanted, "failed") && (end.kind != EXIT_BY_CODE || end.value));
}

/* Remove the panes that have ended, and the windows and sessions that are then empty. */
static int prune(struct tmux_server *s, struct node *parent, struct error *err)
{
	for (struct node *n = parent->first_child, *next; n; n = next) {
		bool is_pane = n->level == LEVEL_PANE;

		next = n->next;
		if ((is_pane ? tmux_server_read_pane(s, n, err) : prune(s, n, err)) < 0)
			return -1;
		if (is_pane ? !remains(n) : !n->first_child)
			node_remove(n);
	}
	return 0;
}

static int lock(struct tmux_server *s, struct error *err)
{
	const struct root *root = endpoint_root(&s->endpoint, err);

	if (!root)
		return -1;
	AUTO(freep)
	char *folder = xasprintf("%s/" TMUX_STATE_FOLDER "/%s", root->machine, s->leader_id);
	AUTO(freep) char *path = xasprintf("%s/lock", folder);
	int rc = file_make_directory(folder);

	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot make %s: %s", folder, strerror(-rc));
	s->path = xasprintf("%s/%016" PRIx64, folder, hash_bytes(bytes_of(s->name)));
	s->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (s->lock_fd < 0 || flock(s->lock_fd, LOCK_EX) < 0)
		return FAIL_SYSTEM(err, "cannot lock %s", path);
	return 0;
}

int tmux_server_open(const char *name, struct tmux_server *out, struct error *err)
{
	const char *leader = getenv("KAVAL_TERMINAL_ID");

	*out = (struct tmux_server){
		.name = name, .padi.fd = -1, .lock_fd = -1, .root = xcalloc(1, sizeof *out->root)
	};
	if (!leader || !id_valid(bytes_of(leader)))
		return FAIL(err, ERR_USAGE,
		            "kolu's tmux stand-in works only inside a kolu terminal");
	id_copy(out->leader_id, leader);
	if (endpoint_choose(NULL, NULL, NULL, &out->endpoint, err) < 0)
		return -1;
	out->padi = rpc_new(&out->endpoint, DAEMON_PADI);
	if (rpc_call_on(&out->padi, VERB_GET, leader, &out->leader, err) < 0 ||
	    lock(out, err) < 0 || load(out, err) < 0 || prune(out, out->root, err) < 0)
		return -1;
	/* A server ends with its last session, and the next has new ids and options. */
	if (!out->root->first_child) {
		strv_free(&out->root->options);
		*out->root = (struct node){ 0 };
	}
	return tmux_server_save(out, err);
}

void tmux_server_unlock(struct tmux_server *s)
{
	closep(&s->lock_fd);
}

void tmux_server_close(struct tmux_server *s)
{
	tmux_server_unlock(s);
	node_remove(s->root);
	free(s->path);
	message_free(&s->leader);
	rpc_close(&s->padi);
	if (s->endpoint.root.path)
		root_close(&s->endpoint.root);
}
