"""Each real agent returns to its conversation, after a sleep and after everything was killed."""

import pytest

from harness import until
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
