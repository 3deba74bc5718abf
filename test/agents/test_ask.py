"""Prompts for the real agents: submitted once, never into a dialog or a draft, and answered by their own turn."""
import json

import pytest

from harness import until
from scripts import CLASSIC, REPOSITORY, run_script
from standins import KINDS

each_agent = pytest.mark.parametrize("name", KINDS)


def test_the_classic_script_runs_unchanged_on_claude(kolu, agents):
    assert "You said: fix the parser" in run_script(kolu, REPOSITORY + CLASSIC, agents.project)


@each_agent
def test_each_ask_gets_its_own_turns_reply(kolu, agents, name):
    terminal = kolu.create("--", name, cwd=agents.project)
    if name == "opencode":  # on a busy machine, it starts too slowly for kolu to hold the input
        agents.reach(terminal, "waiting")

    def ask(prompt, **options):
        result = kolu.json("ask", terminal, *prompt, **options)
        assert result["source"] == "transcript", result
        return result["reply"].strip()
    assert ask(["one"]) == "You said: one"
    assert ask(["two"]) == "You said: two"
    brief = "\n".join(f"line {n} of a long brief, thé end" for n in range(60))
    assert brief in ask([], input="\ufeff" + brief.replace("\n", "\r\n") + "\r\n")

    askers = {word: kolu.start("ask", terminal, word) for word in ("red", "green", "blue")}
    assert {word: asker.communicate()[0] for word, asker in askers.items()} == {w: f"You said: {w}\n" for w in askers}

    asker = kolu.start("ask", terminal, f"slow mock:until={kolu.home}/1")
    until(lambda: "slow mock:until" in json.dumps(agents.model.requests[-1]), "the request")
    kolu.crash("padi")
    kolu.crash("kaval")
    (kolu.home / "1").touch()
    assert asker.communicate()[0] == f"You said: slow mock:until={kolu.home}/1\n"


@each_agent
def test_a_draft_and_a_dialog_are_left_alone(kolu, agents, name):
    terminal = agents.start(name)
    kolu("send", terminal, "half a thought")
    assert "half-written" in kolu.refusal("ask", terminal, "never")
    kolu("send", terminal, "--key", "C-u")

    assert "touch mock-ran" in kolu("ask", terminal, "mock:tool", status=4)
    assert kolu.json("ask", terminal, "never", status=4)["submitted"] is False
    assert "awaits an answer" in kolu.refusal("send", terminal, "--submit", "1")
    agents.answer(terminal, "Escape")
    agents.reach(terminal, "waiting")
    assert not (agents.project / "mock-ran").exists()

    kolu("send", terminal, "--submit", "afterwards")
    assert "You said: afterwards" in kolu("debrief", terminal, "--quiet", 1000)
    assert '"never"' not in json.dumps(agents.model.requests)


@each_agent
def test_an_agent_whose_window_has_lost_the_focus_is_still_asked(kolu, agents, name):
    terminal = agents.start(name)
    kolu("send", terminal, "--no-paste", input="\x1b[O")
    kolu("wait", terminal, "--until", "idle:1000")
    assert kolu("ask", terminal, "anyone there") == "You said: anyone there\n"
    kolu("send", terminal, "--paste", "half\na thought")
    until(lambda: agents.box(terminal) == "draft")


@each_agent
def test_a_dialog_can_be_answered_as_soon_as_it_is_reported(kolu, agents, name):
    terminal = agents.start(name)
    kolu("ask", terminal, "mock:tool", status=4)
    kolu("send", terminal, "--key", "Enter")
    until((agents.project / "mock-ran").exists, lambda: kolu("snapshot", terminal))
