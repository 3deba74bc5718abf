"""Each real agent's states, conversation and return to it, as a Record has them."""
import json
import subprocess

import pytest

from harness import until
from mock_apis import Call
from standins import KINDS

each_agent = pytest.mark.parametrize("name", KINDS)


@each_agent
def test_every_state_of_a_conversation_is_reported(kolu, agents, name):
    terminal = agents.start(name)
    assert agents.agent(terminal)["kind"] == KINDS[name]

    agents.submit(terminal, f"first mock:until={kolu.home}/1")
    agents.reach(terminal, "thinking")
    (kolu.home / "1").touch()
    agents.reach(terminal, "waiting", contextTokens=100)
    session = agents.agent(terminal)["sessionId"]
    assert session and agents.agent(terminal)["model"]

    agents.submit(terminal, f"mock:tool={kolu.home}/2")
    agents.reach(terminal, "awaiting_user")
    until(lambda: "touch mock-ran" in agents.agent(terminal)["question"], "the command in the question")
    assert agents.box(terminal) == "unknown"
    agents.answer(terminal, "Enter")
    until((agents.project / "mock-ran").exists, "the command to run")
    agents.reach(terminal, "tool_use")
    (kolu.home / "2").touch()
    agents.reach(terminal, "waiting")

    agents.submit(terminal, "mock:ask")
    agents.reach(terminal, "awaiting_user")
    until(lambda: "Which colour?" in agents.agent(terminal)["question"], "the question")
    agents.answer(terminal, "Enter")
    assert "question" not in agents.reach(terminal, "waiting")

    agents.submit(terminal, "mock:tool")
    agents.reach(terminal, "awaiting_user")
    agents.answer(terminal, "Escape")
    agents.reach(terminal, "waiting")

    agents.submit(terminal, f"mock:until={kolu.home}/never")
    agents.reach(terminal, "thinking")
    until(lambda: "/never" in json.dumps(agents.model.requests[-1]), "the request")
    kolu("send", terminal, "--key", "Escape")
    if name == "opencode":
        agents.see(terminal, "again to interrupt")
        kolu("send", terminal, "--key", "Escape")
    agents.reach(terminal, "waiting")

    kolu("send", terminal, "--key", "C-u")
    agents.submit(terminal, "mock:fail")
    agents.see(terminal, "scripted")
    agents.reach(terminal, "waiting", sessionId=session)

    agents.submit(terminal, "/quit" if name == "codex" else "/exit")
    agents.lose(terminal)


def converse(agents, terminal, prompt):
    """Run one turn, and return the conversation's id."""
    gate = agents.kolu.home / f"gate{len(agents.model.requests)}"
    agents.submit(terminal, f"{prompt} mock:until={gate}")
    agents.reach(terminal, "thinking")
    gate.touch()
    agents.reach(terminal, "waiting")
    return until(lambda: agents.agent(terminal)["sessionId"], lambda: agents.kolu("explain", terminal))


def history_has(agents, *words):
    """Return those of the words that the model's latest request contains."""
    return [word for word in words if word in json.dumps(agents.model.requests[-1])]


@each_agent
def test_a_new_conversation_and_a_continued_one_are_followed(kolu, agents, name):
    terminal = agents.start(name)
    first = converse(agents, terminal, "aardvark")
    agents.submit(terminal, "/new" if name in ("codex", "opencode") else "/clear")
    until(lambda: "aardvark" not in kolu("snapshot", terminal, "--viewport"), "a clear screen")
    converse(agents, terminal, "bandicoot")
    assert history_has(agents, "aardvark", "bandicoot") == ["bandicoot"]
    second = until(lambda: agents.agent(terminal)["sessionId"].replace(first, ""), "another conversation")

    kolu("kill", terminal)
    latest = {"codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}.get(name, ["--continue"])
    terminal = agents.start(name, *latest)
    agents.reach(terminal, "waiting", sessionId=second)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_question_of_trust_at_the_start_awaits_the_user(kolu, agents, name):
    settings = kolu.home / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace('"folderTrust": {"enabled": false}', '"folderTrust": {}'))
    subprocess.check_call(["git", "init", "-q", kolu.folder / "strange"], env=kolu.env)
    terminal = kolu.create("--", name, cwd=kolu.folder / "strange")
    agents.see(terminal, "rust")
    agents.reach(terminal, "awaiting_user")
    assert agents.box(terminal) == "unknown"


def test_claude_works_on_while_its_subagent_or_workflow_does(kolu, agents):
    gate = kolu.home / "gate"
    script = f"export const meta = {{name: 'survey', description: 'x'}}\nawait agent('mock:until={gate}')"
    calls = [Call("Agent", {"description": "x", "prompt": f"mock:until={gate}", "run_in_background": True}),
             Call("Workflow", {"script": script})]
    terminal = agents.start("claude", "--allowedTools", "Bash,Workflow")
    for call in calls:
        agents.model.scripts["launch"] = lambda results: "launched" if results else call
        agents.submit(terminal, "mock:launch")
        agents.reach(terminal, "running_background")
        gate.touch()
        agents.reach(terminal, "waiting")
        gate.unlink()
    agents.reach(terminal, "waiting", workflow={"name": "survey", "status": "completed", "agents": 1})


@each_agent
def test_a_task_list_is_counted(agents, name):
    def tasks(text, **more):
        return [{text: "a", "status": "completed", **more}, {text: "b", "status": "pending", **more}]
    calls = {
        "claude": [*(Call("TaskCreate", {"subject": subject, "description": "x"}) for subject in "ab"),
                   Call("TaskUpdate", {"taskId": "1", "status": "completed"})],
        "codex": [Call("update_plan", {"plan": tasks("step")})],
        "gemini": [Call("write_todos", {"todos": tasks("description")})],
        "opencode": [Call("todowrite", {"todos": tasks("content", priority="low")})],
    }[name]
    agents.model.scripts["plan"] = lambda results: [*calls, "planned"][len(results)]
    terminal = agents.start(name, *["--yolo"] * (name == "gemini"), create=("--env", "CLAUDE_CODE_ENABLE_TODO_TOOLS=1"))
    agents.submit(terminal, "mock:plan")
    agents.reach(terminal, "waiting", taskProgress={"total": 2, "completed": 1})
