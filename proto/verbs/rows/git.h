/* Worktrees, and reading repositories. */
#define REPOSITORY PATH("repoPath", REQUIRED, "an absolute path in the repository")
#define REPOSITORY_FILE PATH("filePath", REQUIRED, "from the top of the checkout")
#define REFUSE_IGNORED FLAG("refuseIgnored", "refuse a file that git ignores", WIRE_ONLY, .revision = 1)
#define COMPARISON \
	TEXT("mode", REQUIRED, 16, "local: against the last commit. branch: against where the branch left the default branch", \
	     .shape = "\"local\" | \"branch\"")

ROW(VERB_GIT_STATUS, verb_read_checkout, "git_getStatus", PADI, RIGHT_READ, "List the changed files of a checkout.",
    "{mode: \"local\" | \"branch\", "
    "files: [{path, status: \"M\" | \"A\" | \"D\" | \"R\" | \"C\" | \"U\" | \"T\" | \"?\", oldPath?, unfiltered?: bool}], "
    "branch?: {name, upstream~, ahead: int, behind: int}, workingTree?: {staged: int, modified: int, untracked: int}, "
    "base?~: {ref, sha}, truncated?: bool}",
    ARGS(REPOSITORY, COMPARISON),
    .tool = "List the changed files of a git checkout, with git's letters; `?` is untracked. An `unfiltered` file may "
            "be unchanged: only a filter of the repository, which is never run, could tell.",
    .example = "\"$PWD\" --mode local")

ROW(VERB_GIT_DIFF, verb_read_checkout, "git_getDiff", PADI, RIGHT_READ, "Show how one file has changed.",
    "{oldFileName~, newFileName~, hunks: [text], binary: bool, unfiltered?: bool, truncated?: bool}",
    ARGS(REPOSITORY, REPOSITORY_FILE, COMPARISON, PATH("oldPath", OPTIONAL, "its former path, if it was renamed"),
         REFUSE_IGNORED),
    .tool = "Show how one file from git_getStatus has changed, as the hunks of a unified diff. With `unfiltered`, `git "
            "diff` may differ.",
    .example = "\"$PWD\" README.md --mode local")

ROW(VERB_FS_LIST, verb_read_checkout, "fs_listAll", PADI, RIGHT_READ, "List the files of a checkout.",
    "{paths: [text], truncated?: bool}", ARGS(REPOSITORY),
    .tool = "List every file of a git checkout that is tracked, or untracked and not ignored, by its path from the top.",
    .example = "\"$PWD\"")

ROW(VERB_FS_READ, verb_read_checkout, "fs_readFile", PADI, RIGHT_READ, "Read a file of a checkout.",
    "{content, truncated: bool, nextOffset?: int}",
    ARGS(REPOSITORY, REPOSITORY_FILE, OFFSET("offset", OPTIONAL, "start at this byte, such as the last `nextOffset`", .revision = 1),
         POSITIVE("line", OPTIONAL, "start at this line, counted from 1", .revision = 1),
         ARG("maxBytes", ARG_INT, OPTIONAL, KIB, MIB, "the most of the file to return; default: 1 MiB" OR_WHAT_FITS),
         REFUSE_IGNORED),
    .tool = "Read a file of a git checkout, unless git ignores it. If `truncated`, call again with `nextOffset` as "
            "`offset`.",
    .example = "\"$PWD\" README.md")

ROW(VERB_FS_READ_BYTES, verb_read_checkout, "fs_readBytes", PADI, RIGHT_READ,
    "Read a part of a checkout's file. Parts with the same `stamp` are of the same content.",
    "{data: bytes, size: int, stamp}",
    ARGS(REPOSITORY, REPOSITORY_FILE, OFFSET("offset", OPTIONAL, "default 0"),
         ARG("length", ARG_INT, OPTIONAL, 0, VERB_CHUNK_MAX, "default: the most")))

ROW(VERB_UPLOAD, verb_upload, "fs_upload", PADI, RIGHT_MANAGE,
    "Store a part of a file among this host's uploads. Parts come in order, and the file is at `path` after the last.",
    "{path}",
    ARGS(TEXT("name", REQUIRED, 200, "what to call it; characters that a shell would act on become `_`"),
         ARG("token", ARG_INT, REQUIRED, 1, INT64_MAX, "random, and the same for each part"),
         ARG("size", ARG_INT, REQUIRED, 0, VERB_UPLOAD_MAX, "of the whole file"),
         ARG("offset", ARG_INT, OPTIONAL, 0, VERB_UPLOAD_MAX, "default 0"),
         DATA("data", REQUIRED, VERB_CHUNK_MAX, "the bytes")))

ROW(VERB_GIT_WAIT, verb_git_wait, "git_waitForChange", PADI, RIGHT_READ,
    "Wait until a checkout may have changed. `root` is its top, or nil if there is none.",
    "{root~, version: int, indexVersion: int}",
    ARGS(REPOSITORY, OFFSET("since", OPTIONAL, "the last `version`; without it, the call does not wait"), TIMEOUT))

ROW(VERB_WORKTREE_LIST, verb_worktrees, "worktree_list", PADI, RIGHT_READ, "List a repository's linked worktrees.",
    "{worktrees: [{name, path, branch~, dirty~: int, unpushed~: int, locked: bool, missing: bool, terminals: [text]}]}",
    ARGS(PATH("repo", REQUIRED, "an absolute path in the repository")))

ROW(VERB_WORKTREE_REMOVE, verb_worktrees, "worktree_remove", PADI, RIGHT_MANAGE,
    "Remove a worktree, and the branch that was made for it if no commit is lost with it.",
    "{name, path, branch~, branchDeleted: bool, ignored?: {deleted: [text], saved: [text], savedIn~, truncated?: bool}, "
    "rescued?: [{gitDir, branch~}]}",
    ARGS(PATH("repo", REQUIRED, "an absolute path in the repository"), PATH("name", REQUIRED, "as listed, or its path"),
         FLAG("force", "even with edits, unpushed commits or a terminal in it"),
         STRINGS("callerEnv", OPTIONAL, "for asking a remote whether it has the branch; default: padi's", .source = FROM_ENVIRON),
         RETRY),
    .destructive = true)

ROW(VERB_GIT_COST, verb_git_cost, "git_getCost", PADI, RIGHT_READ, "Say what following each checkout has cost.",
    "{checkouts: [{path, scans: int, lastScanMs: int, reader~: \"git\", polled: bool, settled: bool}]}", NO_ARGS)

#undef REPOSITORY
#undef REPOSITORY_FILE
#undef REFUSE_IGNORED
#undef COMPARISON
