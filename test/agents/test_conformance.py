"""What kolu promises of every agent that it knows. Each test runs unchanged for each agent in setups.py."""
import json

import pytest

from harness import until
from setups import SETUPS
from supervising import begin, finish


@pytest.fixture(params=SETUPS)
def name(request):
    if reason := SETUPS[request.param].cannot.get(request.function.__name__.removeprefix("test_")):
        pytest.skip(reason)
    return request.param


@pytest.fixture
def terminal(name, agents):
    return agents.start(name)


def converse(agents, terminal, prompt):
    """Run one turn, and return the conversation's id."""
    assert agents.kolu("ask", terminal, prompt) == f"You said: {prompt}\n"
    return until(lambda: agents.agent(terminal).get("sessionId"), lambda: agents.kolu("explain", terminal))


def remembered(agents, *words):
    """Return those of the words that the model's latest request contains."""
    return [word for word in words if word in json.dumps(agents.model.requests[-1])]


def next_dialog(kolu, terminal):
    """Wait until the agent has a dialog, and return it; or until its turn is over, and return None."""
    return kolu.json("wait", terminal, "--until", "awaiting,waiting")["agent"].get("dialog")


def test_start(kolu, agents, name, terminal):
    assert agents.agent(terminal)["kind"] == SETUPS[name].kind
    assert agents.turns(terminal) == [] and agents.attention(terminal) is None
    until(lambda: agents.box(terminal) == "empty", lambda: kolu("snapshot", terminal))
    kolu("send", terminal, "half a thought")
    until(lambda: agents.box(terminal) == "draft", lambda: kolu("snapshot", terminal))
    assert "half-written" in kolu.refusal("ask", terminal, "never") and agents.received() == []


def test_turn(kolu, agents, terminal):
    first = kolu.json("ask", terminal, "two\nlines")
    assert (first["reply"], first["source"]) == ("You said: two\nlines", "transcript")

    asker = begin(kolu, agents, terminal, slow := f"mock:until={kolu.home}/go")
    agents.reach(terminal, "thinking")
    (kolu.home / "go").touch()
    assert finish(asker)["reply"] == f"You said: {slow}"
    assert kolu("reply", terminal) == f"You said: {slow}\n"

    agent = agents.reach(terminal, "waiting", totalTokens=240, model=agents.model.requests[-1]["model"])
    assert agent["sessionId"] and agents.received() == ["two\nlines", slow]
    assert agents.turns(terminal, "prompt", "reply", "outcome", "tokens", "sessionId") == [
        (prompt, f"You said: {prompt}", "done", 120, agent["sessionId"]) for prompt in agents.received()]


def test_tool(kolu, agents, name, terminal):
    kolu("ask", terminal, "--no-wait", "mock:tool=go")
    if "permission" not in SETUPS[name].cannot:
        kolu("answer", terminal, "yes", "--dialog", next_dialog(kolu, terminal)["id"])
    until((agents.project / "mock-ran").exists, lambda: kolu("snapshot", terminal))
    agents.reach(terminal, "tool_use")
    (agents.project / "go").touch()
    assert next_dialog(kolu, terminal) is None
    assert agents.turns(terminal, "reply", "outcome", "tokens") == [("You said: mock:tool=go", "done", 240)]


def test_permission(kolu, agents, terminal):
    made = agents.project / "mock-ran"
    for answer in "yes", "no":  # in this order, to show that "yes" did not mean "always"
        dialog = kolu.json("ask", terminal, "mock:tool", status=4)["dialog"]
        assert "touch mock-ran" in dialog["question"] and agents.attention(terminal) == "question"
        assert kolu.json("ask", terminal, "never", status=4)["submitted"] is False and not made.exists()
        assert kolu.json("answer", terminal, answer, "--dialog", dialog["id"])["closed"]
        assert next_dialog(kolu, terminal) is None
        assert made.exists() == (answer == "yes")
        made.unlink(missing_ok=True)
    converse(agents, terminal, "afterwards")
    # A refusal ends the turn of most agents. The others tell the model, which goes on.
    assert agents.turns(terminal, "outcome") in ([("done",), (refused,), ("done",)]
                                                 for refused in ("interrupted", "done"))


