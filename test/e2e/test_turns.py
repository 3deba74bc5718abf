"""The record of turns, their diffs, attention and the queue, where any one agent will do. supervising.py has what
must hold of every agent."""
import errno
import json
import os
import signal
import subprocess

import pytest

from disk_faults import Disk
from harness import python, stopped, until
from idleness import until_none_wakes
from mcp_client import Mcp
from repos import Repo
from standins import KINDS, Standins
from test_ask import REPORTER
from traces import traces
from watching import call


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


@pytest.fixture
def repo(kolu):
    return Repo.new(kolu)


def run_as_tool(kolu, terminal, script):
    path = kolu.home / f"tool{len(list(kolu.home.glob('tool*')))}"
    path.write_text(script)
    return kolu.json("ask", terminal, f"mock:sh={path}")


def folder_of(kolu, terminal):
    return kolu.machine / "turns" / terminal


@pytest.mark.core
@pytest.mark.parametrize("name", KINDS)
def test_the_reply_has_every_message_and_ask_prints_the_last(kolu, agents, name):
    terminal = agents.start(name)
    assert "no turn has ended" in kolu.refusal("reply", terminal)
    assert kolu("ask", terminal, "mock:say=Looking") == "You said: mock:say=Looking\n"
    assert kolu("reply", terminal) == "Looking\n\nYou said: mock:say=Looking\n"
    assert kolu.json("grep", "^Looking$")["matches"] == [
        {"id": terminal, "turn": 1, "part": "reply", "text": "Looking", "topLine": 0}]
    assert "the terminal has had 1" in kolu.refusal("reply", terminal, "--turn", 2)
    assert "not in a git checkout" in kolu.refusal("diff", terminal, "--turn", 1)


def test_a_person_at_the_keyboard_is_told_from_a_script_and_sees_the_finish(kolu, agents, window):
    terminal = agents.start()
    kolu.run("ask", terminal, "mock:fail", status=6)
    seat = window("attach", terminal)
    seat.see("API Error")
    assert agents.attention(terminal) is None
    seat.type(b"by hand")
    seat.see("by hand")
    seat.type(b"\r")
    until(lambda: agents.attention(terminal) == "finished")
    assert agents.turns(terminal, "by", "prompt")[1] == ("person", "by hand")
    listing = window("ls")
    assert listing.finish() == 0 and listing.see("finished")
    assert "finished" not in kolu("ls")
    seat.type(b"x")
    until(lambda: agents.attention(terminal) is None)


@pytest.mark.parametrize("name", KINDS)
def test_turns_that_pass_while_padi_is_away_are_recorded_once(kolu, agents, name):
    terminal = agents.start(name)
    kolu("ask", terminal, "one")
    kolu("send", terminal, "--submit", "two mock:until=go")
    for prompt in ("three mock:fail", "four", "five mock:crash"):
        agents.submit(terminal, prompt)
    with kolu.without_padi():
        (kolu.home / "go").touch()
        until(lambda: len(agents.received()) == 5)
    expected = [("one", "done"), ("two mock:until=go", "done"), ("three mock:fail", "failed"), ("four", "done"),
                ("five mock:crash", "crashed")]
    until(lambda: agents.turns(terminal, "prompt", "outcome") == expected, lambda: agents.turns(terminal))
    kolu("wake", terminal)
    kolu.crash("padi")
    kolu("ask", terminal, "six")
    assert agents.turns(terminal, "prompt", "outcome") == [*expected, ("six", "done")]


def test_a_conversation_that_is_resumed_brings_no_turns_with_it(kolu, agents):
    first, second = agents.start(), agents.start()
    kolu("ask", second, "mine")
    kolu("ask", first, "theirs")
    session = agents.agent(first)["sessionId"]
    kolu("send", first, "--submit", "/exit")
    agents.lose(first)
    until(lambda: "restoreTarget" not in kolu.record(first))
    kolu("send", first, "--submit", f"claude --resume {session}")  # an exit that was asked for guards nothing
    kolu("ask", first, "again")
    assert agents.attention(first) is None
    assert agents.turns(first, "number", "prompt") == [(1, "theirs"), (2, "again")]
    assert agents.turns(second, "prompt") == [("mine",)]


