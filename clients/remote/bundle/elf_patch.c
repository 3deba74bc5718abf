#include "clients/remote/bundle/elf_patch.h"

#include <link.h>

typedef ElfW(Ehdr) file_header;
typedef ElfW(Phdr) segment;
typedef ElfW(Dyn) tag;

enum { PAGE_MAX = 64 * KIB };

struct segments {
	segment *at;
	size_t count;
};

static bool in_bounds(struct bytes file, uint64_t offset, uint64_t size, size_t alignment)
{
	return offset <= file.len && size <= file.len - offset && offset % alignment == 0;
}

/* Empty if the file is not ELF of our word size. */
static struct segments segments_of(struct bytes file)
{
	const file_header *h = (const file_header *)file.ptr;

	if (file.len < sizeof *h || memcmp(h->e_ident, ELFMAG, SELFMAG) != 0 ||
	    h->e_phentsize != sizeof(segment) ||
	    !in_bounds(file, h->e_phoff, h->e_phnum * sizeof(segment), _Alignof(segment)))
		return (struct segments){ 0 };
	return (struct segments){ (segment *)(file.ptr + h->e_phoff), h->e_phnum };
}

static segment *last_segment(struct segments all, unsigned type)
{
	for (size_t i = all.count; i > 0; i--)
		if (all.at[i - 1].p_type == type)
			return &all.at[i - 1];
	return NULL;
}

static tag *find_tag(struct bytes file, int64_t name)
{
	const segment *dynamic = last_segment(segments_of(file), PT_DYNAMIC);

	if (!dynamic || !in_bounds(file, dynamic->p_offset, dynamic->p_filesz, _Alignof(tag)))
		return NULL;
	tag *tags = (tag *)(file.ptr + dynamic->p_offset);
	for (size_t i = 0; i < dynamic->p_filesz / sizeof *tags && tags[i].d_tag != DT_NULL; i++)
		if (tags[i].d_tag == name)
			return &tags[i];
	return NULL;
}

char *elf_loader(struct bytes file)
{
	const segment *s = last_segment(segments_of(file), PT_INTERP);

	if (!s || !in_bounds(file, s->p_offset, s->p_filesz, 1))
		return NULL;
	return xstrndup((const char *)file.ptr + s->p_offset, s->p_filesz);
}

/* A loader does not need DT_DEBUG, so that tag marks a free entry. */
bool elf_drop_search_path(struct buf *file)
{
	bool had = false;

	for (tag *t; (t = find_tag(buf_bytes(file), DT_RUNPATH)) ||
	             (t = find_tag(buf_bytes(file), DT_RPATH));
	     had = true)
		*t = (tag){ .d_tag = DT_DEBUG };
	return had;
}

static uint64_t round_up(uint64_t n)
{
	return (n + PAGE_MAX - 1) / PAGE_MAX * PAGE_MAX;
}

/* Reuse the header of a PT_NOTE, which no loader needs, for a new segment at the end of the file.
 * Loaded segments must be sorted by address, so the header moves to the end of the list. */
static segment *add_segment(struct buf *file)
{
	struct segments all = segments_of(buf_bytes(file));
	const segment *highest = last_segment(all, PT_LOAD), *loader = last_segment(all, PT_INTERP);
	segment *spare = last_segment(all, PT_NOTE);

	if (!all.at || !highest || !loader)
		return NULL;
	if (highest->p_offset == loader->p_offset && highest->p_offset <= file->len &&
	    (const uint8_t *)(all.at + all.count) <= file->ptr + highest->p_offset)
		return (segment *)highest; /* added by an earlier call */
	if (!spare)
		return NULL;
	uint64_t address = round_up(highest->p_vaddr + highest->p_memsz);
	uint64_t alignment = highest->p_align;
	segment *last = &all.at[all.count - 1];

	memmove(spare, spare + 1, (size_t)(last - spare) * sizeof *spare);
	*last = (segment){
		.p_type = PT_LOAD,
		.p_flags = PF_R,
		.p_offset = round_up(file->len),
		.p_vaddr = address,
		.p_paddr = address,
		.p_align = MIN(alignment, PAGE_MAX),
	};
	return last;
}

bool elf_redirect(struct buf *file, const char *loader, const char *folder)
{
	size_t loader_size = strlen(loader) + 1, folder_size = strlen(folder) + 1;

	elf_drop_search_path(file);
	segment *added = add_segment(file);
	segment *named = last_segment(segments_of(buf_bytes(file)), PT_INTERP);
	const tag *strings = find_tag(buf_bytes(file), DT_STRTAB);
	tag *blank = find_tag(buf_bytes(file), DT_DEBUG);
	if (!added || !named || !strings || !blank)
		return false;

	size_t end = added->p_offset;
	added->p_filesz = added->p_memsz = loader_size + folder_size;
	named->p_offset = added->p_offset;
	named->p_vaddr = named->p_paddr = added->p_vaddr;
	named->p_filesz = named->p_memsz = loader_size;
	/* Unlike DT_RUNPATH, DT_RPATH also applies to indirect dependencies, and precedes
	 * LD_LIBRARY_PATH. */
	*blank = (tag){ DT_RPATH, { added->p_vaddr + loader_size - strings->d_un.d_ptr } };

	if (end > file->len)
		memset(buf_reserve(file, end - file->len), 0, end - file->len);
	file->len = end;
	buf_add(file, loader, loader_size);
	buf_add(file, folder, folder_size);
	return true;
}
