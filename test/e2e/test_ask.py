"""ask, debrief, and waits for an agent's state: the answer is that turn's, or says why there is none."""
import itertools
import json
import os
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from harness import PATIENCE_S, UNREACHED_MS, python, until
from scripts import CLASSIC, REPOSITORY, run_script
from standins import KINDS, Standins
from test_wait import waiting
from watching import StubAgent

STORM_ASKS = int(os.environ.get("KOLU_TEST_ASKS", 200))

# An agent with no definition, and so no transcript. It takes lines that start with a slash for commands.
REPORTER = r"""
def report(state):
    print(f"\x1b]7501;state={state}:app=tiny\a", end="", flush=True)
report("idle")
for line in sys.stdin:
    if not line.startswith("/"):
        report("working")
        print(line.strip().upper())
        report("done")
"""


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def outcome(kolu, *args, status):
    result = kolu.json("ask", *args, status=status)
    assert result.pop("elapsedMs") >= 0 and result.pop("id")
    return result


@pytest.mark.core
def test_waits_for_states(kolu, agents):
    terminal, plain = agents.start(), kolu.program(["cat"])
    kolu("wait", plain, "--until", "working,awaiting,waiting", "--timeout", 100, status=2)
    result = kolu.json("wait", terminal, "--until", " Waiting , AWAITING")
    assert (result.pop("agent")["state"], result.pop("elapsedMs") >= 0) == ("waiting", True)
    assert result == {"id": terminal, "result": "met", "fired": "agent"}

    waiters = [waiting(kolu, terminal, "--until", states, "--snapshot", 4) for states in ("working", "awaiting")]
    kolu.crash("padi")
    agents.submit(terminal, "go mock:until=next mock:ask")
    assert json.loads(waiters[0].communicate()[0])["agent"]["state"] == "thinking"
    (kolu.home / "next").touch()
    result = json.loads(waiters[1].communicate()[0])
    assert "Which colour?" in result["agent"]["question"]
    plain = kolu.run("wait", terminal, "--until", "awaiting", "--settled", 100, "--snapshot", 2)
    assert plain.stdout == "   3. Type something else\n esc to cancel\n"
    assert plain.stderr.startswith(f"— {terminal[:8]} awaiting")

    waiter = waiting(kolu, terminal, "--until", "waiting", "--snapshot", 5)
    kolu("sleep", terminal)
    assert list(json.loads(waiter.communicate()[0])) == ["id", "result", "elapsedMs"] and waiter.returncode == 3
    kolu("wait", terminal, "--until", "exit", status=3)
    assert "is sleeping" in kolu.refusal("ask", terminal, "hello")
    for until_ in ("busy", "working,", "Exit"):
        assert "working, awaiting and waiting" in kolu.refusal("wait", terminal, "--until", until_)


def test_settling_starts_again_when_the_agent_leaves_the_state(kolu, agents):
    def interrupt_the_settling():
        terminal, began = agents.start(), time.monotonic()
        waiter = waiting(kolu, terminal, "--until", "waiting", "--settled", 1500, "--snapshot", 24)
        kolu.type(terminal, "go mock:until=end")
        return time.monotonic() - began < 1.5 and (terminal, waiter)
    terminal, waiter = until(interrupt_the_settling)
    kolu("wait", terminal, "--until", "working", "--settled", 1600)
    assert waiter.poll() is None
    (kolu.home / "end").touch()
    assert "You said: go" in json.loads(waiter.communicate()[0])["screen"]


def test_debrief_does_not_take_a_slow_agents_last_turn_for_the_next(kolu):
    terminal = kolu.program(python(REPORTER.replace("if not line", "__import__('time').sleep(1)\n    if not line")))
    kolu("wait", terminal, "--until", "waiting")
    kolu("send", terminal, "slow")
    kolu("send", terminal, "--key", "Enter")
    assert kolu("debrief", terminal, "--quiet", 50, "--tail", 1) == "SLOW\n"
    assert kolu.json("debrief", terminal, "--timeout", 200, status=2)["result"] == "timeout"


