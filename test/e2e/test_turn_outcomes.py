"""Turns that end in odd ways must still get the right outcome, reply and attention, and no prompt may reach a shell.
supervising.py has the ordinary cases."""
import os
import signal
from contextlib import nullcontext

import pytest

from disk_faults import Disk
from harness import kill_and_wait, until
from standins import Standins

BOT = r"""report() { printf '\033]7501;state=%s:app=bot\a' "$1"; }; report idle; """


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def test_an_agent_that_fails_just_after_an_answer_has_crashed(kolu, agents):
    terminal = agents.start()
    kolu("ask", terminal, "mock:tool mock:write=/nonexistent/file", status=4)
    kolu("answer", terminal, "yes")
    until(lambda: agents.turns(terminal, "outcome") == [("crashed",)], lambda: agents.turns(terminal))
    assert "kolu wake" in kolu.refusal("send", terminal, "--submit", "touch OOPS")


def test_a_program_that_reads_no_more_lines_is_given_none(kolu, agents):
    script = BOT + "read -r line; report working; report done; until test -e end; do sleep 0.1; done"
    kolu.env["KOLU_TEST_SEND_STALL_MS"] = "2000"
    terminal = kolu.create("--prompt", "first", "--", "sh", "-c", script)
    until(lambda: agents.turns(terminal, "outcome") == [("done",)])
    assert "not reading" in kolu.refusal("ask", terminal, "touch OOPS")
    kolu("ask", terminal, "--no-wait", "touch OOPS")
    until(lambda: agents.attention(terminal) == "failed")
    (kolu.home / "end").touch()
    agents.lose(terminal)
    kolu("exec", terminal, "--", "test", "!", "-e", "OOPS")
    assert len(agents.turns(terminal)) == len(kolu.json("queue", terminal)) == 1


def test_a_prompt_that_began_no_turn_claims_no_later_one(kolu, agents):
    agents.override("claude", """
    count = 0

    def finish(self, event, text):
        if event == "interrupted":
            self.draft, self.queued = "\\n".join(self.queued), []
        self.count += 1
        super().finish(event, f"{text} #{self.count}")
""")
    terminal = agents.start()
    for prompt in ("mock:until=never", "dropped", "continue"):
        kolu("send", terminal, "--submit", prompt)
    kolu("interrupt", terminal)
    for count in (2, 3):
        assert kolu("ask", terminal, "continue") == f"You said: continue #{count}\n"
    agents.signal(terminal, signal.SIGKILL)
    until(lambda: agents.attention(terminal) == "crashed")
    assert len(agents.turns(terminal)) == 3


def test_a_turn_that_the_agent_begins_by_itself_leaves_the_queue_held(kolu, agents):
    agents.override("claude", """
    def finish(self, event, text):
        super().finish(event, text)
        if event == "failed":
            self.work(until="notified")
            self.report("working", "busy")
            self.file("user", "<task-notification>x</task-notification>", origin={"kind": "task-notification"})
            super().finish("done", "the shell has ended")
""")
    terminal = agents.start()
    kolu("ask", terminal, "mock:fail", status=6)
    kolu("ask", terminal, "--no-wait", "builds on it")
    (kolu.home / "notified").touch()
    until(lambda: agents.turns(terminal, "outcome") == [("failed",), ("done",)], lambda: agents.turns(terminal))
    assert agents.attention(terminal) == "failed" and "held" in kolu.run("queue", terminal).stderr


def test_a_failure_that_reaches_the_transcript_late_still_needs_attention(kolu, agents):
    terminal = agents.start(create=("--env", "STANDIN_NO_STATUS=1", "--env", "STANDIN_LATE_MS=6500"))
    kolu("ask", terminal, "--no-wait", "mock:sleep=1000 mock:fail")
    until(lambda: agents.attention(terminal) == "failed", lambda: agents.turns(terminal))


