/* argument_parser.h: the command line, checked against a command's row before anything connects. */
#pragma once
#include "clients/common/command.h"

/* Fills in the command, flags and words. With --help or --version, words are not counted. */
int arguments_parse(int argc, char **argv, struct invocation *in, struct error *err);

/* The same, one argument at a time, for a line that is still being typed. Set `in`, and zero the
 * rest. */
struct argument_parser {
	struct invocation *in;
	const struct flag *pending; /* the flag whose value comes next */
	bool own_value_pending;     /* likewise, of a flag that the command parses itself */
	bool flags_over;
};
int arguments_take(struct argument_parser *p, const char *word, struct error *err);

/* Append the flags that were given, as arguments for another program. Leaves out `except`. */
void arguments_format_flags(const struct invocation *in, const char *except, struct strv *out);

/* The flag that a word such as --out, --out=F, -o or -oF names, or NULL. c may be NULL. *joined is
 * the value within the word, or NULL. */
const struct flag *flag_named_by(const struct command *c, const char *word, const char **joined);

/* NULL if the flag was not given; "" for a switch that was. */
const char *flag_value(const struct invocation *in, const char *name);
void flag_values(const struct invocation *in, const char *name, struct strv *out);

/* Accepts only digits. `what` names the value in the error message. */
int parse_number(const char *text, const char *what, int64_t min, int64_t max, int64_t *out,
                 struct error *err);
/* These two leave their result alone if the flag was not given. */
int flag_number(const struct invocation *in, const char *name, int64_t min, int64_t max,
                int64_t *out, struct error *err);
int flag_duration(const struct invocation *in, const char *name, int64_t min_ms, int64_t *ms,
                  struct error *err);
/* If the flag was given, check it and add it to args under key. */
int flag_pack_number(const struct invocation *in, const char *name, int64_t min, int64_t max,
                     struct pack *args, const char *key, struct error *err);
/* Check COLSxROWS, and add cols and rows to args. */
int arguments_pack_size(const char *text, struct pack *args, struct error *err);