@pytest.mark.parametrize("how, outcome, reason", [
    (lambda kolu, terminal: kolu("sleep", terminal), "interrupted", None),
    (lambda kolu, terminal: kolu("stop", "--park"), "cut-off", "cut-off"),
    (lambda kolu, terminal: os.kill(kolu.record(terminal)["pid"], signal.SIGKILL), "cut-off", "cut-off")])
def test_a_turn_ends_with_its_terminal(kolu, agents, repo, how, outcome, reason):
    terminal = agents.start("codex", cwd=repo.path)
    kolu("send", terminal, "--submit", "mock:write=a mock:until=never")
    until(lambda: "mock:write" in (repo.path / "a").read_text() and agents.turns(terminal))
    how(kolu, terminal)
    until(lambda: agents.turns(terminal, "outcome") == [(outcome,)], lambda: agents.turns(terminal))
    assert agents.attention(terminal) == reason and "+mock:write" in kolu("diff", terminal, "--turn", 1)


def test_an_idle_agent_that_is_killed_has_crashed_and_a_new_one_has_not_finished(kolu, agents):
    call(kolu, "watch_open", name="q")
    terminal = agents.start()
    assert call(kolu, "agent_urgency") == {"awaitingIds": [], "finishedIds": [], "workingIds": [], "lingerIds": []}
    agents.signal(terminal, signal.SIGSEGV)
    (event,) = call(kolu, "watch_next", name="q")["met"]["events"]
    assert (event["kind"], event["attention"]["detail"]) == ("attention", "claude-code was killed by signal 11")
    assert agents.turns(terminal) == []
    kolu("wake", terminal)
    assert agents.attention(terminal) is None and kolu("ask", terminal, "back") == "You said: back\n"


def test_an_agent_that_hangs_with_the_text_unread_gets_no_enter(kolu, agents):
    kolu.env["KOLU_TEST_SEND_STALL_MS"] = "9000"
    terminal = agents.start()
    pid = agents.events("start")[0]["pid"]
    with stopped(kolu.record(terminal)["pid"]), stopped(pid):
        assert "not submitted" in kolu.refusal("send", terminal, "--submit", "touch OOPS")
        os.kill(pid, signal.SIGKILL)
    until(lambda: agents.attention(terminal) == "crashed")
    kolu("wake", terminal)  # which would refuse a line that still held the text
    assert kolu("ask", terminal, "back") == "You said: back\n" and not (kolu.home / "OOPS").exists()


def test_a_command_that_is_not_found_is_named(kolu):
    created = kolu.run("create", "--toplevel", "--prompt", "hello", "--", "cluade")
    terminal = created.stdout.strip()
    for text in (kolu.refusal("ask", terminal, "hello"), kolu.record(terminal)["attention"]["detail"]):
        assert "cluade: command not found" in text
    assert "command not found" in created.stderr
    assert "needs a command" in kolu.refusal("create", "--toplevel", "--prompt", "hello")
    assert "no agent" in kolu.refusal("ask", kolu.shell(), "--no-wait", "hello")


def test_an_agent_with_only_a_shell_in_the_background_is_waiting(kolu, agents):
    terminal = agents.start()
    assert kolu("ask", terminal, "mock:serve") == "You said: mock:serve\n"
    agents.reach(terminal, "waiting", background=1)
    assert kolu("ask", terminal, "more") == "You said: more\n"


