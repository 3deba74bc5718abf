/* transcript_rules.h: turn the rows of an agent's files into the events of a transcript, by the
 * rules of its definition. Every call blocks. */
#pragma once
#include "padi/sensors/agents/transcript.h"
#include "proto/agents/definition.h"

/* Read the new rows of t->path. */
void transcript_rules_follow(const struct definition *definition, struct transcript *t);
/* Read the rows of another file that end at or before an offset. */
void transcript_rules_read_until(const struct definition *definition, const char *path, off_t end,
                                 struct transcript *t);
/* The file's content is one row. It replaces the state that an earlier content gave. */
void transcript_rules_read_pid_file(const struct definition *definition, const json_t *content,
                                    int pid, struct transcript *t);
/* The text at a path, for the agent that has that pid. The caller frees. */
char *transcript_rules_text(const struct json_path *path, const json_t *row, int pid);
/* The path of the definition's `last_row` for that transcript, or NULL. The caller frees. */
char *transcript_rules_last_row_path(const struct definition *definition,
                                     const struct transcript *t);