def test_the_classic_script_runs_unchanged(kolu, agents):
    kolu.env["KOLU_TEST_DEBRIEF_QUIET_MS"] = "2000"
    assert "You said: fix the parser" in run_script(kolu, REPOSITORY + CLASSIC, kolu.home)
    assert agents.prompts() == ["fix the parser"]
    assert agents.events("start")[0]["cwd"] == str(kolu.home / ".worktrees/fix-parser")


@pytest.mark.core
@pytest.mark.parametrize("name", KINDS)
def test_each_ask_gets_its_own_turns_reply(kolu, agents, name):
    terminal = kolu.create("--env", "STANDIN_LATE_MS=100", "--", name)
    for prompt in ("one", "one", "two mock:sleep=200\n\tand more " + "é" * 2000):
        asked = kolu.run("ask", terminal, prompt)
        assert asked.stdout == f"You said: {prompt}\n" and asked.stderr.startswith(f"— {terminal[:8]} answered")
    assert len(agents.prompts()) == 3
    assert outcome(kolu, terminal, "a\x1b]0;b", status=0) == {
        "result": "answered", "submitted": True, "reply": "You said: a\x1b]0;b", "source": "transcript", "turn": 4}
    assert "\x1b" not in kolu("ask", terminal, "a\x1b]0;b")


def test_a_brief_reads_the_same_however_it_was_saved(kolu, agents):
    terminal, brief = agents.start(), "Fix it.\n\nThé 🙂 end."
    dos = brief.replace("\n", "\r\n") + "\r\n"
    for saved in (dos.encode("utf-8-sig"), dos.encode("utf-16"), brief.replace("\n", "\0\n").encode(),
                  ("\ufeff" + brief).encode("utf-16-be")):
        (kolu.home / "brief").write_bytes(saved)
        assert kolu("ask", terminal, "--file", "brief") == f"You said: {brief}\n"
    kolu("send", terminal, input="\ufeff" + dos)
    kolu("send", terminal, "--key", "Enter")
    until(lambda: agents.prompts() == [brief] * 4 + [brief + "\n"])
    (kolu.home / "brief").write_bytes("Café".encode("cp1252"))
    assert "not UTF-8" in kolu.refusal("ask", terminal, "--file", "brief")
    assert "blank" in kolu.refusal("ask", terminal, input="\ufeff\r\n")
    assert "and then a prompt" in kolu.refusal("ask", terminal)
    assert "one way" in kolu.refusal("ask", terminal, "text", "--file", "brief")


@pytest.mark.core
def test_a_block_a_timeout_and_an_exit_are_told_apart(kolu, agents):
    terminal = agents.start()
    blocked = kolu.run("ask", terminal, "mock:ask", status=4)
    assert "Which colour?" in blocked.stdout and "was submitted" in blocked.stderr
    assert outcome(kolu, terminal, "never", status=4) == {
        "result": "blocked", "submitted": False, "question": blocked.stdout.strip(),
        "dialog": agents.agent(terminal)["dialog"]}
    kolu("send", terminal, "--key", "Enter")
    agents.reach(terminal, "waiting")

    kolu("send", terminal, "--submit", "mock:until=end")
    assert outcome(kolu, terminal, "never", "--timeout", 200, status=2) == {"result": "timeout", "submitted": False}
    (kolu.home / "end").touch()
    agents.reach(terminal, "waiting")
    until(lambda: outcome(kolu, terminal, "mock:until=end2", "--timeout", 500, status=2) == {
        "result": "timeout", "submitted": True, "turn": 3})
    assert agents.prompts().count("mock:until=end2") == 1
    (kolu.home / "end2").touch()
    assert "API Error" in kolu.run("ask", terminal, "mock:fail", status=6).stderr
    assert outcome(kolu, terminal, "mock:quit", status=3) == {
        "result": "gone", "submitted": True, "turn": 5, "reason": "claude-code exited with status 0"}
    assert "has died" in kolu.refusal("ask", terminal, "touch never")
    assert "never" not in agents.prompts() and not agents.events("stray")


