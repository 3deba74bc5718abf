"""What a Record says of each of the four agents, played by stand-ins."""
import shlex
import signal
import time

import pytest

from harness import until
from standins import KINDS, Standins

each_agent = pytest.mark.parametrize("name", KINDS)
SOURCES = {"claude": "status", "codex": "status", "gemini": "title", "opencode": "files"}


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def session_of(agents, terminal):
    """Wait for a turn to end, and return the conversation's id from the stand-in's own log."""
    return until(lambda: agents.events("end", terminal), "a turn's end")[-1]["session"]


def converse(agents, terminal, prompt):
    """Run one turn, wait until the Record has the conversation's id, and return it."""
    ended = len(agents.events("end", terminal))
    agents.submit(terminal, prompt)
    until(lambda: len(agents.events("end", terminal)) > ended, "the turn's end")
    return agents.reach(terminal, "waiting", sessionId=session_of(agents, terminal))["sessionId"]


@pytest.mark.core
@each_agent
def test_every_state_of_a_conversation_is_reported(kolu, agents, name):
    terminal = agents.start(name, "--model", "m1")
    assert agents.agent(terminal)["kind"] == KINDS[name]

    agents.submit(terminal, "mock:until=1 mock:tool=2 mock:ask")
    agents.reach(terminal, "thinking", source=SOURCES[name])
    (kolu.home / "1").touch()
    agents.reach(terminal, "awaiting_user")
    until(lambda: "touch mock-ran" in agents.agent(terminal).get("question", ""), "the command")
    kolu("send", terminal, "--key", "Enter")
    agents.reach(terminal, "tool_use")
    (kolu.home / "2").touch()
    agents.reach(terminal, "awaiting_user")
    until(lambda: "Which colour?" in agents.agent(terminal).get("question", ""), "the question")
    kolu("send", terminal, "--key", "Enter")
    agent = agents.reach(terminal, "waiting", sessionId=session_of(agents, terminal), model="m1", contextTokens=1100)
    assert "question" not in agent

    for prompt, state in ("mock:tool", "awaiting_user"), ("mock:until=never", "thinking"):
        agents.submit(terminal, prompt)
        agents.reach(terminal, state)
        kolu("send", terminal, "--key", "Escape")
        agents.reach(terminal, "waiting")
    agents.submit(terminal, "mock:until=3 mock:fail")
    agents.reach(terminal, "thinking")
    (kolu.home / "3").touch()
    agents.reach(terminal, "waiting", sessionId=agent["sessionId"])

    agents.submit(terminal, "/exit")
    agents.lose(terminal)


@each_agent
def test_two_in_one_directory_are_told_apart_and_a_new_conversation_is_followed(agents, name):
    first, second = agents.start(name), agents.start(name)
    sessions = {converse(agents, terminal, "the same prompt") for terminal in (first, second)}
    assert len(sessions) == 2
    agents.submit(first, "/clear")
    if name == "opencode":  # its next turn would end at once, with no report and the same title
        agents.reach(first, "waiting", sessionId="")
    assert converse(agents, first, "another subject") not in sessions
    assert agents.agent(second)["sessionId"] == session_of(agents, second)


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_a_new_conversation_is_followed_although_the_old_prompt_is_recent_and_in_view(agents, name):
    """To tell them apart kolu needs the turn's start time, which these two agents always report."""
    terminal = agents.start(name)
    old = converse(agents, terminal, "look at the parser")
    agents.submit(terminal, "/clear")
    agents.submit(terminal, "look at the parser mock:until=never")
    until(lambda: agents.agent(terminal)["sessionId"] not in ("", old), "another conversation")


def test_a_conversation_that_opencode_has_left_is_not_taken_up_for_its_old_prompt(agents):
    terminal = agents.start("opencode")
    old = converse(agents, terminal, "look at the parser")
    agents.submit(terminal, "/clear")
    agents.reach(terminal, "waiting", sessionId="")
    agents.submit(terminal, "look at the parser mock:until=never")
    until(lambda: agents.agent(terminal)["sessionId"] not in ("", old), "another conversation")


@pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])
def test_prompts_at_one_moment_are_paired_by_their_words(kolu, agents, name):
    terminals = [agents.start(name) for _ in range(3)]
    for terminal, subject in zip(terminals, ("the parser", "the printer", "the linker")):
        kolu("send", terminal, "--paste", f"look at {subject}")
        until(lambda: agents.box(terminal) == "draft", "the draft")
    kolu("wait", terminals[-1], "--until", "idle:100")
    for child in [kolu.start("send", terminal, "--key", "Enter") for terminal in terminals]:
        assert child.wait() == 0
    for terminal in terminals:
        agents.reach(terminal, "waiting", sessionId=session_of(agents, terminal))


@each_agent
def test_a_new_padi_finds_the_same_state_conversation_and_time(kolu, agents, name):
    working, blocked = agents.start(name), agents.start(name)
    before = {}
    for terminal, prompt, state in ((working, "study it mock:until=never", "thinking"),
                                    (blocked, "change it mock:tool", "awaiting_user")):
        agents.submit(terminal, prompt)
        agents.reach(terminal, state)
        until(lambda: agents.agent(terminal)["sessionId"], "the conversation")
        before[terminal] = kolu.json("explain", terminal)
    killed_at = time.time() * 1000
    kolu.crash("padi")
    for terminal, was in before.items():
        agents.reach(terminal, was["agent"]["state"], sessionId=was["agent"]["sessionId"],
                     question=was["agent"].get("question"))
        assert agents.events("prompt", terminal)[0]["at"] <= kolu.json("explain", terminal)["since"] <= killed_at


@each_agent
def test_the_resume_command_keeps_flags_and_returns_to_the_conversation(kolu, agents, name):
    terminal = agents.start(name, "--model", "m 2")
    assert kolu.json("explain", terminal)["resume"] == [str(agents.bin / name), "--model", "m 2"]
    session = converse(agents, terminal, "remember this")
    agents.reach(terminal, "waiting", model="m 2")
    resume = kolu.json("explain", terminal)["resume"]
    agents.submit(terminal, "/exit")
    agents.lose(terminal)
    until(lambda: kolu.foreground(terminal) == "bash")
    kolu.type(terminal, shlex.join(resume))
    agents.reach(terminal, "waiting", sessionId=session, model="m 2")
    assert agents.events("start")[-1]["session"] == session
    assert kolu.json("explain", terminal)["resume"] == resume


@each_agent
def test_the_box_holds_a_draft_only_when_something_is_typed(kolu, agents, name):
    terminal = agents.start(name)
    assert agents.box(terminal) == "empty"
    for text in "x", "two\nlines", "\n":
        kolu("send", terminal, "--paste", text)
        until(lambda: agents.box(terminal) == "draft", "a draft")
        kolu("send", terminal, "--key", "C-u")
        until(lambda: agents.box(terminal) == "empty", "an empty box")
    agents.submit(terminal, "mock:tool")
    agents.reach(terminal, "awaiting_user")
    until(lambda: agents.box(terminal) == "unknown", "the dialog to take its place")


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_prose_that_looks_like_a_dialog_is_none(agents, name):
    terminal = agents.start(name)
    converse(agents, terminal, "quote:\n┃ Allow once  ⇆ select  enter confirm\n╭──╮\n│ ● 1. Yes │\n╰──╯")
    assert agents.kolu.json("explain", terminal)["agent"]["state"] == "waiting"


@pytest.mark.parametrize("name, variable", [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME"),
                                            ("gemini", "GEMINI_CLI_HOME"), ("opencode", "XDG_DATA_HOME")])
def test_a_wrapper_of_the_same_name_and_the_folder_that_it_sets_are_seen_through(kolu, agents, name, variable):
    wrapper = kolu.home / name
    wrapper.write_text(f"#!/bin/sh\nexport {variable}='{kolu.home}/else [where]*'\n"
                       f"until test -e go; do sleep 0.02; done\n{agents.bin}/{name} \"$@\"\necho over\n")
    wrapper.chmod(0o755)
    terminal = kolu.shell()
    kolu.type(terminal, str(wrapper))
    agents.reach(terminal, "unknown", kind=KINDS[name], source="none", taskProgress=None)
    (kolu.home / "go").touch()
    agents.reach(terminal, "waiting")
    converse(agents, terminal, "through a wrapper")
    assert kolu.json("explain", terminal)["resume"][0] == str(wrapper)


