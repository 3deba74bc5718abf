"""The official TypeScript SDK's client against `kolu mcp`, with and without the handshake."""
import base64
import json
import re
import shutil
import subprocess

import pytest

from harness import PATIENCE_S, SOURCE, until
from mcp_client import TOPLEVEL, repository
from standins import Standins

REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
TIMEOUT = {"timeoutMs": PATIENCE_S * 1000}


class Sdk:
    def __init__(self, kolu, mode):
        self.mode, self.called, self.updates = mode, set(), []
        self.child = subprocess.Popen([shutil.which("node"), SOURCE / "test/mcp/bridge.js", kolu.bin / "kolu", mode],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=kolu.env, encoding="utf-8")
        kolu.children.append(self.child)
        self.tools = {tool["name"]: tool for tool in self("tools")}

    def __call__(self, *words):
        print(json.dumps(words), file=self.child.stdin, flush=True)
        answer = json.loads(self.child.stdout.readline())
        assert "error" not in answer, (words, answer)
        return answer["value"]

    def result(self, tool, /, **arguments):
        assert self("fits", self.tools[tool]["inputSchema"], arguments)
        result = self("call", tool, arguments)
        assert not result.get("isError"), result
        # The result must fit the schema's first alternative, as the other is for refusals.
        assert self("fits", self.tools[tool]["outputSchema"]["anyOf"][0], result["structuredContent"])
        self.called.add(tool)
        return result

    def call(self, tool, /, **arguments):
        return self.result(tool, **arguments)["structuredContent"]

    def read(self, path):
        return json.loads(self("read", f"surface://{path}")["contents"][0]["text"])

    def await_updates(self, *paths):
        """Wait for an update of each resource, and then clear the list of updates."""
        def have_arrived():
            self.updates += self("updated")
            return {f"surface://{path}" for path in paths} <= set(self.updates)
        until(have_arrived, lambda: f"{paths} among {self.updates}")
        self.updates = []


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


@pytest.fixture(params=REVISIONS)
def sdk(kolu, agents, request):
    client = Sdk(kolu, request.param)
    yield client
    assert client("faults") == []
    client.child.communicate(timeout=PATIENCE_S)
    assert client.child.returncode == 0


def use_a_shell(sdk):
    shell = sdk.call("lifecycle_create", placement=TOPLEVEL, name="shell")["id"]
    ran = sdk.call("lifecycle_exec", id="shell", command="seq 100; (exit 3)", **TIMEOUT)
    assert (ran["exitCode"], ran["output"].split()) == (3, [str(n) for n in range(1, 101)])
    long = sdk.call("lifecycle_exec", id="shell", command="seq 7000", **TIMEOUT)
    assert sdk.call("result_more", cursor=long["more"]["cursor"])["text"].startswith("1\n2\n")
    assert sdk.call("lifecycle_sendInput", id=shell, text="echo $((6*7))x")["sent"] == {"textBytes": 14}
    assert sdk.call("lifecycle_sendInput", id=shell, key="Enter")["sent"] == {"key": "Enter"}
    assert sdk.call("wait_outputMatch", id=shell, pattern="42x", since=0, **TIMEOUT)["met"]["matchedLine"] == "42x"
    assert "42x" in sdk.call("wait_outputSettled", id=shell, idleMs=50, screenTail=5, **TIMEOUT)["met"]["screen"]
    assert "42x" in sdk.call("screen_text", id=shell, tail=5)["value"]
    assert len(sdk.call("screen_history", id=shell, max=10)["chunk"].split()) == 10
    assert shell in json.dumps(sdk.call("screen_grep", pattern="^42x"))
    picture = sdk.result("screen_image", id=shell, lines=5)
    assert picture["structuredContent"] == {"mimeType": "image/png", "cols": 80, "rows": 5}
    png = base64.b64decode(picture["content"][0]["data"], validate=True)
    assert png.startswith(b"\x89PNG") and png.endswith(b"IEND\xaeB`\x82")
    assert sdk.call("wait_exit", id=shell, timeoutMs=1)["result"] == "timeout"
    sdk.call("lifecycle_sendInput", id=shell, text="exit 5\r")
    assert sdk.call("wait_exit", id=shell, **TIMEOUT)["met"]["exit"] == {"code": 5}
    assert sdk.call("wait_outputMatch", id=shell, pattern="never")["result"] == "gone"


