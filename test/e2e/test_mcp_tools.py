"""What MCP's tools and resources promise: their refusals, and how they fare when daemons die."""
import json
import random
import threading
from contextlib import suppress

import pytest

from harness import DAEMON_PROCESSES, awaits_answer, kill_and_wait, until
from mcp_client import META, TOPLEVEL, Mcp, repository
from watching import StubAgent

NOBODY = "00000000-0000-4000-8000-000000000000"
MUTATING = {"lifecycle_create", "lifecycle_sendInput", "lifecycle_kill", "lifecycle_exec", "agent_ask", "watch_open",
            "watch_close", "agent_answer", "agent_interrupt"}
READING = {"result_more", "agent_turns", "agent_diff",
           "terminals_list", "screen_text", "screen_image", "screen_history", "screen_grep", "wait_outputSettled",
           "wait_agentState", "wait_outputMatch", "wait_exit", "watch_next", "agent_inbox", "git_getStatus",
           "git_getDiff", "fs_listAll", "fs_readFile"}


@pytest.mark.core
def test_the_tools_are_those_of_the_contract_with_true_hints(kolu):
    tools = {tool["name"]: tool for tool in Mcp(kolu).ask("tools/list")["result"]["tools"]}
    assert set(tools) == MUTATING | READING
    assert {name for name, tool in tools.items() if tool["annotations"]["readOnlyHint"]} == READING
    assert {name for name, tool in tools.items() if tool["annotations"]["destructiveHint"]} == \
        MUTATING - {"lifecycle_create", "watch_open"}
    assert not {"argv", "env", "callerEnv", "id"} & set(tools["lifecycle_create"]["inputSchema"]["properties"])


# Each row is a tool, its input, and fields that the refusal must have. "t" is the name of a shell.
REFUSALS = [
    ("lifecycle_create", {"placement": TOPLEVEL, "intent": " "}, {"kind": "blank-field", "field": "intent"}),
    ("lifecycle_create", {"placement": TOPLEVEL, "cwd": "/", "repo": "/", "worktree": "w"},
     {"kind": "cwd-and-worktree"}),
    ("lifecycle_create", {"placement": TOPLEVEL, "repo": "/"}, {"kind": "repo-without-worktree"}),
    ("lifecycle_create", {"placement": TOPLEVEL, "worktree": "w"}, {"kind": "worktree-needs-repo"}),
    ("lifecycle_create", {"placement": TOPLEVEL, "repo": "a/b", "worktree": "w"},
     {"kind": "relative-repo", "repo": "a/b"}),
    ("lifecycle_create", {"placement": {"kind": "child-of", "parentId": "nobody"}}, {"kind": "unknown-terminal"}),
    ("lifecycle_sendInput", {"id": "t", "text": "a", "key": "Enter"}, {"kind": "text-and-key"}),
    ("lifecycle_sendInput", {"id": "t", "key": "Hyper"}, {"kind": "key-refused", "key": "Hyper"}),
    ("lifecycle_sendInput", {"id": "t", "text": ""}, {"kind": "text-refused"}),
    ("lifecycle_sendInput", {"id": "t"}, {"kind": "no-input"}),
    ("lifecycle_sendInput", {"id": "nobody", "text": "a"}, {"kind": "unknown-terminal"}),
    ("watch_open", {"name": "w", "ignoreSelf": True}, {"kind": "ignore-self-unresolvable"}),
    ("watch_open", {"name": "w", "ids": ["t"], "ignoreIds": ["t"]}, {"kind": "muted-covers-include"}),
    ("watch_open", {"name": "w", "ids": []}, {"kind": "empty-ids"}),
    ("watch_next", {"name": "nobody", "timeoutMs": 1}, {"kind": "unknown-watch"}),
    ("wait_exit", {"id": "nobody"}, {"kind": "unknown-terminal"}),
    ("screen_image", {"id": "nobody"}, {"kind": "unknown-terminal"}),
]
BAD_INPUTS = [
    ("lifecycle_create", {}, {"kind": "bad-argument", "field": "placement"}),
    ("lifecycle_create", {"placement": "toplevel"}, {"kind": "bad-argument", "field": "placement"}),
    ("lifecycle_create", {"placement": {"kind": "child-of"}}, {"kind": "bad-argument", "field": "placement"}),
    ("lifecycle_create", {"placement": {**TOPLEVEL, "parentId": "t"}}, {"kind": "bad-argument", "field": "placement"}),
    ("lifecycle_create", {"placement": TOPLEVEL, "argv": ["id"]}, {"kind": "unknown-field", "field": "argv"}),
    ("lifecycle_create", {"placement": TOPLEVEL, "run": "a\0b"}, {"kind": "bad-argument", "field": "run"}),
    ("lifecycle_create", {"placement": TOPLEVEL, "subPanel": {"a": json.loads("[" * 30 + "]" * 30)}},
     {"kind": "too-large"}),
    ("lifecycle_sendInput", {"id": "t", "text": "x" * (5 << 20)}, {"kind": "too-large", "field": "text"}),
    ("screen_text", {"id": 5}, {"kind": "bad-argument", "field": "id"}),
    ("screen_text", {"id": "t", "tial": 5}, {"kind": "unknown-field", "field": "tial"}),
    *[("screen_text", {"id": "t", "tail": tail}, {"kind": "bad-argument", "field": "tail"})
      for tail in ("5", 0, -1, 1.5, 2 ** 31, 1e300, True, [5])],
    ("screen_image", {"id": "t", "lines": 201}, {"kind": "bad-argument", "field": "lines"}),
    ("wait_agentState", {"id": "t", "until": ["asleep"]}, {"kind": "bad-argument", "field": "until"}),
    ("git_getStatus", {"repoPath": "/", "mode": "all"}, {"kind": "bad-argument", "field": "mode"}),
]


