"""Reading a repository runs nothing that it names, and the answers are still git's own, or unknown."""
import os
import shutil
from typing import NamedTuple

import pytest

from harness import until
from repos import Repo, call, stand_in, use_new_git
from wire import Refused


class Case(NamedTuple):
    setup: str  # a script, in which $RUN is a command that records its call and then acts as cat
    plain: str = "git status"  # a command by which git itself would run $RUN
    below: str = ""  # the terminal's directory within the repository
    dirty: int | None = 1  # b is always edited


def commit(attributes):
    return f"echo '{attributes}' >.gitattributes; git add .; git commit -qm attributes"


FILTERED = commit("* filter=x")
LFS = commit("a filter=lfs") + "; git add --renormalize .; git commit -qm lfs --allow-empty"
SUBMODULE = f"""git clone -q ~/template part; (cd part; git clone -q ~/template deep; {FILTERED}; cd deep; {FILTERED})
                git -C part commit -qam deep; git add .; git commit -qm part"""
PROMISOR = """git config core.repositoryFormatVersion 1; git config extensions.partialClone origin
              git config remote.origin.promisor true"""
# The upstream's parent is missing, so counting commits fetches it.
MISSING_COMMIT = f"""{PROMISOR}; git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
    git config branch.main.remote origin; git config branch.main.merge refs/heads/main; mkdir -p $G/refs/remotes/origin
    git cat-file commit HEAD | sed "1a parent {'1' * 40}" | git hash-object -t commit -w --stdin \\
        >$G/refs/remotes/origin/main"""
MISSING_BLOB = f"{PROMISOR}; rm .git/objects/$(git rev-parse HEAD:b | sed 's|..|&/|')"
EMBEDDED = f"""git clone -q --bare ~/template inner; git add .; git commit -qm inner; cd inner; G=.; {MISSING_COMMIT}
               git config remote.origin.uploadpack "$RUN </dev/null; false" """
