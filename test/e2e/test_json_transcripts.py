"""A transcript that is one JSON object, with a status file beside it. The tests write both files themselves."""
import json
import os
import sys
import time

import pytest

from harness import python, until
from standins import Agents

DEFINITION = r"""
[agent]
program = scribe
[screen]
awaiting = ^Allow\?\n. 1\. Yes\n. 2\. Other{cursor}
working = busy{cursor}
waiting = > {cursor}
[dialog]
text = ^Other
ignores_paste = yes
[transcript]
path = ~/log/{id}.messages.json
rows = log.messages
last_row = {id}.json
time = at
when = role=user
  prompt = text
when = call
  tool = call name input
when = role=assistant
  reply = text
  turn = done
when = status=running
  prompt = first
  state = working
"""
# It shows whatever is written to the pipe, and keeps what is typed.
SCRIBE = r"""
tty.setcbreak(0)
print("\033[?2004h> ", end="", flush=True)
if os.fork() == 0:
    os.execvp("sh", ["sh", "-c", "while :; do cat screen; done"])
with open("typed", "wb", 0) as typed:
    while True:
        typed.write(os.read(0, 100))
"""


class Scribe(Agents):
    def __init__(self, kolu):
        super().__init__(kolu)
        for folder in ".config/kolu/agents", "log":
            (kolu.home / folder).mkdir(parents=True)
        (kolu.home / ".config/kolu/agents/scribe.ini").write_text(DEFINITION)
        (kolu.home / "scribe").write_text(python(SCRIBE)[-1])
        os.mkfifo(kolu.home / "screen")
        self.terminal = self.start(sys.executable, "scribe")
        self.transcript = kolu.home / "log/one.messages.json"
        self.messages = []

    def show(self, text):
        (self.kolu.home / "screen").write_text(text)

    def add(self, **row):
        self.messages.append({"at": time.time(), **row})
        self.transcript.write_text(json.dumps({"log": {"messages": self.messages}}, indent=2))

    def set_status(self, status):
        (self.kolu.home / "log/one.json").write_text(json.dumps({"status": status, "first": "the first prompt"}))

    def begin(self):
        """Begin a turn that only the status file has, and then take the sign of work off the screen."""
        self.add(role="system")
        self.set_status("running")
        self.show("the first prompt\nbusy")
        self.reach(self.terminal, "thinking", sessionId="one")
        self.show("\n> ")
        self.see(self.terminal, "busy\n>")


@pytest.fixture
def scribe(kolu):
    return Scribe(kolu)


def test_the_last_row_finds_the_conversation_and_gives_the_state_and_the_list_gives_the_turns(kolu, scribe):
    scribe.begin()
    scribe.reach(scribe.terminal, "thinking", source="files")
    scribe.add(role="user", text="the first prompt")
    scribe.add(role="assistant", text="a reply")
    scribe.set_status("idle")
    scribe.reach(scribe.terminal, "waiting")
    until(lambda: scribe.turns(scribe.terminal, "prompt", "reply", "outcome")
          == [("the first prompt", "a reply", "done")], lambda: scribe.turns(scribe.terminal))

    scribe.set_status("running")
    scribe.reach(scribe.terminal, "thinking")


@pytest.mark.parametrize("content", ['{"log": {"mess', '{"log": "%s"}' % ("x" * (32 << 20))], ids=["cut", "large"])
def test_a_file_that_cannot_be_read_keeps_the_conversation_and_gives_no_state(kolu, scribe, content):
    scribe.begin()
    scribe.transcript.write_text(content)
    scribe.reach(scribe.terminal, "waiting", sessionId="one")
    scribe.add(role="user", text="the first prompt")
    scribe.reach(scribe.terminal, "thinking", sessionId="one")


def test_a_dialog_names_each_command_and_its_answer_is_typed_if_it_ignores_a_paste(kolu, scribe):
    scribe.begin()
    scribe.add(role="user", text="the first prompt")
    scribe.add(call={"name": "run", "input": {"commands": ["make", {"command": "rm"}]}})
    scribe.show("\nAllow?\n> 1. Yes\n  2. Other")
    scribe.reach(scribe.terminal, "awaiting_user", question='approve run: make ⏎ {"command": "rm"}')
    kolu.start("answer", scribe.terminal, "--text", "sea green")
    until(lambda: (kolu.home / "typed").read_bytes() == b"2", "the digit")
    scribe.show("\r\033[A  1. Yes\n> 2. Other")
    until(lambda: b"green" in (kolu.home / "typed").read_bytes(), "the answer")
    assert (kolu.home / "typed").read_bytes().startswith(b"2sea green")