def test_a_program_that_only_reports_has_its_text_and_output_kept(kolu):
    terminal = kolu.create("--prompt", "queued", "--", *python(REPORTER))
    kolu("wait", terminal, "--until", "waiting")
    kolu("ask", terminal, "asked")
    kolu("send", terminal, "typed")
    kolu.see(terminal, "typed")
    kolu("send", terminal, "--key", "Enter")
    until(lambda: [(turn["prompt"], turn["reply"], turn["outcome"]) for turn in kolu.json("turns", terminal)] == [
        (word, word.upper(), "done") for word in ("queued", "asked", "typed")], lambda: kolu("turns", terminal))


def test_a_programs_question_is_answered_with_a_line_and_its_error_is_a_failure(kolu):
    script = r"""printf '\033]7501;state=blocked:app=deploy:msg=%s\a' "$(printf 'Go ahead?' | base64)"; read -r answer
                 printf '\033]7501;state=error:app=deploy:msg=%s\a' "$(printf "got $answer" | base64)"
                 read -r answer"""
    terminal = kolu.create("--", "sh", "-c", script)
    assert kolu.json("wait", terminal, "--until", "awaiting")["agent"]["dialog"]["choices"] == []
    assert "as text" in kolu.refusal("answer", terminal, "yes")
    kolu("answer", terminal, "--text", "sure")
    kolu("wait", terminal, "--until", "waiting")
    assert [(turn["outcome"], turn["error"]) for turn in kolu.json("turns", terminal)] == [("failed", "got sure")]


def test_a_title_that_blinks_does_not_keep_debrief_waiting(kolu):
    blink = r"printf '\033]7501;state=blocked\a'; while :; do printf '\033]0;!\a\033]0;.\a'; sleep 0.05; done"
    assert kolu.json("debrief", kolu.create("--", "sh", "-c", blink), "--quiet", 500)["result"] == "met"
    counting = kolu.create("--", "sh", "-c", blink.replace("sleep", "date +%N; sleep"))
    assert kolu.json("debrief", counting, "--quiet", 1500, "--timeout", 3000, status=2)["result"] == "timeout"


def test_a_diff_has_commits_and_shell_edits_and_outlasts_the_repositorys_objects(kolu, agents, repo):
    repo.sh("git checkout -qb work; echo before >>b")
    rebuilt = Repo.new(kolu, "rebuilt")
    rebuilt.sh("echo before >>b")
    terminal = agents.start(cwd=repo.path)
    run_as_tool(kolu, terminal,
                "echo one >>a; git mv src/c moved; printf '\\0\\377' >binary; git add -A; git commit -qm 2")
    second = run_as_tool(kolu, terminal, "rm -r docs; chmod +x a; echo x >ignored; head -c 9000000 /dev/zero >huge")
    assert second["changes"] == {"files": 2, "added": 0, "removed": 1, "skipped": ["huge"]}
    assert "left out: huge" in kolu.run("diff", terminal, "--turn", 2).stderr
    assert kolu("diff", terminal, "--turn", 1, "--stat").split()[3:9] == ["1", "0", "a", "binary", "binary", "binary"]
    whole = kolu.json("diff", terminal, "--stat")
    assert whole["base"] == "main" and [file["path"] for file in whole["files"]] == [
        "a", "b", "binary", "docs/e", "moved", "src/c"]

    repo.sh("rm huge ignored; cp -a . ../expected; rm -rf .git")
    for number in (1, 2):
        subprocess.run(["git", "apply"], input=kolu("diff", terminal, "--turn", number), cwd=rebuilt.path, check=True,
                       encoding="utf-8", errors="surrogateescape")
    subprocess.run(["diff", "-r", "-x", ".git", rebuilt.path, kolu.home / "expected"], check=True)


def test_a_diff_leaves_out_what_was_edited_between_turns(kolu, agents, repo):
    terminal = agents.start(cwd=repo.path)
    kolu("ask", terminal, "mock:write=a")
    repo.sh("echo mine >>b")
    kolu("ask", terminal, "mock:write=a")
    diff = kolu.json("diff", terminal, "--turn", 2)
    assert diff["changes"] == {"files": 1, "added": 1, "removed": 0} and "mine" not in diff["patch"]