def test_question(kolu, agents, name, terminal):
    for answer, given in (["2"], "Blue"), (["--text", "Sea green"], "Sea green"):
        dialog = kolu.json("ask", terminal, "mock:ask", status=4)["dialog"]
        assert "Which colour?" in dialog["question"]
        assert [choice["label"] for choice in dialog["choices"]][:2] == ["Red", "Blue"]
        assert "no choice that means yes" in kolu.refusal("answer", terminal, "yes")
        assert kolu.json("answer", terminal, *answer, "--dialog", dialog["id"])["closed"]
        if review := next_dialog(kolu, terminal):  # an agent may show the answers before it sends them
            assert review["choices"][0]["label"] == SETUPS[name].submit
            kolu("answer", terminal, "1", "--dialog", review["id"])
            assert next_dialog(kolu, terminal) is None
        assert given in agents.last_answer()
    assert agents.turns(terminal, "outcome") == [("done",), ("done",)]


def test_interrupt(kolu, agents, terminal):
    # Some agents put the prompt back in the box: always, or only if the reply has not begun.
    agents.model.scripts["silent"] = lambda _: agents.model.closing.wait() and "late"
    for prompt in "a reply that\nhas begun mock:until=never", "one that\nhas not mock:silent":
        asker = begin(kolu, agents, terminal, prompt)
        assert kolu.json("interrupt", terminal)["interrupted"]
        assert agents.box(terminal) == "empty"
        result = finish(asker)
        assert (result["status"], result["result"], result.get("reply")) == (6, "interrupted", None)
    assert not kolu.json("interrupt", terminal)["interrupted"]
    converse(agents, terminal, "afterwards")
    assert agents.turns(terminal, "outcome") == [("interrupted",), ("interrupted",), ("done",)]


def test_failure(kolu, agents, terminal):
    failed = kolu.run("ask", terminal, "mock:fail", status=6)
    assert failed.stdout == "" and "scripted failure" in failed.stderr
    assert agents.attention(terminal) == "failed"
    converse(agents, terminal, "afterwards")
    assert agents.turns(terminal, "outcome") == [("failed",), ("done",)]


def test_crash(kolu, agents, terminal):
    session = converse(agents, terminal, "apples")
    asker = begin(kolu, agents, terminal, f"mock:until={kolu.home}/go")
    agents.reach(terminal, "thinking")
    agents.kill(terminal)
    assert finish(asker)["status"] == 3 and agents.attention(terminal) == "crashed"
    assert agents.turns(terminal, "outcome") == [("done",), ("crashed",)]
    assert "kolu wake" in kolu.refusal("ask", terminal, "touch OOPS")

    (kolu.home / "go").touch()  # an agent with a server of its own is still in that turn
    kolu("wake", terminal)
    agents.reach(terminal, "waiting", sessionId=session)
    assert converse(agents, terminal, "pears") == session and remembered(agents, "apples")
    assert not (agents.project / "OOPS").exists()


def test_two_in_one_directory(kolu, agents, name):
    terminals = {word: agents.start(name) for word in ("aardvark", "bandicoot")}
    # The later one is asked first, so that the order of their files says nothing.
    sessions = {word: converse(agents, terminals[word], word) for word in reversed(terminals)}
    assert len(set(sessions.values())) == 2
    kolu.crash("padi")
    for word, terminal in terminals.items():
        agents.reach(terminal, "waiting", sessionId=sessions[word])
        assert converse(agents, terminal, "again") == sessions[word] and remembered(agents, *terminals) == [word]
        assert agents.turns(terminal, "prompt") == [(word,), ("again",)]


def test_sleep_and_wake(kolu, agents, terminal):
    session = converse(agents, terminal, "apples")
    for _ in range(2):  # the second time, it has been resumed and not prompted
        assert kolu.json("sleep", terminal)["restoreTarget"]["sessionId"] == session
        assert kolu("reply", terminal) == "You said: apples\n"
        assert "notice" not in kolu.json("wake", terminal)
        agents.reach(terminal, "waiting", sessionId=session)
    assert converse(agents, terminal, "pears") == session and remembered(agents, "apples")
    assert agents.turns(terminal, "prompt", "outcome") == [("apples", "done"), ("pears", "done")]


def test_resume_after_a_power_cut(kolu, agents, terminal):
    session = converse(agents, terminal, "apples")
    until(lambda: (kolu.machine / "screens" / terminal).exists()
          and kolu.record(terminal).get("restoreTarget", {}).get("sessionId") == session, "the terminal to be saved")
    kolu.cut_power()
    assert kolu.record(terminal)["state"] == "parked"
    assert kolu("restore").split() == [terminal]
    agents.reach(terminal, "waiting", sessionId=session)
    assert converse(agents, terminal, "pears") == session and remembered(agents, "apples")
    assert agents.turns(terminal, "prompt", "outcome") == [("apples", "done"), ("pears", "done")]
