"""Defaults, units and rarer values of the command line and the tools."""
import json
import random
import re
import socket
import threading
import time
from contextlib import suppress

import msgpack
import pytest

from harness import until
from mcp_client import TOPLEVEL, Mcp
from standins import Standins
from test_git_pull_requests import Gh, check
from test_send import Recorder, keys
from watching import Feed, Puppet, call
from wire import Wire

RARER_KEYS = {
    "PageDown": "\33[6~", "Insert": "\33[2~", "F2": "\33OQ", "F3": "\33OR", "F4": "\33OS",
    **{f"F{n}": f"\33[{code}~" for n, code in enumerate([15, 17, 18, 19, 20, 21, 23], 5)},
    **{f"C-{c}": chr(ord(c) & 0x1f) for c in "az[\\]^"},
}


class Tap:
    """A socket that leads to padi. It keeps each verb's last arguments, and lets `edit` change each result."""

    def __init__(self, kolu):
        kolu.pids()
        self.padi, self.path = kolu.status()["padi"]["socket"], str(kolu.runtime / "tap")
        self.asked, self.edit = {}, lambda result: None
        self.server = socket.socket(socket.AF_UNIX)
        self.server.bind(self.path)
        self.server.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with self.server, suppress(OSError):
            while True:
                client, padi = self.server.accept()[0], socket.socket(socket.AF_UNIX)
                padi.connect_ex(self.padi)  # between two padis it fails, and the client is hung up on
                for ends in (client, padi), (padi, client):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        with suppress(OSError), source.makefile("rb", 0) as stream:
            for message in msgpack.Unpacker(stream):
                if message[0] == 0:
                    self.asked[message[2]] = message[3][0]
                elif message[-1]:
                    self.edit(message[-1])
                sink.sendall(msgpack.packb(message))
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def tap(kolu):
    opened = Tap(kolu)
    yield opened
    opened.server.shutdown(socket.SHUT_RDWR)


def test_long_defaults_and_units_of_time(kolu, tap):
    puppet = Puppet(kolu, "awaiting")
    kolu("debrief", puppet.id, "--socket", tap.path, "--timeout", 1, status=2)
    asked = tap.asked["wait_agentState"]
    assert (sorted(asked["until"]), asked["settledMs"], asked["screenTail"]) == (["awaiting", "waiting"], 15000, 40)
    kolu("wait", puppet.id, "--socket", tap.path, "--until", "awaiting")
    assert "timeoutMs" not in tap.asked["wait_agentState"]

    for held, nag, wanted in ("2s", "3m", (2000, 180_000)), ("4h", "5d", (14_400_000, 432_000_000)):
        Feed(kolu, "--socket", tap.path, "--held-for", held, "--nag", nag).end()
        assert (tap.asked["watch_states"]["heldForMs"], tap.asked["watch_states"]["nagMs"]) == wanted

    tap.edit = lambda result: [event.update(since=event["at"] - 42 * 60_000) for event in result.get("events", [])]
    feed = Feed(kolu, "--socket", tap.path, "--states", "awaiting", text=True)
    assert until(lambda: feed.events)[0].endswith("snapshot  awaiting  42m")

    address = "127.{}.{}.1".format(*random.SystemRandom().sample(range(1, 255), 2))  # where no other kolu listens
    web = kolu.start("web", "--bind", address)
    assert re.search(r"\b7681\b", web.stdout.readline() or web.stderr.read())


def test_a_padi_of_another_wire_version_can_be_asked_about_and_upgraded(kolu, tap):
    terminal, old = kolu.program(["cat"]), kolu.pids()["padi"]
    tap.edit = lambda result: "wire" in result and result.update(wire=99)
    assert "version 99" in kolu.refusal("snapshot", terminal, "--socket", tap.path)
    assert kolu.json("status", "--socket", tap.path)["padi"]["pid"] == old
    assert kolu.json("upgrade", "--force", "--only", "padi", "--socket", tap.path) == {"replaced": ["padi"]}
    assert kolu.pids()["padi"] != old