def test_a_diff_says_when_a_snapshot_was_late_or_the_checkout_shared(kolu, agents, repo):
    one, other = agents.start(cwd=repo.path), agents.start(cwd=repo.path)
    asker = kolu.start("ask", one, f"mock:until={kolu.home}/go")
    until(agents.received)
    kolu("ask", other, "mock:write=a")
    (kolu.home / "go").touch()
    asker.wait()
    for terminal in (one, other):
        assert "another agent" in kolu.run("diff", terminal, "--turn", 1).stderr

    kolu("send", one, "--submit", f"mock:until={kolu.home}/next mock:write=b")
    agents.submit(one, "mock:write=src/c")
    with kolu.without_padi():
        (kolu.home / "next").touch()
        until(lambda: len(agents.events("end", one)) == 3)
    until(lambda: agents.turns(one, "outcome") == [("done",)] * 3)
    assert [changes.get("late") for changes, in agents.turns(one, "changes")] == [None, True, True]
    assert sum(changes["files"] for changes, in agents.turns(one, "changes")[1:]) == 2
    assert "came late" in kolu.run("diff", one, "--turn", 2).stderr


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("earlier", [0, 1])
def test_a_turn_that_passes_while_padi_is_away_has_its_diff(kolu, agents, repo, name, earlier):
    terminal = agents.start(name, cwd=repo.path)
    for _ in range(earlier):
        kolu("ask", terminal, "mock:write=b")
    kolu("ask", terminal, "--no-wait", f"mock:write=a mock:stall={kolu.home}/go")
    until(lambda: agents.events("stalled"))
    with kolu.without_padi():
        (kolu.home / "go").touch()
        until(lambda: len(agents.events("end")) > earlier)
    until(lambda: agents.turns(terminal, "outcome") == [("done",)] * (earlier + 1))
    assert [file["path"] for file in kolu.json("diff", terminal, "--turn", earlier + 1)["files"]] == ["a"]


def test_a_snapshot_that_is_still_under_way_at_the_enter_hides_no_change(kolu, repo, agents):
    disk = Disk(kolu)
    terminal = agents.start(cwd=repo.path)
    kolu("ask", terminal, "mock:write=a")
    until((folder_of(kolu, terminal) / "1.turn").exists)
    repo.sh("for name in a b docs/e src/c; do echo mine >>$name; done")
    with disk.slow(60_000):
        agents.submit(terminal, "mock:write=src/c")
        until(lambda: len(agents.events("end")) == 2)
    until(lambda: agents.turns(terminal, "outcome") == [("done",)] * 2)
    diff = kolu.json("diff", terminal, "--turn", 2)
    assert "+mock:write=src/c" in diff["patch"] and diff["changes"]["late"]


def test_the_oldest_turns_go_when_the_budget_is_spent(kolu, agents):
    kolu.configure("[turns]\nmax_per_terminal = 1M\n")
    terminal = agents.start()
    for _ in range(9):
        kolu("ask", terminal, input=os.urandom(150_000).hex())
    kolu("stop", "--park")
    numbers = [number for number, in agents.turns(terminal, "number")]
    assert 1 < numbers[0] < 9 and numbers == list(range(numbers[0], 10))
    assert sum(file.stat().st_size for file in folder_of(kolu, terminal).glob("*.turn")) <= 1 << 20
    assert f"{numbers[0] - 1} turns are no longer kept" in kolu.run("turns", terminal).stderr
    assert "no longer kept" in kolu.refusal("reply", terminal, "--turn", 1)


