"""Each real agent returns to its conversation, after a sleep and after everything was killed."""
import signal

import pytest

from harness import DAEMONS, kill_together, until
from standins import KINDS


@pytest.mark.parametrize("name", KINDS)
def test_the_same_conversation_comes_back(kolu, agents, name):
    def say(words):
        agents.submit(terminal, words)
        agents.see(terminal, f"You said: {words}")
        return until(lambda: agents.reach(terminal, "waiting")["sessionId"])

    def remembers(*words):
        return any(all(word in str(request) for word in words) for request in agents.model.requests)

    def saved():
        return kolu.record(terminal).get("restoreTarget", {}).get("sessionId")

    terminal = agents.start(name)
    session = say("apples")
    until(lambda: saved() == session)
    kolu("sleep", terminal)
    assert "notice" not in kolu.json("wake", terminal)
    assert say("pears") == session and remembers("apples", "pears")

    until(lambda: (kolu.machine / "screens" / terminal).exists() and saved() == session)
    kolu.cut_power()
    assert kolu.record(terminal)["state"] == "parked"
    assert kolu("restore").split() == [terminal]
    assert say("plums") == session and remembers("apples", "pears", "plums")


@pytest.mark.parametrize("name", KINDS)
def test_a_turn_outlasts_kills_of_the_daemons_and_the_conversation_a_parking(kolu, agents, name):
    terminal = agents.start(name)
    agents.submit(terminal, f"apples mock:until={kolu.home}/go")
    until(lambda: any("apples" in str(request) for request in agents.model.requests), "the turn to begin")
    kolu.signal_by_pattern("kaval|padi", signal.SIGKILL)
    for spared in DAEMONS:
        kill_together(*(pid for daemon, pid in kolu.pids().items() if daemon != spared))
    (kolu.home / "go").touch()
    agents.see(terminal, "You said: apples")
    session = until(lambda: agents.reach(terminal, "waiting")["sessionId"])

    kolu("stop", "--park")
    assert kolu("restore").split() == [terminal]
    agents.submit(terminal, "pears")
    agents.see(terminal, "You said: pears")
    agents.reach(terminal, "waiting", sessionId=session)
