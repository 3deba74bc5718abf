/* Snapshots and their patches, with real repositories and the real event loop. Each test runs in a
 * new folder, which is its HOME and holds the checkout `repo`. */
#include "padi/git/tree_snapshot.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/git/safe_view.h"
#include "proto/lib/disk_space.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/loop.h"
#include "test/unit/unit.h"

static char *home, *checkout, *folder;
static struct tree_recorder *recorder;
static struct tree_snapshot before, taken;
static struct error take_error;
static struct tree_diff diff;

/* Runs in the checkout, and must succeed. */
static void PRINTF(1, 2) sh(const char *format, ...)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(freep) char *script = NULL;
	va_list args;

	va_start(args, format);
	assert_true(vasprintf(&script, format, args) >= 0);
	va_end(args);
	struct child_request request = { .argv = WORDS("sh", "-ec", script),
		                         .directory = checkout,
		                         .timeout_ms = 120000,
		                         .output_max = MIB };
	assert_int_equal(child_run(&request, &result), 0);
	if (result.status)
		fail_msg("%s\n%s%s", script, buf_str(&result.out), buf_str(&result.err));
}

static void on_taken(void *context UNUSED, const struct tree_snapshot *snapshot,
                     const struct error *err)
{
	tree_snapshot_free(&taken);
	taken = snapshot ? tree_snapshot_dup(snapshot) : taken;
	take_error = err ? *err : (struct error){ 0 };
	loop_quit();
}

static enum error_kind try_take(void)
{
	tree_recorder_take(recorder, on_taken, NULL);
	loop_run();
	return take_error.kind;
}

static void take(void)
{
	tree_snapshot_free(&before);
	before = tree_snapshot_dup(&taken);
	if (try_take())
		fail_msg("%s", take_error.message);
}

static void restart(void)
{
	tree_recorder_free(recorder);
	recorder = tree_recorder_new(folder, checkout);
}

/* The first snapshot, and a copy of the files to which each patch is applied. */
static void begin(void)
{
	restart();
	take();
	sh("rm -rf ~/copy; cp -a . ~/copy; rm -rf ~/copy/.git");
}

static void save_patch(void)
{
	AUTO(freep) char *path = xasprintf("%s/patch", home);

	assert_int_equal(file_replace_unsynced(path, buf_bytes(&diff.patch)), 0);
}

static void take_and_compare(void)
{
	struct error err;

	take();
	tree_diff_free(&diff);
	if (tree_diff_snapshots(folder, &before, &taken, &diff, &err) < 0)
		fail_msg("%s", err.message);
	save_patch();
}

/* expected is like "a+1-0 image+-1--1 !skipped". */
static void assert_diff(const char *expected)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < diff.count; i++)
		buf_printf(&text, " %s+%jd-%jd", diff.files[i].path, (intmax_t)diff.files[i].added,
		           (intmax_t)diff.files[i].removed);
	for (size_t i = 0; i < diff.skipped.count; i++)
		buf_printf(&text, " !%s", diff.skipped.items[i]);
	assert_string_equal(buf_str(&text) + (text.len > 0), expected);
}

static void turn(const char *script, const char *expected)
{
	sh("%s", script);
	take_and_compare();
	assert_diff(expected);
}

#define APPLY                                                                                      \
	"test ! -s ~/patch || GIT_CONFIG_GLOBAL=/dev/null git apply --whitespace=nowarn ~/patch"
#define MANIFEST                                                                                   \
	"manifest() { find . -name .git -prune -o -type l -printf '%%p -> %%l\\n' -o -type f "     \
	"\\( -perm -100 -printf '%%p x\\n' , -exec md5sum {} + \\) | sort; };"

static void assert_copy_is_rebuilt(void)
{
	sh(MANIFEST "manifest >~/expected; cd ~/copy;" APPLY "; manifest | diff -a ~/expected -");
}

static void exact_turn(const char *script, const char *expected)
{
	turn(script, expected);
	assert_copy_is_rebuilt();
}

static void assert_branch(const char *expected_base, const char *expected)
{
	AUTO(freep) char *base = NULL;
	struct error err;

	tree_diff_free(&diff);
	if (tree_diff_branch(checkout, &diff, &base, &err) < 0)
		fail_msg("%s", err.message);
	assert_string_equal(base, expected_base);
	assert_diff(expected);
	save_patch();
}

static void move_to(const char *name)
{
	free(checkout);
	checkout = xasprintf("%s/%s", home, name);
}

