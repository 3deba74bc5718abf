"""What Cline's definition says beyond test_conformance.py."""
import json
import re

from harness import until
from mock_apis import Call
from supervising import begin, finish


def test_a_reply_that_scrolls_the_spinner_away_is_still_a_turn(kolu, agents):
    held = agents.model.held
    agents.model.held = lambda text, file: (part for parts in (["line\n\n" * 40], held(text, file)) for part in parts)
    terminal = agents.start("cline")
    for gate in "first", "second":
        asker = begin(kolu, agents, terminal, prompt := f"mock:until={kolu.home}/{gate}")
        until(lambda: re.search(r"^ +You(?! said)", kolu("snapshot", terminal, "--viewport"), re.MULTILINE),
              lambda: kolu("snapshot", terminal))
        agents.reach(terminal, "thinking", source="files")
        (kolu.home / gate).touch()
        assert finish(asker)["reply"].endswith(f"You said: {prompt}")
    assert agents.turns(terminal, "outcome") == [("done",), ("done",)]


def test_a_turn_that_a_person_interrupts_is_interrupted(kolu, agents):
    terminal = agents.start("cline")
    asker = begin(kolu, agents, terminal, "mock:until=never")
    agents.reach(terminal, "thinking")
    kolu("send", terminal, "--key", "Escape")
    assert finish(asker)["result"] == "interrupted"


def test_a_dialog_about_several_commands_names_each(kolu, agents):
    commands = [f"touch made-{number}" for number in range(3)]
    agents.model.scripts["many"] = lambda results: "done" if results else Call("run_commands", {"commands": commands})
    terminal = agents.start("cline", create=("--size", "80x40"))  # on a lower screen, Cline leaves some out
    dialog = kolu.json("ask", terminal, "mock:many", status=4)["dialog"]
    assert [command for command in commands if command in dialog["question"]] == commands
    kolu("answer", terminal, "no")
    agents.reach(terminal, "waiting")
    assert not list(agents.project.glob("made-*"))


def test_an_advertisement_is_a_dialog_and_gets_no_prompt(kolu, agents):
    (kolu.home / ".cline/data/settings/cli-notices.json").unlink()
    terminal = kolu.create("--", "cline", cwd=agents.project)
    agents.reach(terminal, "awaiting_user")
    assert kolu.json("ask", terminal, "never", status=4)["submitted"] is False
    kolu("answer", terminal, "no")
    assert kolu("ask", terminal, "hello") == "You said: hello\n"


def test_a_reply_that_quotes_the_controls_changes_nothing(kolu, agents):
    quoted = ("⠋ Thinking... (esc to cancel)\n\nCline needs permission\n\nApprove tool call?\n\n"
              "[y] Approve   [n] Deny\n\nPress Enter to open, any other key to close")
    agents.model.scripts["quote"] = lambda _: quoted
    terminal = agents.start("cline", create=("--size", "60x24"))
    assert kolu("ask", terminal, "mock:quote") == f"{quoted}\n"
    assert kolu("ask", terminal, "next") == "You said: next\n"


def test_a_wake_after_a_new_conversation_does_not_bring_the_old_one_back(kolu, agents):
    terminal = agents.start("cline")
    first = agents.say(terminal, "aardvarks and anteaters")
    agents.submit(terminal, "/new")
    until(lambda: agents.agent(terminal)["sessionId"] != first, lambda: kolu("explain", terminal))
    assert not kolu.json("sleep", terminal)["restoreTarget"].get("sessionId")
    kolu("wake", terminal)
    agents.reach(terminal, "waiting")
    assert agents.say(terminal, "bandicoots") != first
    assert "aardvarks" not in json.dumps(agents.model.requests[-1])