def test_an_ask_straight_after_an_answer_waits_for_the_dialog_to_close(kolu, agents):
    kolu.env["KOLU_TEST_ECHO_MS"] = UNREACHED_MS
    terminal = agents.start(create=("--env", "STANDIN_CLOSE_MS=3000"))  # longer than any Enter is given
    kolu("ask", terminal, "mock:ask", status=4)
    kolu("send", terminal, "--key", "Enter")
    assert kolu("ask", terminal, "after") == "You said: after\n"


def test_without_a_transcript_the_reply_is_the_screen_and_without_a_turn_there_is_none(kolu):
    kolu.env["KOLU_TEST_SUBMIT_CONFIRM_MS"] = "5000"
    terminal = kolu.create("--no-shell", "--", *python(REPORTER))
    kolu("wait", terminal, "--until", "waiting")
    assert outcome(kolu, terminal, "hello", status=0) == {
        "result": "answered", "submitted": True, "reply": "HELLO", "source": "screen", "turn": 1}
    assert "one plain line" in kolu.refusal("ask", terminal, "two\nlines")
    result = outcome(kolu, terminal, "/command", status=5)
    assert "no new turn" in result.pop("reason") and result == {"result": "unconfirmed", "submitted": True}


def test_a_pause_in_a_turn_is_not_its_end(kolu, agents):
    terminal, prompt = agents.start(), "mock:until=pause mock:pause=on mock:until=end"
    asker = kolu.start("ask", terminal, prompt)
    for state, file in (("thinking", "pause"), ("waiting", "on")):
        agents.reach(terminal, state)
        (kolu.home / file).touch()
    kolu("wait", terminal, "--until", "working", "--settled", 5500)  # longer than a transcript is waited for
    (kolu.home / "end").touch()
    assert asker.communicate()[0] == f"You said: {prompt}\n"


def test_an_ask_that_loses_track_does_not_invite_another(kolu, agents):
    terminal = agents.start()
    asker = kolu.start("--socket", kolu.status()["padi"]["socket"], "ask", terminal, "mock:until=never", "--json")
    agents.reach(terminal, "thinking")
    with kolu.without_padi():
        result = json.loads(asker.communicate()[0])
    assert (asker.returncode, result["result"], result["submitted"]) == (5, "unconfirmed", True)
    assert result["elapsedMs"] > 0


def test_asks_of_one_agent_queue_while_keys_pass_them(kolu, agents):
    terminal = agents.start()
    first = kolu.start("ask", terminal, "mock:until=never")
    agents.reach(terminal, "thinking")
    rest = {f"n{n}": kolu.start("ask", terminal, f"n{n}") for n in range(4)}
    kolu("wait", terminal, "--until", "idle:300")
    kolu.crash("padi")
    assert agents.prompts() == ["mock:until=never"]
    kolu("send", terminal, "--key", "Escape")
    assert {prompt: asker.communicate()[0] for prompt, asker in rest.items()} == {p: f"You said: {p}\n" for p in rest}
    assert "You said" not in first.communicate()[0] and len(agents.prompts()) == 5


def test_an_ask_that_was_away_finds_its_reply_behind_a_later_turn(kolu, agents):
    terminal = agents.start()
    away = kolu.start("ask", terminal, "first mock:until=end")
    agents.reach(terminal, "thinking")
    away.send_signal(signal.SIGSTOP)
    kolu.crash("padi")
    (kolu.home / "end").touch()
    kolu("ask", terminal, "second mock:ask", status=4)
    away.send_signal(signal.SIGCONT)
    assert away.communicate()[0] == "You said: first mock:until=end\n"


@pytest.mark.parametrize("attempt", range(5))
def test_first_asks_at_one_moment_in_one_directory_each_get_their_own_reply(kolu, agents, attempt):
    """All these conversations have the same title, and some turns are too short to be seen."""
    terminals = [kolu.create("--", "opencode") for _ in range(8)]
    for terminal in terminals:
        kolu("wait", terminal, "--until", "waiting")
    prompts = [f"task {n} mock:sleep={(0, 200, 30)[n % 3]}" for n in range(len(terminals))]
    askers = [kolu.start("ask", terminal, prompt) for terminal, prompt in zip(terminals, prompts)]
    assert [asker.communicate()[0] for asker in askers] == [f"You said: {prompt}\n" for prompt in prompts]


