"""Each real agent's states, conversation and return to it, as a Record has them."""
import json

import pytest

from harness import until
from standins import KINDS

each_agent = pytest.mark.parametrize("name", KINDS)


@each_agent
def test_every_state_of_a_conversation_is_reported(kolu, agents, name):
    terminal = agents.start(name)
    assert agents.agent(terminal)["kind"] == KINDS[name]

    agents.submit(terminal, f"first mock:until={kolu.home}/1")
    agents.reach(terminal, "thinking")
    (kolu.home / "1").touch()
    agents.reach(terminal, "waiting", contextTokens=100)
    session = agents.agent(terminal)["sessionId"]
    assert session and agents.agent(terminal)["model"]

    agents.submit(terminal, f"mock:tool={kolu.home}/2")
    agents.reach(terminal, "awaiting_user")
    until(lambda: "touch mock-ran" in agents.agent(terminal)["question"], "the command in the question")
    agents.answer(terminal, "Enter")
    until((agents.project / "mock-ran").exists, "the command to run")
    agents.reach(terminal, "tool_use")
    (kolu.home / "2").touch()
    agents.reach(terminal, "waiting")

    agents.submit(terminal, "mock:ask")
    agents.reach(terminal, "awaiting_user")
    until(lambda: "Which colour?" in agents.agent(terminal)["question"], "the question")
    agents.answer(terminal, "Enter")
    assert "question" not in agents.reach(terminal, "waiting")

    agents.submit(terminal, "mock:tool")
    agents.reach(terminal, "awaiting_user")
    agents.answer(terminal, "Escape")
    agents.reach(terminal, "waiting")

    agents.submit(terminal, f"mock:until={kolu.home}/never")
    agents.reach(terminal, "thinking")
    until(lambda: "/never" in json.dumps(agents.model.requests[-1]), "the request")
    kolu("send", terminal, "--key", "Escape")
    if name == "opencode":
        agents.see(terminal, "again to interrupt")
        kolu("send", terminal, "--key", "Escape")
    agents.reach(terminal, "waiting")

    kolu("send", terminal, "--key", "C-u")
    agents.submit(terminal, "mock:fail")
    agents.see(terminal, "scripted")
    agents.reach(terminal, "waiting", sessionId=session)

    agents.submit(terminal, "/quit" if name == "codex" else "/exit")
    agents.lose(terminal)
