/* No report passes without its mac. One that passes has only printable words, and whatever it says,
 * a command that is run unasked is the user's own with at most a session added. */
#include <assert.h>
#include <errno.h>
#include <sha2.h>

#include "padi/sensors/agents/osc7577.h"
#include "padi/sensors/resume/resume_rule.h"
#include "proto/lib/buf.h"
#include "proto/lib/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char TOKEN[] = "a-token-for-the-fuzzer";
static const char ID_AND_FLAGS[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_= ";

static void check_printable(const char *text)
{
	AUTO(buf_free) struct buf printable = { 0 };

	utf8_printable(&printable, bytes_of(text));
	assert(streq(buf_str(&printable), text));
}

static void check_verdict(const struct strv *argv, const char *directory)
{
	static char *words[] = { "jail", "--no-net", "notes", "--safe", NULL };
	const struct program_start start = { .words = { words, 4 }, .directory = "/nonexistent" };
	struct resume_verdict verdict = resume_rule_judge(&start, argv, directory);
	const char *line = verdict.command;

	if (!verdict.refusal) {
		assert(!directory && starts_with(line, "jail ") &&
		       !line[strspn(line, ID_AND_FLAGS)]);
		assert(strstr(line, " --no-net notes ") && strstr(line, " --safe"));
		size_t spaces = 0;

		for (; *line; line++)
			spaces += *line == ' ';
		assert(spaces <= 5);
	}
	free(verdict.command);
	free(verdict.refusal);
}

/* The input is also taken as a report's lines of plain words, which are far easier to mutate. */
static void check_words(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	AUTO(strv_free) struct strv argv = { 0 };

	for (char *rest = text, *word; (word = strsep(&rest, "\n"));)
		strv_add(&argv, word);
	check_verdict(&argv, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(resume_report_free) struct resume_report report = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	char mac[SHA256_DIGEST_STRING_LENGTH];

	assert(osc7577_parse((struct bytes){ data, size }, "another-token", &report) == -EACCES);
	check_words(data, size);
	buf_add(&text, data, size);
	buf_printf(&text, ":%s", TOKEN);
	SHA256Data(text.ptr, text.len, mac);
	text.len = size;
	buf_printf(&text, ":mac=%s", mac);
	int rc = osc7577_parse(buf_bytes(&text), TOKEN, &report);

	assert(rc != -EACCES);
	if (rc < 0)
		return 0;
	assert(report.pid > 0 && report.time > 0 &&
	       (!report.directory || *report.directory == '/'));
	check_printable(report.directory ? report.directory : "");
	for (size_t i = 0; i < report.argv.count; i++)
		check_printable(report.argv.items[i]);
	if (report.argv.count)
		check_verdict(&report.argv, report.directory);
	return 0;
}