def test_turns_go_with_kill_and_their_texts_are_not_saved_if_history_is_not(kolu, agents, repo):
    kept = agents.start(cwd=repo.path)
    kolu("ask", kept, "mock:write=a")
    until((folder_of(kolu, kept) / "1.diff").exists)
    kolu("kill", kept)
    assert not folder_of(kolu, kept).exists() and not traces(kolu, kept)

    kolu.configure("[history]\nsave = no\n")
    terminal = agents.start(cwd=repo.path)
    call(kolu, "watch_open", name="all", states=["waiting"], ids=[terminal])
    assert kolu("ask", terminal, "secret mock:write=a") == "You said: secret mock:write=a\n"
    until(lambda: any(event.get("turn") for event in call(kolu, "watch_next", name="all")["met"]["events"]))
    kolu("stop", "--park")
    assert not any(b"secret" in file.read_bytes() for file in kolu.machine.glob("watch.db*"))
    for file in [folder_of(kolu, terminal) / "state", *folder_of(kolu, terminal).glob("1.*")]:
        assert b"secret" not in subprocess.check_output(["zstd", "-dc", file])
    assert agents.turns(terminal, "prompt", "outcome", "unsaved") == [(None, "done", True)]
    assert "save" in kolu.refusal("diff", terminal, "--turn", 1)


@pytest.mark.parametrize("save, detail", [("yes", "You said: secret mock:until=go"), ("no", None)])
def test_a_finish_has_its_reply_only_if_history_is_saved_by_then(kolu, agents, save, detail):
    terminal = agents.start()
    call(kolu, "watch_open", name="q")
    kolu("send", terminal, "--submit", "secret mock:until=go")
    until(lambda: agents.turns(terminal, "outcome") == [("running",)])
    kolu.configure(f"[history]\nsave = {save}\n")
    (kolu.home / "go").touch()
    (event,) = call(kolu, "watch_next", name="q")["met"]["events"]
    assert (event["kind"], event["attention"].get("detail")) == ("finished", detail)


def test_damage_costs_only_what_was_damaged_and_is_reported(kolu, agents):
    terminal = agents.start()
    for word in ("one", "two"):
        kolu("ask", terminal, word)
    kolu("stop", "--park")
    for name in ("1.turn", "state"):
        (folder_of(kolu, terminal) / name).write_bytes(b"\x28\xb5\x2f\xfd nonsense")
    kolu("wake", terminal)
    kolu("ask", terminal, "three")
    assert agents.turns(terminal, "number", "prompt") == [(2, "two"), (3, "three")]
    assert "1.turn is damaged" in kolu.run("turns", terminal).stderr and "state is damaged" in kolu.run("ls").stderr


def test_a_full_disk_refuses_to_queue_and_loses_no_turn(kolu, agents):
    disk = Disk(kolu)
    terminal = agents.start()
    with disk.failing(errno.ENOSPC):
        assert "was not queued" in kolu.refusal("ask", terminal, "--no-wait", "never")
        assert kolu("ask", terminal, "meanwhile") == "You said: meanwhile\n"
    until((folder_of(kolu, terminal) / "1.turn").exists)
    kolu("stop", "--park")
    assert agents.turns(terminal, "reply") == [("You said: meanwhile",)] and agents.received() == ["meanwhile"]


def test_a_queue_has_limits_and_a_repeated_call_queues_once(kolu, agents):
    terminal = agents.start()
    kolu("ask", terminal, "mock:ask", status=4)
    first = call(kolu, "agent_ask", id=terminal, text="once", queue=True, token=5)
    kolu.crash("padi")
    assert call(kolu, "agent_ask", id=terminal, text="once", queue=True, token=5)["ticket"] == first["ticket"]
    assert "not UTF-8" in kolu.refusal("ask", terminal, "--no-wait", input="caf\udce9")
    assert "no prompt with ticket 9" in kolu.refusal("queue", terminal, "--cancel", 9)
    for _ in range(2):
        kolu("ask", terminal, "--no-wait", input="x" * (3 << 20))
    assert "the limit is" in kolu.refusal("ask", terminal, "--no-wait", input="x" * (3 << 20))
    assert kolu.record(terminal)["queued"] == 3


