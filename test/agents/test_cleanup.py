"""A conversation comes back after the real agent's own clean-up has deleted it."""
import pytest

from harness import until
from retention import age, copied, transcripts


@pytest.mark.parametrize("how", ["sleep", "power cut"])
@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_a_wake_returns_to_a_conversation_that_another_agent_has_cleaned_up(kolu, agents, name, how):
    def start_another():
        if name == "gemini":
            return agents.start(name)
        # Claude Code cleans up once a day, and puts that off for minutes while a person is using it.
        (kolu.home / ".claude/.last-cleanup").unlink(missing_ok=True)
        return kolu.create("--", name, "-p", f"plums mock:until={kolu.home}/never", cwd=agents.project)

    terminal = agents.start(name)
    session = agents.say(terminal, "apples")
    until(lambda: "You said: apples" in copied(kolu, terminal, session), "the first copy")
    if how == "sleep":
        assert "notice" not in kolu.json("sleep", terminal)
        kolu("stop")
    else:
        kolu.cut_power()
    age(*transcripts(kolu.home, session), *transcripts(kolu.machine, session))

    other = start_another()
    until(lambda: not transcripts(kolu.home, session), "the agent's clean-up")
    kolu("kill", other)

    assert "notice" not in kolu.json("wake", terminal)
    assert agents.say(terminal, "pears") == session
    assert any("apples" in str(request) and "pears" in str(request) for request in agents.model.requests)
    assert any("apples" in path.read_text() for path in transcripts(kolu.home, session))
