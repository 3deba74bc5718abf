"""The OSC 7577 reports of a real program are understood."""
import pytest

from harness import until
from test_restore import stored


@pytest.mark.parametrize("how", ["given", "typed"])
def test_pi_reports_its_session_and_clears_it_when_it_is_quit(kolu, agents, how):
    def saved():
        fields = (stored(kolu, terminal, "program") or b"").decode().split("\0")
        return dict(field.split("=", 1) for field in fields if field)

    def say(words, since=0):
        kolu.see(terminal, "mock", since)  # the model's name, in its footer
        kolu("send", terminal, "--paste", "--", words)
        kolu.see(terminal, words, since)
        agents.press(terminal, "Enter", lambda: f"You said: {words}" in kolu("snapshot", terminal))

    if how == "given":
        terminal = kolu.create("--", "pi", cwd=agents.project)
    else:
        terminal = kolu.shell(cwd=agents.project)
        kolu.type(terminal, "pi")
    say("apples")
    command = until(lambda: saved().get("command"), "Pi's report")
    (transcript,) = kolu.home.glob(".pi/agent/sessions/*/*.jsonl")
    assert command.endswith(f"pi --session {transcript.stem.split('_')[-1]}") and "refusal" not in saved()

    since = kolu.json("sleep", terminal)["offset"]
    assert "notice" not in kolu.json("wake", terminal)
    say("pears", since)
    assert any("apples" in str(request) and "pears" in str(request) for request in agents.model.requests)
    until(lambda: saved().get("owner_pid"), "the new Pi's report")
    assert saved()["command"].endswith(command) and "refusal" not in saved()

    kolu("send", terminal, "--key", "C-d")
    until(lambda: "command" not in saved(), "the report to go")
