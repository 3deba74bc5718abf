"""test/e2e/supervising.py with the real agents, and what only some of them do."""
from harness import until
from supervising import *  # noqa: F401,F403
from supervising import settle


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
