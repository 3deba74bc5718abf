"""git_getStatus, git_getDiff, fs_listAll and fs_readFile."""
import json

import pytest

from repos import Repo, call
from wire import Refused, Wire

MIB = 1 << 20


@pytest.fixture
def repo(kolu):
    return Repo.new(kolu, "origin").clone()


def ask(repo, tool, **args):
    return call(repo.kolu, tool, repoPath=str(repo.path), **args)


def kind_of_refusal(repo, tool, **args):
    with pytest.raises(Refused) as refused:
        ask(repo, tool, **args)
    return refused.value.kind


def letters(status):
    return {file["path"]: file["status"] + file.get("oldPath", "") for file in status["files"]}


@pytest.mark.core
def test_status_of_the_checkout_and_of_the_branch(repo):
    fork = repo.sh("git rev-parse HEAD")
    repo.sh("""git -C ../origin commit -qm theirs --allow-empty; git fetch -q
               echo x >>docs/e; git commit -qam ours; git mv a moved; echo x >>b; rm src/c; ln -sf b src/d
               mkdir new; touch new/one ignored; echo y >staged; git add staged; touch -d yesterday .gitignore""")
    uncommitted = {"moved": "Ra", "b": "M", "src/c": "D", "src/d": "T", "new/one": "?", "staged": "A"}
    local = ask(repo, "git_getStatus", mode="local")
    assert letters(local) == uncommitted
    assert {**local, "files": 0} == {"mode": "local", "files": 0,
                                     "workingTree": {"staged": 2, "modified": 3, "untracked": 1},
                                     "branch": {"name": "main", "upstream": "origin/main", "ahead": 1, "behind": 1}}
    branch = json.loads(repo.kolu("surface", "git_getStatus", repo.path, "--mode", "branch"))
    assert letters(branch) == {**uncommitted, "docs/e": "M"}
    assert {**branch, "files": 0} == {"mode": "branch", "files": 0, "base": {"ref": "origin/main", "sha": fork}}


def test_conflicts_and_an_unborn_branch(repo):
    repo.sh("git checkout -qb other; echo 1 >a; git commit -qam 1")
    repo.sh("git checkout -q main; echo 2 >a; git commit -qam 2; ! git merge other")
    assert letters(ask(repo, "git_getStatus", mode="local")) == {"a": "U"}
    assert ask(repo, "fs_listAll")["paths"].count("a") == 1
    assert "+<<<<<<<" in ask(repo, "git_getDiff", mode="local", filePath="a")["hunks"][0]
    repo.sh("git merge --abort; git checkout -q --orphan unborn")
    assert ask(repo, "git_getStatus", mode="branch") == {"mode": "branch", "files": [], "base": None}
    branch = ask(repo, "git_getStatus", mode="local")["branch"]
    assert branch == {"name": "unborn", "upstream": None, "ahead": 0, "behind": 0}
    assert ask(repo, "git_getDiff", mode="local", filePath="b")["hunks"] == ["@@ -0,0 +1 @@\n+b\n"]
    assert kind_of_refusal(repo, "git_getDiff", mode="branch", filePath="b") == "no-base"


@pytest.mark.core
def test_diffs(repo):
    def diff(path, mode="local", **more):
        d = ask(repo, "git_getDiff", mode=mode, filePath=path, **more)
        assert len(d) == 4
        return d["oldFileName"], d["newFileName"], d["hunks"], d["binary"]
    repo.sh(r"""seq 20 >long; git add long; git commit -qm long; git mv long moved; sed -i '1s/.*/@@ x/; $d' moved
                rm b; printf 'one\ntwo' >'*'; printf '\0' | tee a >blob; ln -s /etc/passwd link; touch -- --empty
                git config diff.external 'touch ~/ran'; git config color.ui always""")
    assert diff("moved", oldPath="long") == (
        "long", "moved", ["@@ -1,4 +1,4 @@\n-1\n+@@ x\n 2\n 3\n 4\n", "@@ -17,4 +17,3 @@\n 17\n 18\n 19\n-20\n"], False)
    assert diff("moved", "branch")[0] is None
    assert diff("b") == ("b", None, ["@@ -1 +0,0 @@\n-b\n"], False)
    assert diff("*") == (None, "*", ["@@ -0,0 +1,2 @@\n+one\n+two\n\\ No newline at end of file\n"], False)
    assert diff("a") == ("a", "a", [], True) and diff("blob") == (None, "blob", [], True)
    assert diff("--empty") == (None, "--empty", [], False)
    assert diff("./src//c") == ("src/c", "src/c", [], False)
    assert "+/etc/passwd\n" in diff("link")[2][0]
    assert kind_of_refusal(repo, "git_getDiff", mode="local", filePath="nothing") == "no-such-file"
    assert not (repo.kolu.home / "ran").exists()