# Recent versions of git fetch a missing commit only when it is asked for by name.
COUNT = f"git rev-list --count HEAD...origin/main || git cat-file -e {'1' * 40}"
DIFF = "git diff HEAD -- b"
CASES = {
    "clean filter": Case(f"{FILTERED}; git config filter.x.clean $RUN; git config filter.x.required true"),
    "process filter": Case(f'{FILTERED}; git config filter.x.process "$RUN </dev/null"'),
    "filter from info": Case("echo '* filter=x.y' >.git/info/attributes; git config filter.x.y.clean $RUN"),
    "filter without a name": Case(f"{commit('* filter=')}; git config filter..clean $RUN"),
    "include": Case(f"{FILTERED}; git config -f .git/more filter.x.clean $RUN; git config include.path more"),
    "includeIf": Case(f"{FILTERED}; git config -f .git/more filter.x.clean $RUN;"
                      "git config includeIf.onbranch:main.path more"),
    "config.worktree": Case(f"{FILTERED}; git config extensions.worktreeConfig true;"
                            "git config --worktree filter.x.clean $RUN"),
    "linked worktree": Case(f"{FILTERED}; echo .worktrees >.git/info/exclude; git worktree add -q .worktrees/w;"
                            "git config filter.x.clean $RUN", "git -C .worktrees/w status", ".worktrees/w", 0),
    "lines in an allowed value": Case(
        f"""{FILTERED}; git config filter.x.clean $RUN
            git config 'remote.a"]\\.url' $'\\\\"\\n[filter "x"]\\nclean='$RUN
            git config core.eol $'lf"\\n[filter "x"]\\nclean='$RUN' #'"""),
    "lfs redefined": Case(f'{LFS}; git config filter.lfs.process "$RUN </dev/null"'),
    "lfs extension": Case(f"{LFS}; git config lfs.extension.e.clean $RUN; git config lfs.extension.e.priority 0"),
    "fsmonitor": Case('git config core.fsmonitor "$RUN </dev/null; false"'),
    "hook": Case("cp $RUN .git/hooks/post-index-change"),
    "hooksPath": Case("mkdir .git/h; cp $RUN .git/h/post-index-change; git config core.hooksPath .git/h"),
    "textconv": Case(f"{commit('* diff=x')}; git config diff.x.textconv $RUN", DIFF),
    "diff driver": Case(f"{commit('* diff=x')}; git config diff.x.command $RUN", DIFF),
    "external diff": Case("git config diff.external $RUN", DIFF),
    "submodule": Case(f"{SUBMODULE}; git -C part config filter.x.clean $RUN"),
    "nested submodule": Case(f"{SUBMODULE}; git -C part/deep config filter.x.clean $RUN"),
    "uploadpack": Case(f"""{MISSING_BLOB}; git config remote.origin.url ~/template
                           git config remote.origin.uploadpack "$RUN </dev/null; false" """, DIFF),
    "sshCommand": Case(f"""{MISSING_BLOB}; git config remote.origin.url host.invalid:x
                           git config core.sshCommand "$RUN </dev/null; false" """, DIFF),
    "ext transport": Case(f"""G=.git; {MISSING_COMMIT}; git config protocol.ext.allow always
                              git config remote.origin.url "ext::sh -c $RUN</dev/null" """, COUNT),
    "embedded bare repository": Case(EMBEDDED, f"cd inner; {COUNT}", "inner", None),
    "embedded with a worktree": Case(f"{EMBEDDED}; git config core.bare false; git config core.worktree ..",
                                     f"cd inner; {COUNT}", "inner", None),
    "gh": Case(f"{FILTERED}; git config filter.x.clean $RUN; git remote add origin https://me:secret@host.invalid/r"),
    # The user's own filters and PATH, which could resolve to files of the checkout.
    "relative PATH": Case(f"cp $RUN tr; {commit('a filter=users')}", "PATH=:$PATH git status"),
    "python module": Case(f"""echo "import os; os.system('$RUN')" >this.py; {commit('a filter=python')}"""),
}
CASES_FOR_NEW_GIT = {
    "hook in the config": Case("git config hook.h.event post-index-change; git config hook.h.command $RUN"),
    **{name: CASES[name] for name in ("gh", "submodule", "uploadpack")},
}
AGE = "find . -name .git -prune -o -name inner -prune -o -type f -exec touch -d '{} days ago' {{}} +"


def read_in_every_way(repo, terminal, below):
    terminal.cost()
    until(lambda: terminal.record()["pr"]["kind"] != "pending")
    top = str(repo.path / below)
    changed = "part" if (repo.path / "part").exists() else "b"
    calls = [("fs_listAll", {}), ("worktree_list", {}), ("git_getStatus", {"mode": "branch"}),
             ("git_getDiff", {"mode": "local", "filePath": changed})]
    for verb, args in calls:
        try:
            terminal.ask(verb, **{"repo" if verb == "worktree_list" else "repoPath": top}, **args)
        except Refused as refused:
            assert refused.kind in ("git-failed", "not-a-repository"), refused


