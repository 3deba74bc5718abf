"""Answering dialogs that change, follow each other or mislead. supervising.py has the ordinary cases."""
import fcntl
import os
import termios
from contextlib import ExitStack

import pytest

from harness import stopped, until
from standins import Standins


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def unread_input(pid):
    tty = os.open(f"/proc/{pid}/fd/0", os.O_RDONLY | os.O_NOCTTY)
    count = fcntl.ioctl(tty, termios.FIONREAD, bytes(4))
    os.close(tty)
    return any(count)


def test_an_answer_goes_on_from_its_arrows_after_a_restart(kolu, agents):
    terminal = agents.start()
    kolu("ask", terminal, "mock:tool", status=4)
    pid = agents.events("start")[0]["pid"]
    with ExitStack() as outage:  # a new padi would not find an agent that is stopped
        with stopped(kolu.record(terminal)["pid"]), stopped(pid):  # the shell must never see it stopped
            answerer = kolu.start("answer", terminal, "3")
            until(lambda: unread_input(pid), "the arrows")
            outage.enter_context(kolu.without_padi())
    assert answerer.wait() == 0, answerer.stderr.read()
    assert [answer["choice"] for answer in agents.events("answer")] == ["No"]


def test_a_dialog_that_is_slow_to_leave_the_screen_is_no_new_one(kolu, agents):
    terminal = agents.start("opencode", create=("--env", "STANDIN_CLOSE_MS=1000"))
    kolu("ask", terminal, "mock:tool", status=4)
    kolu("answer", terminal, "yes")
    assert kolu.json("wait", terminal, "--until", "awaiting,waiting")["agent"]["state"] == "waiting"


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_a_dialog_that_differs_from_the_last_only_by_a_dot_is_another(kolu, agents, name):
    agents.override(name, """
    def ask(self, dialog, text):
        self.dialog, self.selected, self.typed = dialog, 0, None
        self.emit(dialog, text)
        for self.asked in ("rm -r ./build", "rm -r /build"):
            self.draw()
            self.log("answer", choice=self.choose())
""")
    terminal = agents.start(name)
    first = kolu.json("ask", terminal, "mock:tool", status=4)["dialog"]["id"]
    assert kolu.json("answer", terminal, "yes", "--dialog", first)["closed"]
    assert "rm -r /build" in kolu.refusal("answer", terminal, "yes", "--dialog", first)
    assert len(agents.events("answer")) == 1


def test_words_go_to_the_agents_own_choice_for_them(kolu, agents):
    agents.override("claude", """
    def choices(self):
        return ["Red", "None of the above", self.typed or self.own_words]
""")
    terminal = agents.start()
    kolu("ask", terminal, "mock:ask", status=4)
    kolu("answer", terminal, "--text", "Sea green")
    assert [answer["choice"] for answer in agents.events("answer")] == ["Sea green"]


@pytest.mark.parametrize("label", ["Yes, I trust this folder", "Trust folder", "Yes, I accept", "Allow always"])
def test_yes_makes_no_lasting_choice(kolu, agents, label):
    agents.override("claude", f"    permissions = [{label!r}, 'Maybe', 'No']")
    terminal = agents.start()
    kolu("ask", terminal, "mock:tool", status=4)
    assert f"1 ({label})" in kolu.refusal("answer", terminal, "yes") and not agents.events("answer")


def test_buttons_that_all_have_a_background_are_told_from_the_selected_one(kolu, agents):
    agents.override("opencode", r"""
    def footer(self, width):
        rows, *cursor = super().footer(width)
        if self.dialog:
            buttons = "".join(f"\x1b[{43 if i == self.selected else 40}m {label} \x1b[100m "
                              for i, label in enumerate(self.choices()))
            rows[-3] = f"  \x1b[40m┃\x1b[100m  {buttons} ⇆ select\x1b[m"
        return rows, *cursor
""")
    terminal = agents.start("opencode")
    kolu("ask", terminal, "mock:tool", status=4)
    kolu("answer", terminal, "yes")
    assert [answer["choice"] for answer in agents.events("answer")] == ["Allow once"]


def test_an_answer_is_confirmed_where_the_definition_says_that_it_must_be(kolu, agents):
    (folder := kolu.home / ".config/kolu/agents").mkdir(parents=True)
    (folder / "opencode.ini").write_text("[agent]\nextends = opencode\n[dialog]\nconfirm = {last 2}┃  Why not\n")
    agents.override("opencode", """
    confirming = False

    def choose(self):
        index = super().choose()
        self.confirming = index == 2
        self.draw()
        if self.confirming:
            self.log("confirmed", key=self.key(None))
        return index

    def footer(self, width):
        if self.dialog and self.confirming:
            return ["", "  ┃", "  ┃  Why not?  enter confirm", "  ┃"], 2, 5
        return super().footer(width)
""")
    terminal = agents.start("opencode")
    for answer in "yes", "no":
        kolu("ask", terminal, "mock:tool", status=4)
        assert kolu.json("answer", terminal, answer)["closed"]
        agents.reach(terminal, "waiting")
    assert [answer["choice"] for answer in agents.events("answer")] == ["Allow once", "Reject"]
    assert [event["key"] for event in agents.events("confirmed")] == ["\r"]


def test_an_answer_in_words_reaches_its_field_in_a_dialog_that_ignores_digits(kolu, agents):
    kolu.env["KOLU_TEST_DIALOG_REACTION_MS"] = "3000"
    agents.override("claude", """
    def key(self, *args):
        key = super().key(*args)
        return "" if self.dialog and key == "3" else key
""")
    terminal = agents.start("claude")
    kolu("ask", terminal, "mock:ask", status=4)
    kolu("answer", terminal, "--text", "Sea green")
    assert "Sea green" in until(lambda: agents.events("answer", terminal), "the answer")[0]["choice"]
