/* config.h: the optional config file. Its keys are listed once, in CONFIG_KEYS.
 *
 * Reading never fails. Each mistake in the file gets a message, and its key keeps the default. Any
 * thread may read. docs/configuration.md describes each key. */
#pragma once
#include "proto/keys/chord.h"
#include "proto/lib/strv.h"

enum config_type {
	CONFIG_BOOLEAN,
	CONFIG_PROGRAMS, /* words that are valid function names in every shell */
	CONFIG_WORDS,
	CONFIG_TEXT,
	CONFIG_PATH, /* absolute once read, or empty */
	CONFIG_URL,  /* http or https, or empty */
	CONFIG_API,
	CONFIG_PORT,
	CONFIG_POSITIVE,
	CONFIG_SIZE,  /* in bytes */
	CONFIG_CHORD, /* a key's name, or none */
};

/* KEY(id, section, name, type, default). A key is never renamed. */
#define CONFIG_KEYS(KEY)                                                                           \
	KEY(CONFIG_HISTORY_SAVE, "history", "save", CONFIG_BOOLEAN, "yes")                         \
	KEY(CONFIG_HISTORY_MAX_PER_TERMINAL, "history", "max_per_terminal", CONFIG_SIZE, "256M")   \
	KEY(CONFIG_HISTORY_MAX_TOTAL, "history", "max_total", CONFIG_SIZE, "2G")                   \
	KEY(CONFIG_TURNS_MAX_PER_TERMINAL, "turns", "max_per_terminal", CONFIG_SIZE, "64M")        \
	KEY(CONFIG_SHELL_AGENTS, "shell", "agents", CONFIG_PROGRAMS, "")                           \
	KEY(CONFIG_ATTACH_KEY, "attach", "key", CONFIG_CHORD, "C-\\")                              \
	KEY(CONFIG_RUN_KEY, "run", "key", CONFIG_CHORD, "none")                                    \
	KEY(CONFIG_NOTIFY_WINDOW, "notify", "window", CONFIG_BOOLEAN, "yes")                       \
	KEY(CONFIG_NOTIFY_COMMAND, "notify", "command", CONFIG_TEXT, "")                           \
	KEY(CONFIG_WEB_BIND, "web", "bind", CONFIG_TEXT, "127.0.0.1")                              \
	KEY(CONFIG_WEB_PORT, "web", "port", CONFIG_PORT, "7681")                                   \
	KEY(CONFIG_WEB_TLS, "web", "tls", CONFIG_BOOLEAN, "no")                                    \
	KEY(CONFIG_WEB_TLS_CERT, "web", "tls_cert", CONFIG_PATH, "")                               \
	KEY(CONFIG_WEB_TLS_KEY, "web", "tls_key", CONFIG_PATH, "")                                 \
	KEY(CONFIG_WEB_ORIGINS, "web", "origins", CONFIG_WORDS, "")                                \
	KEY(CONFIG_COMMITTEE_API, "committee", "api", CONFIG_API, "anthropic")                     \
	KEY(CONFIG_COMMITTEE_URL, "committee", "url", CONFIG_URL, "")                              \
	KEY(CONFIG_COMMITTEE_LENS_MODEL, "committee", "lens_model", CONFIG_TEXT, "")               \
	KEY(CONFIG_COMMITTEE_ARBITER_MODEL, "committee", "arbiter_model", CONFIG_TEXT, "")         \
	KEY(CONFIG_COMMITTEE_KEY_FILE, "committee", "key_file", CONFIG_PATH, "")                   \
	KEY(CONFIG_COMMITTEE_TIMEOUT_MS, "committee", "timeout_ms", CONFIG_POSITIVE, "60000")      \
	KEY(CONFIG_COMMITTEE_MAX_TOKENS, "committee", "max_tokens", CONFIG_POSITIVE, "8192")       \
	KEY(CONFIG_COMMITTEE_DAILY_TOKENS, "committee", "daily_tokens", CONFIG_POSITIVE,           \
	    "1000000")                                                                             \
	KEY(CONFIG_BRAIN_QUIET_MS, "brain", "quiet_ms", CONFIG_POSITIVE, "3000")                   \
	KEY(CONFIG_BRAIN_NEVER_SEND, "brain", "never_send", CONFIG_PATH, "")                       \
	KEY(CONFIG_BRAIN_SENDS_PER_MINUTE, "brain", "sends_per_minute", CONFIG_POSITIVE, "6")      \
	KEY(CONFIG_BRAIN_PAGE_URL, "brain", "page_url", CONFIG_URL, "")                            \
	KEY(CONFIG_BRAIN_PAGE_COMMAND, "brain", "page_command", CONFIG_TEXT, "")

#define CONFIG_ID(id, ...) id,
enum config_key { CONFIG_KEYS(CONFIG_ID) CONFIG_KEY_COUNT };

struct config_value {
	union {
		bool on;            /* CONFIG_BOOLEAN */
		struct strv words;  /* CONFIG_PROGRAMS, CONFIG_WORDS */
		char *text;         /* CONFIG_TEXT to CONFIG_API */
		struct chord chord; /* CONFIG_CHORD */
		int64_t number;     /* the rest */
	};
	int line; /* where it was set; 0 for the default */
};

/* Zero-initialised holds nothing, and may be freed. */
struct config {
	struct config_value values[CONFIG_KEY_COUNT];
	struct strv problems; /* each "PATH:LINE: message", safe to print */
	bool unreadable;      /* the file could not be read, so all values are defaults */
};

/* $KOLU_CONFIG, else kolu/config.ini in the user's config folder. The caller frees. */
char *config_path(void);
/* Fill *out from that file. This blocks on the disk, so it is not for an event loop. */
void config_load(struct config *out);
/* The same from text. path is used only in the messages. */
void config_parse(const char *path, struct bytes text, struct config *out);
void config_free(struct config *c);
