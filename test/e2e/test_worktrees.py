"""create --worktree, worktree ls and worktree rm."""
import json
import signal
import stat

import pytest

from harness import until
from repos import Repo, call, stand_in
from wire import Refused


def make(repo, name, *args, **options):
    return repo.kolu.json("create", "--toplevel", "--worktree", name, "--repo", repo.path, *args, **options)


def refusal(repo, name, *args):
    return repo.kolu.refusal("create", "--toplevel", "--worktree", name, "--repo", repo.path, *args)


def worktree_without_terminal(repo, name):
    made = make(repo, name)
    repo.kolu("kill", made["id"])
    return Repo(repo.kolu, made["worktree"]["path"])


def hook(repo, script):
    path = repo.path / ".git/hooks/post-checkout"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.core
def test_a_worktree_starts_from_origins_fresh_default_branch_and_dirties_nothing(kolu):
    origin = Repo.new(kolu, options="-b trunk")
    clone = origin.clone()
    origin.sh("git commit -qm newer --allow-empty")
    clone.sh("git checkout -qb mine; git commit -qm mine --allow-empty; printf last >.git/info/exclude")
    hook(clone, 'echo "$PWD $TOKEN $(ls /proc/$$/fd | wc -l) $(grep SigIgn /proc/$$/status)" >~/hooked')
    made = make(Repo(kolu, clone.path / "src"), "fix/parser", env={"TOKEN": "t", "GIT_DIR": "/elsewhere"}, umask=0o027)
    tree = Repo(kolu, clone.path / ".worktrees/fix/parser")
    assert made["worktree"] == {"path": str(tree.path), "branch": "fix/parser"}
    assert tree.sh("git log -1 --format=%s; git config branch.fix/parser.remote || true") == "newer"
    assert clone.status() == [] and clone.sh("cat .git/info/exclude") == "last\n/.worktrees"
    modes = [stat.S_IMODE(p.stat().st_mode) for p in (tree.path.parent, tree.path, tree.path / "a")]
    assert modes == [0o750, 0o750, 0o640]
    folder, token, descriptors, _, ignored = (kolu.home / "hooked").read_text().split()
    assert (folder, token) == (str(tree.path), "t") and int(descriptors) < 7
    # Recent versions of git ignore SIGPIPE while they run a hook.
    tree.sh("git checkout -q")
    ignored_by_git = int((kolu.home / "hooked").read_text().split()[-1], 16) & 1 << (signal.SIGPIPE - 1)
    assert int(ignored, 16) == ignored_by_git
    until(lambda: (kolu.record(made["id"])["git"] or {}).get("branch") == "fix/parser")

    assert make(tree, "second", "--base", "mine")["worktree"]["path"] == str(clone.path / ".worktrees/second")
    assert clone.sh("git log -1 --format=%s second") == "mine"


def test_the_default_branch_is_found_without_origin_head(kolu):
    origin = Repo.new(kolu, options="-b trunk")
    bare, added = origin.clone("bare.git", "--bare"), Repo.new(kolu, "added")
    added.sh("git remote add origin ~/repo")
    origin.sh("git commit -qm newer --allow-empty")
    for repo in (bare, added):
        assert worktree_without_terminal(repo, "x").sh("git log -1 --format=%s") == "newer"


def test_large_files_are_checked_out(kolu):
    repo = Repo.new(kolu)
    repo.sh("git lfs install --local; git lfs track big; echo content >big; git add .; git commit -qm big")
    assert (worktree_without_terminal(repo, "x").path / "big").read_text() == "content\n"


@pytest.mark.parametrize("ssh, said", [
    ("echo unreachable >&2; exit 255", "unreachable"), ("sleep 600", "did not finish"),
    ("read answer </dev/tty || exit 255; sleep 600", "/dev/tty")])
def test_an_origin_that_fails_hangs_or_asks_is_a_warning(kolu, ssh, said):
    kolu.env["KOLU_FETCH_TIMEOUT_MS"] = "500" if said == "did not finish" else "60000"
    stand_in(kolu, "ssh", ssh)
    clone = Repo.new(kolu).clone()
    clone.sh("git commit -qm mine --allow-empty; git remote set-url origin ssh://host.invalid/r")
    clone.sh("git config ssh.variant ssh")
    result = kolu.run("create", "--toplevel", "--worktree", "x", cwd=clone.path)
    assert "origin was not fetched" in result.stderr and said in result.stderr
    assert clone.sh("git log -1 --format=%s x") == "one"
    until(lambda: "sleep" not in kolu.own_processes().values(), "the fetch to be ended")