static int set_up(void **state UNUSED)
{
	home = xstrdup("/tmp/kolu-snapshot-test-XXXXXX");
	assert_non_null(mkdtemp(home));
	setenv("HOME", home, 1);
	folder = xasprintf("%s/state/turns/snapshots", home);
	state_root.path = state_root.machine = xasprintf("%s/state", home);
	move_to("");
	sh("mkdir -p state/turns;"
	   "printf '[user]\\nname=t\\nemail=t@example.invalid\\n[init]\\ndefaultBranch=main\\n"
	   "[gc]\\nauto=0\\n[maintenance]\\nauto=false\\n[core]\\nfsync=none\\n' >.gitconfig;"
	   "git init -q repo; cd repo; mkdir d; seq 9 >a; seq 20 29 >d/b; git add .; git commit "
	   "-qm 1");
	move_to("repo");
	return 0;
}

static int tear_down(void **state UNUSED)
{
	tree_recorder_free(recorder);
	recorder = NULL;
	tree_snapshot_free(&before);
	tree_snapshot_free(&taken);
	tree_diff_free(&diff);
	file_remove_tree(home);
	free(home);
	free(folder);
	free(state_root.path);
	return 0;
}

TEST(patches_rebuild_every_kind_of_change)
{
	sh("printf '[diff]\\nnoprefix\\nexternal=false\\nrenames=copies\\ncontext=0\\n[color]\\n"
	   "ui=always\\n[core]\\nquotepath=false\\nautocrlf\\n[status]\\nshowUntrackedFiles=no\\n'"
	   ">>~/.gitconfig; echo '* -diff' >.gitattributes");
	begin();
	exact_turn(":", "");
	assert_string_equal(before.tree, taken.tree);
	exact_turn("touch a; mkdir empty", "");
	exact_turn("echo x >>a; : >e; printf '\\0\\1' >z", "a+1-0 e+0-0 z+-1--1");
	exact_turn("chmod +x e; mv d m", "d/b+0-10 e+0-0 m/b+10-0");
	exact_turn("echo x >>m/b", "m/b+1-0");
	exact_turn("rm -r m a; ln -s e m; mkdir a; echo >a/f", "a+0-10 a/f+1-0 m+1-0 m/b+0-11");
	exact_turn("touch -r a/f ~/time; printf x >a/f; touch -r ~/time a/f", "a/f+1-1");
	exact_turn("mkdir 's '; : >'s /f'", "s /f+0-0");
	exact_turn("rm -r 's '; ln -s a 's '", "s +1-0 s /f+0-0");
	exact_turn("ln a/f link", "link+1-0");
	exact_turn("printf y >link", "a/f+1-1 link+1-1");
	exact_turn("git add -A; git commit -qm 2", "");
	exact_turn("echo 1 >e; git stash -q", "");
	sh("git checkout -q HEAD~");
	take_and_compare();
	assert_copy_is_rebuilt();
}

static void write_random_file(const char *path, uint64_t *seed)
{
	static const struct bytes PIECES[] = {
		{ (const uint8_t *)"one\n", 4 },   { (const uint8_t *)"two\n", 4 },
		{ (const uint8_t *)"dos\r\n", 5 }, { (const uint8_t *)"\xff end", 5 },
		{ (const uint8_t *)"-- \n", 4 },   { (const uint8_t *)"\0", 1 },
	};
	AUTO(closep)
	int fd =
	        open(path,
	             O_WRONLY | O_CREAT | O_NOFOLLOW | (random_below(seed, 2) ? O_APPEND : O_TRUNC),
	             0644);

	for (uint32_t n = random_below(seed, 5); fd >= 0 && n; n--)
		fd_write_all(fd, PIECES[random_below(seed, COUNT(PIECES))]);
}

static char *random_path(uint64_t *seed)
{
	static const char *const NAMES[] = { "a",      "d",       "-n",       "s p ",
		                             "\"q'\\", "l\nf\tt", "\xe9\x80", ":(top)*" };
	struct buf path = { 0 };

	buf_puts(&path, checkout);
	for (uint32_t n = 1 + random_below(seed, 3); n; n--) {
		mkdir(buf_str(&path), 0755);
		buf_printf(&path, "/%s", NAMES[random_below(seed, COUNT(NAMES))]);
	}
	return buf_str(&path);
}

