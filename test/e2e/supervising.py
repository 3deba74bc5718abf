"""What must hold of supervising any agent. test_supervising.py runs these with the stand-ins, and
test/agents/test_real_supervising.py with the real agents. Each takes an agent in a repository of its own."""
import json
import re

import pytest

from harness import until
from repos import Repo
from standins import KINDS
from watching import Feed


@pytest.fixture(params=KINDS)
def name(request):
    return request.param


@pytest.fixture
def repo(kolu, agents):
    path = kolu.home / "project"
    if path.exists():
        path.rmdir()
    return Repo.new(kolu, "project")


@pytest.fixture
def terminal(agents, repo, name):
    return agents.start(name, cwd=repo.path)


def begin(kolu, agents, terminal, prompt, *flags):
    """Start an ask, and wait until the model has the prompt."""
    asker = kolu.start("ask", terminal, "--json", *flags, prompt)
    until(lambda: prompt in agents.received(), lambda: f"{prompt}\n{kolu('snapshot', terminal)}")
    return asker


def finish(asker):
    return json.loads(asker.communicate()[0]) | {"status": asker.returncode}


def settle(kolu, terminal):
    """Allow whatever is asked, until the agent and its queue are done."""
    while dialog := kolu.json("wait", terminal, "--until", "awaiting,waiting")["agent"].get("dialog"):
        assert kolu.json("answer", terminal, "yes", "--dialog", dialog["id"])["closed"]


def test_every_turn_is_kept_whoever_typed_it(kolu, agents, repo, terminal):
    assert agents.turns(terminal) == [] and agents.attention(terminal) is None
    assert kolu("ask", terminal, "the first thing") == "You said: the first thing\n"
    assert agents.attention(terminal) is None  # the asker has seen it
    agents.submit(terminal, "then mock:write=notes")
    until(lambda: len(agents.turns(terminal)) == 2)
    settle(kolu, terminal)
    assert agents.attention(terminal) == "finished"

    first, second = agents.turns(terminal)
    assert (first["number"], first["prompt"], first["reply"], first["outcome"], first["by"]) == (
        1, "the first thing", "You said: the first thing", "done", "script")
    assert first["startedAt"] <= first["endedAt"] <= second["startedAt"] <= second["endedAt"]
    assert first["changes"] == {"files": 0, "added": 0, "removed": 0}
    assert [second["changes"][key] for key in ("files", "added", "removed")] == [1, 1, 0]
    agent = agents.agent(terminal)
    assert first["sessionId"] == second["sessionId"] == agent["sessionId"] != ""
    assert first["tokens"] in (120, 1120) and agent["totalTokens"] == first["tokens"] + second["tokens"]
    assert "+" + (repo.path / "notes").read_text() in kolu("diff", terminal, "--turn", 2)

    kolu("sleep", terminal)
    assert kolu("reply", terminal) == "You said: then mock:write=notes\n" and agents.attention(terminal) is None
    kolu.cut_power()
    kolu("wake", terminal)
    kolu("ask", terminal, "last")
    assert agents.turns(terminal)[:2] == [first, second] and len(agents.turns(terminal)) == 3
    assert [line for line in kolu("grep", "first thing$").splitlines() if ":turn " in line] == [
        f"{terminal[:8]}:turn 1:the first thing", f"{terminal[:8]}:turn 1:You said: the first thing"]


def test_a_failure_and_an_interrupt_are_no_answer(kolu, agents, terminal):
    failed = kolu.run("ask", terminal, "mock:fail", status=6)
    assert failed.stdout == "" and "scripted failure" in failed.stderr
    assert "scripted failure" in kolu.record(terminal)["attention"]["detail"]
    assert re.search(r"waiting · failed", kolu("ls")) and kolu.json("inbox") == []
    assert "inbox --all" in kolu.run("inbox").stderr
    assert [entry["attention"]["reason"] for entry in kolu.json("inbox", "--all")] == ["failed"]

    asker = begin(kolu, agents, terminal, "a long\nprompt mock:until=never")
    # The turn has no number until the agent has written it down, which can be after it has asked the model.
    assert {"turn": 2, **kolu.json("interrupt", terminal)} == {"id": terminal, "interrupted": True, "turn": 2}
    assert agents.box(terminal) == "empty"
    result = finish(asker)
    assert (result["status"], result["result"], result.get("reply")) == (6, "interrupted", None)
    assert not kolu.json("interrupt", terminal)["interrupted"] and agents.attention(terminal) is None
    assert kolu("ask", terminal, "well") == "You said: well\n"
    assert agents.turns(terminal, "outcome") == [("failed",), ("interrupted",), ("done",)]