def test_rarer_input_arrives_and_none_reaches_a_terminal_that_is_not_running(kolu):
    to, mcp = Recorder(kolu, r"\033[?2004h"), Mcp(kolu)
    kolu("send", to.id, *keys(*RARER_KEYS))
    (kolu.home / "brief").write_text("a file on stdin")
    with open(kolu.home / "brief") as brief:
        kolu("send", to.id, stdin=brief)
    for text in "one line", "two\nlines":
        mcp.call("lifecycle_sendInput", id=to.id, text=text)
    assert to.typed().decode() == "".join(RARER_KEYS.values()) + (
        "\33[200~a file on stdin\33[201~" "one line" "\33[200~two\nlines\33[201~")

    ended = kolu.program(["true"])
    kolu.ending(ended)
    kolu("sleep", to.id)
    for terminal in ended, to.id:
        for tool, more in [("lifecycle_sendInput", {"key": "Enter"}), ("lifecycle_exec", {"command": "true"}),
                           ("agent_ask", {"text": "hello"})]:
            assert mcp.refusal(tool, id=terminal, **more)["kind"] == "not-active", tool
        refused = kolu.run("surface", "lifecycle_sendInput", terminal, "--text", "x", status=1)
        assert json.loads(refused.stderr)["kind"] == "not-active"

    # A name counts before another terminal's id that starts with it.
    kolu("rename", to.id, ended[:6])
    assert kolu.json("snapshot", ended[:6])["id"] == to.id
    assert mcp.call("watch_open", name="n" * 128)["name"] == "n" * 128
    made = mcp.call("lifecycle_create", placement=TOPLEVEL, rightPanel={"tab": "code"})
    assert kolu.record(made["id"])["rightPanel"] == {"tab": "code"}


def test_rarer_waits_and_the_length_of_a_silence(kolu):
    agents, puppet, mcp = Standins(kolu), Puppet(kolu, "working"), Mcp(kolu)
    starting = kolu.program(["claude"], "--env", "STANDIN_GATE=never")
    agents.reach(starting, "unknown")
    kolu("wait", starting, "--until", "working,awaiting,waiting", "--timeout", 100, status=2)
    kolu("kill", starting)

    with Wire(kolu.status()["padi"]["socket"]) as padi:
        padi.request("wait_outputMatch", id=puppet.id, pattern="<é+>", since=0)
        puppet.say("<" + "é" * 4090)
        kolu.see(puppet.id, "é{4090}")
        puppet.say(">\r\nlast")
        assert padi.receive()[3]["result"] == "met"

    until(lambda: puppet.reach("working") or puppet.reach("waiting") or
          mcp.read("cells/urgency")["lingerIds"] == [puppet.id], "a turn that has only just ended")
    met = mcp.call("wait_agentState", id=puppet.id, until=["waiting"], settledMs=50, screenTail=1)["met"]
    assert (met["agent"]["state"], met["screen"]) == ("waiting", "last") and met["elapsedMs"] >= 50
    assert mcp.call("wait_outputSettled", id=puppet.id, idleMs=1)["met"]["fired"] == "idle"

    speaker = Puppet(kolu)
    feed, spoke_at = Feed(kolu, speaker.id), time.monotonic()
    assert not feed.see()["live"]
    until(lambda: speaker.say("x") or feed.all(activity=True))
    feed.see(activity=False)
    assert time.monotonic() - spoke_at > 0.9
    until(lambda: speaker.say("x") or call(kolu, "watch_changes", ids=[speaker.id])["events"][0]["live"], "live")


def test_the_marks_of_a_pull_request_in_the_listing(kolu):
    gh = Gh(kolu, interval_ms=100)
    gh.repo.sit()
    for conclusion, state, cell in ("", "OPEN", "#12 open ·"), ("SUCCESS", "CLOSED", "#12 closed ✓"):
        gh.finds(check("build", "COMPLETED" if conclusion else "IN_PROGRESS", conclusion), state=state)
        until(lambda: cell in kolu("ls"), cell)