/* An operation may fail, as when its path leads through a file. */
static void change_at_random(uint64_t *seed)
{
	AUTO(freep) char *path = random_path(seed);
	AUTO(freep) char *other = random_path(seed);

	switch (random_below(seed, 9)) {
	case 0:
		file_remove_tree(path);
		break;
	case 1:
		rename(path, other);
		break;
	case 2:
		renameat2(AT_FDCWD, path, AT_FDCWD, other, RENAME_EXCHANGE);
		break;
	case 3:
		file_remove_tree(path);
		/* `git apply` may refuse to put a folder in place of a link that leads somewhere.
		 */
		if (symlink(random_below(seed, 2) ? "elsewhere" : "nowhere", path) < 0)
			return;
		break;
	case 4:
		chmod(path, 0755);
		break;
	case 5:
		file_remove_tree(path);
		write_random_file(path, seed);
		break;
	default:
		write_random_file(path, seed);
	}
}

TEST(patches_rebuild_random_changes)
{
	const char *const *commands =
	        WORDS("git add -A; git commit -qm n --allow-empty", "git add -A", "git stash -qu",
	              "git reset -q --hard", "git checkout -qf main");
	const char *given = getenv("KOLU_TEST_SEED");
	uint64_t seed = given ? strtoull(given, NULL, 10) : 1;

	sh("git checkout -qb work");
	begin();
	for (int i = 0; i < 30; i++) {
		for (uint32_t n = 1 + random_below(&seed, 16); n; n--)
			change_at_random(&seed);
		if (random_below(&seed, 3) == 0)
			sh("%s || :", commands[random_below(&seed, 5)]);
		if (random_below(&seed, 8) == 0)
			restart();
		take_and_compare();
		assert_int_equal(diff.skipped.count, 0);
		assert_copy_is_rebuilt();
		tree_recorder_trim(recorder);
	}
}

TEST(ignored_files_count_only_if_tracked)
{
	sh("printf 'out/\\n*.log\\n' >.gitignore; mkdir out; echo >out/t; git add -f out/t");
	begin();
	turn("echo >out/u; echo >x.log; echo >>out/t", "out/t+1-0");
	turn("git add -f x.log; echo >n", "n+1-0 x.log+1-0");
	turn("echo n >>.gitignore", ".gitignore+1-0");
	turn("echo >>n; mkdir g; echo >g/f", "g/f+1-0");
	turn("echo g >>.git/info/exclude; echo >g/h", "");
	turn(": >.git/info/exclude", "g/f+1-0 g/h+1-0");
	turn("echo >>g/h", "g/h+1-0");
}

TEST(converted_files_are_compared_as_they_are_on_the_disk)
{
	sh("git config core.autocrlf true; git config filter.r.clean 'tr 0-9 1-90';"
	   "git config filter.r.smudge 'tr 1-90 0-9'; echo 'r -text filter=r' >.gitattributes;"
	   "seq 9 >r; seq 99999 >big; git add .; git commit -qm 2; rm a big; git checkout -q .");
	begin();
	assert_true(disk_space_used(folder) < 100 * KIB);
	assert_branch("main", "");
	exact_turn("touch big", "");
	exact_turn("sed -i s/5/x/ a r", "a+1-1 r+1-1");
	sh("git clone -qc core.autocrlf=true . ~/clone");
	assert_branch("main", "a+1-1 !r");
	sh("cd ~/clone; git apply ~/patch; cmp a ~/repo/a");
}

TEST(what_cannot_be_recorded_is_named_when_it_changes)
{
	sh("truncate -s 9M big same; mkfifo pipe; git clone -q . nested; git clone -q . sub;"
	   "git add sub 2>/dev/null");
	begin();
	turn("mkfifo d/pipe; rm a; mkfifo a", "a+0-9");
	turn("echo >>big; echo >>nested/a; echo >>d/b", "d/b+1-0 !big !nested");
	turn("echo >>sub/d/b", "!sub");
	turn("echo >>sub/d/b", "!sub");
	turn("git -C sub commit -qam 2", "!sub");
	restart();
	turn(":", "");
	turn("rm big; mkdir big; echo >big/f", "!big");
	if (geteuid() != 0)
		turn("chmod 0 d big/f", "!big/f !d");
	sh("chmod 755 d");
}

