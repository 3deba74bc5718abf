"""A teammate and its leader, by stand-ins that differ from a plain Claude Code as the real ones do."""
import pytest

from harness import until
from standins import Standins
from tmuxes import StandIn

TEAM = r'''
    member = sys.argv[2] if "--agent-name" in sys.argv else None
    asker = None

    def open(self):
        super().open()
        self.queued = []
        if self.member:
            self.note = f"{self.home}/elsewhere/note"

    def file(self, *args, **more):
        super().file(*args, **more, **({"teamName": "team", "agentName": self.member} if self.member else {}))

    def emit(self, event, text=""):
        if event == "prompt" and text.startswith("for "):
            self.asker = text.split()[1]
        if self.asker and event == "permission":
            self.report("blocked", "waiting", "permission prompt", event)
        elif not (self.asker and event == "tool"):
            super().emit(event, text)

    def report(self, state, status, *args):
        if not self.member and state == "done":
            print("\x1b]7501;state=working:app=claude-code:id=t1\a", end="", flush=True)
            state, status = "working", "busy"
        super().report(state, status, *args)

    def footer(self, width):
        rows, y, x = super().footer(width)
        if self.dialog and self.member:
            return [" Waiting for team lead approval"], 0, 1
        if self.dialog:
            heading = " Bash command" + (f" · from the {self.asker} agent" if self.asker else "")
            return [rows[0], heading, *rows[1:], "─── View teammates: `tmux a` ─"], y + 1, x
        return rows, y, x
'''


@pytest.fixture
def agents(kolu):
    agents = Standins(kolu)
    agents.override("claude", TEAM)
    return agents


@pytest.fixture
def team(kolu, agents):
    tmux = StandIn(kolu)
    kolu.type(tmux.leader, "claude")
    session = until(lambda: agents.agent(tmux.leader).get("sessionId"), "the leader's conversation")
    for name in ("alice", "bob"):
        tmux(f"new-session -d -s {name} claude --agent-name {name} --team-name team --parent-session-id {session}")
    team = [tmux.leader, *(tmux.panes()[name]["id"] for name in ("home-alice", "home-bob"))]
    for terminal in team:
        agents.reach(terminal, "waiting")
    return team


def test_each_has_its_own_turns_and_the_leader_is_free_between_its_own(kolu, agents, team):
    for round_ in ("one", "two"):
        for terminal in team:
            assert kolu("ask", terminal, f"{round_} {terminal}") == f"You said: {round_} {terminal}\n"
    for terminal in team:
        session = agents.events("prompt", terminal)[0]["session"]
        assert agents.turns(terminal, "prompt", "sessionId") == [(f"{n} {terminal}", session) for n in ("one", "two")]
    assert agents.reach(team[0], "waiting")["background"] == 1


def test_an_answer_for_a_teammate_goes_to_its_leader_only_if_the_dialog_is_its_own(kolu, agents, team):
    leader, alice, bob = team
    for terminal in team:
        kolu("ask", terminal, "mock:tool", status=4)
    assert "nothing was typed" in kolu.refusal("answer", alice, "yes")
    kolu("answer", leader, "yes")
    agents.reach(leader, "waiting")

    kolu("ask", leader, "for alice mock:tool", status=4)
    assert "nothing was typed" in kolu.refusal("answer", bob, "no")
    assert "is over" in kolu.refusal("answer", alice, "yes", "--dialog", "0123456789ab")
    assert len(agents.events("answer")) == 1
    assert kolu.json("answer", alice, "yes")["id"] == leader
    assert [event["terminal"] for event in agents.events("answer")] == [leader, leader]
    assert not agents.events("stray")


def test_neither_a_teammate_nor_its_leader_is_refreshed_until_the_team_has_gone(kolu, agents, team):
    leader, alice, bob = team
    results = {row["id"]: row for row in kolu.json("refresh", "--force", "--timeout", "10s", status=1)["agents"]}
    assert [results[terminal]["result"] for terminal in team] == ["refused"] * 3
    assert "teammates" in results[leader]["reason"] and "through tmux" in results[alice]["reason"]
    assert len(agents.events("start")) == 3

    kolu("kill", alice)
    kolu("kill", bob)
    assert kolu("refresh", "--force").split() == [leader]