def supervise_an_agent(sdk, repo):
    sdk.call("watch_open", name="fleet")
    made = sdk.call("lifecycle_create", placement=TOPLEVEL, repo=repo, worktree="fix", run="claude", intent="fix it")
    worker = made["id"]
    assert (made["worktree"]["branch"], made["ran"]) == ("fix", "claude")
    assert "You said: hello" in json.dumps(sdk.call("agent_ask", id=worker, text="hello", **TIMEOUT))
    assert "Which colour?" in json.dumps(sdk.call("agent_ask", id=worker, text="mock:ask", **TIMEOUT))
    met = sdk.call("wait_agentState", id=worker, until=["awaiting"], **TIMEOUT)["met"]
    assert met["agent"]["state"] == "awaiting_user"
    assert [agent["id"] for agent in sdk.call("agent_inbox")["agents"]] == [worker]
    until(lambda: "asking" in [e["kind"] for e in sdk.call("watch_next", name="fleet", **TIMEOUT)["met"]["events"]])
    assert sdk.call("agent_answer", id=worker, choice="2", dialog=met["agent"]["dialog"]["id"])["choice"] == "Blue"
    assert sdk.call("agent_ask", id=worker, text="mock:write=made mock:tool", queue=True)["result"] == "queued"
    sdk.call("wait_agentState", id=worker, until=["awaiting"], **TIMEOUT)
    assert sdk.call("agent_interrupt", id=worker) == {"id": worker, "interrupted": True, "turn": 3}
    assert [turn["outcome"] for turn in sdk.call("agent_turns", id=worker)["turns"]] == ["done", "done", "interrupted"]
    assert "+++ b/made" in sdk.call("agent_diff", id=worker, turn=3)["patch"]
    assert sdk.call("terminals_list", brief=True)["terminals"][0]["state"] == "waiting"
    assert sdk.call("watch_close", name="fleet") == {}
    assert [record["agent"]["kind"] for record in sdk.call("terminals_list")["terminals"]] == ["claude-code"]
    assert {record["state"] for record in sdk.call("terminals_list", all=True)["terminals"]} == {"active", "exited"}
    assert sdk.call("lifecycle_kill", id=worker) == {"id": worker, "pid": made["pid"]}


def review_a_repository(sdk, repo):
    assert sdk.call("git_getStatus", repoPath=repo, mode="local")["files"] == [{"path": "a.txt", "status": "M"}]
    assert sdk.call("git_getStatus", repoPath=repo, mode="branch")["mode"] == "branch"
    assert "-one\n+two" in sdk.call("git_getDiff", repoPath=repo, filePath="a.txt", mode="local")["hunks"][0]
    assert sdk.call("fs_listAll", repoPath=repo)["paths"] == ["a.txt"]
    assert sdk.call("fs_readFile", repoPath=repo, filePath="a.txt")["content"] == "two\n"


def test_the_official_client_calls_every_tool(kolu, sdk):
    about, repo = sdk("about"), str(repository(kolu))
    assert (about["revision"], about["server"]["name"]) == (REVISIONS[sdk.mode], "kolu")
    prose = about["instructions"] + "".join(tool["description"] for tool in sdk.tools.values())
    assert set(re.findall(r"\b[a-z]+_[a-z][a-zA-Z]+\b", prose)) - {"awaiting_user", "tool_use"} <= set(sdk.tools)
    review_a_repository(sdk, repo)
    use_a_shell(sdk)
    supervise_an_agent(sdk, repo)
    assert sdk.called == set(sdk.tools)

    for name, tool in sdk.tools.items():
        refusal = sdk("call", name, {"unheard": 1})
        assert refusal["isError"] and sdk("fits", tool["outputSchema"], refusal["structuredContent"])
        assert not sdk("fits", tool["inputSchema"], {"unheard": 1})
        assert sdk("fits", tool["outputSchema"], {}) == (name == "watch_close")


def test_the_official_client_subscribes_to_every_resource_and_cancels(kolu, agents, sdk):
    worker = agents.start()
    paths = [resource["uri"].removeprefix("surface://") for resource in sdk("resources")]
    for template in sdk("templates"):
        collection = template["uriTemplate"].removeprefix("surface://").removesuffix("/{id}")
        paths += [f"{collection}/{key}" for key in sdk.read(collection)]
    assert set(paths) == {"collections/terminals", f"collections/terminals/{worker}", "cells/urgency", "cells/status",
                          "collections/daemonStatus", "collections/daemonStatus/local", "cells/identity"}
    for path in paths:
        assert sdk.read(path)
        sdk("subscribe", f"surface://{path}")

    agents.submit(worker, "mock:ask")
    until(lambda: sdk.read("cells/urgency")["awaitingIds"] == [worker])
    sdk.await_updates("cells/urgency", f"collections/terminals/{worker}")
    other = kolu.shell()
    sdk.await_updates("collections/terminals")
    assert sdk.read("collections/terminals") == sorted([worker, other])
    kolu.crash("kaval")
    sdk.await_updates("collections/daemonStatus/local")
    sdk("unsubscribe", "surface://collections/terminals")
    assert sdk("cancelOnProgress", "wait_exit", {"id": other})["progress"] > 0
    kolu("kill", other)
    kolu.bin = kolu.other_build()
    kolu("upgrade")
    until(lambda: sdk.updates.extend(sdk("updated")) or "surface://cells/identity" in sdk.updates)
    assert "surface://collections/terminals" not in sdk.updates
    sdk.await_updates("cells/status")