def test_refusals_leave_nothing_behind(kolu):
    repo = Repo.new(kolu)
    repo.sh("git branch taken; mkdir -p .worktrees/there; git init -q ../empty")
    for name in ("a b", "a..b", "../a", "a~", "a\\b", "/a", "a/", ".a", "a.lock", "a@{1}", "HEAD", "a\x1b", "a\udcff"):
        assert "name is also its branch's" in refusal(repo, name)
    assert "branch 'taken' already exists" in refusal(repo, "taken")
    assert "there already exists" in refusal(repo, "there")
    assert "cannot create" in refusal(repo, "taken/more")
    assert "names no commit" in refusal(repo, "x", "--base=--all")
    assert "no commit to start" in refusal(Repo(kolu, "empty"), "x")
    assert "not in a git repository" in refusal(Repo(kolu, ""), "x")
    repo.sh("echo 'a filter=broken' >.git/info/attributes; git config filter.broken.smudge false")
    repo.sh("git config filter.broken.required true")
    assert "git worktree failed" in refusal(repo, "x")
    assert repo.sh("git branch --format='%(refname:short)'; ls .worktrees").split() == ["main", "taken", "there"]
    assert kolu.records() == {}


def test_a_hook_that_fails_leaves_the_worktree_and_says_so(kolu):
    repo = Repo.new(kolu)
    hook(repo, "echo no such luck >/dev/stderr; exit 3")
    result = kolu.run("create", "--toplevel", "--json", "--worktree", "x", cwd=repo.path, status=1)
    assert json.loads(result.stdout)["worktree"]["branch"] == "x" and "no such luck" in result.stderr
    assert (repo.path / ".worktrees/x/a").exists()


def test_concurrent_creates_all_work_and_one_wins_a_name(kolu):
    origin = Repo.new(kolu)
    clone = origin.clone()
    origin.sh("git commit -qm newer --allow-empty")
    names = [f"w{i}" for i in range(10)] + ["same"] * 3
    creates = [kolu.start("create", "--toplevel", "--worktree", name, cwd=clone.path) for name in names]
    results = [(c.communicate()[1], c.returncode) for c in creates]
    assert [status for _, status in results[:10]] == [0] * 10, results
    rivals = sorted((status, "already exists" in err) for err, status in results[10:])
    assert rivals == [(0, False), (1, True), (1, True)]
    assert not [err for err, _ in results if "not fetched" in err]
    assert {w["name"] for w in kolu.json("worktree", "ls", cwd=clone.path)} == set(names)
    assert clone.sh("grep -c worktrees .git/info/exclude") == "1"


def test_a_create_that_loses_padi_adopts_its_own_worktree(kolu):
    repo = Repo.new(kolu)
    hook(repo, "echo >>~/began; until [ -e ~/go ]; do sleep 0.02; done; touch ~/ended")
    create = kolu.start("create", "--toplevel", "--worktree", "x", "--", "ls", kolu.home / "ended", cwd=repo.path)
    until((kolu.home / "began").exists)
    kolu.crash("padi")
    assert "already exists" in refusal(repo, "x")
    assert create.poll() is None
    (kolu.home / "go").touch()
    terminal = create.communicate()[0].strip()
    assert list(kolu.records()) == [terminal]
    kolu.see(terminal, r"(?m)^/\S*/ended\r")
    assert (kolu.home / "began").read_text() == "\n"


def test_a_retry_finishes_a_checkout_that_was_cut_short(kolu):
    repo = Repo.new(kolu)
    terminal = "0f0f0f0f-0000-4000-8000-000000000000"
    repo.sh(f"git update-ref -m 'kolu: created for terminal {terminal}' refs/heads/x HEAD;"
            "git worktree add -q --no-checkout --lock --reason initializing .worktrees/x x")
    call(kolu, "lifecycle_create", id=terminal, placement={"kind": "toplevel"}, repo=str(repo.path), worktree="x")
    assert Repo(kolu, repo.path / ".worktrees/x").status() == []