@pytest.mark.core
def test_each_refusal_has_its_kind_and_details_and_does_nothing(kolu):
    terminal, mcp = kolu.shell("--name", "t"), Mcp(kolu)
    before = kolu("snapshot", terminal)
    for tool, arguments, expected in REFUSALS + BAD_INPUTS:
        refusal = mcp.refusal(tool, **arguments)
        assert {key: refusal.get(key) for key in expected} == expected, (tool, refusal)
    for own, kind in (("x", "ignore-self-invalid"), (NOBODY, "ignore-self-not-in-fleet")):
        inside = Mcp(kolu, env={"KAVAL_TERMINAL_ID": own})
        assert inside.refusal("watch_open", name="w", ignoreSelf=True)["kind"] == kind
    assert list(kolu.records()) == [terminal] and kolu("snapshot", terminal) == before
    assert Mcp(kolu, env={"KAVAL_TERMINAL_ID": terminal}).call("watch_open", name="w", ignoreSelf=True)["name"] == "w"


def test_a_create_that_stops_partway_says_what_landed(kolu):
    repo = repository(kolu)
    kolu("ls")
    mcp = Mcp(kolu)
    hook = repo / ".git/hooks/post-checkout"  # takes the name while the worktree is being made
    hook.write_text(f"#!/bin/sh\nKOLU_PADI_STATE_DIR={kolu.root} {kolu.bin}/kolu create --toplevel --name taken\n")
    hook.chmod(0o755)
    refusal = mcp.refusal("lifecycle_create", placement=TOPLEVEL, repo=str(repo), worktree="w", name="taken",
                          run="make")
    assert (refusal["kind"], refusal["notTyped"]) == ("stopped-partway", "make")
    assert refusal["landed"] == {"worktree": {"path": str(repo / ".worktrees/w"), "branch": "w"}}


@pytest.mark.core
def test_values_come_back_as_they_went(kolu):
    mcp, intent, layout = Mcp(kolu, env={"LANGUAGE": "fi"}), 'é "😀"\n\u2028\\', {"x": 0.1, "y": -2, "w": 1e21, "h": 4}
    terminal = mcp.call("lifecycle_create", placement=TOPLEVEL, intent=intent, canvasLayout=layout, cols=90.0, rows=30,
                        name="a é", cwd=None, run="echo =$LANGUAGE")["id"]
    record = mcp.read("collections/terminals/a%20%C3%A9")
    assert (record["id"], record["intent"], record["canvasLayout"], record["cols"]) == (terminal, intent, layout, 90)
    kolu.see(terminal, "=fi")


def test_the_content_is_the_result_as_json_and_a_bare_one_is_wrapped(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu)
    result = mcp.answer(mcp.begin("wait_exit", id=terminal[:8], timeoutMs=1))["result"]
    assert [json.loads(item["text"]) for item in result["content"]] == [result["structuredContent"]]
    assert (result["structuredContent"]["id"], result["structuredContent"]["result"]) == (terminal, "timeout")
    result = mcp.answer(mcp.begin("screen_text", id=terminal, tail=1))["result"]
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]["value"]
    assert result["structuredContent"]["value"].strip() == "ready$"


def begin_in_padi(mcp, tool, **arguments):
    """Call a waiting tool, and return the request once the wait has been sent to padi."""
    def is_waiting(worker):
        with suppress(OSError):
            return awaits_answer(worker)
    call = mcp.request("tools/call", name=tool, arguments=arguments)
    until(lambda: any(map(is_waiting, mcp.workers())), "the wait to be sent")
    return call