def test_a_rate_limit_needs_attention(kolu, agents, terminal):
    feed = Feed(kolu, "--states", "awaiting,waiting")
    asker = begin(kolu, agents, terminal, f"mock:limit={kolu.home}/lifted")
    until(lambda: agents.attention(terminal) == "limited", lambda: kolu("snapshot", terminal))
    until(lambda: any(event.get("attention", {}).get("reason") == "limited" for event in feed.events))
    (kolu.home / "lifted").touch()
    result = finish(asker)
    # Codex gives up at once, and the others go on when they can.
    assert (result["result"], agents.attention(terminal)) in [("answered", None), ("failed", "limited")]


def test_an_ask_never_gets_the_reply_to_a_prompt_that_was_typed_during_it(kolu, agents, terminal):
    one = f"ONE mock:until={kolu.home}/go"
    asker = begin(kolu, agents, terminal, one)
    kolu("send", terminal, "--submit", "TWO")
    (kolu.home / "go").touch()
    result = finish(asker)
    assert (result["result"], result.get("reply")) in [("answered", f"You said: {one}"), ("interrupted", None)]
    until(lambda: agents.turns(terminal, "prompt", "reply", "outcome")[1:] == [("TWO", "You said: TWO", "done")],
          lambda: agents.turns(terminal))


def test_a_prompt_for_a_dead_agent_never_reaches_its_shell(kolu, agents, repo, terminal):
    kolu("ask", terminal, "remember this")
    session = agents.agent(terminal)["sessionId"]
    feed = Feed(kolu, "--states", "awaiting,waiting")
    feed.see(state="waiting")
    asker = begin(kolu, agents, terminal, f"mock:until={kolu.home}/late")
    kolu("ask", terminal, "--no-wait", "queued")
    agents.kill(terminal)
    for verb in (("send", "--submit"), ("ask",), ("ask", "--no-wait")):
        assert f"kolu wake {terminal[:8]}" in kolu.refusal(*verb, terminal, "touch OOPS; go on")
    assert (finish(asker)["status"], agents.turns(terminal, "outcome")) == (3, [("done",), ("crashed",)])
    assert feed.see(state="crashed")["outcome"] == "crashed" and "· crashed" in kolu("ls")
    assert [entry["attention"]["reason"] for entry in kolu.json("inbox", "--all")] == ["crashed"]

    kolu("exec", terminal, "--", "true")
    kolu.crash("padi")
    assert "kolu wake" in kolu.refusal("send", terminal, "--submit", "touch OOPS")
    (kolu.home / "late").touch()
    kolu("wake", terminal)
    settle(kolu, terminal)
    assert agents.turns(terminal, "prompt", "outcome", "sessionId")[-1] == ("queued", "done", session)
    assert not (repo.path / "OOPS").exists() and agents.received().count("queued") == 1


def test_a_dialog_is_data_and_only_that_one_is_answered(kolu, agents, repo, terminal):
    assert "no dialog" in kolu.refusal("answer", terminal, "yes")
    dialog = kolu.json("ask", terminal, "mock:tool", status=4)["dialog"]
    assert "touch mock-ran" in dialog["question"] and agents.attention(terminal) == "question"
    assert [choice["number"] for choice in dialog["choices"]][:3] == [1, 2, 3]
    assert "touch mock-ran" in kolu("debrief", terminal, "--quiet", 1500)
    kolu.crash("padi")
    kolu("send", terminal, "--key", "Right" if agents.agent(terminal)["kind"] == "opencode" else "Down")  # "always"
    kolu("wait", terminal, "--until", "awaiting", "--settled", 300)
    assert agents.agent(terminal)["dialog"] == dialog
    kolu("resize", terminal, "100x30")
    kolu("wait", terminal, "--until", "awaiting", "--settled", 500)
    assert agents.agent(terminal)["dialog"]["id"] == dialog["id"]
    assert "its choices are 1 (" in kolu.refusal("answer", terminal, "9")
    assert "takes no text" in kolu.refusal("answer", terminal, "--text", "maybe")
    answered = kolu.json("answer", terminal, "yes", "--dialog", dialog["id"])
    assert answered["closed"] and answered["choice"] == dialog["choices"][0]["label"]
    kolu("wait", terminal, "--until", "waiting")

    again = kolu.json("ask", terminal, "mock:tool", status=4)["dialog"]  # so that was not "always"
    assert again["question"] == dialog["question"]
    assert f"dialog {again['id']} now asks" in kolu.refusal("answer", terminal, "yes", "--dialog", dialog["id"])
    kolu("answer", terminal, "no")
    kolu("wait", terminal, "--until", "waiting")
    assert agents.turns(terminal, "outcome") == [("done",), ("interrupted",)]