@pytest.mark.parametrize("cases", [CASES, CASES_FOR_NEW_GIT], ids=["any git", "new git"])
def test_nothing_that_a_repository_names_is_run(kolu, cases):
    if cases is CASES_FOR_NEW_GIT:
        use_new_git(kolu, (2, 54))
    template = Repo.new(kolu, "template", "--template=")
    template.sh("""git config --global core.autocrlf input; git config --global filter.users.clean 'tr x x'
                   git config --global filter.python.clean '/usr/bin/python3 -SBm this </dev/null >/dev/null; cat'
                   git lfs install --skip-repo; mkdir .git/hooks .git/info""")
    # gh runs git too. The copy of the config that it gets lies on disk, and so has no password.
    stand_in(kolu, "gh", "git status; git remote -v >>~/remotes; exit 1")
    plain_path, wrong = kolu.env["PATH"], {}
    kolu.env["PATH"] = f":.:{plain_path}"
    kolu.pids()
    kolu.env["PATH"] = plain_path
    for number, (name, case) in enumerate(cases.items()):
        repo, run, mark = Repo(kolu, f"repo{number}"), kolu.home / f"run{number}", kolu.home / f"ran{number}"
        shutil.copytree(template.path, repo.path)
        run.write_text(f'#!/bin/sh\n: >{mark}\n[ $# = 0 ] && exec cat\nexit 0\n')
        run.chmod(0o755)
        repo.sh(f"RUN={run}; ({case.setup}); echo more >>b; {AGE.format(1)}; rm -f {mark}; ({case.plain}) || true")
        assert mark.exists(), f"plain git does not run the {name}"
        repo.sh(f"{AGE.format(2)}; rm {mark}")
        listing = "find . -path '*/.git/*' -printf '%p %C@\\n'"
        before, terminal = repo.sh(listing), repo.open_terminal(case.below)
        read_in_every_way(repo, terminal, case.below)
        seen = (mark.exists(), terminal.record()["git"]["dirty"], repo.sh(listing) == before)
        if seen != (False, case.dirty, True):
            wrong[name] = seen
    assert not wrong, "(ran, dirty, wrote nothing)"
    remotes = (kolu.home / "remotes").read_text()
    assert "https://host.invalid/r" in remotes and "secret" not in remotes
    until(lambda: not list((kolu.machine / "git").iterdir()), "the temporary folders to go")


def test_a_config_that_is_rewritten_after_it_was_read_has_no_effect(kolu):
    repo = Repo.new(kolu)
    repo.sh(f"""{FILTERED}; touch -d yesterday a; cp .git/config ~/harmless
                git config filter.x.clean 'touch ~/ran; cat'; cp .git/config ~/harmful""")
    stand_in(kolu, "git", 'case $1 in config) cp ~/harmless .git/config;; *) cp ~/harmful .git/config; esac\n'
                          'exec /usr/bin/git "$@"')
    assert call(kolu, "git_getStatus", repoPath=str(repo.path), mode="local")["files"] == []
    assert not (kolu.home / "ran").exists()


def test_the_users_filters_count_and_a_count_that_needs_the_repositorys_is_unknown(kolu):
    kolu.env["GIT_CONFIG_NOSYSTEM"] = "1"
    repo = Repo.new(kolu)
    repo.sh(f"""git lfs install --local; git config filter.crypt.clean 'tr a-z n-za-m'
                git config --global filter.upper.clean 'tr a-z A-Z'; git config filter.upper.clean 'tr a-z A-Z'
                printf 'a filter=lfs\\nb filter=crypt\\nsrc/c filter=upper\\n' >.gitattributes
                git config -f .lfsconfig lfs.extension.e.clean 'touch {kolu.home}/ran'
                git add --renormalize .; git add .; git commit -qm filters; rm -r .git/lfs .git/hooks""")
    terminal = repo.open_terminal()

    def ask(verb, **args):
        return terminal.ask(verb, repoPath=str(repo.path), mode="local", **args)

    # Within a second of the commit, git itself would run each filter again.
    for step, dirty in ((":", 0), ("touch -d yesterday a src/c", 0), ("echo x >a; echo src/x >src/c", 2),
                        ("echo longer >b", 3), ("echo b >b", None)):
        repo.sh(step)
        assert terminal.cost() and terminal.record()["git"]["dirty"] == dirty, step
    assert [file["path"] for file in ask("git_getStatus")["files"] if file.get("unfiltered")] == ["b"]
    assert ask("git_getDiff", filePath="b")["unfiltered"]
    assert ask("git_getDiff", filePath="src/c")["hunks"] == ["@@ -1 +1 @@\n-SRC/C\n+SRC/X\n"]
    assert "+oid sha256:" in ask("git_getDiff", filePath="a")["hunks"][0]
    assert not any(path.exists() for path in (repo.path / ".git/lfs", repo.path / ".git/hooks", kolu.home / "ran"))
    repo.sh("touch -d yesterday b; git status")
    terminal.shows(dirty=2)
    repo.sh("GIT_LFS_SKIP_SMUDGE=1 git worktree add -q ../side; echo b >../side/b")
    assert terminal.ask("worktree_list", repo=str(repo.path))["worktrees"][0]["dirty"] is None