def test_an_agent_that_starts_late_is_found_and_one_that_it_starts_is_not(kolu, agents):
    terminal = kolu.program(["sh", "-c", """while sleep 0.02; do echo .; test -e go && break; done
        (until test -e nest; do sleep 0.02; done; STANDIN_GATE=never codex; exit) & claude"""])
    kolu.see(terminal, r"(\.\s+){40}")
    (kolu.home / "go").touch()
    agents.reach(terminal, "waiting", kind="claude-code")
    (kolu.home / "nest").touch()
    until(lambda: len(agents.events("start")) == 2, "the second")
    kolu.crash("padi")
    agents.reach(terminal, "waiting", kind="claude-code")


def test_codex_without_its_daemon_is_known_by_the_file_that_it_holds(kolu, agents):
    terminal = agents.start("codex", "--no-daemon")
    converse(agents, terminal, "?")
    assert "holds the file open" in kolu("explain", terminal)


def test_gemini_is_not_waiting_until_it_has_loaded_what_it_resumes(kolu, agents):
    first = agents.start("gemini")
    session = converse(agents, first, "remember this")
    kolu("kill", first)
    terminal = kolu.create("--env", "STANDIN_LOADING=go", "--", "gemini", "--resume", session)
    until(lambda: agents.box(terminal) == "empty" and "Ready" in kolu("explain", terminal), "its title")
    assert agents.agent(terminal)["state"] == "unknown" and "still starting" in kolu("explain", terminal)
    (kolu.home / "go").touch()
    agents.reach(terminal, "waiting", sessionId=session)


def test_claude_without_reports_is_read_from_its_files(kolu, agents):
    terminal = agents.start("claude", create=("--env", "STANDIN_NO_STATUS=1"))
    agents.submit(terminal, "mock:tool")
    agents.reach(terminal, "awaiting_user", source="files", question="approve Bash: touch mock-ran")
    kolu("send", terminal, "--key", "Enter")
    agents.reach(terminal, "waiting", source="files")


def test_a_stopped_agent_is_gone_until_it_is_brought_back(kolu, agents):
    terminal = agents.start("claude")
    session = converse(agents, terminal, "hello")
    agents.signal(terminal, signal.SIGSTOP)
    agents.lose(terminal)
    assert "stopped" in kolu("explain", terminal)
    kolu.type(terminal, "fg")
    agents.reach(terminal, "waiting", sessionId=session, source="status")


@pytest.mark.parametrize("name", ["claude", "gemini", "opencode"])
def test_what_a_killed_agent_left_is_not_its_successors(kolu, agents, name):
    """The two agents share a process group, and no shell prompt comes between them."""
    terminal = kolu.program(["sh", "-c", f"{name}; STANDIN_GATE=go {name}; read x"])
    agents.reach(terminal, "waiting")
    agents.submit(terminal, "stay here mock:tool")
    first = agents.reach(terminal, "awaiting_user")
    agents.signal(terminal, signal.SIGKILL)
    until(lambda: agents.agent(terminal).get("startedAt", 0) > first["startedAt"], "the second")
    assert (agents.agent(terminal)["state"], agents.agent(terminal)["sessionId"]) == ("unknown", "")
    (kolu.home / "go").touch()
    agents.reach(terminal, "waiting")


def test_explain_gives_the_verdict_and_the_evidence(kolu, agents):
    terminal = agents.start("claude")
    agents.submit(terminal, "mock:tool")
    session = agents.reach(terminal, "awaiting_user")["sessionId"]
    until(lambda: "a tool call is open" in kolu("explain", terminal), "the transcript to be read")
    verdict, _, heading, process, status, files = kolu("explain", terminal[:8]).split("\n")[:6]
    assert verdict.startswith("claude-code is awaiting_user, for ") and verdict.endswith("by OSC 7501")
    assert heading.split() == ["SOURCE", "SAYS", "DETAIL"]
    assert f"pid {agents.events('start')[0]['pid']} " in process
    assert status.split()[:2] == ["status", "awaiting_user"] and "approve Bash: touch mock-ran" in status
    assert f"{session}.jsonl" in files and "a tool call is open" in files

    shell = kolu.shell()
    until(lambda: kolu("explain", shell) == "no agent: the shell is at its prompt\n", "the prompt")
    assert kolu.json("explain", shell) == {"id": shell, "agent": None, "evidence": [],
                                           "reason": "the shell is at its prompt"}
    assert "no terminal matches" in kolu.refusal("explain", "nothing")