def test_a_question_is_answered_by_number_or_in_words(kolu, agents, terminal):
    for answer, given in ((["2"], "Blue"), (["--text", "Sea green"], "Sea green")):
        dialog = kolu.json("ask", terminal, "mock:ask", status=4)["dialog"]
        assert "Which colour?" in dialog["question"]
        assert [choice["label"] for choice in dialog["choices"]][:2] == ["Red", "Blue"]
        assert "no choice that means yes" in kolu.refusal("answer", terminal, "yes")
        assert kolu.json("answer", terminal, *answer)["closed"]
        kolu("wait", terminal, "--until", "waiting")
        assert given in agents.last_answer()
    assert agents.turns(terminal, "outcome") == [("done",), ("done",)]


def test_a_blinking_dot_does_not_defeat_a_guarded_key(kolu, agents, terminal):
    kolu("ask", terminal, "mock:tool", status=4)
    kolu("wait", terminal, "--until", "awaiting", "--settled", 1000)
    hashes = set()
    for _ in range(10):  # a report of focus means nothing in a dialog
        hashes.add(screen := kolu.json("snapshot", terminal)["hash"])
        kolu("wait", terminal, "--until", "idle:170", "--timeout", 200, status=None)
        kolu("send", terminal, "--no-paste", "--if-screen", screen, input="\x1b[I")
    kolu("answer", terminal, "no")
    kolu("ask", terminal, "mock:ask", status=4)
    for screen in hashes:
        assert "no longer has that hash" in kolu.refusal("send", terminal, "--key", "Enter", "--if-screen", screen)


def test_queued_prompts_go_once_and_in_order_and_hold_after_a_failure(kolu, agents, repo, name):
    terminal = kolu.create("--prompt", "one mock:tool", "--", name, cwd=repo.path)
    prompts = ["one mock:tool", "two", "never", "mock:fail", "three\nlines\nlong"]
    assert [kolu.json("ask", terminal, "--no-wait", prompt)["ticket"] for prompt in prompts[1:]] == [2, 3, 4, 5]
    kolu("wait", terminal, "--until", "awaiting")
    assert [prompt["ticket"] for prompt in kolu.json("queue", terminal, "--cancel", 3)] == [2, 4, 5]
    assert "dialog" in kolu.run("queue", terminal).stderr
    kolu.crash("padi")
    settle(kolu, terminal)
    assert agents.attention(terminal) == "failed" and "held" in kolu.run("queue", terminal).stderr

    kolu("send", terminal, "half a thought")
    until(lambda: agents.box(terminal) == "draft")
    kolu("seen", terminal)
    assert "half-written" in kolu.run("queue", terminal).stderr
    kolu("send", terminal, "--key", "C-u")
    assert kolu("ask", terminal, "after the queue") == "You said: after the queue\n"
    assert agents.turns(terminal, "ticket", "prompt") == [
        *((n + 1, prompt) for n, prompt in enumerate(prompts) if prompt != "never"), (None, "after the queue")]
    assert list(dict.fromkeys(agents.received())) == [*prompts[:2], *prompts[3:], "after the queue"]
    assert kolu("reply", terminal, "--ticket", 2) == "You said: two\n"


def test_a_power_cut_tells_a_turn_that_was_cut_off_from_an_idle_agent(kolu, agents, repo, name, terminal):
    kolu("ask", terminal, "before")
    idle = agents.start(name, cwd=kolu.home / "project")
    kolu("ask", idle, "nothing more")
    kolu("ask", terminal, "mock:tool", status=4)
    kolu("ask", terminal, "--no-wait", "afterwards")
    kolu.cut_power()
    assert (agents.attention(terminal), agents.attention(idle)) == ("cut-off", None)
    kolu("restore")
    for each in (terminal, idle):
        kolu("wait", each, "--until", "waiting")
    assert (agents.attention(terminal), agents.attention(idle)) == ("cut-off", None)
    assert agents.turns(terminal, "outcome") == [("done",), ("cut-off",)]
    kolu("seen", terminal)
    settle(kolu, terminal)
    assert agents.turns(terminal, "prompt", "outcome")[2:] == [("afterwards", "done")], (
        kolu.run("queue", terminal).stderr + kolu("snapshot", terminal, "--viewport"))
