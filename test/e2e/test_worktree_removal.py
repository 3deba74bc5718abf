"""worktree rm loses no work, whatever hides it from git's status."""
import os
import re
from pathlib import Path

from harness import until
from repos import Repo, stand_in
from test_bad_input import in_private_mounts

COMMIT = "git commit -q --allow-empty -m"


def add(repo, name, script=":"):
    repo.sh(f"git worktree add -q .worktrees/{name}; cd .worktrees/{name}; {script}")
    return Repo(repo.kolu, repo.path / ".worktrees" / name)


def remove(repo, name, *args):
    return repo.kolu.json("worktree", "rm", name, "--repo", repo.path, *args)


def refusal(repo, name, *args):
    return repo.kolu.refusal("worktree", "rm", name, "--repo", repo.path, *args)


def check_refusals(repo, name, cases):
    """Each case is undone before the next, and the worktree can then be removed."""
    tree = Repo(repo.kolu, repo.path / ".worktrees" / name)
    for script, said, undo in cases:
        tree.sh(script)
        assert said in refusal(repo, name), script
        tree.sh(undo)
    remove(repo, name)
    assert not tree.path.exists()


def kept_subjects(repo, result):
    return {subject for each in result["rescued"] for subject in repo.sh(
        f"git -C {each['gitDir']} log --format=%s {each['branch'] or '--all --reflog'}").splitlines()}


def test_edits_that_git_hides_are_refused(kolu):
    repo = Repo.new(kolu)
    repo.sh("ln -s a link; echo 'b eol=crlf' >.gitattributes; echo >$'odd\\nname'; git add .; git commit -qm more")
    add(repo, "x", "git update-index --assume-unchanged a b link odd*; git update-index --skip-worktree src/c src/d;"
                   "rm src/d")
    hidden = "1 changed file (hidden from git status: "
    tree = add(repo, "y", "git update-index --assume-unchanged a; echo edit >a")
    assert tree.status() == [] and [w["dirty"] for w in kolu.json("worktree", "ls", cwd=repo.path)].count(1) == 1
    check_refusals(repo, "x", [
        ("echo edit >a", hidden + "a)", "echo a >a"),
        ("rm a", hidden + "a)", "echo a >a"),
        ("echo edit >src/c", hidden + "src/c)", "echo src/c >src/c"),
        ("ln -sf b link", hidden + "link)", "ln -sf a link"),
        ("echo staged >docs/e; git add docs/e; echo docs/e >docs/e", "discard docs/e", "git add docs/e"),
        ("git config core.ignoreCase true; touch A", "discard A", "rm A"),
        ("git config core.trustCtime false; git config core.checkStat minimal; touch -d 2001-01-01 .gitignore;"
         "git add .gitignore; sed -i s/d/D/ .gitignore; touch -d 2001-01-01 .gitignore", "discard .gitignore",
         "echo /ignored >.gitignore"),
        ("git config core.ignoreStat true; rm docs/e; git checkout -q docs/e; echo edit >docs/e", hidden + "docs/e)",
         "echo docs/e >docs/e; git config --unset core.ignoreStat")])
    add(repo, "sparse", "git sparse-checkout set src")
    remove(repo, "sparse")


def test_unfinished_operations_and_commits_on_no_branch_are_refused(kolu):
    repo = Repo.new(kolu)
    repo.sh(f"{COMMIT} two; git checkout -qb side HEAD~; {COMMIT} side; git checkout -q main")
    add(repo, "x")
    check_refusals(repo, "x", [
        ("GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~", "abort the rebase", "git rebase --abort"),
        ("git merge -q --no-commit side", "abort the merge", "git merge --abort"),
        ("git bisect start", "abort the bisect", "git bisect reset"),
        ("git update-ref refs/worktree/w $(git commit-tree -m w HEAD^{tree})", "1 branchless commit",
         "git update-ref -d refs/worktree/w"),
        (f"git checkout -q --detach; {COMMIT} draft; {COMMIT} left --amend; git checkout -q x", "1 branchless commit",
         "git branch found HEAD@{1}")])
    add(repo, "y", f"git checkout -q --detach; {COMMIT} behind; git checkout -q y")
    assert "behind" in kept_subjects(repo, remove(repo, "y", "--force"))


