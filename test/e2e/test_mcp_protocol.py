"""`kolu mcp` as a JSON-RPC peer: revisions, bad input, concurrency, cancellation and its end."""
import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import DAEMON_PROCESSES, PATIENCE_S, alive, kill_and_wait, until
from mcp_client import META, STATELESS, Mcp, sockets_of

REVISIONS = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def error_of(message):
    return message["error"]["code"], message["error"]["data"]["kind"]


@pytest.mark.core
def test_initialize_grants_a_known_revision_and_else_offers_its_newest(kolu):
    for wanted, granted in [*zip(REVISIONS[1:], REVISIONS[1:]), ("2031-01-01", "2025-11-25"), ("x", "2025-11-25")]:
        welcome = Mcp(kolu, revision=wanted).welcome
        assert welcome["protocolVersion"] == granted
    assert welcome["serverInfo"] == {"name": "kolu", "version": kolu("--version").split()[1]}
    assert welcome["capabilities"] == {"tools": {}, "resources": {"subscribe": True}}
    assert "resultType" not in welcome


def test_a_stateless_client_needs_no_handshake_and_is_held_to_its_revision(kolu):
    mcp = Mcp(kolu, revision="2026-07-28")
    assert mcp.call("terminals_list") == {"terminals": []}
    assert mcp.ask("server/discover")["result"]["supportedVersions"] == REVISIONS
    for method in ("server/discover", "tools/list", "resources/list", "resources/templates/list", "resources/read"):
        result = mcp.ask(method, uri="surface://cells/identity")["result"]
        assert (result["resultType"], result["cacheScope"]) == ("complete", "private")
        assert (result["ttlMs"] == 0) == (method == "resources/read")
        assert result["_meta"][META + "serverInfo"]["name"] == "kolu"

    error = mcp.ask("tools/list", _meta={META + "protocolVersion": "2031-01-01"})["error"]
    assert (error["code"], error["data"]["supported"], error["data"]["requested"]) == (-32022, REVISIONS, "2031-01-01")
    assert mcp.ask("tools/list", _meta={META + "clientCapabilities": None})["error"]["code"] == -32602
    assert mcp.ask("resources/read", uri="surface://cells/none")["error"]["code"] == -32602
    for removed in ("ping", "resources/subscribe"):
        assert mcp.ask(removed)["error"]["code"] == -32601
    mcp.write(b"{\n")
    assert "id" not in mcp.take()


def test_both_eras_are_served_side_by_side(kolu):
    mcp = Mcp(kolu)
    assert mcp.ask("server/discover")["error"]["code"] == -32602
    assert mcp.ask("server/discover", _meta=STATELESS)["result"]["resultType"] == "complete"
    assert mcp.ask("ping")["result"] == {}