def test_worktree_ls(kolu):
    repo = Repo.new(kolu)
    assert kolu("worktree", "ls", cwd=repo.path) == "no worktrees.\n"
    made = make(repo, "fix/it")
    Repo(kolu, made["worktree"]["path"]).sh("git commit -qm x --allow-empty; touch new")
    repo.sh("git worktree add -q --detach ../outside; rm -r ../outside")
    outside = str(kolu.home / "outside")
    assert sorted(kolu.json("worktree", "ls", "--repo", repo.path), key=lambda w: w["name"]) == [
        {"name": outside, "path": outside, "branch": None, "dirty": None, "unpushed": 0, "locked": False,
         "missing": True, "terminals": []},
        {"name": "fix/it", **made["worktree"], "dirty": 1, "unpushed": 1, "locked": False, "missing": False,
         "terminals": [made["id"]]}]
    lines = [line.split() for line in kolu("worktree", "ls", cwd=repo.path).splitlines()]
    assert lines[0] == ["NAME", "BRANCH", "DIRTY", "UNPUSHED", "TERMINALS"]
    assert ["fix/it", "fix/it", "1", "1", made["id"][:8], "[fix/it]"] in lines
    kolu("worktree", "rm", outside, cwd=repo.path)
    assert len(kolu.json("worktree", "ls", cwd=repo.path)) == 1
    for words in (["add"], ["rm"], ["ls", "x"], ["ls", "--force"]):
        assert "kolu worktree rm NAME" in kolu.refusal("worktree", *words, cwd=repo.path)


@pytest.mark.core
def test_removal_refuses_edits_unpushed_commits_and_terminals(kolu):
    clone = Repo.new(kolu).clone()
    clone.sh("git config status.showUntrackedFiles no")
    made = make(clone, "fix/it")
    tree = Repo(kolu, made["worktree"]["path"])

    def refused():
        return kolu.refusal("worktree", "rm", "fix/it", cwd=clone.path)
    assert f"1 terminal (`kolu kill {made['id'][:8]}`)" in refused()
    kolu("sleep", made["id"])
    assert "1 terminal" in refused()
    kolu("kill", made["id"])
    tree.sh("touch new")
    assert "1 changed file" in refused()
    tree.sh("git add new; git commit -qm new")
    assert "1 unpushed commit" in refused()
    tree.sh("git push -q origin HEAD; git worktree lock .")
    assert "git worktree unlock" in refused()
    tree.sh("git worktree unlock .; git worktree add -q --detach .worktrees/inner; touch .worktrees/inner/work")
    assert "1 nested worktree" in refused()
    tree.sh("git worktree remove --force .worktrees/inner")
    assert kolu.json("worktree", "rm", "fix/it", cwd=tree.path) == {
        "name": "fix/it", **made["worktree"], "branchDeleted": True,
        "ignored": {"deleted": [".worktrees/"], "saved": [], "savedIn": None}}
    assert clone.sh("ls .worktrees") == "" and "has no worktree" in refused()
    assert call(kolu, "worktree_remove", repo=str(clone.path), name="fix/it", retryAfterMs=5)["path"] == str(tree.path)
    make(clone, "fix/it")


def test_force_loses_no_commit_and_only_kolus_branches_are_deleted(kolu):
    repo = Repo.new(kolu)
    Repo(kolu, make(repo, "x")["worktree"]["path"]).sh("git commit -qm precious --allow-empty; touch new")
    assert "kept branch x" in kolu.run("worktree", "rm", "x", "--force", cwd=repo.path).stderr
    assert repo.sh("git log -1 --format=%s x; ls .worktrees") == "precious"
    repo.sh("git worktree add -q --detach .worktrees/loose; git -C .worktrees/loose commit -qm loose --allow-empty")
    rescued = kolu.json("worktree", "rm", "loose", "--force", cwd=repo.path)["branch"]
    assert repo.sh(f"git log -1 --format=%s {rescued}") == "loose"
    repo.sh("git worktree add -q .worktrees/theirs")
    assert not kolu.json("worktree", "rm", "theirs", cwd=repo.path)["branchDeleted"]
    for name in ("..", ".", str(repo.path)):
        with pytest.raises(Refused, match="has no worktree"):
            call(kolu, "worktree_remove", repo=str(repo.path), name=name, force=True)