TEST(too_much_change_is_bounded)
{
	begin();
	sh("for n in $(seq 12); do yes | head -c 7000000 >$n.txt; done; echo >>a");
	take_and_compare();
	assert_true(diff.patch.len <= 32 * MIB);
	assert_int_equal(diff.count + diff.skipped.count, 13);
	assert_string_equal(diff.files[diff.count - 1].path, "a");
	/* Links are much quicker to make than files. */
	sh("rm *.txt; mkdir many");
	for (int i = 0; i <= 50000; i++) {
		AUTO(freep) char *from = xasprintf("%s/a", checkout);
		AUTO(freep) char *to = xasprintf("%s/many/%d", checkout, i);

		assert_int_equal(link(from, to), 0);
	}
	assert_int_equal(try_take(), ERR_TOO_LARGE);
	sh("echo many >.gitignore");
	take();
	turn("echo >>d/b", "d/b+1-0");
}

TEST(other_kinds_of_repository_work)
{
	const char *const *setups =
	        WORDS("git -C repo worktree add -q ../other", "git init -q other; seq 9 >other/a",
	              "git clone -q --depth 1 file://$HOME/repo other",
	              "git -C repo config uploadpack.allowFilter true;"
	              "git clone -q --filter=blob:none --sparse file://$HOME/repo other;"
	              "git -C other sparse-checkout set --sparse-index none",
	              "git clone -q repo other; git -C other update-index --split-index",
	              "git init -q --object-format=sha256 other; cd other; seq 9 >a; touch -d "
	              "2001-01-01 a;"
	              "git add a; git commit -qm 1");

	for (; *setups; setups++) {
		move_to("");
		sh("rm -rf other; %s", *setups);
		move_to("other");
		begin();
		turn("echo >>a; printf '\\0' >z", "a+1-0 z+-1--1");
		sh("git apply -R ~/patch; git apply ~/patch");
		bool is_unborn = starts_with(*setups, "git init -q other");
		assert_branch(is_unborn                  ? "the empty tree"
		              : strstr(*setups, "clone") ? "origin/main"
		                                         : "main",
		              is_unborn ? "a+10-0 z+-1--1" : "a+1-0 z+-1--1");
	}
}

#define GIT_STATE "find .git -printf '%%p %%T@ %%C@\\n' -type f -exec md5sum {} + | sort"

TEST(a_hostile_repository_runs_nothing_and_is_not_written)
{
	sh("printf '#!/bin/sh\\ntouch ~/ran\\n' >.git/run; chmod +x .git/run; git gc -q;"
	   "echo '* filter=x diff=x' >.gitattributes; mkdir -p .git/hooks;"
	   "for hook in post-index-change reference-transaction; do cp .git/run .git/hooks/$hook; "
	   "done;"
	   "for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv "
	   "diff.x.command "
	   "diff.external core.pager; do git config $key $PWD/.git/run; done;" GIT_STATE
	   ">~/state0");
	begin();
	turn("cp a same; echo >>a; touch d/b", "a+1-0 same+9-0");
	assert_branch("main", "!.gitattributes !a !same");
	sh("test ! -e ~/ran;" GIT_STATE "| diff ~/state0 -");
}

TEST(pruning_the_repository_spoils_no_diff)
{
	const char *prune = "git reflog expire --expire=now --all; git gc -q --prune=now";

	sh("echo staged >s; git add s");
	begin();
	sh("echo >>s; echo >>a; git commit -qam 2; %s", prune);
	turn(":", "a+1-0 s+1-0");
	sh("git checkout -q --orphan o; git rm -qr --cached d; git commit -qm 3; git branch -qD "
	   "main");
	turn(prune, "");
	turn("echo >>d/b", "d/b+1-0");
}

TEST(a_damaged_store_heals)
{
	const char *const *damages =
	        WORDS("truncate -s 0", "truncate -s -9", "truncate -s 12", "rm");
	struct error err;

	sh("seq 500 >new");
	begin();
	for (; *damages; damages++) {
		sh("chmod -R u+w %s; find %s -type f -exec %s {} +; echo >>a", folder, folder,
		   *damages);
		restart();
		take();
		tree_diff_free(&diff);
		assert_int_equal(tree_diff_snapshots(folder, &before, &taken, &diff, &err), -1);
		assert_int_equal(err.kind, ERR_DAMAGED);
		turn("echo >>new", "new+1-0");
	}
	sh("rm -r %s", folder);
	take();
	turn("echo >>new", "new+1-0");
	sh("rm -r ~/state/turns");
	assert_int_equal(try_take(), ERR_SYSTEM);
	sh("test ! -e ~/state/turns");
}