def test_a_wait_carries_on_across_a_restart_and_misses_nothing(kolu):
    gate = kolu.folder / "gate"
    script = f"until [ -e {gate} ]; do sleep 0.02; done; echo while-away; exec cat"
    terminal = kolu.program(["sh", "-c", script], "--name", "t")
    mcp = Mcp(kolu, "--socket", kolu.status()["padi"]["socket"])
    wait = begin_in_padi(mcp, "wait_outputMatch", id="t", pattern="while-away")
    kolu("rename", "t", "other")
    kolu.crash("padi")
    gate.touch()
    kolu.see(terminal, "while-away")
    assert mcp.outcome(wait)["met"]["matchedLine"] == "while-away"


def test_a_wait_whose_terminal_or_padi_goes_has_a_result_and_no_error(kolu):
    first, second = kolu.shell(), kolu.shell()
    mcp = Mcp(kolu, "--socket", kolu.status()["padi"]["socket"])
    wait = begin_in_padi(mcp, "wait_outputMatch", id=first, pattern="never")
    kolu("kill", first)
    assert mcp.outcome(wait)["result"] == "gone"
    wait = begin_in_padi(mcp, "wait_exit", id=second)
    change = mcp.request("tools/call", name="lifecycle_exec", arguments={"id": second, "command": "touch began; cat"})
    until((kolu.home / "began").exists)
    with kolu.without_padi():  # a client that was given only --socket does not restart padi
        assert "may or may not have been done" in mcp.answer(change)["result"]["content"][0]["text"]
        outcome = mcp.outcome(wait)
    assert (outcome["id"], outcome["result"]) == (second, "closed") and "lost" in outcome["error"]


@pytest.mark.parametrize("seed", [1])
def test_no_mutation_is_done_twice_while_padi_is_killed_again_and_again(kolu, seed):
    received = kolu.folder / "received"
    sink = kolu.program(["sh", "-c", f"stty raw; echo raw; exec cat >{received}"])
    kolu.see(sink, "raw")
    mcp, rng, sent, made, kills = Mcp(kolu), random.Random(seed), [], [], 0
    while kills < 15:
        killer = threading.Timer(rng.uniform(0, 0.03), kill_and_wait, [mcp.read("cells/identity")["pid"]])
        killer.start()
        kills += 1
        while killer.is_alive():
            sent.append(f"<{len(sent)}>")
            calls = [mcp.begin("lifecycle_sendInput", id=sink, text=sent[-1]), mcp.begin("screen_text", id=sink),
                     mcp.begin("lifecycle_create", placement=TOPLEVEL),
                     *[mcp.begin("lifecycle_kill", id=id) for id in made]]
            outcomes = [mcp.outcome(call) for call in calls]
            assert [outcome["id"] for outcome in outcomes[3:]] == made
            made = [outcomes[2]["id"]]
    assert set(kolu.records()) == {sink, *made}
    until(lambda: received.exists() and received.read_text().endswith(sent[-1]))
    assert received.read_text() == "".join(sent)


def test_the_daemons_are_described_through_padi_alone(kolu):
    pids, status = kolu.pids(), kolu.status()
    mcp = Mcp(kolu, "--socket", status["padi"]["socket"])
    (key,) = mcp.read("collections/daemonStatus")
    kaval, identity = mcp.read(f"collections/daemonStatus/{key}"), mcp.read("cells/identity")
    assert (kaval["state"], kaval["pid"], kaval["contractVersion"]) == ("connected", pids["kaval"], "1")
    assert (kaval["socketPath"], kaval["startedAt"]) == (status["kaval"]["socket"], status["kaval"]["startedAt"])
    assert mcp.read("cells/status")["expectedKaval"]["build"] == kaval["build"]
    assert (identity["commit"], identity["surfaceVersion"]) == (None, "1")
    assert identity["startedAt"] == status["padi"]["startedAt"]


def test_a_stream_reports_only_what_it_asked_for_and_only_changes(kolu):
    first, second, mcp = kolu.shell(), kolu.shell(), Mcp(kolu, revision="2026-07-28")
    uris = ["surface://collections/terminals", f"surface://collections/terminals/{first}"]
    stream = mcp.request("subscriptions/listen", notifications={
        "toolsListChanged": True, "resourceSubscriptions": [*uris, "surface://cells/none"]})
    tag = {META + "subscriptionId": stream}
    assert mcp.take()["params"] == {"notifications": {"resourceSubscriptions": uris}, "_meta": tag}
    kolu("rename", second, "second")
    kolu("rename", first, "first")
    assert mcp.notification("resources/updated") == {"uri": uris[1], "_meta": tag}
    kolu.crash("padi")
    kolu("kill", second)
    mcp.take(lambda message: message["params"]["uri"] == uris[0])
    mcp.cancel(stream)
    until(lambda: not mcp.workers())
    assert {message["params"]["uri"] for message in mcp.received} <= {uris[1]}


