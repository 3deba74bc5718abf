/* tool_files.h: the verbs that list and read a checkout's files. Every call blocks. */
#pragma once
#include "padi/git/repo_layout.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* fs_listAll. */
int tool_files_list(const struct repo_layout *repo, value *args, struct pack *out,
                    struct error *err);
/* fs_readBytes: a part of a file, exactly as it is. */
int tool_files_read_bytes(const struct repo_layout *repo, value *args, struct pack *out,
                          struct error *err);
/* fs_readFile: a part of a file as text, which is cut between characters. */
int tool_files_read_text(const struct repo_layout *repo, value *args, struct pack *out,
                         struct error *err);