TEST(trimming_keeps_only_what_the_latest_needs)
{
	begin();
	for (int i = 0; i < 4; i++)
		turn("head -c 600000 /dev/urandom >z", "z+-1--1");
	tree_recorder_trim(recorder);
	event_base_loop(loop_base(), EVLOOP_NONBLOCK);
	turn("echo >z", "z+-1--1");
	assert_true(disk_space_used(folder) < MIB);
}

TEST(a_home_that_is_a_checkout_leaves_out_the_state_root)
{
	move_to("");
	sh("rm -rf repo; git init -q; echo patch >.gitignore; git add .git?*; git commit -qm 1");
	restart();
	take();
	turn("echo >state/log; echo >notes", "notes+1-0");
	assert_branch("main", "notes+1-0");
	sh("git config status.showUntrackedFiles no");
	take();
	turn("echo >secret; echo >>.gitignore", ".gitignore+1-0");
}

TEST(a_branch_patch_applies_to_its_base)
{
	sh("git clone -q . ~/base; git checkout -qb work; git mv d/b c; echo >>a; git commit -qam "
	   "2;"
	   "echo >>a; echo >staged; git add staged; ln -s a link; printf '\\0' >z; chmod +x z;"
	   "truncate -s 9M big");
	assert_branch("main", "a+2-0 c+10-0 d/b+0-10 link+1-0 staged+1-0 z+-1--1 !big");
	sh("rm big; mv ~/base ~/copy");
	assert_copy_is_rebuilt();
	sh("git branch -qD main");
	assert_branch("HEAD", "a+1-0 link+1-0 staged+1-0 z+-1--1");
}

static void count_and_free(void *context, const struct tree_snapshot *snapshot UNUSED,
                           const struct error *err UNUSED)
{
	int *calls = context;

	if (++*calls < 2)
		return;
	tree_recorder_free(recorder);
	recorder = NULL;
	loop_quit();
}

TEST(a_freed_recorder_calls_no_more)
{
	int calls = 0;

	restart();
	for (int i = 0; i < 3; i++)
		tree_recorder_take(recorder, count_and_free, &calls);
	assert_int_equal(calls, 0);
	loop_run();
	move_to("state");
	restart();
	assert_int_equal(try_take(), ERR_NOT_A_REPOSITORY);
	assert_int_equal(calls, 2);
}

TEST(changes_are_found_without_watches)
{
	sh("seq 100 | xargs mkdir");
	begin();
	exact_turn("for n in 1 99; do echo a >$n/f; done", "1/f+1-0 99/f+1-0");
	exact_turn("echo b >99/f", "99/f+1-1");
}

#define WITH_REPO(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WITH_REPO(patches_rebuild_every_kind_of_change),
		WITH_REPO(patches_rebuild_random_changes),
		WITH_REPO(ignored_files_count_only_if_tracked),
		WITH_REPO(converted_files_are_compared_as_they_are_on_the_disk),
		WITH_REPO(what_cannot_be_recorded_is_named_when_it_changes),
		WITH_REPO(too_much_change_is_bounded),
		WITH_REPO(other_kinds_of_repository_work),
		WITH_REPO(a_hostile_repository_runs_nothing_and_is_not_written),
		WITH_REPO(pruning_the_repository_spoils_no_diff),
		WITH_REPO(a_damaged_store_heals),
		WITH_REPO(trimming_keeps_only_what_the_latest_needs),
		WITH_REPO(a_home_that_is_a_checkout_leaves_out_the_state_root),
		WITH_REPO(a_branch_patch_applies_to_its_base),
		WITH_REPO(a_freed_recorder_calls_no_more),
		WITH_REPO(changes_are_found_without_watches),
	};
	char views[] = "/tmp/kolu-snapshot-views-XXXXXX";
	AUTO(strv_free) struct strv env = { 0 };

	if (!mkdtemp(views))
		return 1;
	/* The tests' own git commands must not be pointed at the repository that they are run from.
	 */
	git_run_environment(NULL, &env);
	clearenv();
	for (size_t i = 0; i < env.count; i++)
		if (!env_matches(env.items[i], WORDS("GIT_*", "XDG_CONFIG_HOME")))
			putenv(env.items[i]);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	setenv("KOLU_GIT_WATCHES", "100", 1);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	loop_open();
	safe_view_init(views, views);
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	file_remove_tree(views);
	clearenv();
	return failed;
}
