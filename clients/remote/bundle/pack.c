/* Pack the running kolu into a bundle, which is thus never stale and needs no installed copy. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "clients/remote/bundle/bundle.h"
#include "clients/remote/bundle/elf_patch.h"
#include "proto/endpoint/child.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/build.h"
#include "proto/lib/embed.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

enum { LIST_MS = 30000, BLOCK = 512, RECORD = 20 * BLOCK };

EMBED(entry_point_sh, "clients/remote/bundle/entry_point.sh");

/* kolu-mcp is for the agents that run there. Screenshots are drawn by the client. */
static const struct {
	const char *name;
	bool optional;
} PROGRAMS[] = {
	{ "kolu", false },         { "padi", false },     { "kaval", false },
	{ "kaval-keeper", false }, { "kolu-mcp", true },  { "kolu-committee", true },
	{ "kolu-fsck", true },     { "kolu-tmux", true },
};

struct ustar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type;
	char link[100], magic[8], names_and_devices[80], prefix[155], padding[12];
};

struct bundle_writer {
	struct buf *archive;
	struct buf manifest;
	char *folder;
	struct strv sources; /* NAME=PATH, for what goes into lib/ */
};

static void writer_free(struct bundle_writer *w)
{
	buf_free(&w->manifest);
	free(w->folder);
	strv_free(&w->sources);
}

const char *bundle_machine(void)
{
	static _Thread_local struct utsname system;

	uname(&system);
	return system.machine;
}

char *bundle_name(const char *machine)
{
	return xasprintf("%s-%s", build_id, machine);
}

char *bundle_file_name(const char *machine)
{
	return xasprintf("kolu-%s-%s.tar", build_id, machine);
}

static void pad(struct buf *archive, size_t multiple)
{
	while (archive->len % multiple)
		buf_byte(archive, 0);
}

static void add_entry(struct bundle_writer *w, const char *path, unsigned mode,
                      struct bytes content)
{
	struct ustar_header h = {
		.uid = "0000000",
		.gid = "0000000",
		.mtime = "07000000000", /* a date that no tar finds too old, nor in the future */
		.checksum = "        ",
		.type = '0',
		.magic = "ustar\0"
		         "00",
	};
	unsigned sum = 0;

	snprintf(h.prefix, sizeof h.prefix, "%s", w->folder);
	snprintf(h.name, sizeof h.name, "%s", path);
	snprintf(h.mode, sizeof h.mode, "%07o", mode & 0777);
	snprintf(h.size, sizeof h.size, "%011o", (unsigned)content.len);
	for (size_t i = 0; i < sizeof h; i++)
		sum += ((const uint8_t *)&h)[i];
	snprintf(h.checksum, sizeof h.checksum, "%06o", sum & 0777777);
	buf_add(w->archive, &h, sizeof h);
	buf_add(w->archive, content.ptr, content.len);
	pad(w->archive, BLOCK);
}

static void add_file(struct bundle_writer *w, const char *path, struct bytes content)
{
	buf_printf(&w->manifest, "%016" PRIx64 " %zu %s\n", hash_bytes(content), content.len, path);
	add_entry(w, path, 0755, content);
}

static int read_source(const char *path, struct buf *content, struct error *err)
{
	int rc = file_read(path, BUNDLE_MAX, content);

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot bundle %s: %s", path, strerror(-rc)) : 0;
}

/* The loader lists each as "\tNAME => PATH (ADDRESS)". */
static int find_libraries(struct bundle_writer *w, const char *loader, const char *program,
                          struct error *err)
{
	AUTO(child_result_free) struct child_result listing = { 0 };
	const struct child_request request = {
		.argv = WORDS(loader, "--list", program),
		.mode = CHILD_FOREGROUND,
		.timeout_ms = LIST_MS,
		.output_max = MIB,
	};

	if (child_run(&request, &listing) < 0 || listing.status)
		return FAIL(err, ERR_SYSTEM, "cannot bundle %s: its libraries were not found",
		            program);
	env_set(&w->sources, "loader", loader);
	for (char *rest = buf_str(&listing.out), *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => "), *address = strrchr(line, '(');

		if (!arrow || !address || address < arrow + strlen(" => /"))
			continue;
		*arrow = address[-1] = 0;
		line += strspn(line, " \t");
		if (!strchr(line, '/'))
			env_set(&w->sources, line, arrow + strlen(" => "));
	}
	return 0;
}

static int add_program(struct bundle_writer *w, const char *source, struct error *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	AUTO(freep) char *path = xasprintf("bin%s", strrchr(source, '/'));

	if (read_source(source, &content, err) < 0)
		return -1;
	AUTO(freep) char *loader = elf_loader(buf_bytes(&content));
	if (!loader)
		return FAIL(err, ERR_SYSTEM, "cannot bundle %s: it is not dynamically linked",
		            source);
	add_file(w, path, buf_bytes(&content));
	return find_libraries(w, loader, source, err);
}

static int add_library(struct bundle_writer *w, const char *assignment, struct error *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	int name_len = (int)strcspn(assignment, "=");
	AUTO(freep) char *path = xasprintf("lib/%.*s", name_len, assignment);

	if (read_source(assignment + name_len + 1, &content, err) < 0)
		return -1;
	elf_drop_search_path(&content);
	add_file(w, path, buf_bytes(&content));
	return 0;
}

int bundle_pack(struct buf *archive, struct error *err)
{
	AUTO(writer_free)
	struct bundle_writer w = { .archive = archive, .folder = bundle_name(bundle_machine()) };

	buf_puts(&w.manifest, BUNDLE_MANIFEST_HEAD);
	for (size_t i = 0; i < COUNT(PROGRAMS); i++) {
		AUTO(freep) char *source = xasprintf("%s/%s", launch_directory(), PROGRAMS[i].name);

		if ((!PROGRAMS[i].optional || access(source, F_OK) == 0) &&
		    add_program(&w, source, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < w.sources.count; i++)
		if (add_library(&w, w.sources.items[i], err) < 0)
			return -1;
	add_file(&w, "kolu", bytes_of(entry_point_sh));
	/* The manifest comes last, so that a truncated archive has none. */
	buf_puts(&w.manifest, "end\n");
	add_entry(&w, "manifest", 0644, buf_bytes(&w.manifest));
	for (int i = 0; i < 2 * BLOCK; i++)
		buf_byte(archive, 0);
	pad(archive, RECORD);
	return 0;
}