def test_many_asks_while_the_daemons_are_killed(kolu, agents):
    """KOLU_TEST_ASKS=1000 is the full trial."""
    terminals = [kolu.create("--", name) for name in list(KINDS) * 5]
    for terminal in terminals:
        kolu("wait", terminal, "--until", "waiting")
    over, kills, rng = threading.Event(), Counter(), random.Random(5)
    progress = threading.Semaphore(0)
    prompts = [f"task {n} mock:sleep={rng.choice((0, 0, 30, 200))}" for n in range(STORM_ASKS)]

    def command(*args):
        return subprocess.run([kolu.bin / "kolu", *args, "--json"], env=kolu.env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=3 * PATIENCE_S)

    def ask_one(n):
        try:
            return command("ask", terminals[n % 20], prompts[n])
        finally:
            progress.release()

    def kill_at_random():
        """Kill at the pace of the asks, so that a slow machine has as many kills per ask as a fast one."""
        for daemon in itertools.cycle(("padi", "kaval")):
            for _ in range(rng.randint(2, 24)):
                progress.acquire()
            if over.wait(rng.uniform(0, 0.05)):
                return
            with suppress(ProcessLookupError, TypeError, ValueError):
                os.kill(json.loads(command("status").stdout)[daemon]["pid"], signal.SIGKILL)
                kills[daemon] += 1
    with ThreadPoolExecutor(31) as pool:  # so that some agents have two askers at once
        killer = pool.submit(kill_at_random)
        try:
            asks = list(pool.map(ask_one, range(STORM_ASKS)))
        finally:
            over.set()
            progress.release(24)
        killer.result()

    submitted = Counter(agents.prompts())
    assert set(submitted) <= set(prompts) and set(submitted.values()) == {1}
    for prompt, ask in zip(prompts, asks):
        assert ask.returncode in (0, 5), ask.stdout + kolu("turns", ask.args[2]) + kolu("explain", ask.args[2])
        result = json.loads(ask.stdout)
        expected = ("answered", f"You said: {prompt}") if ask.returncode == 0 else ("unconfirmed", None)
        assert (result["result"], result.get("reply")) == expected
    unconfirmed = sum(ask.returncode == 5 for ask in asks)
    print(f"{len(asks)} asks, {unconfirmed} unconfirmed, kills: {dict(kills)}")
    assert kills["padi"] and kills["kaval"] and unconfirmed <= len(asks) // 10


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_dialog_that_is_kept_back_counts_once_it_can_be_answered(kolu, agents, name):
    kolu.env["KOLU_TEST_LATE_DIALOG_MS"] = UNREACHED_MS
    terminal = agents.start(name, create=("--env", "STANDIN_DIALOG_MS=400"))
    kolu("ask", terminal, "mock:tool", status=4)
    assert "1. Yes" in kolu("snapshot", terminal)
    kolu("send", terminal, "1")
    assert until(lambda: agents.events("answer", terminal))[0]["accepted"]


def test_debrief_and_wait_have_the_documented_defaults(kolu, tap):
    stub = StubAgent(kolu, "awaiting")
    kolu("debrief", stub.id, "--socket", tap.path, "--timeout", 1, status=2)
    asked = tap.asked["wait_agentState"]
    assert (sorted(asked["until"]), asked["settledMs"], asked["screenTail"]) == (["awaiting", "waiting"], 15000, 40)
    kolu("wait", stub.id, "--socket", tap.path, "--until", "awaiting")
    assert "timeoutMs" not in tap.asked["wait_agentState"]


def test_an_agent_that_is_starting_is_in_no_state_that_can_be_waited_for(kolu, agents):
    starting = kolu.program(["claude"], "--env", "STANDIN_GATE=never")
    agents.reach(starting, "unknown")
    kolu("wait", starting, "--until", "working,awaiting,waiting", "--timeout", 100, status=2)
