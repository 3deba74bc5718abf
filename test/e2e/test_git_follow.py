"""fs_readBytes and git_waitForChange."""
import os

import pytest

from harness import until
from repos import Repo, call
from wire import Refused, Wire

CHUNK = 256 << 10


@pytest.fixture
def repo(kolu):
    return Repo.new(kolu)


@pytest.fixture
def wire(kolu):
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as wire:
        yield wire


def kind_of_refusal(wire, verb, **args):
    with pytest.raises(Refused) as refused:
        wire.call(verb, **args)
    return refused.value.kind


def await_idle(wire, path):
    """Wait until every scan is done and nothing changes, and return git_waitForChange's result."""
    def quiet():
        before = wire.call("git_waitForChange", repoPath=str(path))
        settled = all(c["settled"] for c in wire.call("git_getCost")["checkouts"])
        after = wire.call("git_waitForChange", repoPath=str(path), since=before["version"], timeoutMs=20)
        return settled and before == after and after
    return until(quiet, "the scans to end")


def test_a_file_is_read_in_parts_exactly_as_it_is(repo, wire):
    content = os.urandom(2 * CHUNK + 5)
    (repo.path / "blob").write_bytes(content)

    def read(**args):
        return wire.call("fs_readBytes", repoPath=str(repo.path / "src"), filePath="blob", **args)
    parts = [read(offset=offset) for offset in range(0, 4 * CHUNK, CHUNK)]
    assert [len(part["data"]) for part in parts] == [CHUNK, CHUNK, 5, 0]
    assert b"".join(part["data"] for part in parts) == content
    assert read(offset=7, length=3)["data"] == content[7:10]
    assert read(offset=2 ** 63 - 1)["data"] == b""
    facts = read(length=0)
    assert facts == {"data": b"", "size": len(content), "stamp": parts[0]["stamp"]}

    def rewritten_with_the_same_size_and_date():
        repo.sh("touch -r blob date; printf x | dd of=blob conv=notrunc; touch -r date blob")
        return read(length=0)["stamp"] != facts["stamp"]
    until(rewritten_with_the_same_size_and_date, "another stamp")


def test_bytes_are_refused_wherever_text_is(repo, wire):
    repo.sh("""echo secret >../secret; ln -s ../secret out; ln -s $HOME/secret absolute; ln -s .git/config config
               ln -s .. up; ln -s src/c inside; mkfifo fifo""")
    here = {"repoPath": str(repo.path)}
    for kind, paths in {"outside-repository": ["../secret", "out", "absolute", "config", ".git/config", "up/secret",
                                               str(repo.kolu.home / "secret")],
                        "not-a-file": ["src", "fifo"], "no-such-file": ["missing", "a/b"]}.items():
        for path in paths:
            for verb in "fs_readFile", "fs_readBytes":
                assert kind_of_refusal(wire, verb, filePath=path, **here) == kind, (verb, path)
    assert wire.call("fs_readBytes", filePath="inside", **here)["data"] == b"src/c\n"
    for bad in {"length": CHUNK + 1}, {"offset": -1}:
        assert kind_of_refusal(wire, "fs_readBytes", filePath="a", **here, **bad) == "bad-argument"
    assert kind_of_refusal(wire, "git_waitForChange", repoPath="repo") == "relative-repo"


def test_a_wait_ends_at_each_change_with_no_terminal_there(repo, wire):
    for change, moves_index in [("echo 1 >>src/c", False), ("echo 2 >>src/c", False), ("touch docs/new", False),
                                ("git add .", True), ("git commit -qm two", True), ("echo b >>.gitignore", True)]:
        before = await_idle(wire, repo.path / "src")
        wire.request("git_waitForChange", repoPath=str(repo.path / "src"), since=before["version"])
        repo.sh(change)
        assert wire.receive()[3]["version"] != before["version"], change
        after = await_idle(wire, repo.path / "src")
        assert after["root"] == str(repo.path)
        assert (after["indexVersion"] != before["indexVersion"]) == moves_index, change


def test_reading_and_ignored_folders_end_no_wait(repo, wire):
    repo.sh("mkdir ignored; echo x >>a")
    before = await_idle(wire, repo.path)
    repo.sh("echo x >ignored/log")
    for verb in "git_getStatus", "git_getDiff", "fs_listAll", "fs_readBytes":
        wire.call(verb, repoPath=str(repo.path), mode="local", filePath="a")
    assert await_idle(wire, repo.path) == before


def test_a_wait_sees_a_repository_come_and_a_new_padi(kolu, wire):
    plain = Repo(kolu, "plain")
    plain.path.mkdir()
    assert wire.call("git_waitForChange", repoPath=str(plain.path)) == {"root": None, "version": 0, "indexVersion": 0}
    wire.request("git_waitForChange", repoPath=str(plain.path), since=0)
    plain.sh("git init -q")
    assert wire.receive()[3]["root"] == str(plain.path)
    version = await_idle(wire, plain.path)["version"]
    kolu.crash("padi")
    assert call(kolu, "git_waitForChange", repoPath=str(plain.path), since=version)["version"] != version


def test_waits_are_bounded_and_end_with_their_client(kolu, wire):
    with Wire(kolu.status()["padi"]["socket"]) as crowd:
        for n in range(257):
            crowd.request("git_waitForChange", repoPath=f"{kolu.home}/{n}", since=0)
        _, number, error, _ = crowd.receive()
        assert (number, error["kind"]) == (257, "busy")

    def admitted():
        wire.request("git_waitForChange", repoPath=str(kolu.home))
        return not wire.receive()[2]
    until(admitted, "room for another path")