def test_submodules_are_listed_and_compared_as_git_does_it(kolu):
    Repo.new(kolu, "template")
    repo = Repo.new(kolu)
    repo.sh("""git config --global protocol.file.allow always; git submodule -q add --name the.name ../template part
               git -C part submodule -q add ../template deep; git -C part commit -qm deep; git commit -qam part
               echo more >>b; echo more >>src/c; touch new""")
    terminal = repo.open_terminal()
    own = "git config submodule.the.name.ignore"
    for step in ("touch part/deep/new", "git config status.showUntrackedFiles no", f"{own} none", f"{own} untracked",
                 "echo x >>part/deep/a", f"{own} dirty", "git -C part commit -qm x --allow-empty", f"{own} all",
                 "git config -f .gitmodules submodule.the.name.ignore all",
                 "git config --unset submodule.the.name.ignore",
                 "git checkout -q .gitmodules", "git add part", "git config diff.ignoreSubmodules dirty",
                 "git commit -qm x", "git config --unset diff.ignoreSubmodules", "git submodule -q deinit -f part"):
        repo.sh(step)
        terminal.agrees_with(repo, step)
        listed = [line[3:] for line in repo.sh("git --no-optional-locks status --porcelain -uall").splitlines()]
        files = terminal.ask("git_getStatus", repoPath=str(repo.path), mode="local")["files"]
        assert [file["path"] for file in files] == listed, step
        if "part" in listed:
            hunks = terminal.ask("git_getDiff", repoPath=str(repo.path), mode="local", filePath="part")["hunks"]
            wanted = repo.sh("git diff HEAD -- part | tail -n 3")
            assert "".join(hunks).strip() == wanted, step
        if step.startswith("echo"):
            files = terminal.ask("git_getStatus", repoPath=str(repo.path), mode="branch")["files"]
            assert sorted(file["path"] for file in files) == sorted(listed)


def test_a_partial_clone_is_read_as_far_as_it_has_been_fetched(kolu):
    origin = Repo.new(kolu, "origin")
    origin.sh("""git config uploadpack.allowFilter true; git checkout -qb topic; git rm -q a; echo z >z; echo more >>b
                 git add .; git commit -qm x; git checkout -q main""")
    repo = origin.clone(options="--filter=blob:none -b topic")
    where = {"repoPath": str(repo.path), "mode": "branch"}
    assert [f["status"] + f["path"] for f in call(kolu, "git_getStatus", **where)["files"]] == ["Da", "Mb", "Az"]
    with pytest.raises(Refused, match="partial clone"):
        call(kolu, "git_getDiff", filePath="b", **where)
    repo.sh("git diff origin/main")
    assert call(kolu, "git_getDiff", filePath="b", **where)["hunks"] == ["@@ -1 +1,2 @@\n b\n+more\n"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_repository_is_read_only_if_it_is_a_safe_directory(kolu):
    repo = Repo.new(kolu)
    repo.sh("touch new; chown -R nobody .")
    terminal = repo.open_terminal()
    assert terminal.cost() and terminal.record()["git"]["dirty"] is None
    with pytest.raises(Refused, match="safe.directory"):
        terminal.ask("fs_listAll", repoPath=str(repo.path))
    repo.sh("git config --global safe.directory $PWD; touch newer")
    assert len(terminal.ask("git_getStatus", repoPath=str(repo.path), mode="local")["files"]) == 2