def test_work_in_submodules_is_refused_and_force_keeps_their_commits(kolu):
    Repo.new(kolu, "deep").sh(f"""git config --global protocol.file.allow always
                                  git checkout -q --detach; {COMMIT} release; git tag v1; git checkout -q main""")
    Repo.new(kolu, "lib").sh("git submodule -q add ~/deep; git -C deep checkout -q v1; git commit -qam deep")
    repo = Repo.new(kolu)
    repo.sh("git submodule -q add ~/lib; git config -f .gitmodules submodule.lib.ignore all; git commit -qam lib")
    fill = "git submodule -q update --init --recursive"
    add(repo, "x")
    check_refusals(repo, "x", [
        ("touch lib/notes", "hidden from git status: lib/", f"rm lib/notes; {fill}"),
        ("cd lib/deep; git config status.showUntrackedFiles no; touch new", "lib/deep/new", "rm lib/deep/new"),
        ("cd lib; git update-index --assume-unchanged a; echo edit >a", "status: lib/a", "echo a >lib/a"),
        ("cd lib; echo edit >b; git stash -q", "1 stashed change (in the submodule lib)", "git -C lib stash drop"),
        (f"cd lib; {COMMIT} mine; git tag mine; cd ..; {fill}", "1 unpushed commit (in the submodule lib)",
         "git -C lib push -q origin mine:refs/heads/mine")])

    add(repo, "y", f"""{fill}; (cd lib/deep; {COMMIT} deeper)
                       (cd lib; {COMMIT} inner; echo edit >b; git stash -qm idea)
                       git rm -qf lib; git commit -qm gone; git branch pushed""")
    said = refusal(repo, "y")
    assert "1 unpushed commit (in the submodule lib)" in said and "submodule lib/modules/deep" in said
    assert {"inner", "deeper", "On (no branch): idea"} <= kept_subjects(repo, remove(repo, "y", "--force"))
    add(repo, "w", f"git submodule -q update --init; (cd lib; {COMMIT} merged); git update-index lib; {COMMIT} bump")
    remove(repo, "w", "--force")
    assert repo.sh("git merge -q w; git submodule -q update --no-fetch; git -C lib log -1 --format=%s") == "merged"

    made = kolu.json("create", "--toplevel", "--worktree", "z", cwd=repo.path)
    kolu("kill", made["id"])
    assert (repo.path / ".worktrees/z/lib/deep/a").exists() and remove(repo, "z")["branchDeleted"]


def test_work_in_nested_repositories_is_refused(kolu):
    repo = Repo.new(kolu)
    repo.sh("git clone -q --bare . docs/sample.git; touch docs/sample.git/refs/.keep; git add .; git commit -qm sample")
    add(repo, "x", "git clone -q ~/repo ignored/deps/one; mkdir ignored/cache; touch ignored/cache/.git")
    check_refusals(repo, "x", [
        ("echo edit >ignored/deps/one/a", "ignored/deps/one/a", "git -C ignored/deps/one checkout -q a"),
        (f"cd ignored/deps/one; {COMMIT} mine", "1 unpushed commit (in the repository ignored/deps/one/.git)",
         "git -C ignored/deps/one push -q origin HEAD:mine"),
        ("cd src; git init -q; git add .; git commit -qm own", "repository src/.git", "rm -rf src/.git"),
        ("git init -q --bare ignored/b; git push -q ignored/b x", "repository ignored/b", "rm -rf ignored/b")])
    add(repo, "y", f"git init -q ignored; cd ignored; {COMMIT} nested")
    assert kept_subjects(repo, remove(repo, "y", "--force")) == {"nested"}


def test_what_cannot_be_checked_is_refused(kolu):
    stand_in(kolu, "git", 'read verb <~/failing; case " $* " in *" $verb "*) exit 128; esac\n'
                          'PATH=${PATH#*:} exec git "$@"')
    (kolu.home / "failing").write_text("nothing")
    repo = Repo.new(kolu)
    add(repo, "x")
    check_refusals(repo, "x", [
        *((f"echo {verb} >~/failing", "could not be checked", "echo nothing >~/failing")
          for verb in ("status", "ls-files", "log")),
        ("mv .git ~/link", "could not be checked", "mv ~/link .git")])

    repo.sh("for w in disk/a disk/deeper/b near; do git worktree add -q ~/$w; done; mv ~/disk ~/away; mkdir ~/disk")
    for path in ("disk/a", "disk/deeper/b"):
        assert "not mounted" in refusal(repo, kolu.home / path)
    add(repo, "staged", "echo edit >a; git add a; rm -r $PWD")
    assert "1 changed file" in refusal(repo, "staged")
    add(repo, "deleted", "rm -r $PWD")
    remove(repo, "deleted")
    remove(repo, kolu.home / "disk/a", "--force")


