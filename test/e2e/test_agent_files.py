"""Agents' files in a bad state: padi stays responsive, and reads them again once they are repaired."""
import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

import pytest

from harness import until
from idleness import until_none_wakes
from standin.base import append, timestamp
from standins import KINDS, Standins

SETTINGS = [".claude.json", ".claude/settings.json", ".codex/config.toml", ".codex/hooks.json",
            ".gemini/settings.json", ".config/opencode/opencode.json"]


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


@pytest.fixture
def claude(kolu, agents):
    """A terminal that has had a turn, and its transcript."""
    terminal = agents.start("claude")
    agents.submit(terminal, "hello")
    agents.reach(terminal, "waiting", model="claude-standin")
    (path,) = kolu.home.glob(".claude/projects/*/*.jsonl")
    return terminal, path


def row(model, **more):
    return json.dumps({"type": "assistant", "message": {"model": model, "content": []}, **more}).encode() + b"\n"


def add(path, data):
    with open(path, "ab") as file:
        file.write(data)


def test_a_row_counts_once_it_is_whole_and_rubbish_is_passed_over(agents, claude):
    terminal, path = claude
    add(path, b'\xff\0\n[1]\n{"type":7}\n{"type":"novel"}\n{"type":"user","message":3}\n' + b"[" * 100000 + b"\n")
    add(path, row("first") + row("second")[:20])
    agents.reach(terminal, "waiting", model="first")
    add(path, row("second")[20:] + row("a subagent's", isSidechain=True))
    agents.reach(terminal, "waiting", model="second")
    add(path, b'{"type":"custom-title","customTitle":"half \\ud83d \xff\\u001b[2J"}\n')
    agents.reach(terminal, "waiting", model="second", summary="half \ufffd \ufffd [2J")


def test_a_transcript_may_be_huge_cut_rewritten_replaced_or_no_file(kolu, agents, claude):
    terminal, path = claude
    os.truncate(path, 50 << 30)
    add(path, b"\n" + row("huge"))
    agents.reach(terminal, "waiting", model="huge")
    os.truncate(path, 0)
    agents.reach(terminal, "waiting", model=None)
    add(path, row("cut"))
    agents.reach(terminal, "waiting", model="cut")
    with open(path, "r+b") as file:
        file.write(row("rewritten in place"))
    agents.reach(terminal, "waiting", model="rewritten in place")
    path.with_name("new").write_bytes(row("replaced"))
    path.with_name("new").rename(path)
    agents.reach(terminal, "waiting", model="replaced")
    path.unlink()
    os.mkfifo(path)
    assert kolu.json("explain", terminal)["agent"]["state"] == "waiting"
    path.unlink()
    add(path, row("back"))
    agents.reach(terminal, "waiting", model="back")


def test_a_note_that_is_empty_stale_or_malformed_changes_nothing(kolu, agents, claude):
    terminal, path = claude
    session = agents.agent(terminal)["sessionId"]
    (note,) = kolu.home.glob(".claude/sessions/*.json")
    good = json.loads(note.read_text())
    for step, text in enumerate(["", json.dumps({**good, "procStart": "1", "sessionId": "stale"}),
                                 json.dumps({**good, "sessionId": "../x"}), json.dumps({**good, "sessionId": "--x"})]):
        note.write_text(text)
        add(path, row(f"step {step}"))
        assert agents.reach(terminal, "waiting", model=f"step {step}")["sessionId"] == session


def test_tasks_are_counted(kolu, agents, claude):
    terminal, path = claude
    todos = [{"status": status} for status in ("completed", "in_progress", "pending")]
    add(path, json.dumps({"type": "assistant", "message": {"content": [
        {"type": "tool_use", "name": "TodoWrite", "input": {"todos": todos}}]}}).encode() + b"\n")
    agents.reach(terminal, "waiting", taskProgress={"total": 3, "completed": 1})


def test_a_workflow_is_followed_and_keeps_claude_working(kolu, agents, claude):
    terminal, path = claude
    agents.submit(terminal, "mock:until=never")
    until(lambda: "never" in path.read_text(), "its prompt")
    launch = {"taskType": "local_workflow", "workflowName": "survey", "runId": "wf_1"}
    append(str(path), {"type": "user", "timestamp": timestamp(), "toolUseResult": launch,
                       "message": {"content": [{"type": "tool_result"}]}},
           {"type": "system", "subtype": "turn_duration", "pendingWorkflowCount": 1})
    agents.reach(terminal, "running_background", workflow={"name": "survey", "status": "running", "agents": 0})
    append(f"{path.with_suffix('')}/subagents/workflows/wf_1/journal.jsonl", *[{"type": "started"}] * 2)
    append(f"{path.with_suffix('')}/workflows/wf_1.json", {"status": "completed"})
    agents.reach(terminal, "running_background", workflow={"name": "survey", "status": "completed", "agents": 2})


def test_opencode_with_a_database_of_another_schema_is_read_from_its_controls(kolu, agents):
    terminal = agents.start("opencode")
    with sqlite3.connect(kolu.home / ".local/share/opencode/opencode.db") as db:
        db.execute("ALTER TABLE message RENAME COLUMN data TO content")
    db.close()
    agents.submit(terminal, "mock:until=go")
    agents.reach(terminal, "thinking", source="screen", sessionId="")
    (kolu.home / "go").touch()
    agents.reach(terminal, "waiting", source="screen")


def test_a_read_that_hangs_holds_no_state_back(kolu, agents):
    marker = kolu.home / ".gemini/tmp/zzz/.project_root"
    marker.parent.mkdir(parents=True)
    os.mkfifo(marker)
    terminal = agents.start("gemini")
    agents.submit(terminal, "mock:tool")
    agents.reach(terminal, "awaiting_user", source="title")
    assert "not read yet" in kolu("explain", terminal)


def test_idle_agents_do_not_wake_padi(kolu, agents):
    for name in KINDS:
        terminal = agents.start(name)
        agents.submit(terminal, "hello there")
        until(lambda: agents.agent(terminal)["model"], "its conversation")
    until_none_wakes([kolu.pids()["padi"]])


def test_an_agent_that_has_gone_leaves_no_watch(kolu, agents, claude):
    terminal, path = claude

    def is_watched():
        for descriptor in Path(f"/proc/{kolu.pids()['padi']}/fdinfo").iterdir():
            with suppress(FileNotFoundError):
                if f" ino:{path.stat().st_ino:x} " in descriptor.read_text():
                    return True
        return False
    assert is_watched()
    agents.submit(terminal, "/exit")
    until(lambda: not is_watched(), "its release")


def test_an_agent_is_followed_and_woken_with_its_settings_and_its_flags_untouched(kolu):
    def settings():
        return [(path.read_text(), path.stat().st_ctime_ns) for path in paths]

    agents, paths = Standins(kolu), [kolu.home / name for name in SETTINGS]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("" if path.suffix == ".toml" else "{}")
    before = settings()
    for name in KINDS:
        terminal = agents.start(name)
        kolu("sleep", terminal)
        kolu("wake", terminal)
        agents.reach(terminal, "waiting")
    assert settings() == before
    assert [start["argv"] for start in agents.events("start")] == [[]] * 2 * len(KINDS)
