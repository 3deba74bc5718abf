"""What a Record says of a repository as it changes, breaks and hangs, and what that costs."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import until
from repos import Repo, RepoTerminal, stand_in


def of_padi(kolu, name):
    return Path(f"/proc/{kolu.pids()['padi']}/{name}")


def watched_inodes(kolu):
    found = set()
    for fd in of_padi(kolu, "fdinfo").iterdir():
        try:
            found |= {int(inode, 16) for inode in re.findall(r"^inotify wd:\w+ ino:(\w+)", fd.read_text(), re.M)}
        except OSError:
            pass
    return found


@pytest.mark.core
def test_a_record_names_the_repository_and_follows_the_terminal(kolu):
    repo = Repo.new(kolu, "project")
    repo.sh("git remote add origin https://me:hunter2@example.invalid/p.git; git worktree add -q ../side")
    terminal = kolu.shell("--cwd", repo.path / "src")
    top, side = str(repo.path), str(kolu.home / "side")
    until(lambda: (kolu.record(terminal)["git"] or {}).get("dirty") == 0)
    main = until(lambda: "stale" not in (git := kolu.record(terminal)["git"]) and git)
    assert main == {"repoRoot": top, "repoName": "project", "worktreePath": top, "branch": "main", "isWorktree": False,
                    "mainRepoRoot": top, "remoteUrl": "https://example.invalid/p.git", "dirty": 0,
                    "ahead": None, "behind": None}
    assert "project·main" in kolu("ls")
    kolu.type(terminal, "cd ~/side")
    linked = {**main, "repoRoot": side, "worktreePath": side, "branch": "side", "isWorktree": True}
    until(lambda: kolu.record(terminal)["git"] == linked)
    kolu.type(terminal, "cd")
    until(lambda: kolu.record(terminal)["git"] is None)
    assert kolu.record(terminal)["pr"] == {"kind": "absent"}
    until(lambda: repo.path.stat().st_ino not in watched_inodes(kolu), "its watches to be given back")


def test_a_change_reaches_a_feed_with_nobody_asking(kolu):
    repo = Repo.new(kolu)
    repo.open_terminal().cost()
    feed = kolu.folder / "feed"
    with feed.open("w") as out:
        kolu.start("watch", "--json", stdout=out)
    until(lambda: '"branch":"main"' in feed.read_text())
    repo.sh("git checkout -qb topic; touch new")
    until(lambda: re.search('"branch":"topic".*"dirty":1', feed.read_text()))


def test_ahead_and_behind_follow_commits_fetches_and_pushes(kolu):
    for name, options, depth in (("one", "", ""), ("two", "--object-format=sha256", ""),
                                 ("three", "", "--depth 1 --no-single-branch")):
        origin = Repo.new(kolu, name, options)
        origin.sh("git commit -qm x --allow-empty; git config receive.denyCurrentBranch ignore")
        clone = origin.clone(f"{name}-clone", depth)
        terminal = clone.open_terminal()
        terminal.shows(ahead=0, behind=0, remoteUrl=f"file://{origin.path}")
        clone.sh("git commit -qm a --allow-empty; git commit -qm b --allow-empty")
        terminal.shows(ahead=2, behind=0)
        origin.sh("git commit -qm c --allow-empty")
        clone.sh("git pack-refs --all; git fetch -q")
        terminal.shows(ahead=2, behind=1)
        clone.sh("git push -qf")
        terminal.shows(ahead=0, behind=0)
        clone.sh("git checkout -qb deep/er")
        terminal.shows(branch="deep/er", ahead=None, behind=None)
        clone.sh("git push -qu origin HEAD; git commit -qm d --allow-empty")
        terminal.shows(ahead=1, behind=0)
        clone.sh("git checkout -qb local --track main; git branch -qf main deep/er")
        terminal.shows(branch="local", ahead=0, behind=1)


def test_a_repository_may_come_and_go_under_a_terminal(kolu):
    Repo.new(kolu, "origin")
    here = Repo(kolu, "place/here")
    (here.path / "sub").mkdir(parents=True)
    terminals = [here.open_terminal(), here.open_terminal("sub")]
    for step, branch in (("git init -q -b first", "first"), ("rm -rf .git", None),
                         ("git init -q -b above ..", "above"), ("git init -q -b inner", "inner"),
                         ("rm -rf .git ../.git", None),
                         ("cd ..; rm -r here; git clone -q ~/origin here; mkdir here/sub", "main"),
                         ("cd ..; rm -rf here; git -C ~/origin worktree add -qb wt $PWD/here; mkdir here/sub", "wt"),
                         ("rm -rf ~/origin/.git", None)):
        here.sh(step)
        for terminal in terminals:
            until(lambda: (terminal.record()["git"] or {}).get("branch") == branch, step)


def test_a_repository_in_the_home_may_be_cloned_again(kolu):
    origin = Repo.new(kolu)
    terminal = origin.clone().open_terminal()
    for branch in ("one", "two", "three"):
        terminal.shows(dirty=0)
        origin.sh(f"git checkout -qb {branch}; rm -rf ~/clone")
        origin.clone()
        terminal.shows(branch=branch)


def test_a_repository_that_is_replaced_at_once_is_still_followed(kolu):
    repo, other = Repo.new(kolu), Repo.new(kolu, "other")
    terminal = repo.open_terminal()
    terminal.cost()
    other.sh("git checkout -qb second; mv ~/repo/.git ~/old; mv .git ~/repo")
    terminal.shows(branch="second", dirty=0)
    repo.sh("echo x >a; git checkout -qb third")
    terminal.shows(branch="third", dirty=1)


def test_rebasing_unborn_and_bare(kolu):
    repo = Repo.new(kolu)
    terminal = repo.open_terminal()
    repo.sh("git checkout -qb topic; echo 1 >a; git commit -qam 1; git checkout -q main; echo 2 >a; git commit -qam 2;"
            "git checkout -q topic; ! git rebase main")
    terminal.cost()
    terminal.shows(branch="topic", dirty=1)
    repo.sh("git rebase --abort; git checkout -q --detach")
    terminal.shows(branch="HEAD", dirty=0)
    repo.sh("git checkout -q --orphan unborn")
    terminal.shows(branch="unborn", dirty=6)
    assert repo.open_terminal(".git/refs").shows(branch="unborn")["repoRoot"] == str(repo.path)

    repo.sh("git checkout -qf main")
    bare = repo.clone("project.git", "--bare")
    bare.open_terminal().shows(repoName="project", repoRoot=str(bare.path), branch="main", dirty=None, isWorktree=False)
    bare.sh("git worktree add -q ../tree topic")
    Repo(kolu, "tree").open_terminal().shows(repoName="project", mainRepoRoot=str(bare.path), branch="topic", dirty=0,
                                             isWorktree=True)


def test_a_failure_is_unknown_and_never_clean(kolu):
    repo = Repo.new(kolu)
    terminal = repo.open_terminal()
    for name in ("index", "config"):
        terminal.shows(dirty=0)
        repo.sh(f"cp .git/{name} ~/good; head -c 200 /dev/zero | tr '\\0' '[' >.git/{name}")
        terminal.shows(branch="main", dirty=None)
        repo.sh(f"mv ~/good .git/{name}")
    terminal.shows(dirty=0)


def test_odd_names_stay_text(kolu):
    repo = Repo.new(kolu, os.fsdecode(b"re\x1b[31m\npo\xff"))
    repo.sh(r"git checkout -qb $'b\xc2\x9b\xfe'; touch $'new\n\xff'; mkdir $'\e'")
    terminal = repo.open_terminal()
    terminal.shows(repoName="re\x1b[31m\npo\ufffd", branch="b\x9b\ufffd", dirty=1)
    repo.sh(r"touch $'\e/x'; rm $'new\n\xff'; echo x >a")
    terminal.shows(dirty=2)
    listing = kolu("ls")
    assert listing.count("\n") == 2 and not set(listing) & {"\x1b", "\x9b"}


def test_terminals_share_scans_and_ignored_trees_cause_none(kolu):
    repo = Repo.new(kolu)
    repo.sh("mkdir -p ignored/deep")
    terminals = [repo.open_terminal(below) for below in ("", "", "src", "docs")]
    for terminal in terminals:
        terminal.shows(dirty=0)
    scans = terminals[0].cost()["scans"]
    repo.sh("mkdir ignored/more; touch ignored/deep/x")
    kolu("ls")
    assert terminals[0].cost()["scans"] == scans
    (repo.path / "a").unlink()
    for terminal in terminals:
        terminal.shows(dirty=1)
    assert terminals[0].cost()["scans"] == scans + 1
    inodes = watched_inodes(kolu)
    assert (repo.path / "docs").stat().st_ino in inodes
    for folder in ("ignored", "ignored/deep", "ignored/more", ".git/objects"):
        assert (repo.path / folder).stat().st_ino not in inodes


def test_a_home_that_hides_untracked_files_is_not_walked(kolu):
    repo = Repo.new(kolu)
    repo.sh("git config status.showUntrackedFiles no; mkdir photos")
    repo.open_terminal().cost()
    assert [(repo.path / name).stat().st_ino in watched_inodes(kolu) for name in ("src", "photos")] == [True, False]


def test_a_checkout_that_holds_the_state_root_is_not_scanned_forever(kolu):
    repo = Repo(kolu, kolu.folder)
    repo.sh("git init -q")
    assert repo.open_terminal().cost()["reader"] == "git"
    assert (kolu.machine / "git").stat().st_ino not in watched_inodes(kolu)


def test_a_directory_outside_any_repository_costs_one_watch(kolu):
    (kolu.home / "junk/deep").mkdir(parents=True)
    terminals = [RepoTerminal(kolu, kolu.home) for _ in range(3)]
    until(lambda: kolu.home.stat().st_ino in watched_inodes(kolu))
    assert not watched_inodes(kolu) & {path.stat().st_ino for path in (kolu.home / "junk", *kolu.home.parents)}
    assert terminals[0].ask("git_getCost") == {"checkouts": []}


def test_500_commits_never_meet_a_lock_and_nothing_is_written(kolu):
    repo = Repo.new(kolu)
    repo.sh("git config maintenance.auto false; git config core.fsync none")
    terminal = repo.open_terminal()
    scans = terminal.cost()["scans"]
    repo.sh("for i in $(seq 500); do echo $i >>a; git add a; git commit -qm $i; done")
    terminal.agrees_with(repo)
    assert terminal.cost()["scans"] > scans + 1

    # Touching a file without changing it makes git want to rewrite the index.
    listing = "find .git -printf '%p %C@\\n'"
    before = repo.sh(listing)
    repo.sh("touch -d yesterday b; touch .gitignore")
    terminal.agrees_with(repo)
    for mode in ("local", "branch"):
        assert terminal.ask("git_getStatus", repoPath=str(repo.path), mode=mode)["files"] == []
        assert terminal.ask("git_getDiff", repoPath=str(repo.path), filePath="b", mode=mode)["hunks"] == []
    assert repo.sh(listing) == before


def test_a_lock_that_is_left_behind_stays_and_stops_no_scan(kolu):
    repo = Repo.new(kolu)
    terminal = repo.open_terminal()
    terminal.cost()
    repo.sh("touch .git/index.lock new")
    terminal.shows(dirty=1)
    assert (repo.path / ".git/index.lock").exists()


def test_out_of_watches_it_warns_once_and_polls(kolu):
    kolu.env["KOLU_GIT_WATCHES"] = "40"
    big, small = Repo.new(kolu, "big"), Repo.new(kolu, "small")
    big.sh("mkdir d{1..50}")
    terminal = big.open_terminal()
    assert terminal.cost()["polled"]
    assert not small.open_terminal().cost()["polled"], "the big one has kept what it could not use"
    big.sh("touch d30/new; git checkout -qb topic")
    terminal.shows(branch="topic", dirty=1)
    big.sh("touch d29/new")
    terminal.shows(dirty=2)
    assert (kolu.machine / "padi.log").read_text().count("out of inotify watches") == 1


def test_lost_events_cause_a_scan(kolu):
    noisy, quiet = Repo.new(kolu, "noisy"), Repo.new(kolu, "quiet")
    terminals = noisy.open_terminal(), quiet.open_terminal()
    assert all(terminal.cost() for terminal in terminals)
    padi = kolu.pids()["padi"]
    os.kill(padi, signal.SIGSTOP)
    try:
        for i in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
            os.utime(noisy.path / "ab"[i % 2])
        quiet.sh("git checkout -qb topic; mkdir new; touch new/f")
    finally:
        os.kill(padi, signal.SIGCONT)
    terminals[1].shows(branch="topic", dirty=1)
    quiet.sh("rm new/f")
    terminals[1].shows(dirty=0)


def test_a_hung_repository_is_stale_and_holds_up_nothing_else(kolu):
    hung, well = Repo.new(kolu, "hung"), Repo.new(kolu, "well")
    terminal = hung.open_terminal()
    terminal.shows(dirty=0)
    tasks = of_padi(kolu, "task")
    threads = len(list(tasks.iterdir()))
    hung.sh("mv .git/index ~/index; mkfifo .git/fifo; mv .git/fifo .git/index")
    terminal.shows(stale=True)
    for i in range(10):
        hung.sh(f"echo {i} >a; git symbolic-ref HEAD refs/heads/b{i}")
        kolu("kill", terminal.id)
        terminal = hung.open_terminal(("src", "docs")[i % 2])
        terminal.shows(branch=f"b{i}", stale=True)
    other = well.open_terminal()
    well.sh("touch new")
    other.shows(dirty=1)
    until(lambda: len(list(tasks.iterdir())) <= threads + 1, "all but one of its threads to end")

    hung.sh("git symbolic-ref HEAD refs/heads/main; mv .git/index ~/fifo; mv ~/index .git/index")
    subprocess.run(["bash", "-c", ": <>fifo"], cwd=kolu.home, check=True)
    terminal.shows(branch="main", dirty=1, stale=None)


def test_no_file_that_hangs_delays_another_repository_or_outlives_padi(kolu):
    for i, name in enumerate((".git/HEAD", ".git/config", ".git/packed-refs", ".git/refs/heads/main", ".gitignore")):
        repo = Repo.new(kolu, f"hung{i}")
        repo.sh(f"rm -f {name}; mkfifo {name}")
        repo.open_terminal()
    well = Repo.new(kolu, "well")
    terminal = well.open_terminal()
    well.sh("git checkout -qb topic; touch new")
    terminal.shows(branch="topic", dirty=1)
    assert len(kolu.json("ls")) == 6
    until(lambda: "git" in kolu.own_processes().values())
    kolu("stop", "--kill-terminals")
    until(lambda: "git" not in kolu.own_processes().values(), "the hung commands to end")


def test_a_slow_repository_shows_its_branch_before_its_count(kolu):
    stand_in(kolu, "git", 'case "$*" in *fsmonitor*status*) while [ -e ~/slow ]; do sleep 0.05; done; esac\n'
                          'exec /usr/bin/git "$@"')
    repo = Repo.new(kolu)
    terminal = repo.open_terminal()
    scans = terminal.cost()["scans"]
    repo.sh("touch ~/slow; git checkout -qb topic")
    terminal.shows(branch="topic", dirty=0, stale=True)
    repo.sh("for i in $(seq 20); do touch $i; done; rm ~/slow")
    terminal.shows(dirty=20, stale=None)
    assert terminal.cost()["scans"] <= scans + 3