def test_a_folder_that_is_mounted_inside_is_never_emptied(kolu):
    add(Repo.new(kolu), "x", "mkdir ignored ~/data; touch ~/data/precious")
    (said,) = in_private_mounts(kolu, """cd ~/repo; mount --bind ~/data .worktrees/x/ignored
                                         kolu worktree rm x --force""")
    assert "mounted at ignored" in said and (kolu.home / "data/precious").exists()


def test_small_ignored_files_are_saved_and_the_rest_are_named(kolu):
    repo = Repo.new(kolu)
    repo.sh("printf '.env*\\nnotes\\n' >>.gitignore; git commit -qam ignore; echo same >.env.copy")
    add(repo, "x", """echo secret >src/.env; cp ../../.env.copy .; mkdir notes ignored; echo plan >notes/plan
                      truncate -s 2M ignored/large""")
    ignored = remove(repo, "x")["ignored"]
    folder = Path(ignored.pop("savedIn"))
    assert ignored == {"deleted": [".env.copy", "ignored/"], "saved": ["notes/", "src/.env"]}
    assert [(folder / name).read_text() for name in ("src/.env", "notes/plan")] == ["secret\n", "plan\n"]
    assert folder.stat().st_mode & 0o077 == 0

    os.utime(folder, (0, 0))
    add(repo, "y", "echo other >.env; truncate -s 2M ignored")
    said = kolu.run("worktree", "rm", "y", cwd=repo.path).stderr
    assert "— deleted its ignored ignored\n— saved its ignored .env in " in said and not folder.exists()

    repo.sh("mkdir ~/docs; touch -d 2001-01-01 ~/docs/old; rm -r .git/kolu/ignored; ln -s ~/docs .git/kolu/ignored")
    add(repo, "z")
    remove(repo, "z")
    assert (kolu.home / "docs/old").exists()


def test_a_clean_worktree_with_the_repositorys_own_filter_is_removed(kolu):
    repo = Repo.new(kolu)
    repo.sh("""for way in clean smudge; do git config filter.crypt.$way 'tr a-z n-za-m'; done
               echo 'z filter=crypt' >.gitattributes; echo secret >z; git add .; git commit -qm z""")
    for name in ("fresh", "touched"):
        kolu("kill", kolu.create("--worktree", name, cwd=repo.path))
    remove(repo, "fresh")
    check_refusals(repo, "touched", [
        ("touch -d yesterday z", "1 possibly changed file (run `git status` there to check z)", "git status")])


def test_a_branch_is_deleted_only_if_the_remote_still_has_it(kolu):
    origin = Repo.new(kolu)
    clone = origin.clone()
    origin.sh(f"for b in live gone; do git checkout -qb $b main; {COMMIT} $b; done; git checkout -q main")
    for name in ("live", "gone"):
        kolu("kill", kolu.create("--worktree", name, cwd=clone.path))
    origin.sh("git branch -qD gone")
    assert [remove(clone, name)["branchDeleted"] for name in ("live", "gone")] == [True, False]
    assert clone.sh("git fetch -qp; git show -s --format=%s gone origin/live").split() == ["gone", "live"]


def test_two_removals_do_not_each_rely_on_the_others_branch(kolu):
    repo = Repo.new(kolu)
    for name in "ab":
        kolu("kill", kolu.create("--worktree", name, cwd=repo.path))
    repo.sh(f"cd .worktrees/a; {COMMIT} shared; git -C ../b merge -q a")
    # The first deletion lasts until the second is waiting for it.
    hook = repo.path / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\ntouch ~/deleting; until [ -e ~/go ]; do sleep 0.02; done\n")
    hook.chmod(0o755)
    first = kolu.start("worktree", "rm", "a", cwd=repo.path)
    until((kolu.home / "deleting").exists)
    second = kolu.start("worktree", "rm", "b", cwd=repo.path)
    until(lambda: re.search(f"-> FLOCK .*:{(repo.path / '.git').stat().st_ino} ", Path("/proc/locks").read_text()))
    (kolu.home / "go").touch()
    assert "deleted branch a" in first.communicate()[1] and "kept branch b" in second.communicate()[1]
