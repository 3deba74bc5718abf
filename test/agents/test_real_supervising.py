"""test/e2e/supervising.py with the real agents, and what only some of them do."""
import json
import re

import pytest

from harness import until
from mock_apis import Call
from setups import QUESTION, SETUPS
from supervising import *  # noqa: F401,F403
from supervising import settle

del test_a_question_is_answered_by_number_or_in_words  # noqa: F821 (test_conformance.py has it)


def test_claude_is_asked_while_its_server_runs(kolu, agents):
    terminal = agents.start("claude")
    kolu("ask", terminal, f"mock:serve={kolu.home}/stop", status=4)
    settle(kolu, terminal)
    assert agents.agent(terminal)["background"] == 1
    assert kolu("ask", terminal, "meanwhile") == "You said: meanwhile\n"
    assert agents.reach(terminal, "waiting")["background"] == 1
    (kolu.home / "stop").touch()
    until(lambda: agents.turns(terminal, "prompt", "outcome")[1:] == [("meanwhile", "done"), (None, "done")],
          lambda: agents.turns(terminal))
    agents.reach(terminal, "waiting", background=0)


def test_a_prompt_that_claude_puts_back_in_its_box_is_cleared(kolu, agents):
    agents.model.scripts["silent"] = lambda _: agents.model.closing.wait() and "late"
    terminal = agents.start("claude")
    asker = kolu.start("ask", terminal, "two\nlines mock:silent")
    until(agents.received)
    kolu("interrupt", terminal)
    assert asker.wait() == 6 and agents.box(terminal) == "empty"
    assert kolu("ask", terminal, "next") == "You said: next\n"
    assert agents.turns(terminal, "outcome") == [("interrupted",), ("done",)]


def test_a_prompt_that_claude_takes_with_a_tools_result_has_a_turn_of_its_own(kolu, agents):
    terminal = agents.start("claude")
    kolu("ask", terminal, f"mock:tool={kolu.home}/go", status=4)
    kolu("answer", terminal, "yes")
    kolu("send", terminal, "--submit", "change course")
    (kolu.home / "go").touch()
    kolu("wait", terminal, "--until", "waiting")
    assert agents.turns(terminal, "outcome") == [("interrupted",), ("done",)]
    assert agents.turns(terminal)[1]["prompt"] == "change course"


def test_codexs_own_menu_is_a_dialog(kolu, agents, repo):
    terminal = agents.start("codex")
    kolu("ask", terminal, "one")
    kolu("send", terminal, "--submit", "/new")
    dialog = agents.reach(terminal, "awaiting_user")["dialog"]
    assert dialog["question"] == "Where should the new conversation run?"
    assert dialog["choices"][0]["label"] == "Use current Git worktree"
    kolu("answer", terminal, "1")
    assert kolu("ask", terminal, "two") == "You said: two\n"
    first, second = agents.turns(terminal, "sessionId")
    assert first != second


def test_the_trust_dialogs_hold_a_queued_prompt_until_they_are_answered(kolu, agents):
    for name in ("claude", "codex"):
        folder = kolu.home / f"untrusted-{name}"
        (folder / ".git").mkdir(parents=True)
        (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
        terminal = kolu.create("--prompt", f"hello {name}", "--", name, cwd=folder)
        assert "Trust this folder?" in agents.reach(terminal, "awaiting_user")["question"]
        assert agents.turns(terminal) == [] and "no choice that means yes" in kolu.refusal("answer", terminal, "yes")
        choices = agents.agent(terminal)["dialog"]["choices"]
        kolu("answer", terminal, next(each["number"] for each in choices if each["label"].startswith(("Yes", "Trust"))))
        settle(kolu, terminal)
        assert agents.turns(terminal, "reply") == [(f"You said: hello {name}",)]


def test_geminis_trust_dialog_only_delays_a_queued_prompt(kolu, agents):
    settings = kolu.home / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace('{"enabled": false}}', '{"enabled": true}}', 1))
    terminal = kolu.create("--prompt", "hello", "--", "gemini", cwd=agents.project)
    assert "trust" in agents.reach(terminal, "awaiting_user")["question"]
    kolu("answer", terminal, "1", status=None)  # the dialog stays while Gemini CLI restarts
    until(lambda: agents.turns(terminal, "prompt", "outcome") == [("hello", "done")],
          lambda: kolu.run("queue", terminal).stderr + kolu("snapshot", terminal) + str(kolu.record(terminal)))


def test_a_prompt_is_recorded_as_it_was_given(kolu, agents, repo, terminal):
    (repo.path / "notes").write_text("what the file holds\n")
    prompts = ["review\n\n  this\nand\nthat", "look at @notes please", " ".join(f"word{n}" for n in range(400))]
    for prompt in prompts:
        kolu("ask", terminal, prompt)
    assert agents.turns(terminal, "prompt") == [(prompt,) for prompt in prompts]


