"""A real agent's log is a faithful recording."""
import json

import pytest

from harness import until
from logs import log_of
from standins import KINDS


@pytest.mark.parametrize("name", KINDS)
def test_the_log_and_the_cast_draw_the_agents_screen_again(kolu, agents, name):
    terminal = agents.start(name)
    agents.say(terminal, "apples")
    for daemon in ("padi", "kaval"):
        kolu.crash(daemon)
    agents.say(terminal, "pears")
    screen = kolu.json("snapshot", terminal, "--ansi")
    kolu("sleep", terminal)

    output, remarks = log_of(kolu, terminal)
    _, *events = map(json.loads, kolu("log", terminal, "--cast").splitlines())
    assert "".join(text for _, code, text in events if code == "o").encode() == output and not remarks
    (kolu.home / "recording").write_bytes(output[:screen["offset"]])
    replay = kolu.program(["sh", "-c", "stty raw -echo; cat recording; exec sleep 600"],
                          "--size", f"{screen['cols']}x{screen['rows']}")
    until(lambda: kolu.json("snapshot", replay, "--ansi")["text"] == screen["text"], "the same screen")
