"""What a newcomer tries works, or says what would."""
import json
import re
import shlex

from harness import kill_and_wait, until
from repos import Repo
from watching import Feed, StubAgent


def test_every_duration_flag_takes_units(kolu):
    terminal = kolu.shell()
    for timeout, least_ms in (("30", 30), ("30ms", 30), ("1s", 1000)):
        waited = kolu.json("wait", terminal, "--until", "exit", "--timeout", timeout, status=2)
        assert least_ms <= waited["elapsedMs"] + 1 < 25_000
    kolu("wait", terminal, "--until", "idle:1", "--settled", "1ms", "--timeout", "1h")
    kolu("debrief", terminal, "--quiet", "2m", "--timeout", "1ms", status=2)
    assert kolu("exec", terminal, "--timeout", "5m", "--", "echo", "hi") == "hi\n"
    assert "no agent" in kolu.refusal("ask", terminal, "--timeout", "60s", "hi")


def test_kill_takes_several_and_ends_none_if_one_is_unknown(kolu):
    a, b, kept = (kolu.program(["cat"], "--name", name) for name in ("one", "two", "kept"))
    assert "'typo'" in kolu.refusal("kill", "one", "typo")
    kolu.refusal("kill", "one", "")
    assert len(kolu.records()) == 3
    printed = kolu("kill", "--json", "one", "two", a)
    assert [json.loads(each)["id"] for each in re.findall(r"\{[^}]*\}", printed)] == [a, b]
    assert list(kolu.records()) == [kept]
    kolu.type(kolu.shell("--name", "me"), "kolu kill me kept")
    until(lambda: not kolu.records())


def test_worktree_rm_takes_several_even_from_within_one(kolu):
    repo = Repo.new(kolu)
    repo.sh("for w in a b edited c; do git worktree add -q .worktrees/$w; done; touch .worktrees/edited/new")
    said = kolu.run("worktree", "rm", "a", "b", "edited", "c", cwd=repo.path / ".worktrees/a/src", status=1).stderr
    assert said.count("— removed") == 3 and "edited has 1 changed file" in said
    assert repo.sh("ls .worktrees") == "edited"


def suggestions(refusal):
    return re.findall("`(.*?)`", refusal)


def test_a_worktree_that_exists_or_was_squashed_is_refused_with_commands_that_work(kolu):
    repo = Repo.new(kolu, "my repo")
    first = kolu.create("--worktree", "fix", cwd=repo.path)
    (enter,) = suggestions(kolu.refusal("create", "--toplevel", "--worktree", "fix", cwd=repo.path))
    second = kolu(*shlex.split(enter)[1:]).strip()
    assert kolu.record(second)["cwd"] == str(repo.path / ".worktrees/fix")
    kolu("kill", first, second)

    repo.sh("(cd .worktrees/fix; echo new >a; git commit -qam new; touch unsaved)")
    repo.sh("git merge -q --squash fix; git commit -qm squashed")
    assert not suggestions(kolu.refusal("worktree", "rm", "fix", cwd=repo.path))
    repo.sh("rm .worktrees/fix/unsaved")
    force, delete = suggestions(kolu.refusal("worktree", "rm", "fix", cwd=repo.path))
    kolu(*shlex.split(force)[1:])
    repo.sh(delete)
    assert repo.sh("ls .worktrees; git branch") == "* main"


def test_people_are_shown_a_terminals_name(kolu):
    repo = Repo.new(kolu)
    terminal = kolu.program(["cat"], "--name", "parser", "--worktree", "fix", cwd=repo.path)
    assert f"{terminal[:8]} [parser]" in kolu("worktree", "ls", cwd=repo.path)
    pid = kolu.record(terminal)["pid"]
    kolu("pin", terminal)
    kill_and_wait(pid)
    until(lambda: kolu.record(terminal)["state"] != "active")
    restored = kolu.run("restore")
    assert restored.stdout == f"{terminal}\n" and f"{terminal[:8]} [parser] is awake" in restored.stderr

    stub = StubAgent(kolu, "awaiting", "--name", "asker")
    states, changes = Feed(kolu, "--states", "awaiting", text=True), Feed(kolu, text=True)
    until(lambda: any(re.search(r"snapshot  awaiting .*  \[asker]$", line) for line in states.events))
    kolu("kill", stub.id)
    until(lambda: any(line.endswith("(gone)  [asker]") for line in changes.events))
    assert all(line.endswith(("  [asker]", "  [parser]")) for line in changes.events)
    states.end()
    changes.end()


def test_a_refusal_names_what_is_missing(kolu):
    assert "`kolu ask ID TEXT`" in kolu.refusal("ask", "Why does it fail?")
    assert re.search("needs mode .*local.*branch", kolu.run("surface", "git_getStatus", "/", status=2).stderr)
    for words in (["ls"], ["rm", "a", "b"]):
        assert "--repo PATH" in kolu.refusal("worktree", *words)
    assert "kolu --host " in kolu("--help") and "--host" in kolu("surface", "git_getStatus", "--help")
