"""The Record's branch and dirty count are git's own, in every kind of repository."""
import os
import random

import pytest

from repos import Repo, stand_in, use_new_git


def altered(script, options="", new_git=False):
    def make(kolu):
        if new_git:
            use_new_git(kolu)
        repo = Repo.new(kolu, options=options)
        repo.sh(script)
        return repo
    return make


def cloned(options):
    def make(kolu):
        origin = Repo.new(kolu)
        origin.sh("echo more >>docs/e; git commit -qam two; git config uploadpack.allowFilter true")
        return origin.clone(options=options)
    return make


def linked(options="", new_git=False):
    def make(kolu):
        altered(f"git worktree add -q {options} ../linked", new_git=new_git)(kolu)
        return Repo(kolu, "linked")
    return make


SUBMODULE = """git init -q ../part; (cd ../part; mkdir in; echo x >in/x; echo out >.gitignore)
               git -C ../part add .; git -C ../part commit -qm x
               git -c protocol.file.allow=always submodule -q add ../part part; git commit -qm part"""
FOR_LIBGIT2 = {
    "plain": altered(":"),
    "linked worktree": linked(),
    "index v4": altered("git update-index --index-version 4"),
    "packed refs": altered("git gc -q"),
    "separate git dir": altered(":", "--separate-git-dir ../elsewhere"),
    "shallow": cloned("--depth 1"),
}
KINDS = {
    **FOR_LIBGIT2,
    "sparse checkout": altered("git sparse-checkout set src"),
    "sparse index": altered("git sparse-checkout set --sparse-index src"),
    "split index": altered("git update-index --split-index"),
    "lfs": altered("git lfs install --local; git lfs track a; git add --renormalize .; git add .; git commit -qm lfs"),
    "worktreeConfig": altered("git config extensions.worktreeConfig true; git config --worktree core.fileMode false"),
    "partial clone": cloned("--filter=blob:none"),
    "partial and sparse clone": cloned("--filter=blob:none --sparse"),
    "sha256": altered(":", "--object-format=sha256"),
    "skipHash": altered("git config index.skipHash true; git read-tree HEAD", new_git=True),
    "manyFiles": altered("git config feature.manyFiles true; rm .git/index; git reset -q", new_git=True),
    "reftable": altered(":", "--ref-format=reftable", new_git=True),
    "relative worktree": linked("--relative-paths", new_git=True),
    "main of a relative worktree": altered("git worktree add -q --relative-paths ../linked", new_git=True),
    "submodule": altered(SUBMODULE),
    "crlf": altered("echo '* text eol=crlf' >.gitattributes; git add .; git commit -qm crlf; rm a; git checkout -q a"),
    "negation in another file": altered("echo '*.o' >>.gitignore; echo '!x.o' >src/.gitignore; touch src/x.o"),
    "untracked files hidden": altered("git config status.showUntrackedFiles no"),
    "untracked files one by one": altered("git config status.showUntrackedFiles all"),
    "include for a remote": altered("""git config -f ~/work core.fileMode false; git config --unset core.fileMode
        git config --global 'includeIf.hasconfig:remote.*.url:/srv/*.path' ~/work; git remote add origin /srv/r"""),
    "assumed unchanged": altered("git update-index --assume-unchanged b"),
    "intent to add": altered("cp b twin; git add -N twin"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_repository_reads_as_git_reads_it(kolu, kind):
    if kind in FOR_LIBGIT2:
        stand_in(kolu, "git", 'echo "$*" >>~/commands; exec /usr/bin/git "$@"')
    repo = KINDS[kind](kolu)
    terminal = repo.open_terminal()
    terminal.agrees_with(repo)
    if kind in FOR_LIBGIT2:
        assert "symbolic-ref" not in (kolu.home / "commands").read_text(), "libgit2 reads the branch"
    for step in ("touch -d yesterday a", "echo x >>a; chmod +x .gitignore",
                 "mkdir -p src/new; touch src/new/{f,g} ignored", "rm b", "git checkout -qb topic; git add -A --sparse",
                 "git commit -qm x", "git mv a z", "git reset -q --soft main", "git checkout -q --detach"):
        repo.sh(step)
        terminal.agrees_with(repo, step)


def test_a_submodules_changes_count_as_one(kolu):
    repo = altered(SUBMODULE)(kolu)
    terminal = repo.open_terminal()
    for step, dirty in (("touch part/out", 0), ("echo y >part/in/x", 1), ("git -C part checkout -q .", 0),
                        ("mkdir part/new", 0), ("touch part/new/f", 1), ("rm -r part/new", 0),
                        ("git -C part commit -qm y --allow-empty", 1), ("git -C part reset -q --soft HEAD~", 0)):
        repo.sh(step)
        terminal.agrees_with(repo, step)
        assert terminal.record()["git"]["dirty"] == dirty
    inside = repo.open_terminal("part/in").shows(dirty=0)
    assert inside["repoRoot"] == inside["mainRepoRoot"] == str(repo.path / "part") and not inside["isWorktree"]


def test_rules_and_force_added_files_are_followed(kolu):
    repo = Repo.new(kolu)
    repo.sh("mkdir -p ignored/deep other/deep; touch ignored/deep/kept other/deep/x")
    repo.sh("git add -f ignored; git commit -qm x")
    terminal = repo.open_terminal()
    for step in ("echo x >ignored/deep/kept", "echo other >>.git/info/exclude", ": >.git/info/exclude",
                 "rm other/deep/x", "touch other/deep/y", "mkdir -p ~/.config/git; echo y >~/.config/git/ignore",
                 "rm -r ~/.config", "git config --global include.path more; rm other/deep/y",
                 "touch other/deep/y", "echo y >~/rules; git config -f ~/more core.excludesFile '~/rules'",
                 ": >~/rules", "git config --global status.showUntrackedFiles no"):
        before = terminal.cost() and terminal.record()["git"]["dirty"]
        repo.sh(step)
        terminal.agrees_with(repo, step)
        assert terminal.record()["git"]["dirty"] != before, step


def random_step(rng):
    def path():
        return "/".join(rng.choices(["a", "src", "x y", "*", ":c", "ignored"], k=rng.randint(1, 3)))
    one, two = path(), path()
    make_room = f"mkdir -p \"$(dirname './{one}')\""
    return rng.choice([f"{make_room}; echo {rng.random()} >'./{one}'"] * 8 + [
        f"mkdir -p './{one}'", f"rm -rf './{one}'", f"rm -rf './{one}'", f"mv -T './{two}' './{one}'",
        f"rm -rf './{one}'; mkdir './{one}'; touch './{one}/a'", f"rm -rf './{one}'; touch './{one}'",
        f"ln -sfT src './{one}'", f"chmod +x './{one}'", f"mkfifo './{one}'; rm './{one}'", f"git init -q './{one}'",
        f"echo '{rng.choice(['a', 'src/', '/x y', 'src/*', '*', '**/a/', ''])}' >'./{one}/.gitignore'",
        "git add -A", f"git add -f './{one}'", f"git add -N './{one}'", f"git rm -rq --cached './{one}'",
        "git add -A; git commit -qm x", "git commit -qam x", "git reset -q", "git reset -q --hard; git clean -qffdx"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("KOLU_TEST_SEEDS", 2))))
def test_random_changes_leave_the_count_equal_to_gits(kolu, seed):
    rng, steps = random.Random(f"git{seed}"), []
    repo = Repo.new(kolu)
    terminal = repo.open_terminal()
    terminal.cost()
    for _ in range(80):
        steps.append("; ".join(random_step(rng) for _ in range(rng.choice([1, 1, 3]))))
        repo.sh(f"set +e; {steps[-1]}; true")
        terminal.agrees_with(repo, steps[-3:])