def test_a_question_shows_both_ends_of_a_long_command_and_its_line_breaks(kolu, agents, name, terminal):
    command = f"touch FIRST\necho {' '.join(f'word{n}' for n in range(300))} >out; touch LAST"
    agents.model.scripts["long"] = lambda results: "ok" if results else SETUPS[name].shell_call(command)
    dialog = kolu.json("ask", terminal, "mock:long", status=4)["dialog"]
    assert re.search(r"touch FIRST ⏎ echo word0 .* \[…\] .* touch LAST", dialog["question"]), dialog
    kolu("wait", terminal, "--until", "awaiting", "--settled", 1000)
    assert kolu.json("answer", terminal, "yes", "--dialog", dialog["id"])["closed"]


@pytest.mark.parametrize("name", ["claude", "gemini", "opencode"])
def test_a_form_with_checkboxes_is_filled_in_and_submitted(kolu, agents, name, terminal):
    tool, flag = {"claude": ("AskUserQuestion", "multiSelect"), "gemini": ("ask_user", "multiSelect"),
                  "opencode": ("question", "multiple")}[name]
    questions = [QUESTION | {"question": f"Q{n}?", flag: n == 2} | ({"type": "choice"} if name == "gemini" else {})
                 for n in (1, 2)]
    agents.model.scripts["form"] = lambda results: "thanks" if results else Call(tool, {"questions": questions})
    kolu("ask", terminal, "mock:form", status=4)
    for choice, closes in ((1, True), (2, False), (0, True), (1, True)):
        dialog = agents.reach(terminal, "awaiting_user")["dialog"]
        answer = kolu.run("answer", terminal, choice, "--dialog", dialog["id"], "--json", status=None)
        assert json.loads(answer.stdout or "{}").get("closed") == closes, answer.stderr + kolu("snapshot", terminal)
    kolu("wait", terminal, "--until", "waiting")
    assert re.search("Red.*Blue", agents.last_answer())


def test_claudes_plan_takes_feedback(kolu, agents):
    def plan(results):
        if results:
            return Call("ExitPlanMode", {}) if len(results) == 1 else "planned"
        path = re.search(r"/[^ \"`]*\.claude/plans/[\w-]+\.md", json.dumps(agents.model.requests[-1]))[0]
        return Call("Write", {"file_path": path, "content": "# Plan\n1. First this\n2. Then that\n"})
    agents.model.scripts["plan"] = plan
    terminal = agents.start("claude", "--permission-mode", "plan")
    kolu("ask", terminal, "mock:plan", status=4)
    assert kolu.json("answer", terminal, "--text", "make it smaller")["closed"]
    kolu("wait", terminal, "--until", "waiting")
    assert "make it smaller" in json.dumps(agents.model.requests[-1])


def test_a_queued_command_goes_once_and_returns_no_other_turns_reply(kolu, agents, name, terminal):
    kolu("ask", terminal, "the first thing")
    result = kolu.run("ask", terminal, "/compress" if name == "gemini" else "/compact", status=None)
    assert result.returncode in (0, 5) and "You said: the first thing" not in result.stdout, result
    kolu("ask", terminal, "--no-wait", "/quit" if name == "gemini" else "/exit")
    agents.lose(terminal)
    until(lambda: kolu.json("queue", terminal) == [])
    assert agents.attention(terminal) in (None, "finished")


def test_what_a_shell_command_of_claudes_changes_at_once_is_in_its_diff(kolu, agents, repo):
    terminal = agents.start("claude", cwd=repo.path)
    assert kolu.json("ask", terminal, "!echo 1 >made")["changes"] == {"files": 1, "added": 1, "removed": 0}
    assert agents.turns(terminal, "prompt") == [("!echo 1 >made",)]


def test_a_short_command_of_two_lines_is_not_shown_as_one(kolu, agents, name, terminal):
    agents.model.scripts["two"] = lambda results: "ok" if results else SETUPS[name].shell_call("touch A\ntouch B")
    assert "touch A ⏎ touch B" in kolu.json("ask", terminal, "mock:two", status=4)["dialog"]["question"]


def test_a_gemini_whose_empty_conversation_another_has_deleted_still_has_its_turns(kolu, agents):
    terminal = agents.start("gemini")
    (chat,) = until(lambda: list(kolu.home.glob(".gemini/tmp/*/chats/*")))
    agents.start("gemini")
    until(lambda: not chat.exists())
    assert kolu.json("ask", terminal, "the first thing")["source"] == "transcript"
    assert agents.turns(terminal, "reply") == [("You said: the first thing",)]
    assert kolu.json("sleep", terminal)["restoreTarget"]["kind"] == "fresh"
