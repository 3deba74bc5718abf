/* Any line splits, and any text that completion quotes splits back into itself. */
#include <assert.h>

#include "clients/cli/completion/shell_words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const OPENINGS[] = { "", "'", "\"" };
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	AUTO(shell_words_free) struct shell_words any = shell_words_split(text);

	assert(any.words.count);
	for (size_t i = 0; i < COUNT(OPENINGS); i++) {
		AUTO(buf_free) struct buf line = { 0 };

		buf_puts(&line, OPENINGS[i]);
		shell_words_quote(text, *OPENINGS[i], &line);
		AUTO(shell_words_free) struct shell_words back = shell_words_split(buf_str(&line));
		assert(back.words.count == 1 && streq(back.words.items[0], text));
		assert(back.quote == *OPENINGS[i]);
	}
	return 0;
}
