"""Being told that a terminal needs you: in an attached window, and by `[notify] command`."""
import json
import re

import pytest

from harness import until
from recorders import received, recorder
from standins import Standins


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def following(kolu, xterm, terminal, **options):
    """A window on that terminal that has heard from padi."""
    window = xterm("attach", terminal, **options)
    window.command("s")
    window.see(r"\d terminals")
    window.type(b"q")
    window.lose(r"\d terminals")
    return window


def test_a_window_gets_its_terminals_own_kind_or_a_bell_and_nothing_is_drawn(kolu, agents, xterm):
    recorder(kolu, "home", "full screen")
    terminal = agents.start(create=("--name", "fix;it"))
    expected = {
        "kitty(0.42.0)": rb"\x1b]99;i=(\w+):d=0;fix,it needs you\x1b\\"
                         rb"\x1b]99;i=\1:p=body;[^\x1b]*Which colour[^\x1b]*\x1b\\",
        "foot(1.20.2)": rb"\x1b]777;notify;fix,it needs you;[^\x1b]*Which colour[^\x1b]*\x1b\\",
        "iTerm2 3.5": rb"\x1b]9;kolu: fix,it needs you: [^\x1b]*Which colour[^\x1b]*\x1b\\",
        "XTerm(390)": rb"\x07",
    }
    windows = {name: following(kolu, xterm, "home", name=name) for name in expected}
    for window in windows.values():
        until(lambda: window.output.endswith((b"[?2026l", b"[4h")) and window.see("this is home"))
    starts = {name: len(window.output) for name, window in windows.items()}
    agents.submit(terminal, "mock:ask")
    for name, window in windows.items():
        until(lambda: re.fullmatch(expected[name], window.output[starts[name]:]), lambda: window.output[starts[name]:])
    assert received(kolu, "home").replace(b"\x1b[I", b"").replace(b"\x1b[O", b"") == b""


def test_only_news_about_another_terminal_counts_and_only_once(kolu, agents, xterm):
    old, shown, scripted, new, last = (agents.start(create=("--name", name))
                                       for name in ("old", "shown", "scripted", "new", "last"))
    agents.submit(old, "mock:tool")
    agents.reach(old, "awaiting_user")
    window = following(kolu, xterm, "shown", name="foot")
    kolu.configure("[notify]\nwindow = no\n")
    quiet = following(kolu, xterm, "shown", name="foot")
    agents.submit(shown, "mock:tool")
    kolu("ask", scripted, "hello")
    agents.submit(new, "mock:tool")
    until(lambda: b"new needs you" in window.output)
    kolu.crash("padi")
    agents.submit(last, "mock:fail")
    until(lambda: b"last failed" in window.output)
    assert re.findall(rb"777;notify;([^;]*)", window.output) == [b"new needs you", b"last failed"]
    assert b"777;" not in quiet.output


def test_the_command_gets_each_event_once_as_json_with_no_window_open(kolu, agents):
    def events():
        return list(map(json.loads, log.read_text().splitlines()))
    log = kolu.home / "events"
    log.touch()
    terminal = agents.start(create=("--name", "$(touch owned)"))
    kolu.configure("[notify]\ncommand = echo 'a # b' >note ; cat >>events # a comment\n")
    kolu("ask", terminal, "collected by a script")
    agents.submit(terminal, "mock:tool")
    (event,) = until(events)
    assert (event["kind"], event["id"], event["name"]) == ("attention", terminal, "$(touch owned)")
    assert event["attention"]["reason"] == "question" and event["agent"]["dialog"]["choices"]

    kolu("upgrade", "--force")
    kolu("answer", terminal, "yes", "--dialog", event["agent"]["dialog"]["id"])
    until(lambda: len(events()) > 1)
    agents.kill(terminal)
    until(lambda: len(events()) > 2)
    assert [each["attention"]["reason"] for each in events()] == ["question", "finished", "crashed"]
    assert not (kolu.home / "owned").exists() and (kolu.home / "note").read_text() == "a # b\n"


def test_a_command_that_hangs_or_fails_holds_nothing_up_and_is_logged(kolu, agents):
    kolu.configure("[notify]\ncommand = 'if mkdir first; then sleep 999; fi; echo no luck >&2; exit 3'\n")
    for _ in range(2):
        agents.submit(agents.start(), "mock:tool")
    until(lambda: "command failed: status 3" in (kolu.machine / "padi.log").read_text())
    assert len(kolu.json("inbox")) == 2
