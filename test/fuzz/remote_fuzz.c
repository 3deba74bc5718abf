/* Any bytes as what a host says, as the list of hosts, and as a program to be bundled. */
#include <errno.h>

#include "clients/common/sanitize.h"
#include "clients/remote/bundle/elf_patch.h"
#include "clients/remote/greeting.h"
#include "clients/remote/hosts.h"
#include "clients/remote/ssh_error.h"
#include "proto/lib/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void require_printable(const char *text)
{
	AUTO(buf_free) struct buf cleaned = { 0 };

	utf8_printable(&cleaned, bytes_of(text));
	require(streq(buf_str(&cleaned), text));
}

/* However it is split, it is the same greeting. */
static void try_greeting(struct bytes in)
{
	AUTO(buf_free) struct buf whole = { 0 }, piecemeal = { 0 };
	struct greeting a = { 0 }, b = { 0 };
	int rc = -EAGAIN;

	for (size_t i = 0; i < in.len && rc == -EAGAIN; i++) {
		buf_byte(&piecemeal, in.ptr[i]);
		rc = greeting_take(&piecemeal, &b);
	}
	buf_add(&whole, in.ptr, in.len);
	require(greeting_take(&whole, &a) == rc && a.word == b.word);
	if (a.word == GREETING_ERROR)
		require_printable(a.error.message);
	if (a.word == GREETING_ABSENT)
		require(!strpbrk(a.absent.machine, "/ \n'\"$`;"));
}

static void try_words(struct bytes in)
{
	AUTO(buf_free) struct buf shown = { 0 };
	struct error err;

	ssh_error_diagnose("box", in, 255, &err);
	require(!strpbrk(err.message, "\33\a\r\n"));
	sanitize_add(&shown, in);
	require(utf8_valid(buf_bytes(&shown)));
	for (const char *at = buf_str(&shown); (at = strchr(at, '\33')); at++)
		require(at[1] == '[' && at[2 + strspn(at + 2, "0123456789:;")] == 'm');
}

static void try_list(struct bytes in)
{
	AUTO(buf_free) struct buf added = { 0 }, removed = { 0 }, again = { 0 };
	AUTO(strv_free) struct strv before = { 0 }, after = { 0 };
	struct error err;

	if (hosts_parse(in, &before, &err) < 0 || !hosts_edit(in, "new", true, &added))
		return;
	require(hosts_edit(buf_bytes(&added), "new", false, &removed));
	require(!hosts_edit(buf_bytes(&removed), "new", false, &again));
	require(hosts_parse(buf_bytes(&removed), &after, &err) == 0 && strv_same(&before, &after));
}

static void try_program(struct bytes in)
{
	AUTO(buf_free) struct buf file = { 0 };

	buf_add(&file, in.ptr, in.len);
	free(elf_loader(buf_bytes(&file)));
	elf_redirect(&file, "/loader", "lib");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes in = { data, size };

	try_greeting(in);
	try_words(in);
	try_list(in);
	try_program(in);
	return 0;
}