def test_a_queue_outlasts_a_sleep_and_goes_to_no_other_agent(kolu, agents):
    terminal = agents.start()
    kolu("ask", terminal, "mock:ask", status=4)
    kolu("ask", terminal, "--no-wait", "/exit")
    kolu("ask", terminal, "--no-wait", "for claude")
    kolu("sleep", terminal)
    kolu("wake", terminal)
    until(lambda: agents.attention(terminal) == "failed")
    kolu("seen", terminal)
    kolu("send", terminal, "--submit", "codex")
    assert kolu("ask", terminal, "for codex") == "You said: for codex\n"
    assert "waits for its agent" in kolu.run("queue", terminal).stderr and "for claude" not in agents.received()


@pytest.mark.also_plain
def test_a_held_queue_and_a_followed_checkout_wake_nobody(kolu, agents, repo):
    terminal = kolu.create("--prompt", "mock:write=a mock:until=../go mock:fail", "--", "claude", cwd=repo.path)
    kolu("ask", terminal, "--no-wait", "held")
    (kolu.home / "go").touch()
    until(lambda: agents.attention(terminal) == "failed")
    until_none_wakes(kolu.pids().values())


def test_a_supervisor_has_it_all_over_mcp(kolu, agents, repo):
    mcp = Mcp(kolu)
    mcp.call("watch_open", name="fleet")
    terminal = mcp.call("lifecycle_create", placement={"kind": "toplevel"}, cwd=str(repo.path), name="worker",
                        run="claude", prompt="mock:tool mock:write=a")["id"]
    (asking,) = mcp.call("watch_next", name="fleet")["met"]["events"]
    assert asking["dialog"]["question"] == "approve Bash: touch mock-ran"
    (brief,) = mcp.call("terminals_list", brief=True)["terminals"]
    assert brief == {"id": terminal, "name": "worker", "state": "awaiting", "agent": "claude-code",
                     "attention": "question", "dir": "repo"}
    assert len(json.dumps(brief, separators=(",", ":"))) <= 150
    assert "cwd" in call(kolu, "terminals_list", brief=True)["terminals"][0]

    assert mcp.call("agent_ask", id="worker", text="mock:fail", queue=True)["result"] == "queued"
    assert mcp.refusal("agent_answer", id="worker", choice="yes", dialog="0")["kind"] == "dialog-changed"
    mcp.call("agent_answer", id="worker", choice="yes", dialog=asking["dialog"]["id"])
    (finished,) = mcp.call("watch_next", name="fleet", after=asking["seq"])["met"]["events"]
    assert (finished["kind"], finished["turn"], finished["outcome"]) == ("finished", 2, "failed")
    assert "+mock:tool" in mcp.call("agent_diff", id="worker", turn=1)["patch"]

    mcp.call("agent_ask", id="worker", text="long " * 20000)
    page = mcp.call("agent_turns", id="worker")
    assert page["truncated"] and page["turns"][0]["truncated"] and page["turns"][0]["number"] == 3
    assert [turn["number"] for turn in mcp.call("agent_turns", id="worker", before=3)["turns"]] == [1, 2]


def test_the_tools_take_no_more_of_a_models_context_than_they_did(kolu):
    tools = [{key: tool[key] for key in ("name", "description", "inputSchema")}
             for tool in Mcp(kolu).ask("tools/list")["result"]["tools"]]
    assert len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode()) <= 20_000


def test_a_wait_is_not_met_between_a_queued_prompts_enter_and_its_late_turn(kolu, agents):
    agents.override("opencode", """
    def turn(self, prompt):
        import time
        self.busy = False
        self.draw()
        time.sleep(1.5)  # its box has been empty for long enough to count as a submission
        self.busy = True
        super().turn(prompt)
""")
    terminal = agents.start("opencode")
    kolu("ask", terminal, "--no-wait", "mock:tool")
    assert kolu.json("wait", terminal, "--until", "awaiting,waiting")["agent"]["state"] == "awaiting_user"
