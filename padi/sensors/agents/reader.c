#include "padi/sensors/agents/reader.h"

#include "padi/sensors/agents/conversation.h"
#include "padi/sensors/agents/transcript_rules.h"

static const struct reader *reader_of(const struct definition *definition)
{
	static const struct reader NONE;
	static const struct reader *const READERS[] = {
		[READER_NONE] = &NONE,
		[READER_CLAUDE_CODE] = &reader_claude,
		[READER_CODEX] = &reader_codex,
		[READER_GEMINI] = &reader_gemini,
		[READER_OPENCODE] = &reader_opencode,
	};

	return READERS[definition->reader];
}

void reader_read_files(struct agent_files *af)
{
	const struct reader *reader = reader_of(af->proc.cli.definition);

	(reader->read_files ? reader->read_files : conversation_read)(af);
}

void reader_read_conversation(const struct definition *definition, struct transcript *t,
                              int64_t started_at)
{
	if (reader_of(definition)->read_conversation)
		reader_of(definition)->read_conversation(t, started_at);
	else
		transcript_rules_follow(definition, t);
}