def test_a_subscription_lets_the_daemons_stop_and_goes_on_when_they_are_back(kolu):
    mcp, uri = Mcp(kolu), "surface://collections/terminals"
    for _ in range(2):
        assert mcp.ask("resources/subscribe", uri=uri)["result"] == {}
    assert len(mcp.workers()) == 1
    kolu("stop")
    until(lambda: not set(DAEMON_PROCESSES) & set(kolu.own_processes().values()))
    assert not mcp.received and not kolu.status()["padi"]
    kolu.create()
    assert mcp.notification("resources/updated") == {"uri": uri}


def test_a_client_that_would_hide_a_picture_behind_structured_content_gets_none(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu, revision="2026-07-28")
    for name, structured in (("codex-mcp-client", False), ("other", True)):
        result = mcp.ask("tools/call", name="screen_image", arguments={"id": terminal, "lines": 1},
                         _meta={META + "clientInfo": {"name": name, "version": "1"}})["result"]
        assert [item["type"] for item in result["content"]] == ["image", "text"]
        assert ("structuredContent" in result) == structured


def test_files_that_git_ignores_are_read_only_if_the_user_says_so(kolu):
    repo = repository(kolu)
    for name, text in {".gitignore": ".env\nprivate/\na.txt\n", ".env": "secret", "private/key": "secret",
                       ":new": "plain"}.items():
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(text)
    (repo / "link").symlink_to(".env")
    (repo / "folder").symlink_to("private")
    mcp, allowed, here = Mcp(kolu), Mcp(kolu, "--read-ignored"), {"repoPath": str(repo)}
    for path in (".env", "private/key", "link", "folder/key"):
        assert mcp.refusal("fs_readFile", **here, filePath=path)["kind"] == "ignored-file"
        assert allowed.call("fs_readFile", **here, filePath=path)["content"] == "secret"
    assert mcp.refusal("git_getDiff", **here, filePath=".env", mode="local")["kind"] == "ignored-file"
    assert mcp.refusal("fs_readFile", **here, filePath=".env", refuseIgnored=False)["kind"] == "unknown-field"
    assert [mcp.call("fs_readFile", **here, filePath=path)["content"] for path in ("a.txt", ":new")] == [
        "two\n", "plain"]
    assert kolu("surface", "fs_readFile", repo, ".env") == '{"content":"secret","truncated":false}\n'


def test_no_input_reaches_a_terminal_that_is_not_running(kolu):
    mcp, asleep, ended = Mcp(kolu), kolu.program(["cat"]), kolu.program(["true"])
    kolu.ending(ended)
    kolu("sleep", asleep)
    for terminal in ended, asleep:
        for tool, more in [("lifecycle_sendInput", {"key": "Enter"}), ("lifecycle_exec", {"command": "true"}),
                           ("agent_ask", {"text": "hello"})]:
            assert mcp.refusal(tool, id=terminal, **more)["kind"] == "not-active", tool
        refused = kolu.run("surface", "lifecycle_sendInput", terminal, "--text", "x", status=1)
        assert json.loads(refused.stderr)["kind"] == "not-active"


def test_the_longest_queue_name_and_a_panel_at_creation_are_accepted(kolu):
    mcp = Mcp(kolu)
    assert mcp.call("watch_open", name="n" * 128)["name"] == "n" * 128
    made = mcp.call("lifecycle_create", placement=TOPLEVEL, rightPanel={"tab": "code"})
    assert kolu.record(made["id"])["rightPanel"] == {"tab": "code"}


def test_a_turn_that_has_just_ended_lingers_and_can_be_waited_for(kolu):
    stub, mcp = StubAgent(kolu, "working"), Mcp(kolu)
    stub.say("first\r\nlast")
    kolu.see(stub.id, "last")
    until(lambda: stub.reach("working") or stub.reach("waiting") or
          mcp.read("cells/urgency")["lingerIds"] == [stub.id], "a turn that has only just ended")
    met = mcp.call("wait_agentState", id=stub.id, until=["waiting"], settledMs=50, screenTail=1)["met"]
    assert (met["agent"]["state"], met["screen"]) == ("waiting", "last") and met["elapsedMs"] >= 50
    assert mcp.call("wait_outputSettled", id=stub.id, idleMs=1)["met"]["fired"] == "idle"