def test_files_are_listed_and_read(repo):
    repo.sh(r"touch ignored; printf 'caf\xc3\xa9 \xff' >$'new\n'; ln -s ../a src/link")
    assert ask(repo, "fs_listAll") == {
        "paths": [".gitignore", "a", "b", "docs/e", "new\n", "src/c", "src/d", "src/link"]}
    assert ask(repo, "fs_readFile", filePath="new\n") == {"content": "café \ufffd", "truncated": False}
    for path in ("a", "src/link", str(repo.path / "a")):
        assert json.loads(repo.kolu("surface", "fs_readFile", repo.path / "docs", path))["content"] == "a\n"


def test_no_path_leads_outside_or_hangs(repo):
    repo.sh("""echo secret >../secret; ln -s ../secret up; ln -s ~ home; ln -s .git git; ln -s /proc/self/cwd magic
               rm a; mkfifo a; ln -s loop loop""")
    outside = ["../secret", "src/../../secret", str(repo.kolu.home / "secret"), f"{repo.path}/../secret",
               f"{repo.path}-other/x", "home/secret", "magic/x", ".git/config", "git/config"]
    for tool, more in (("fs_readFile", {}), ("git_getDiff", {"mode": "local"})):
        for path in outside:
            assert kind_of_refusal(repo, tool, filePath=path, **more) == "outside-repository", path
        for path in ("a", "src", "."):
            assert kind_of_refusal(repo, tool, filePath=path, **more) == "not-a-file"
    assert kind_of_refusal(repo, "fs_readFile", filePath="up") == "outside-repository"
    assert kind_of_refusal(repo, "fs_readFile", filePath="loop") == "system"
    assert kind_of_refusal(repo, "git_getDiff", mode="local", filePath="b", oldPath="../secret") == "outside-repository"
    assert kind_of_refusal(repo, "git_getStatus", mode="both") == "bad-argument"
    assert kind_of_refusal(Repo(repo.kolu, ""), "fs_readFile", filePath="secret") == "not-a-repository"
    assert kind_of_refusal(repo.clone("bare", "--bare"), "fs_readFile", filePath="config") == "not-a-repository"
    with pytest.raises(Refused, match="must be absolute"):
        call(repo.kolu, "fs_listAll", repoPath="clone")


def test_output_is_capped(repo):
    (repo.path / "a").write_text("x" + "é" * MIB)
    (repo.path / "whole").write_text("x" * MIB)
    (repo.path / "new").write_text("line\n" * MIB)
    assert ask(repo, "fs_readFile", filePath="a") == {
        "content": "x" + "é" * (MIB // 2 - 1), "truncated": True, "nextOffset": MIB - 1}
    assert not ask(repo, "fs_readFile", filePath="whole")["truncated"]
    for path in ("a", "new"):
        diff = ask(repo, "git_getDiff", mode="local", filePath=path)
        assert diff["truncated"] and MIB / 2 < len(diff["hunks"][0].encode()) < 1.3 * MIB
    repo.sh(f"""blob=$(git rev-parse HEAD:b)
                seq -f "100644 $blob\t{'d' * 250}/{'f' * 200}%g" 10001 | git update-index --index-info""")
    status, listing = ask(repo, "git_getStatus", mode="local"), ask(repo, "fs_listAll")
    assert status["truncated"] and len(status["files"]) == 10000 and status["workingTree"]["staged"] == 10001
    assert listing["truncated"] and 9000 < len(listing["paths"]) < 10000


def test_a_hung_repository_holds_up_only_its_own_calls(repo):
    repo.sh("rm .git/index; mkfifo .git/index")
    repo.kolu.pids()
    with Wire(repo.kolu.status()["padi"]["socket"]) as wire:
        for _ in range(20):
            wire.request("fs_listAll", repoPath=str(repo.path))
        assert "a" in wire.call("fs_listAll", repoPath=str(repo.kolu.home / "origin"))["paths"]
        assert list(repo.kolu.own_processes().values()).count("git") <= 4