def test_a_turn_that_outlasts_an_interrupt_is_done(kolu, agents):
    script = BOT + "trap '' INT; read -r x; report working; until test -e end; do sleep 0.1; done; report done; cat"
    terminal = kolu.create("--prompt", "go", "--", "sh", "-c", script)
    kolu("wait", terminal, "--until", "working")
    assert "still working" in kolu.refusal("interrupt", terminal)
    (kolu.home / "end").touch()
    kolu("wait", terminal, "--until", "waiting")
    assert agents.turns(terminal, "outcome") == [("done",)]


def test_a_queue_behind_a_program_that_is_no_agent_needs_attention_until_one_comes(kolu, agents):
    kolu.env["KOLU_TEST_SEND_STALL_MS"] = "3000"
    terminal = kolu.create("--prompt", "hello", "--", "sh", "-c", "until test -e end; do sleep 0.1; done; exec claude")
    assert "no agent" in kolu.refusal("ask", terminal, "anyone?")
    assert "no agent runs" in kolu.record(terminal)["attention"]["detail"]
    (kolu.home / "end").touch()
    until(lambda: agents.turns(terminal, "prompt", "outcome") == [("hello", "done")])


def test_a_queued_exit_is_delivered_once(kolu, agents):
    terminal = agents.start()
    kolu("ask", terminal, "--no-wait", "/exit")
    agents.lose(terminal)
    until(lambda: kolu.json("queue", terminal) == [])
    assert agents.attention(terminal) is None


def test_an_ask_ends_when_its_agent_is_suspended(kolu, agents):
    terminal = agents.start()
    asker = kolu.start("ask", terminal, "mock:until=go")
    until(agents.received)
    agents.signal(terminal, signal.SIGTSTP)
    assert "suspended" in asker.communicate()[1] and asker.returncode == 3
    (kolu.home / "go").touch()
    kolu("send", terminal, "--submit", "fg")
    until(lambda: agents.turns(terminal, "prompt", "outcome") == [("mock:until=go", "done")])


@pytest.mark.parametrize("died", ["under padi", "while padi was away"])
def test_a_wake_releases_the_queue_although_padi_is_killed_at_once(kolu, agents, died):
    disk = Disk(kolu)
    terminal = agents.start()
    kolu("send", terminal, "--submit", "mock:until=never")
    until(agents.received)
    kolu("ask", terminal, "--no-wait", "next")
    with disk.slow(100):
        with kolu.without_padi() if died == "while padi was away" else nullcontext():
            agents.signal(terminal, signal.SIGKILL)
            until(lambda: not os.path.exists(f"/proc/{agents.events('start')[0]['pid']}"))
        padi = kolu.pids()["padi"] if died == "under padi" else None
        kolu("wake", terminal)
        disk.repair_and_crash(padi)
    until(lambda: agents.turns(terminal, "outcome") == [("crashed",), ("done",)], lambda: kolu.record(terminal))


def test_an_interrupted_turn_is_no_success_although_padi_is_killed_at_once(kolu, agents):
    script = BOT + "trap 'report idle; touch got' INT; read -r line; report working; while :; do sleep 0.05; done"
    terminal = kolu.create("--prompt", "first", "--", "sh", "-c", script)
    until(lambda: agents.turns(terminal, "outcome") == [("running",)])
    kolu("ask", terminal, "--no-wait", "saves the running turn")
    kolu("queue", terminal, "--cancel", 2)
    padi = kolu.pids()["padi"]
    interrupt = kolu.start("interrupt", terminal)
    until((kolu.home / "got").exists)
    kill_and_wait(padi)
    assert interrupt.wait() == 0
    assert agents.turns(terminal, "outcome") == [("interrupted",)]


def test_a_wait_outlasts_the_queue_of_an_agent_that_is_slow_to_draw_its_box(kolu, agents):
    agents.override("gemini", """
    has_drawn = False

    def draw(self):
        import time

        if not self.has_drawn:
            print("\\033]0;◇  Ready (home)\\a", end="", flush=True)
            time.sleep(2)
        self.has_drawn = True
        super().draw()
""")
    terminal = kolu.create("--prompt", "first", "--", "gemini")
    kolu("wait", terminal, "--until", "waiting")
    assert agents.turns(terminal, "outcome") == [("done",)], kolu.run("queue", terminal).stderr