BAD_LINES = [
    (b"hello", None, -32700, "bad-json"),
    (b'{"jsonrpc":"2.0","id":7,"method":', 7, -32700, "bad-json"),
    (b'{"jsonrpc":"2.0","method":"ping","params":{"id":1,"x":"\xff\xfe"},"id":"a,\\"}"}', 'a,"}', -32700, "bad-json"),
    (b'{"jsonrpc":"2.0","method":"ping","params":{"x":"\\ud83d"} , "id" : 8 }', 8, -32700, "bad-json"),
    (b'{"jsonrpc":"2.0","method":"ping","method":"ping","id":9}', 9, -32700, "bad-json"),
    (b"\0\0\0", None, -32700, "bad-json"),
    (b"[" * 100_000, None, -32700, "bad-json"),
    (b'{"method":"ping","params":{"x":"' + b"x" * (9 << 20) + b'"},"jsonrpc":"2.0","id":10}', 10, -32600, "too-large"),
    (b'{"id":11,"params":[' + b"0," * 300_000 + b"0]}", 11, -32600, "too-large"),
    (b"42", None, -32600, "bad-request"),
    (b'[{"jsonrpc":"2.0","id":1,"method":"ping"}]', None, -32600, "bad-request"),
    (b'{"id":12,"method":"ping"}', 12, -32600, "bad-request"),
    (b'{"jsonrpc":"2.0","id":13,"method":5}', 13, -32600, "bad-request"),
    (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600, "bad-request"),
    (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', None, -32600, "bad-request"),
    (b'{"jsonrpc":"2.0","id":14,"method":"ping","params":[]}', 14, -32602, "bad-argument"),
    *[(json.dumps(request(15, method, **params)).encode(), 15, code, kind) for method, params, code, kind in [
        ("prompts/list", {}, -32601, "unknown-method"),
        ("initialize", {}, -32602, "bad-argument"),
        ("tools/list", {"cursor": "2"}, -32602, "bad-argument"),
        ("tools/call", {}, -32602, "bad-argument"),
        ("tools/call", {"name": "stop"}, -32602, "unknown-tool"),
        ("tools/call", {"name": "terminals_list\0"}, -32602, "bad-argument"),
        ("tools/call", {"name": "terminals_list", "arguments": []}, -32602, "bad-argument"),
        ("resources/read", {}, -32602, "bad-argument"),
        ("resources/read", {"uri": "file:///etc/hostname"}, -32002, "unknown-resource"),
        ("resources/read", {"uri": "surface://collections/terminals/nobody"}, -32002, "unknown-resource"),
        ("resources/read", {"uri": "surface://collections/terminals/%0"}, -32002, "unknown-resource"),
        ("resources/subscribe", {"uri": "surface://cells/urgency/x"}, -32002, "unknown-resource"),
    ]],
]


def test_a_bad_line_gets_a_typed_error_under_its_own_id_and_the_server_goes_on(kolu):
    mcp = Mcp(kolu, revision="2025-06-18")
    for line, id, code, kind in BAD_LINES:
        mcp.write(line + b"\n")
        message = mcp.take()
        assert (message["id"], *error_of(message)) == (id, code, kind), line[:80]
    mcp.write(b'\n \r\n{"jsonrpc":"2.0","method":"notifications/new"}\n{"jsonrpc":"2.0","id":1,"result":{}}\n')
    mcp.cancel(999)
    mcp.write(b"\xef\xbb\xbf" + json.dumps(request("last", "ping")).encode() + b"\r\n")
    assert mcp.take() == {"jsonrpc": "2.0", "id": "last", "result": {}}


def test_a_batch_is_answered_as_one_in_the_revision_that_has_them(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu, revision="2025-03-26")
    mcp.send([request("a", "tools/call", name="terminals_list"), request("b", "ping"), 5,
              request("c", "tools/call", name="wait_exit", arguments={"id": terminal}),
              {"jsonrpc": "2.0", "method": "notifications/initialized"}])
    mcp.cancel("c")
    answers = {message["id"]: message for message in mcp.take()}
    assert set(answers) == {"a", "b", None}
    assert answers["a"]["result"]["structuredContent"]["terminals"][0]["id"] == terminal
    mcp.send([])
    assert error_of(mcp.take()) == (-32600, "bad-request")


def test_waits_hold_up_nothing_and_are_bounded(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu)
    waits = [mcp.begin("wait_outputMatch", id=terminal, pattern="now-2", since=0) for _ in range(256)]
    assert mcp.refusal("wait_exit", id=terminal)["kind"] == "too-many-calls"
    mcp.send(request(waits[0], "ping"))
    assert error_of(mcp.answer(waits[0])) == (-32600, "bad-request")
    reads = [mcp.begin("screen_text", id=terminal) for _ in range(40)]
    assert all("ready$" in mcp.outcome(read)["value"] for read in reads)
    mcp.call("lifecycle_sendInput", id=terminal, text="echo now-$((1+1))\r")
    assert {mcp.outcome(wait)["result"] for wait in waits} == {"met"}
    until(lambda: not mcp.workers())


def test_input_that_is_sent_together_is_typed_in_order(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu)
    words = [f"w{n} " for n in range(40)]
    for call in [mcp.begin("lifecycle_sendInput", id=terminal, text=text) for text in ["echo =$? ", *words, "\r"]]:
        mcp.outcome(call)
    assert kolu.see(terminal, r"=0 .*w39").split() == ["=0", *"".join(words).split()]


def test_a_cancelled_wait_ends_in_padi_and_is_never_answered(kolu):
    terminal, mcp, padi = kolu.shell(), Mcp(kolu), kolu.pids()["padi"]
    waits = [mcp.begin("wait_exit", id=terminal) for _ in range(20)]
    kept = mcp.begin("wait_exit", id=terminal)
    until(lambda: sockets_of(padi) > 21)
    for wait in waits:
        mcp.cancel(wait)
    until(lambda: sockets_of(padi) < 10 and len(mcp.workers()) == 1, "padi to lose those connections")
    kolu.type(terminal, "exit 3")
    assert mcp.outcome(kept)["met"]["exit"] == {"code": 3}
    mcp.ask("ping")
    assert not mcp.received


def test_a_wait_reports_progress_only_if_asked(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu)
    mcp.begin("wait_exit", id=terminal)
    mcp.request("tools/call", name="wait_exit", arguments={"id": terminal, "timeoutMs": 900_000},
                _meta={"progressToken": "mine"})
    progress = mcp.notification("progress")
    assert (progress["progressToken"], progress["total"]) == ("mine", 900_000) and progress["progress"] >= 1000
    assert not mcp.received


def test_a_call_whose_process_dies_is_answered(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu)
    wait = mcp.begin("wait_exit", id=terminal)
    kill_and_wait(*until(mcp.workers))
    assert error_of(mcp.answer(wait)) == (-32603, "crashed")
    assert mcp.call("terminals_list")["terminals"]


def test_a_client_that_reads_late_loses_nothing(kolu):
    mcp, ids = Mcp(kolu), [f"{n:0{1 << 20}}" for n in range(20)]  # more than the server keeps at once
    with ThreadPoolExecutor(1) as writer:
        sends = [writer.submit(mcp.send, request(id, "ping")) for id in ids]
        sends[15].result(PATIENCE_S)
        assert not sends[-1].done()
        assert all([mcp.take()["id"] == id for id in ids])


@pytest.mark.parametrize("source", ["pipe", "file"])
def test_the_end_of_input_ends_it_once_what_was_asked_is_answered(kolu, source):
    terminal = kolu.shell()
    lines = "\n".join(map(json.dumps, [
        request(1, "tools/call", name="wait_exit", arguments={"id": terminal}),
        request(2, "subscriptions/listen", notifications={}, _meta=STATELESS),
        request(3, "tools/call", name="lifecycle_create", arguments={"placement": {"kind": "toplevel"}})]))
    (kolu.folder / "lines").write_text(lines)
    with open(kolu.folder / "lines") as file:
        output = kolu("mcp", **({"input": lines} if source == "pipe" else {"stdin": file}))
    answers = {message.get("id"): message for message in map(json.loads, output.splitlines())}
    assert error_of(answers[1]) == (-32603, "closed")
    assert answers[2]["result"]["_meta"][META + "subscriptionId"] == 2
    assert answers[3]["result"]["structuredContent"]["id"] in kolu.records()


@pytest.mark.parametrize("signo, status", [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_no_call_outlives_the_server(kolu, signo, status):
    terminal, mcp = kolu.shell(), Mcp(kolu)
    mcp.begin("wait_exit", id=terminal)
    (worker,) = until(mcp.workers)
    os.kill(mcp.child.pid, signo)
    assert mcp.child.wait() == status
    until(lambda: not alive(worker))


def test_without_padi_it_fails_before_the_handshake(kolu):
    nowhere = ["--socket", kolu.runtime / "none"]
    assert "no padi answers" in kolu.refusal("mcp", *nowhere, input=json.dumps(request(1, "ping")))
    assert "at most one" in kolu.refusal("--state-root", kolu.root, "mcp", *nowhere)


def test_it_serves_the_endpoint_that_it_is_given(kolu):
    terminal, elsewhere = kolu.shell(), {"KOLU_PADI_STATE_DIR": str(kolu.folder / "unused")}
    for flags in (["--socket", kolu.status()["padi"]["socket"]], ["--state-root", kolu.root]):
        assert Mcp(kolu, *flags, env=elsewhere).read("collections/terminals") == [terminal]


def test_it_outlasts_a_stop_and_the_removal_of_the_state_root(kolu):
    mcp = Mcp(kolu)
    kolu("stop")
    until(lambda: not set(DAEMON_PROCESSES) & set(kolu.own_processes().values()))
    shutil.rmtree(kolu.root)
    terminal = mcp.call("lifecycle_create", placement={"kind": "toplevel"})["id"]
    assert list(kolu.records()) == [terminal]
