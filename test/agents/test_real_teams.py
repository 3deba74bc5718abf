"""A real Claude Code with two teammates, which it starts through the tmux stand-in."""
import re

import pytest

from harness import paths_under, until
from mock_apis import Call

BUILD = Call("Bash", {"command": "touch built", "description": "Build"})
CHOOSE = Call("AskUserQuestion", {"questions": [{
    "question": "Which colour?", "header": "Colour", "multiSelect": False,
    "options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]}]})


def hire(results):
    for name in ["alice", "bob"][len(results):]:
        return Call("Agent", {"description": "Help", "name": name, "prompt": f"hello {name}"})
    return "Hired."


def calling(call, reply):
    """A teammate rewrites its team's file as a turn starts, and a call that comes so soon may fail to read it."""
    return lambda results: reply(str(results[-1])) if results and "not be delivered" not in str(results[-1]) else call


@pytest.fixture
def team(kolu, agents):
    """The ids of the leader, alice and bob, once all are between turns."""
    with open(kolu.home / ".bashrc", "a") as bashrc:
        bashrc.write("export CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1\n")
    agents.model.scripts |= {
        "hire": hire, "build": calling(BUILD, lambda result: "Built."),
        "choose": calling(CHOOSE, lambda result: f"Chose {re.search('Red|Blue', result)[0]}.")}
    leader = agents.start("claude", "--teammate-mode", "tmux", create=("--tmux", "--name", "lead"))
    assert kolu("ask", leader, "mock:hire") == "Hired.\n"
    children = {r["name"]: r["id"] for r in kolu.records().values() if r.get("parentId") == leader}
    assert sorted(children) == ["lead-alice", "lead-bob"]
    for name in ("alice", "bob"):
        until(lambda: agents.turns(children[f"lead-{name}"], "reply") == [(f"You said: hello {name}",)], "a reply")
        until(lambda: any(f'"from":"{name}"' in prompt for prompt in agents.received()), "the leader to be told")
    agents.reach(leader, "waiting")
    return leader, children["lead-alice"], children["lead-bob"]


def finish(agents, terminal, reply):
    until(lambda: agents.turns(terminal, "reply", "outcome")[-1] == (reply, "done"),
          lambda: f"{reply} in {agents.turns(terminal)}")


def test_teammates_are_seen_and_answered_across_an_upgrade(kolu, agents, team):
    leader, alice, bob = team
    assert len({agents.agent(terminal)["sessionId"] for terminal in team}) == 3
    assert kolu("ask", alice, "mock:build", status=4) == "approve Bash: Build\n"
    agents.reach(leader, "awaiting_user")
    kolu("ask", bob, "mock:choose", status=4)
    pids = [kolu.record(terminal)["pid"] for terminal in team]

    kolu.bin = kolu.other_build()
    kolu("upgrade")
    for terminal in team:
        agents.reach(terminal, "awaiting_user")
    # The leader shows one dialog at a time, and an answer for one teammate never goes to the other's.
    turns = [(alice, "yes", "Built."), (bob, 2, "Chose Blue.")]
    if agents.agent(leader)["dialog"]["question"] == "Which colour?":
        turns.reverse()
    assert "nothing was typed" in kolu.refusal("answer", turns[1][0], 1)
    for terminal, choice, reply in turns:
        kolu("answer", terminal, choice)
        finish(agents, terminal, reply)
    assert (agents.project / "built").exists()
    for terminal in team:
        assert kolu("ask", terminal, "still there") == "You said: still there\n"
    assert [kolu.record(terminal)["pid"] for terminal in team] == pids
    assert not [path for path in paths_under(kolu.root) if path.is_file() and not path.is_symlink()
                and any(secret in path.read_bytes() for secret in (b"dummy-key", b"--lead-verify-key"))]

    # Claude Code ends its teammates as it is hung up, here through the new build's stand-in.
    kolu("sleep", leader)
    until(lambda: list(kolu.records()) == [leader], "the teammates to go")


def test_a_leaders_own_question_is_not_taken_for_a_teammates(kolu, agents, team):
    leader, alice, _ = team
    kolu("ask", leader, "mock:choose", status=4)
    kolu("ask", alice, "mock:choose", status=4)
    assert agents.agent(leader)["question"].startswith("answer")
    assert "nothing was typed" in kolu.refusal("answer", alice, 1)
    kolu("answer", leader, 1)
    kolu("answer", alice, 2)
    finish(agents, alice, "Chose Blue.")
    until(lambda: ("mock:choose", "Chose Red.") in agents.turns(leader, "prompt", "reply"), "the leader's reply")


def test_a_teammates_new_conversation_is_followed(kolu, agents, team):
    _, alice, _ = team
    before = agents.agent(alice)["sessionId"]
    agents.submit(alice, "/clear")
    until(lambda: "hello alice" not in kolu("snapshot", alice, "--viewport"), "an empty screen")
    assert kolu("ask", alice, "afresh") == "You said: afresh\n"
    assert agents.turns(alice, "sessionId")[-1] != (before,)


def test_after_a_power_cut_only_the_leader_is_resumed_and_can_hire_again(kolu, agents, team):
    leader, alice, bob = team
    conversation = agents.agent(leader)["sessionId"]
    kolu.cut_power()
    assert kolu("restore").split() == [leader]
    agents.reach(leader, "waiting", sessionId=conversation)
    assert [kolu.record(terminal)["state"] for terminal in (alice, bob)] == ["exited"] * 2
    assert agents.turns(alice, "reply") == [("You said: hello alice",)]
    assert kolu("ask", leader, "again mock:hire") == "Hired.\n"
    assert len([r for r in kolu.records().values() if r.get("parentId") == leader and r["state"] == "active"]) == 2


def test_a_leader_that_is_killed_by_kolu_ends_its_teammates(kolu, team):
    kolu("kill", team[0])
    until(lambda: not kolu.records(), "the teammates to go")


def test_the_teammates_of_a_leader_that_crashes_carry_on(kolu, agents, team):
    leader, alice, _ = team
    agents.kill(leader)
    agents.lose(leader)
    assert kolu("ask", alice, "still there") == "You said: still there\n"


def test_a_refresh_leaves_a_team_alone(kolu, agents, team):
    starts = [agents.agent(terminal)["startedAt"] for terminal in team]
    results = kolu.json("refresh", "--force", "--timeout", "10s", status=None)["agents"]
    assert [row["result"] for row in results] == ["refused"] * 3, results
    assert [agents.agent(terminal)["startedAt"] for terminal in team] == starts
    shown = kolu("ls", "--json")
    assert "--lead-verify-key" not in shown and "dummy-key" not in shown
